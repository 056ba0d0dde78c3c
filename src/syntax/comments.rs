//! Comments that stand for data, such as `// 40 more items`, or that change its meaning.

use std::ops::Range;

use crate::support::text::clip;
use crate::vocabulary::{Phrase, Vocabulary};

/// How much of the line before a comment is searched for a key and a number.
const LOOK_BACK: usize = 100;

/// How clearly a comment says that data is left out, with the message for it.
pub(crate) enum Omission {
    Sure(String),
    Likely(String),
}

/// Whether a comment stands where a last entry would: no more of its list or mapping follows it.
fn ends_collection(reply: &str, comment: &Range<usize>) -> bool {
    let before = reply[..comment.start].trim_end_matches([' ', '\t']);
    let next = reply[comment.end..].trim_ascii_start();
    let margin = reply[comment.end..reply.len() - next.len()].rsplit('\n').next().unwrap_or_default();
    let is_alone = before.is_empty() || before.ends_with('\n');
    let is_outdented = is_alone && margin.len() < comment.start - before.len();
    (is_alone || before.ends_with(','))
        && (next.is_empty() || next.starts_with([']', '}', '`']) || is_outdented)
}

fn words_of(comment: &str) -> &str {
    comment.trim_matches(|c: char| c.is_whitespace() || "/*#()[]<>-".contains(c))
}

pub(crate) fn omission_in(reply: &str, range: Range<usize>, vocabulary: &Vocabulary) -> Option<Omission> {
    let comment = reply[range.clone()].trim();
    let words = words_of(comment);
    let message = |verb: &str| {
        format!("`{}` {verb} that part of the data is left out; write all of it", clip(comment, 50))
    };
    if vocabulary.phrases.has(Phrase::Omission, words) {
        return Some(Omission::Sure(message("says")));
    }
    (ends_collection(reply, &range) && vocabulary.phrases.has(Phrase::More, words))
        .then(|| Omission::Likely(message("suggests")))
}

/// Whether a comment gives the number before it a unit that its key lacks: `sales: 5 # million`, `days: 3 # weeks`.
pub(super) fn rescales_number(reply: &str, comment: Range<usize>, vocabulary: &Vocabulary) -> bool {
    let before = reply[..comment.start].trim_end_matches([' ', '\t', ',']);
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LOOK_BACK))..];
    let entry = near.rsplit(['\n', '{', ',']).next().and_then(|entry| entry.rsplit_once(':'));
    let Some((key, _)) = entry.filter(|(_, value)| value.trim().parse::<f64>().is_ok()) else { return false };
    let (key, words) = (key.to_lowercase(), words_of(&reply[comment]).to_lowercase());
    let key_unit =
        key.rsplit(|gap: char| !gap.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let mut from_end = words.rsplit(' ');
    let last_word = from_end.next().unwrap_or_default();
    let is_unit_alone = from_end.all(|word| vocabulary.facts.get(word).is_some_and(|word| word.is_unit_lead));
    is_unit_alone && vocabulary.facts.are_other_units(key_unit, last_word)
        || !key.contains(last_word.trim_end_matches('s')) && vocabulary.phrases.has(Phrase::Factor, &words)
}
