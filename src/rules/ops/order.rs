//! `order`: moves each item of a list after the items that it uses.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::prelude::*;
use crate::rules::identifiers::names_in;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Order")]
pub(crate) struct Spec {
    /// The key that holds each item's name.
    name: String,
    /// The key that holds what it uses: a name, an expression, or a list of those.
    uses: String,
}

pub(in crate::rules) fn compile(spec: &Spec, _: &mut Scope) -> CompiledOperation {
    Ok(Box::new(spec.clone()))
}

impl Spec {
    /// Each step takes the first item that waits for no other. `None` if there is a cycle.
    fn sorted(&self, items: &[Node<'_>]) -> Option<Vec<usize>> {
        let named = |index: usize| Some((items[index].get(&self.name)?.as_str()?, index));
        let indexes: HashMap<_, _> = (0..items.len()).filter_map(named).collect();
        let (mut users, mut waits) = (vec![Vec::new(); items.len()], vec![0; items.len()]);
        for (index, item) in items.iter().enumerate() {
            let Some(uses) = item.get(&self.uses) else { continue };
            let texts = uses.as_list().unwrap_or(std::slice::from_ref(uses)).iter().filter_map(Node::as_str);
            let names = texts.flat_map(|text| {
                if indexes.contains_key(text) { vec![text] } else { names_in(text).collect() }
            });
            for used in names.filter_map(|name| indexes.get(name)) {
                users[*used].push(index);
                waits[index] += 1;
            }
        }
        let mut ready: BTreeSet<_> = (0..items.len()).filter(|index| waits[*index] == 0).collect();
        let mut order = Vec::new();
        while let Some(next) = ready.pop_first() {
            order.push(next);
            for user in &users[next] {
                waits[*user] -= 1;
                ready.extend((waits[*user] == 0).then_some(*user));
            }
        }
        (order.len() == items.len()).then_some(order)
    }
}

impl Operation for Spec {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_list().is_some_and(|items| items.len() > 1)
    }

    fn needs(&self) -> String {
        "a list of several items".into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let items = hit.node.as_list().unwrap_or_default();
        if let Some(order) = self.sorted(items).filter(|order| !order.is_sorted()) {
            let data = Data::List(order.into_iter().map(|index| items[index].owned()).collect());
            plan.edit(hit.path, Edit::Replace(Node { data, origin: hit.node.origin }));
        }
        Ok(())
    }
}
