//! What an operation works with while it looks at one rule's matches: variables, templates, and its list of edits.

pub(super) mod bindings;
pub(super) mod editor;
pub(super) mod expressions;

use minijinja::Value;
use minijinja::value::Serde;

use super::jinja::{Formula, GrowthBudget, Templates, to_template_value};
use super::query::Hit;
use super::query::prefilter::PresentKeys;
use super::when::{TestContext, Tests};
use crate::report::{Findings, ProblemList};
use crate::schema::Schema;
use crate::support::text::clip_middle;
use crate::tree::{Node, Sections};
use bindings::Binding;
use editor::Edit;
use expressions::ExpressionResults;

/// The variables that an operation adds to those of its rule.
type Extra<'e> = &'e [(&'e str, Value)];

pub(super) struct Plan<'p, 'r> {
    pub rule_id: &'r str,
    pub when: &'r Tests,
    pub bindings: &'r [Binding],
    /// Each with the path of its node.
    pub edits: Vec<(Vec<u32>, Edit<'r>)>,
    pub templates: &'p Templates,
    /// Empty for a document that came parsed.
    pub reply: &'p str,
    pub schema: &'p Schema,
    pub own_schema: Option<&'p Schema>,
    pub keys: &'p PresentKeys,
    pub findings: &'p mut Findings,
    pub expressions: &'p mut ExpressionResults,
    pub budget: &'p mut GrowthBudget,
    pub depth_limit: usize,
    /// Variables that many matches share, by name, by whether they have spellings and, for `parent`, by path.
    pub shared: Vec<((&'r str, bool), Vec<u32>, Value)>,
    /// The paths of the keys that the schema has no place for, once a test has asked.
    pub undeclared: Option<Vec<Vec<u32>>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Severity {
    Problem,
    Doubt,
    Warning,
}

impl Severity {
    pub fn list_in(self, findings: &mut Findings) -> &mut ProblemList {
        if self == Self::Problem { &mut findings.problems } else { &mut findings.warnings }
    }
}

impl TestContext for Plan<'_, '_> {
    fn is_undeclared(&mut self, Hit { root, path, .. }: Hit<'_, '_>) -> bool {
        self.undeclared(root).binary_search_by(|found| found[..].cmp(path)).is_ok()
    }

    fn is_true(&mut self, expression: &Formula, hit: Hit<'_, '_>) -> Result<bool, String> {
        Ok(self.evaluate(expression, hit, &[])?.is_true())
    }
}

impl<'r> Plan<'_, 'r> {
    pub fn edit(&mut self, path: impl Into<Vec<u32>>, edit: Edit<'r>) {
        self.edits.push((path.into(), edit));
    }

    pub fn undeclared(&mut self, root: &Node<'_>) -> &[Vec<u32>] {
        self.undeclared.get_or_insert_with(|| self.schema.undeclared(root))
    }

    pub fn variable(&mut self, name: &str, is_spelled: bool, hit: Hit<'_, '_>) -> Result<Value, String> {
        let reply = if is_spelled { self.reply } else { "" };
        let binding = self.bindings.iter().find(|binding| binding.name == name);
        let (name, path) = match (name, binding, hit.path.split_last()) {
            (_, Some(binding), _) => (binding.name.as_str(), &[][..]),
            ("value", ..) => return Ok(to_template_value(hit.node, reply)),
            ("key", ..) => return Ok(Value::from(hit.key)),
            ("captures", ..) => return Ok(self.when.captures(hit).unwrap_or_default()),
            ("schema", ..) => {
                let schemas = self.own_schema.into_iter().chain([self.schema]);
                let keywords = schemas.flat_map(|schema| schema.keywords_of(hit.root, hit.path));
                return Ok(Value::from_pairs(
                    keywords.map(|(name, value)| (name, Value::from(Serde(value)))),
                ));
            }
            ("fields", _, parent) => {
                let fields =
                    parent.into_iter().flat_map(|(_, parent)| self.schema.fields_of(hit.root, parent));
                return Ok(fields.map(Value::from).collect());
            }
            ("parent", _, None) => return Ok(Value::from(())),
            ("parent", _, Some((_, parent))) => ("parent", parent),
            _ => ("root", &[][..]),
        };
        let name = (name, is_spelled);
        if let Some((.., known)) = self.shared.iter().find(|(known, at, _)| *known == name && at == path) {
            return Ok(known.clone());
        }
        let value = match binding {
            Some(binding) => self.bound(binding, hit.root, reply)?,
            None => hit.root.descend(path).map(|node| to_template_value(node, reply)).unwrap_or_default(),
        };
        self.shared.retain(|(known, ..)| *known != name);
        self.shared.push((name, path.to_vec(), value.clone()));
        Ok(value)
    }

    fn bound(&mut self, binding: &Binding, root: &Node<'_>, reply: &str) -> Result<Value, String> {
        let (mut values, keys) = (Vec::new(), (self.keys, Sections::ALL));
        binding.select.each(root, keys, &mut Vec::new(), |hit| {
            let is_admitted = binding.when.admit(&Tests::default(), hit, self);
            values.extend(
                is_admitted.map(|is_so| is_so.then(|| to_template_value(hit.node, reply))).transpose(),
            );
        });
        values.into_iter().collect()
    }

    pub fn evaluate(
        &mut self,
        formula: &Formula,
        hit: Hit<'_, '_>,
        extra: Extra<'_>,
    ) -> Result<Value, String> {
        let compiled = match formula {
            Formula::Constant(value) => return Ok(Serde(value).into()),
            Formula::Compiled(compiled) => compiled,
        };
        let context = compiled.variables.iter().map(|(variable, is_spelled)| {
            match extra.iter().find(|(given, _)| given == variable) {
                Some((_, value)) => Ok((variable.as_str(), value.clone())),
                None => Ok((variable.as_str(), self.variable(variable, *is_spelled, hit)?)),
            }
        });
        let context = Value::from_pairs(context.collect::<Result<Vec<_>, String>>()?);
        self.templates.run(compiled, context)
    }

    /// A new node, placed in the reply where the match is.
    pub fn make(&mut self, formula: &Formula, hit: Hit<'_, '_>) -> Result<Node<'static>, String> {
        let value = self.evaluate(formula, hit, &[])?;
        let levels = self.depth_limit.saturating_sub(hit.path.len());
        self.budget.make_node(&value, hit.node.origin.settled(), levels)
    }

    pub fn replace_text(&mut self, hit: Hit<'_, '_>, text: String) -> Result<(), String> {
        self.budget.spend(text.len())?;
        let value = Node { data: crate::tree::Data::String(text.into()), origin: hit.node.origin.settled() };
        self.edit(hit.path, Edit::Replace(value));
        Ok(())
    }

    /// Adds a problem, a doubt or a warning at the match. `message` is not called once the list is full.
    pub fn raise(
        &mut self,
        severity: Severity,
        hit: Hit<'_, '_>,
        message: impl FnOnce(&mut Self) -> Result<Value, String>,
    ) -> Result<(), String> {
        let (is_doubt, list) = (severity == Severity::Doubt, severity.list_in(self.findings));
        let is_full = if is_doubt { list.only_counts_doubt(self.rule_id) } else { list.is_full() };
        if is_full {
            list.count_one_more();
            return Ok(());
        }
        let (message, place) =
            (clip_middle(message(self)?.to_string().trim(), 500).into_owned(), hit.root.place(hit.path));
        severity.list_in(self.findings).add_from_rule(self.rule_id, is_doubt, place, message);
        Ok(())
    }
}
