//! `map`: replaces a string by its entry in a table.

use std::sync::Arc;

use serde_json::Value;

use super::{CompiledOperation, Edit, Hit, Node, Operation, Plan, Planned};
use crate::rules::scope::Scope;
use crate::rules::table::{Table, TableSpec};

struct Map {
    table: Arc<Table>,
    has_containers: bool,
}

pub(in crate::rules) fn compile(spec: &TableSpec, scope: &mut Scope) -> CompiledOperation {
    let table = scope.aliases(spec)?;
    let has_containers = table.entries().iter().any(|(_, value)| value.is_array() || value.is_object());
    Ok(Box::new(Map { table, has_containers }))
}

impl Map {
    fn replacement(&self, node: &Node<'_>) -> Option<&Value> {
        self.table.get(node.as_str()?).filter(|value| !node.equals(value))
    }
}

impl Operation for Map {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        self.replacement(node).is_some()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        if let Some(value) = self.replacement(hit.node) {
            let value = Node::borrowing(value).detached(hit.node.origin.settled());
            plan.budget.spend(value.weight())?;
            plan.edits.push(Edit::Replace { path: hit.path.into(), value });
        }
        Ok(())
    }

    fn may_deepen(&self) -> bool {
        self.has_containers
    }

    fn value_table(&self) -> Option<&Table> {
        Some(&self.table)
    }
}
