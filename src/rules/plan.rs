//! What an operation has to work with while it looks at one rule's matches.

use minijinja::Value;

use super::editor::Edit;
use super::expr::{Allowance, Formula, Templates, to_template_value};
use super::query::Hit;
use super::rule::Rule;
use super::scope::Selection;
use super::sieve::KeySet;
use crate::report::findings::Findings;
use crate::support::text::clip_middle;
use crate::tree::{Node, Sections};

pub(super) struct Plan<'p, 'r> {
    pub rule: &'r Rule,
    pub edits: Vec<Edit<'r>>,
    pub templates: &'p Templates,
    pub keys: &'p KeySet,
    pub findings: &'p mut Findings,
    pub allowance: &'p mut Allowance,
    pub depth_limit: usize,
    /// Variables that many matches share, by name and, for `parent`, by path.
    pub shared: Vec<(&'r str, Vec<u32>, Value)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Severity {
    Problem,
    Warning,
}

impl<'r> Plan<'_, 'r> {
    pub fn each<'a>(&self, selection: &Selection, root: &Node<'a>, found: impl FnMut(Hit<'_, 'a>)) {
        selection.each(root, (self.keys, Sections::ALL), &mut Vec::new(), found);
    }

    fn variable(&mut self, name: &str, hit: Hit<'_, '_>) -> Value {
        let binding = self.rule.bindings.iter().find(|(bound, _)| bound == name);
        let (name, path) = match (name, binding, hit.path.split_last()) {
            (_, Some((bound, _)), _) => (bound.as_str(), &[][..]),
            ("value", ..) => return to_template_value(hit.node),
            ("key", ..) => return Value::from(hit.key),
            ("parent", _, None) => return Value::from(()),
            ("parent", _, Some((_, parent))) => ("parent", parent),
            _ => ("root", &[][..]),
        };
        if let Some((.., known)) = self.shared.iter().find(|(known, at, _)| *known == name && at == path) {
            return known.clone();
        }
        let value = match binding {
            Some((_, selection)) => {
                let mut values = Vec::new();
                self.each(selection, hit.root, |bound| values.push(to_template_value(bound.node)));
                Value::from(values)
            }
            None => hit.root.descend(path).map(to_template_value).unwrap_or_default(),
        };
        self.shared.retain(|(known, ..)| *known != name);
        self.shared.push((name, path.to_vec(), value.clone()));
        value
    }

    pub fn evaluate(
        &mut self,
        formula: &Formula,
        hit: Hit<'_, '_>,
        extra: &[(&str, Value)],
    ) -> Result<Value, String> {
        match formula {
            Formula::Constant(value) => Ok(minijinja::value::Serde(value).into()),
            Formula::Compiled { name, variables, is_expression } => {
                let context = Value::from_pairs(variables.iter().map(|variable| {
                    let given =
                        extra.iter().find(|(given, _)| given == variable).map(|(_, value)| value.clone());
                    (variable.as_str(), given.unwrap_or_else(|| self.variable(variable, hit)))
                }));
                self.templates.run(name, *is_expression, context)
            }
        }
    }

    /// A new node, placed in the reply where the match is.
    pub fn make(&mut self, formula: &Formula, hit: Hit<'_, '_>) -> Result<Node<'static>, String> {
        let value = self.evaluate(formula, hit, &[])?;
        self.allowance.make_node(
            &value,
            hit.node.origin.settled(),
            self.depth_limit.saturating_sub(hit.path.len()),
        )
    }

    pub fn replace_text(&mut self, hit: Hit<'_, '_>, text: String) -> Result<(), String> {
        self.allowance.spend(text.len())?;
        let value = Node { data: crate::tree::Data::String(text.into()), origin: hit.node.origin.settled() };
        self.edits.push(Edit::Replace { path: hit.path.into(), value });
        Ok(())
    }

    /// Adds a problem or a warning at the match. `message` is not asked once the list is full.
    pub fn raise(
        &mut self,
        severity: Severity,
        hit: Hit<'_, '_>,
        message: impl FnOnce(&mut Self) -> Result<String, String>,
    ) -> Result<(), String> {
        let is_problem = severity == Severity::Problem;
        let is_full = if is_problem { &self.findings.problems } else { &self.findings.warnings }.is_full();
        let message = if is_full { None } else { Some(message(self)?) };
        let list = if is_problem { &mut self.findings.problems } else { &mut self.findings.warnings };
        match message {
            Some(message) => {
                let message = clip_middle(message.trim(), 500).into_owned();
                list.add_from_rule(&self.rule.id, hit.root.place(hit.path), message);
            }
            None => list.count_one_more(),
        }
        Ok(())
    }

    pub fn render(&mut self, message: &Formula, hit: Hit<'_, '_>) -> Result<String, String> {
        Ok(self.evaluate(message, hit, &[])?.to_string())
    }
}
