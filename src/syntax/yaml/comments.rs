//! The comments of YAML, which the parser passes over in silence. Some of them hold data, or stand for it.

use std::ops::Range;

use super::build::Builder;
use crate::report::Code;
use crate::support::text::{clip, indent_of, line_end};
use crate::tree::{Data, Node, Origin, Style};

impl<'a> Builder<'a, '_> {
    /// Reads the comments between the latest scalar and the one at `next`.
    pub(super) fn pass_comments(&mut self, next: Range<usize>) {
        let Some(mut at) = self.comments_read_to else { return };
        while let Some(hash) =
            self.reply.get(at..next.start).and_then(|gap| gap.find('#')).map(|ahead| at + ahead)
        {
            at = line_end(self.reply, hash);
            self.notes.check_comment(self.reply, hash..at, self.context.vocabulary);
        }
        self.comments_read_to = Some(at.max(next.end));
    }

    /// A comment after `end` with no space after its `#`: more often an issue number or a colour.
    pub(super) fn tight_comment(&mut self, end: usize) -> Option<Range<usize>> {
        let hash = end + indent_of(self.reply.get(end..)?);
        let is_tight = self.reply[hash..].strip_prefix('#')?.starts_with(|next: char| !next.is_whitespace());
        is_tight.then(|| hash..hash + self.reply[hash..line_end(self.reply, hash)].trim_end().len())
    }

    pub(super) fn warn_of_comment(&mut self, at: usize, comment: Range<usize>) {
        let lost = clip(&self.reply[comment], 40);
        let message = format!("`{lost}` was read as a comment; quote the value to keep it");
        self.notes.warn(Code::SwallowedComment, at, message);
    }

    /// The null after the colon or dash that ends `lead`. A tight comment there may be the value.
    pub(super) fn empty_value(&mut self, lead: Range<usize>) -> Node<'a> {
        let origin = match self.tight_comment(lead.end) {
            Some(comment) => {
                self.warn_of_comment(comment.start, comment.clone());
                Origin::new(comment.start, comment.end, Style::Plain)
            }
            None => Origin::new(lead.start, lead.end, Style::Settled),
        };
        Node { data: Data::Null, origin }
    }
}
