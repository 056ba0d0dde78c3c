//! `resolve`: a name must be one that the document defines.

use indexmap::IndexSet;
use minijinja::Value;

use super::prelude::*;
use crate::rules::identifiers::names_in;
use crate::support::spelling::as_hint;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Resolve")]
pub(crate) struct Spec {
    /// Queries for the names that are defined.
    among: Strings,
    /// Names that need no definition.
    also: Option<TableSpec>,
    /// The match is an expression, and each name in it is checked.
    #[serde(default)]
    in_text: bool,
    /// The message of the rejection: a template with `name` and the list `defined`.
    reject: Option<String>,
    /// In place of `reject`: the message of a doubt.
    doubt: Option<String>,
    /// In place of `reject`: the message of a warning.
    warn: Option<String>,
}

struct Resolve {
    among: Selection,
    also: Arc<Table>,
    in_text: bool,
    message: Formula,
    severity: Severity,
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    let (key, message, severity) = match (&spec.reject, &spec.doubt, &spec.warn) {
        (Some(message), None, None) => ("reject", message, Severity::Problem),
        (None, Some(message), None) => ("doubt", message, Severity::Doubt),
        (None, None, Some(message)) => ("warn", message, Severity::Warning),
        _ => return Err("`resolve` has one of `reject`, `doubt` and `warn`".into()),
    };
    Ok(Box::new(Resolve {
        among: scope.selectors.compile(&spec.among).at("among")?,
        also: scope.optional_table(&spec.also).at("also")?.unwrap_or_default(),
        in_text: spec.in_text,
        message: scope.text(message, &["name", "defined"]).at(key)?,
        severity,
    }))
}

impl Operation for Resolve {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_str().is_some()
    }

    fn plan_all<'r>(&'r self, hits: &[Hit<'_, '_>], plan: &mut Plan<'_, 'r>) -> AllPlanned {
        let Some(root) = hits.first().map(|hit| hit.root) else { return Ok(()) };
        let defined: IndexSet<_, foldhash::fast::RandomState> =
            self.among.nodes(root, plan.keys).into_iter().filter_map(Node::as_str).collect();
        let first_few = || defined.iter().copied().take(30);
        for (index, hit) in hits.iter().enumerate() {
            let text = hit.node.as_str().unwrap_or_default();
            let parsed = plan.expressions.names.get(hit.path).filter(|_| self.in_text);
            let mut names = match parsed {
                Some(names) => names.iter().map(|name| name.as_str()).collect(),
                None if self.in_text => names_in(text).collect(),
                None => vec![text],
            };
            // To Python, a name in another case is another name.
            let is_given =
                |name: &str| self.also.has_exactly(name) || parsed.is_none() && self.also.get(name).is_some();
            let mut reported = foldhash::HashSet::default();
            names.retain(|name| !defined.contains(name) && !is_given(name) && reported.insert(*name));
            for name in &names.into_iter().map(String::from).collect::<Vec<_>>() {
                let message = |plan: &mut Plan<'_, '_>| {
                    let extra =
                        [("name", Value::from(name)), ("defined", first_few().map(Value::from).collect())];
                    let near = as_hint(plan.schema.words.nearest(name, first_few()));
                    Ok(format!("{}{near}", plan.evaluate(&self.message, *hit, &extra)?).into())
                };
                plan.raise(self.severity, *hit, message).map_err(|why| (index, why))?;
            }
        }
        Ok(())
    }

    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn selection(&self) -> Option<&Selection> {
        Some(&self.among)
    }
}
