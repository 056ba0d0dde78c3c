//! `identifier`: a name that is defined must be one that expressions can use.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CompiledOperation, Hit, Operation, Plan, Planned};
use crate::rules::expression::Grammar;
use crate::rules::plan::Severity;
use crate::rules::scope::Scope;
use crate::support::fault::At;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Identifier")]
pub(crate) struct Spec {
    /// One of the pack's `grammars`. The name may not hide its functions, constants or `numbers`.
    grammar: String,
}

struct Identifier(Arc<Grammar>);

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Identifier(scope.grammar(&spec.grammar).at("grammar")?)))
}

impl Operation for Identifier {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let Some((name, owner)) = hit.node.as_str().and_then(|name| Some((name, self.0.reserved_as(name)?)))
        else {
            return Ok(());
        };
        plan.raise(Severity::Problem, hit, |_| {
            Ok(format!("`{name}` is {owner}; choose another name, and use that everywhere"))
        })
    }

    fn is_check(&self) -> bool {
        true
    }
}
