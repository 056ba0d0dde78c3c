//! `route`: turns a list into an object by sending each item to a place in it.

use super::prelude::*;
use crate::rules::when::{Tests, TestsSpec};

/// Where some of the items go.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Route")]
pub(crate) struct Spec {
    /// Tests on the item; with none, every item that is left comes here.
    #[serde(default)]
    when: TestsSpec,
    /// A place in the new object, such as `files[]`.
    to: Option<String>,
    /// In place of `to`: the item's own members become members of the new object.
    #[serde(default)]
    merge: bool,
}

struct Route(Vec<(Tests, Vec<Step>)>);

pub(in crate::rules) fn compile(routes: &[Spec], scope: &mut Scope) -> CompiledOperation {
    let mut compile_one = |route: &Spec| {
        let steps = match (&route.to, route.merge) {
            (Some(to), false) if to.starts_with('[') => Err("the place must start with a key").at("to")?,
            (Some(to), false) => parse_steps(to).at("to")?,
            (None, true) => Vec::new(),
            _ => return Err(Invalid::from("a route has either `to` or `merge = true`")),
        };
        Ok((Tests::compile(&route.when, scope).at("when")?, steps))
    };
    let compiled = routes.iter().enumerate().map(|(index, route)| compile_one(route).at(&index.to_string()));
    Ok(Box::new(Route(compiled.collect::<Result<_, _>>()?)))
}

impl Route {
    fn target(&self, item: Hit<'_, '_>, plan: &mut Plan<'_, '_>) -> Result<Option<&[Step]>, String> {
        for (when, steps) in &self.0 {
            let can_go = !steps.is_empty() || item.node.as_object().is_some();
            if can_go && when.admit(&Tests::default(), item, plan)? {
                return Ok(Some(steps));
            }
        }
        Ok(None)
    }
}

impl Operation for Route {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_list().is_some()
    }

    fn needs(&self) -> String {
        "a list".into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let mut targets = Vec::with_capacity(hit.node.child_count());
        for (index, (_, node)) in hit.node.children().enumerate() {
            let path = hit.path_to_child(index);
            let item = Hit { node, key: None, path: &path, ..hit };
            match self.target(item, plan)? {
                Some(steps) => targets.push(steps),
                None => plan.raise(Severity::Problem, item, |_| {
                    Ok(format!("found {}, which has no place here", node.describe()).into())
                })?,
            }
        }
        if targets.len() == hit.node.child_count() {
            plan.edit(hit.path, Edit::Regroup(targets));
        }
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        self.0.iter().map(|(_, steps)| Target::in_match(steps.clone())).collect()
    }
}
