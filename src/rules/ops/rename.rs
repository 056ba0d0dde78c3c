//! `rename`: gives the keys of an object other names, in their places.

use super::prelude::*;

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

    fn needs(&self) -> String {
        format!("an object with one of its keys ({})", self.0.listing())
    }

    fn near_miss(&self, hit: Hit<'_, '_>) -> String {
        self.0
            .near_miss(hit.node.children().filter_map(|(key, _)| key).filter(|key| self.0.get(key).is_none()))
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        for (position, (key, _)) in hit.node.children().enumerate() {
            plan.edits.extend(self.new_name(key).map(|key| (hit.path_to_child(position), Edit::Rename(key))));
        }
        Ok(())
    }

    fn required_keys(&self) -> RequiredKeys {
        self.0.required_keys(Depth::MATCH.below(1))
    }

    fn targets(&self) -> Vec<Target> {
        let target = |(old, new): &(String, serde_json::Value)| {
            let step = Step::Key(new.as_str().unwrap_or_default().into());
            Target { key: Some(old.clone()), ..Target::in_match([step]) }
        };
        self.0.entries().iter().map(target).collect()
    }
}
