//! `replace`: rewrites what a regex matches in a string.

use regex::Regex;

use super::prelude::*;
use crate::rules::jinja::groups;
use crate::rules::query::pattern::Pattern;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Replace")]
pub(crate) struct Spec {
    /// A regex. Every match is replaced.
    pattern: String,
    /// The new text; `${1}` or `${name}` stands for a group, and `$$` for a dollar sign.
    with: Option<String>,
    /// In place of `with`: a template, in which `captures` holds the groups.
    template: Option<String>,
}

impl Spec {
    /// Whether `with` has `\1` or `\g<name>`, which name a group in other tools and are plain text here.
    pub fn misnames_group(&self) -> bool {
        let names_group =
            |after: &str| after.starts_with(|next: char| next.is_ascii_digit()) || after.starts_with("g<");
        let misnames = |with: &String| with.split('\\').skip(1).any(names_group);
        self.pattern.contains('(') && self.with.as_ref().is_some_and(misnames)
    }
}

struct Replace {
    pattern: Pattern,
    with: Replacement,
}

enum Replacement {
    Text(String),
    Template(Formula),
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    let pattern = scope.pattern(&spec.pattern).at("pattern")?;
    let with = match (&spec.with, &spec.template) {
        (Some(text), None) => {
            check_groups(text, &pattern.regex).map(|()| Replacement::Text(text.clone())).at("with")?
        }
        (None, Some(template)) if template.contains("${") && !template.contains("{{") => {
            return Err("in a template, write a group as `{{ captures[1] }}`; `${1}` is for `with`")
                .at("template");
        }
        (None, Some(template)) => Replacement::Template(scope.text(template, &["captures"]).at("template")?),
        _ => return Err("`replace` has either `with` or `template`".into()),
    };
    Ok(Box::new(Replace { pattern, with }))
}

/// The regex crate would put nothing in place of a group that does not exist.
fn check_groups(text: &str, pattern: &Regex) -> Result<(), String> {
    for reference in text.replace("$$", "").split('$').skip(1) {
        let is_outside_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let name = reference.trim_start_matches('{').split(is_outside_name).next().unwrap_or_default();
        let is_numbered = name.parse().is_ok_and(|index: usize| index < pattern.captures_len());
        if !name.is_empty() && !is_numbered && !pattern.capture_names().any(|group| group == Some(name)) {
            return Err(format!(
                "the pattern has no group `{name}`; write a group as `${{1}}` and a dollar sign as `$$`"
            ));
        }
    }
    Ok(())
}

impl Operation for Replace {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_str().is_some_and(|text| self.pattern.is_match(text))
    }

    fn needs(&self) -> String {
        format!("a string that matches `{}`", self.pattern.regex)
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let text = hit.node.as_str().unwrap_or_default();
        let (mut replaced, mut copied) = (String::new(), 0);
        for found in self.pattern.regex.captures_iter(text) {
            let (whole, length) = (found.get_match(), replaced.len());
            replaced.push_str(&text[copied..whole.start()]);
            match &self.with {
                Replacement::Text(with) => found.expand(with, &mut replaced),
                Replacement::Template(template) => {
                    let captures = [("captures", groups(&self.pattern.regex, &found))];
                    replaced += &plan.evaluate(template, hit, &captures)?.to_string();
                }
            }
            plan.budget.spend((replaced.len() - length).saturating_sub(whole.end() - copied))?;
            copied = whole.end();
        }
        replaced.push_str(&text[copied..]);
        if replaced == text { Ok(()) } else { plan.replace_text(hit, replaced) }
    }

    fn pattern(&self) -> Option<&Regex> {
        Some(&self.pattern.regex)
    }
}
