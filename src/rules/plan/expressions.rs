//! What `expression` rules have found. It is reported only at the end, since any later change discards it.

use foldhash::HashMap;
use ruff_python_ast::name::Name;

use super::Severity;
use crate::report::Findings;
use crate::rules::expression::{Formulas, Grammar};
use crate::support::text::clip_middle;
use crate::tree::Node;

#[derive(Default)]
pub(in crate::rules) struct ExpressionResults {
    /// By path, the names that each parsed text reads. One that was refused reads none.
    pub names: HashMap<Vec<u32>, Vec<Name>>,
    pub faults: Vec<ExpressionFault>,
    formulas: HashMap<*const Grammar, Formulas>,
}

pub(in crate::rules) struct ExpressionFault {
    pub path: Vec<u32>,
    pub rule: String,
    pub message: String,
    pub severity: Severity,
}

impl ExpressionResults {
    pub fn formulas_of(&mut self, grammar: &Grammar) -> &mut Formulas {
        self.formulas.entry(std::ptr::from_ref(grammar)).or_default()
    }

    /// Skips a place where a check has listed a problem already, since that message is the more exact.
    pub fn report(self, document: &Node<'_>, findings: &mut Findings) {
        for ExpressionFault { path, rule, message, severity } in self.faults {
            let place = document.place(&path);
            if !findings.problems.has_one_at(&place.pointer) {
                let message = clip_middle(&message, 500).into_owned();
                severity.list_in(findings).add_from_rule(&rule, severity == Severity::Doubt, place, message);
            }
        }
    }
}
