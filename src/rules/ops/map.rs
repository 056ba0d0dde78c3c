//! `map`: replaces a string by its entry in a table.

use serde_json::Value;

use super::prelude::*;

struct Map(Arc<Table>);

pub(in crate::rules) fn compile(spec: &TableSpec, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Map(scope.aliases(spec)?)))
}

impl Map {
    fn replacement(&self, node: &Node<'_>) -> Option<&Value> {
        self.0.get(node.as_str()?).filter(|value| !node.equals(value))
    }
}

impl Operation for Map {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        self.replacement(node).is_some()
    }

    fn needs(&self) -> String {
        format!("a string that its table ({}) changes", self.0.listing())
    }

    fn near_miss(&self, hit: Hit<'_, '_>) -> String {
        self.0.near_miss(hit.node.as_str().filter(|text| self.0.get(text).is_none()))
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        if let Some(value) = self.replacement(hit.node) {
            let value = Node::borrowing(value).detached(hit.node.origin.settled());
            plan.budget.spend(value.weight())?;
            plan.edit(hit.path, Edit::Replace(value));
        }
        Ok(())
    }

    fn constants(&self) -> Vec<Constant<'_>> {
        self.0.entries().iter().map(|(name, value)| (None, &**name, value)).collect()
    }
}
