//! Repairs under `anyOf` and `oneOf`: only where every branch that can be met gives the same result.

use super::coerce::{AlreadyTried, Coercer, Coercion};
use super::shape::{Kinds, Shape, Union};
use crate::report::Code;
use crate::report::findings::Findings;
use crate::tree::{Node, Style};

impl Coercer<'_> {
    pub(super) fn choose_branch<'a>(&mut self, node: &mut Node<'a>, union: &Union, tried: AlreadyTried) {
        let (schema, kind) = (self.schema, Kinds::of(node));
        let branches = &*union.candidates(node, &schema.shapes);
        let is_settled = node.origin.style != Style::Unrepresentable;
        let mut same_kind = branches
            .iter()
            .copied()
            .filter(|id| schema.shapes[*id].kinds.has(kind) && !self.is_ruled_out(node, &schema.shapes[*id]));
        let (first, second) = (same_kind.next(), same_kind.next());
        let only = first.filter(|_| second.is_none());
        let is_nullable =
            || branches.len() == 2 && branches.iter().any(|id| schema.shapes[*id].kinds == Kinds::NULL);
        if let Some(only) = only.filter(|_| node.is_container() || is_nullable() && is_settled) {
            return self.visit(node, only, tried);
        }
        let valid: Vec<_> = first
            .into_iter()
            .chain(second)
            .chain(same_kind)
            .filter(|id| is_settled && schema.is_valid_for(*id, node))
            .collect();
        if !valid.is_empty() && !node.is_container() {
            return;
        }
        let mut readings: Vec<(Node<'a>, Findings)> = Vec::new();
        for branch in if valid.is_empty() { branches } else { &valid } {
            let Some(effort) = self.effort.checked_sub(node.weight()) else {
                let message = "the schema's unions allow too many readings of this value to try them all";
                return self.findings.problems.add(Code::Limit, self.place(node), message);
            };
            self.effort = effort;
            let mut reading = node.clone();
            let findings = self.aside(self.reply, |trial| {
                // A list is the reading of last resort for an object that another branch takes as it is.
                if node.is_container() && first.is_some() {
                    trial.allowed = trial.allowed.without(Coercion::Lists);
                }
                trial.visit(&mut reading, *branch, tried);
            });
            let is_canonical = || {
                node.as_object().is_none_or(|object| {
                    schema.names(*branch, object).is_none_or(|named| named == object.len())
                })
            };
            if !valid.is_empty()
                && findings.changes.is_empty()
                && findings.problems.is_empty()
                && is_canonical()
            {
                return;
            }
            if findings.problems.is_empty()
                && schema.is_valid_for(*branch, &reading)
                && readings.iter().all(|(other, _)| *other != reading)
            {
                readings.push((reading, findings));
            } else if !valid.is_empty()
                || findings.problems.iter().any(|(problem, _)| problem.is(Code::Limit))
            {
                self.findings.problems.append(findings.problems);
            }
        }
        match (readings.pop(), readings.pop()) {
            (Some((reading, findings)), None) => {
                *node = reading;
                self.findings.append(findings);
            }
            (Some((a, _)), Some((b, _))) => {
                let brief = |node: &Node<'_>| {
                    crate::support::text::clip(&node.to_value().to_string(), 60).into_owned()
                };
                let message = format!(
                    "the schema allows this to be read as {} or as {}; write the one you mean",
                    brief(&b),
                    brief(&a)
                );
                self.findings.problems.add(Code::Ambiguous, self.place(node), message);
            }
            _ => {}
        }
    }

    /// Whether a member such as `"kind": "circle"` says that this is not the branch.
    fn is_ruled_out(&self, node: &Node<'_>, branch: &Shape) -> bool {
        node.as_object().into_iter().flat_map(|object| object.iter()).any(|member| {
            let (Some(text), Some(property)) = (member.value.as_str(), branch.properties.get(member.key()))
            else {
                return false;
            };
            let tag = &self.schema.shapes[property.shape];
            tag.options.is_some() && tag.kinds == Kinds::STRING && !tag.has_option_like(text)
        })
    }
}
