//! Comments that may be part of the value before them, as in `order #532`.

use std::ops::Range;

use crate::support::text::{clip, indent_of, line_end};
use crate::vocabulary::{Phrase, Vocabulary};

/// A comment after `end` with no space after its `#`: more often an issue number or a colour.
pub(super) fn tight_comment(reply: &str, end: usize) -> Option<Range<usize>> {
    let hash = end + indent_of(reply.get(end..)?);
    let is_tight = reply[hash..].strip_prefix('#')?.starts_with(|next: char| !next.is_whitespace());
    is_tight.then(|| hash..hash + reply[hash..line_end(reply, hash)].trim_end().len())
}

pub(super) fn doubt_message(comment: &str) -> String {
    let comment = clip(comment, 40);
    format!("`{comment}` may be a comment or part of the value; quote the value, or leave the comment out")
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
