//! `set` and `default`: add keys to an object. `default` leaves a key that is there alone.

use indexmap::IndexMap;
use serde_json::Value;

use super::prelude::*;

struct Set {
    values: Vec<(String, Formula)>,
    only_if_absent: bool,
}

/// Strings are templates, and one that is a single `{{ … }}` keeps the type of its expression.
pub(in crate::rules) fn compile(
    values: &IndexMap<String, Value>,
    only_if_absent: bool,
    scope: &mut Scope,
) -> CompiledOperation {
    let mut formula = |value: &Value| {
        let Some(source) = value.as_str() else { return Ok(Formula::Constant(value.clone())) };
        match source.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")) {
            Some(inside) if !inside.contains("{{") => scope.expression(inside),
            _ => scope.text(source, &[]),
        }
    };
    let values = values.iter().map(|(key, value)| Ok((key.clone(), formula(value).at(key)?)));
    Ok(Box::new(Set { values: values.collect::<Result<_, Invalid>>()?, only_if_absent }))
}

impl Operation for Set {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_object().is_some_and(|object| {
            !self.only_if_absent || self.values.iter().any(|(key, _)| object.get(key).is_none())
        })
    }

    fn needs(&self) -> String {
        if self.only_if_absent { "an object that lacks one of its keys" } else { "an object" }.into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        for (key, formula) in &self.values {
            let present = hit.node.get(key);
            if present.is_some() && self.only_if_absent {
                continue;
            }
            let value = plan.make(formula, hit)?;
            if present.is_none() {
                plan.edit(hit.path, Edit::Add(key, value));
            } else if let Some(clash) = present.and_then(|present| present.clash_with(&value, key)) {
                clash.report(Some(plan.rule_id), hit.root.place(hit.path), plan.findings);
            }
        }
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        self.values.iter().map(|(key, _)| Target::in_match([Step::Key(key.clone())])).collect()
    }

    fn constants(&self) -> Vec<Constant<'_>> {
        let constants = self.values.iter().filter_map(|(key, formula)| match formula {
            Formula::Constant(value) => Some((Some(&**key), &**key, value)),
            Formula::Compiled(_) => None,
        });
        constants.collect()
    }
}
