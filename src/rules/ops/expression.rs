//! `expression`: a string must be a Python expression that can run, and is repaired until it is.

use super::prelude::*;
use crate::rules::expression::{self, Analysis, Definitions};
use crate::rules::plan::expressions::ExpressionFault;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Expression")]
pub(crate) struct Spec {
    /// One of the pack's `grammars`.
    grammar: String,
    /// It must be a comparison, a name, or a logical combination of those.
    #[serde(default)]
    condition: bool,
}

struct Expression {
    grammar: Arc<Grammar>,
    is_condition: bool,
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    let grammar = scope.grammar(&spec.grammar).at("grammar")?;
    Ok(Box::new(Expression { grammar, is_condition: spec.condition }))
}

impl Operation for Expression {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_str().is_some()
    }

    fn plan_all<'r>(&'r self, hits: &[Hit<'_, '_>], plan: &mut Plan<'_, 'r>) -> AllPlanned {
        let Some(root) = hits.first().map(|hit| hit.root) else { return Ok(()) };
        let formulas = plan.expressions.formulas_of(&self.grammar);
        let definitions = Definitions::of(root, plan.keys, &self.grammar, formulas);
        for (index, hit) in hits.iter().enumerate() {
            let text = hit.node.as_str().unwrap_or_default();
            let known = plan.expressions.formulas_of(&self.grammar).get(text).filter(|_| !self.is_condition);
            let analyze = || expression::analyze(text, &self.grammar, self.is_condition, &definitions);
            let (names, fault) = match known.cloned().map_or_else(analyze, Ok) {
                Ok(Analysis { repaired: Some(text), .. }) => {
                    plan.replace_text(*hit, text).map_err(|why| (index, why))?;
                    continue;
                }
                Ok(Analysis { names, doubt, .. }) => (names, doubt.map(|message| (message, Severity::Doubt))),
                Err(message) => (Vec::new(), Some((message, Severity::Problem))),
            };
            plan.expressions.names.insert(hit.path.into(), names);
            if let Some((message, severity)) = fault {
                let (path, rule) = (hit.path.into(), plan.rule_id.into());
                plan.expressions.faults.push(ExpressionFault { path, rule, message, severity });
            }
        }
        Ok(())
    }

    fn may_doubt(&self) -> bool {
        true
    }

    fn reads_root(&self) -> bool {
        true
    }
}
