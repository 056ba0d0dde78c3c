//! Withdraws a doubt about how a string was written when the string is an option, a date or a time.

use foldhash::HashSet;

use crate::report::{Code, Problem, ProblemList};
use crate::schema::Schema;
use crate::schema::shape::Shape;
use crate::tree::Node;

fn is_about_text(doubt: &Problem) -> bool {
    doubt.is(Code::SwallowedBackslash) || doubt.is(Code::SwallowedComment)
}

impl Schema {
    /// `priority: high #urgent` has lost nothing to the comment if `high` is an option.
    pub fn settle(&self, document: &Node<'_>, warnings: &mut ProblemList) {
        if !warnings.iter().any(|(warning, _)| is_about_text(warning)) {
            return;
        }
        let mut settled = HashSet::default();
        self.top().walk(document, |at| {
            let is_fixed = |shape: &Shape| shape.fits(at.node) && !shape.takes_any_text();
            if at.node.as_str().is_some() && at.cursor().shapes().any(is_fixed) {
                settled.extend(at.node.origin.at());
            }
            true
        });
        warnings.retain(|warning, at| !is_about_text(warning) || at.is_none_or(|at| !settled.contains(&at)));
    }
}
