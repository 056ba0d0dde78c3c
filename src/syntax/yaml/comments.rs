//! Reads the comments, which the parser skips. One may be part of a value (`order #532`), or stand for omitted data.

use std::ops::Range;

use super::build::Builder;
use crate::report::Code;
use crate::support::text::{clip, indent_of, line_end};
use crate::tree::{Data, Node, Origin, Style};
use crate::vocabulary::{Phrase, Vocabulary};

/// A comment after `end` with no space after its `#`: more often an issue number or a colour.
fn tight_comment(reply: &str, end: usize) -> Option<Range<usize>> {
    let hash = end + indent_of(reply.get(end..)?);
    let is_tight = reply[hash..].strip_prefix('#')?.starts_with(|next: char| !next.is_whitespace());
    is_tight.then(|| hash..hash + reply[hash..line_end(reply, hash)].trim_end().len())
}

fn doubt_message(comment: &str) -> String {
    format!(
        "`{}` may be a comment or part of the value; quote the value, or leave the comment out",
        clip(comment, 40)
    )
}

/// The doubt about the unquoted text that ends at `end`, if a comment seems to continue it.
///
/// `order #532`, `flat # 4B` and `the # key` do. A wider gap, or `# the default`, is how comments are written.
pub(crate) fn doubt_after(reply: &str, end: usize, vocabulary: &Vocabulary) -> Option<String> {
    let (text, rest) = reply.split_at_checked(end)?;
    let words = rest.strip_prefix(" #")?.split('\n').next()?;
    let (before, last_word) = text.rsplit_once([' ', '\n']).unwrap_or(("", text));
    let is_numbered = last_word.chars().all(char::is_alphabetic)
        && words.split(' ').nth(1).is_some_and(|word| word.contains(|c: char| c.is_ascii_digit()));
    (words.starts_with(|next: char| !next.is_whitespace())
        || is_numbered
        || before.ends_with(char::is_alphanumeric) && vocabulary.phrases.has(Phrase::Unfinished, last_word))
    .then(|| doubt_message(&format!("#{words}")))
}

impl<'a> Builder<'a, '_> {
    /// Reads the comments between the latest scalar and the one at `next`.
    pub(super) fn check_comments_before(&mut self, next: Range<usize>) {
        let Some(mut at) = self.comments_read_to else { return };
        while let Some(hash) =
            self.reply.get(at..next.start).and_then(|gap| gap.find('#')).map(|ahead| at + ahead)
        {
            at = line_end(self.reply, hash);
            self.notes.check_comment(self.reply, hash..at, self.context.vocabulary);
        }
        self.comments_read_to = Some(at.max(next.end));
    }

    /// The null after the colon or dash that ends `lead`. A tight comment there may be the value.
    pub(super) fn empty_value(&mut self, lead: Range<usize>) -> Node<'a> {
        let origin = match tight_comment(self.reply, lead.end) {
            Some(comment) => {
                self.notes.warn(
                    Code::SwallowedComment,
                    comment.start,
                    doubt_message(&self.reply[comment.clone()]),
                );
                Origin::new(comment.start, comment.end, Style::Plain)
            }
            None => Origin::new(lead.start, lead.end, Style::Settled),
        };
        Node { data: Data::Null, origin }
    }
}
