//! What `expression` rules have found in the document as it stands. A later repair may still change that.

use foldhash::HashMap;

use super::Severity;
use crate::report::findings::Findings;
use crate::support::text::clip_middle;
use crate::tree::Node;

#[derive(Default)]
pub(in crate::rules) struct Readings {
    names: HashMap<Vec<u32>, Vec<String>>,
    remarks: Vec<Remark>,
}

pub(in crate::rules) struct Remark {
    pub path: Vec<u32>,
    pub rule: String,
    pub message: String,
    pub severity: Severity,
}

impl Readings {
    pub fn add_names(&mut self, path: &[u32], names: Vec<String>) {
        self.names.insert(path.into(), names);
    }

    pub fn add_remark(&mut self, remark: Remark) {
        self.remarks.push(remark);
    }

    /// The names that the text at `path` reads, if a rule has parsed it. One that was refused reads none.
    pub fn names(&self, path: &[u32]) -> Option<&[String]> {
        self.names.get(path).map(Vec::as_slice)
    }

    /// Where a check has objected already, its words are the more exact.
    pub fn report(self, document: &Node<'_>, findings: &mut Findings) {
        for Remark { path, rule, message, severity } in self.remarks {
            let place = document.place(&path);
            if !findings.problems.has_one_at(&place.pointer) {
                let message = clip_middle(&message, 500).into_owned();
                severity.list_in(findings).add_from_rule(&rule, severity == Severity::Doubt, place, message);
            }
        }
    }
}
