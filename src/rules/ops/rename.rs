//! `rename`: gives the keys of an object other names, in their places.

use std::sync::Arc;

use super::{CompiledOperation, Depth, Edit, Hit, Operation, Plan, Planned, RequiredKeys};
use crate::rules::scope::Scope;
use crate::rules::table::{Table, TableSpec};
use crate::support::fault::At;

struct Rename(Arc<Table>);

pub(in crate::rules) fn compile(spec: &TableSpec, scope: &mut Scope) -> CompiledOperation {
    let table = scope.aliases(spec)?;
    match table.entries().iter().find(|(_, new)| !new.is_string()) {
        Some((old, new)) => Err(format!("the new name of `{old}` must be a string, not {new}")).at(old),
        None => Ok(Box::new(Rename(table))),
    }
}

impl Rename {
    fn new_name(&self, key: Option<&str>) -> Option<&str> {
        self.0.get(key?)?.as_str().filter(|new| Some(*new) != key)
    }
}

impl Operation for Rename {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.children().any(|(key, _)| self.new_name(key).is_some())
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        for (position, (key, _)) in hit.node.children().enumerate() {
            plan.edits.extend(
                self.new_name(key).map(|key| Edit::Rename { path: hit.path_to_child(position), key }),
            );
        }
        Ok(())
    }

    fn required_keys(&self) -> RequiredKeys {
        self.0.required_keys(Depth::MATCH.below(1))
    }
}
