//! `set` and `default`: add keys to an object. `default` leaves a key that is there alone.

use indexmap::IndexMap;
use serde_json::Value;

use super::{CompiledOperation, Edit, Hit, Operation, Plan, Planned};
use crate::rules::jinja::Formula;
use crate::rules::scope::Scope;

struct Set {
    values: Vec<(String, Formula)>,
    only_if_absent: bool,
}

pub(in crate::rules) fn compile(values: &IndexMap<String, Value>, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Set { values: scope.values(values)?, only_if_absent: false }))
}

pub(in crate::rules) fn compile_default(
    values: &IndexMap<String, Value>,
    scope: &mut Scope,
) -> CompiledOperation {
    Ok(Box::new(Set { values: scope.values(values)?, only_if_absent: true }))
}

impl Operation for Set {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_object().is_some_and(|object| {
            !self.only_if_absent || self.values.iter().any(|(key, _)| object.get(key).is_none())
        })
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        for (key, formula) in &self.values {
            let present = hit.node.get(key);
            if present.is_some() && self.only_if_absent {
                continue;
            }
            let value = plan.make(formula, hit)?;
            match present.map(|present| present.clash_with(&value, key)) {
                None => plan.edits.push(Edit::Add { path: hit.path.into(), key, value }),
                Some(Some(clash)) => {
                    clash.report(Some(plan.rule_id), hit.root.place(hit.path), plan.findings)
                }
                Some(None) => {}
            }
        }
        Ok(())
    }
}
