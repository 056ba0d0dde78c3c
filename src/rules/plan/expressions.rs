//! What `expression` rules have found. It is reported only at the end, since any later change discards it.

use foldhash::HashMap;

use super::Severity;
use crate::report::findings::Findings;
use crate::support::text::clip_middle;
use crate::tree::Node;

#[derive(Default)]
pub(in crate::rules) struct ExpressionResults {
    names: HashMap<Vec<u32>, Vec<String>>,
    faults: Vec<ExpressionFault>,
}

pub(in crate::rules) struct ExpressionFault {
    pub path: Vec<u32>,
    pub rule: String,
    pub message: String,
    pub severity: Severity,
}

impl ExpressionResults {
    pub fn add_names(&mut self, path: &[u32], names: Vec<String>) {
        self.names.insert(path.into(), names);
    }

    pub fn add_fault(&mut self, fault: ExpressionFault) {
        self.faults.push(fault);
    }

    /// The names that the text at `path` reads, if a rule has parsed it. One that was refused reads none.
    pub fn names(&self, path: &[u32]) -> Option<&[String]> {
        self.names.get(path).map(Vec::as_slice)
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
