//! `replace`: rewrites what a regex matches in a string.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CompiledOperation, Hit, Operation, Plan, Planned};
use crate::rules::scope::Scope;
use crate::support::fault::At;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Replace")]
pub(crate) struct Spec {
    /// A regex. Every match is replaced.
    pattern: String,
    /// The new text; `${1}` or `${name}` stands for a group, and `$$` for a dollar sign.
    with: String,
}

struct Replace {
    pattern: Regex,
    with: String,
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    let pattern = scope.pattern(&spec.pattern).at("pattern")?;
    // The regex crate would put nothing in place of a group that does not exist.
    for reference in spec.with.replace("$$", "").split('$').skip(1) {
        let name = reference
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default();
        let is_numbered = name.parse().is_ok_and(|index: usize| index < pattern.captures_len());
        if !name.is_empty() && !is_numbered && !pattern.capture_names().any(|group| group == Some(name)) {
            return Err(format!(
                "the pattern has no group `{name}`; write a group as `${{1}}` and a dollar sign as `$$`"
            ))
            .at("with");
        }
    }
    Ok(Box::new(Replace { pattern, with: spec.with.clone() }))
}

impl Operation for Replace {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_str().is_some_and(|text| self.pattern.is_match(text))
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let text = hit.node.as_str().unwrap_or_default();
        plan.allowance.spend(self.pattern.find_iter(text).count().saturating_mul(self.with.len()))?;
        let replaced = self.pattern.replace_all(text, &self.with);
        if replaced == text { Ok(()) } else { plan.replace_text(hit, replaced.into_owned()) }
    }
}
