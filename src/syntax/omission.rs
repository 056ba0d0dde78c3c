//! Comments that stand for data, such as `// 40 more items`.

use std::ops::Range;

use super::{Phrase, Vocabulary};
use crate::support::text::clip;

/// What a comment shows, with the message for it.
pub(crate) enum Omission {
    Sure(String),
    Likely(String),
}

/// Whether a comment has the place of a last entry: nothing of its list or mapping follows it.
fn ends_collection(reply: &str, comment: &Range<usize>) -> bool {
    let before = reply[..comment.start].trim_end_matches([' ', '\t']);
    let next = reply[comment.end..].trim_ascii_start();
    let margin = reply[comment.end..reply.len() - next.len()].rsplit('\n').next().unwrap_or_default();
    let is_alone = before.is_empty() || before.ends_with('\n');
    let is_outdented = is_alone && margin.len() < comment.start - before.len();
    (is_alone || before.ends_with(','))
        && (next.is_empty() || next.starts_with([']', '}', '`']) || is_outdented)
}

pub(crate) fn omission_in(reply: &str, range: Range<usize>, vocabulary: &Vocabulary) -> Option<Omission> {
    let comment = reply[range.clone()].trim();
    let words = comment.trim_matches(|c: char| c.is_whitespace() || "/*#()[]<>-".contains(c));
    let message = |verb: &str| {
        format!("`{}` {verb} that part of the data is left out; write all of it", clip(comment, 50))
    };
    if vocabulary.phrases.has(Phrase::Omission, words) {
        return Some(Omission::Sure(message("says")));
    }
    (ends_collection(reply, &range) && vocabulary.phrases.has(Phrase::More, words))
        .then(|| Omission::Likely(message("suggests")))
}
