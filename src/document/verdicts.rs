//! Whether a document is accepted as it stands, asked again only once it has changed.

use crate::report::Code;
use crate::report::findings::{Findings, Place};
use crate::schema::{Focus, Schema};
use crate::tree::{Node, Style};

pub(super) struct Verdicts<'v> {
    schema: &'v Schema,
    /// The last verdict, and how many changes had been made by then.
    last: Option<(usize, bool)>,
    was_valid_as_written: Option<bool>,
}

impl<'v> Verdicts<'v> {
    pub fn new(schema: &'v Schema) -> Self {
        Self { schema, last: None, was_valid_as_written: None }
    }

    fn is_valid(&mut self, document: &Node<'_>, findings: &Findings) -> bool {
        // A conflict edits the document without listing a change.
        let known = self
            .last
            .filter(|(changes, _)| *changes == findings.changes.len() && findings.problems.is_empty());
        let is_valid = known.map_or_else(|| self.schema.is_valid(document), |(_, is_valid)| is_valid);
        self.last = Some((findings.changes.len(), is_valid));
        is_valid
    }

    pub fn focus(&mut self, document: &Node<'_>, findings: &Findings) -> &Focus {
        let is_valid = self.is_valid(document, findings);
        self.was_valid_as_written.get_or_insert(is_valid);
        if is_valid { Focus::NOWHERE } else { Focus::EVERYWHERE }
    }

    /// Whether a document that was valid as written is not so after its repair.
    pub fn was_spoiled(&mut self, document: &Node<'_>, findings: &Findings) -> bool {
        self.was_valid_as_written == Some(true) && !self.is_valid(document, findings)
    }

    pub fn explain(mut self, document: &Node<'_>, findings: &mut Findings) {
        if self.is_valid(document, findings) {
            return;
        }
        self.schema.explain(document, &mut findings.problems);
        if findings.problems.is_empty() && document.find_style(Style::Unrepresentable).is_empty() {
            findings.problems.add(Code::Schema, Place::default(), "the document does not meet the schema");
        }
    }
}
