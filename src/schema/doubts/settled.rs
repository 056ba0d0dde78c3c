//! Doubts about how a text was written, which the schema settles by offering that very value.

use foldhash::HashSet;

use crate::report::findings::ProblemList;
use crate::report::{Code, Problem};
use crate::schema::{Cursor, Schema};
use crate::tree::Node;

fn is_about_text(doubt: &Problem) -> bool {
    doubt.is(Code::SwallowedBackslash) || doubt.is(Code::SwallowedComment)
}

/// Adds the offset of each value that is an option, a date or a time.
fn add_settled(node: &Node<'_>, cursor: &Cursor<'_>, offsets: &mut HashSet<u32>) {
    if node.as_str().is_some() && cursor.has_fixed_form(node) {
        offsets.extend(node.origin.at());
    }
    for (index, (key, child)) in node.children().enumerate() {
        add_settled(child, &cursor.child(key, index), offsets);
    }
}

impl Schema {
    /// Takes back such doubts: `priority: high #urgent` is whole if `high` is an option.
    pub fn settle(&self, document: &Node<'_>, warnings: &mut ProblemList) {
        if warnings.iter().any(|(warning, _)| is_about_text(warning)) {
            let mut settled = HashSet::default();
            add_settled(document, &self.top(), &mut settled);
            warnings
                .retain(|warning, at| !is_about_text(warning) || at.is_none_or(|at| !settled.contains(&at)));
        }
    }
}
