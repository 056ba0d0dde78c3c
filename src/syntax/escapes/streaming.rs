//! Decodes the escapes of a string that is still arriving.

use super::signs::{BackslashRun, LONGEST_WORD, Sign};
use super::{simple_escape, unicode_escape};
use crate::vocabulary::Vocabulary;

pub(in crate::syntax) enum Escape {
    /// The character, and the length of its escape in bytes. If the rest of the string suggests another reading,
    /// that is a doubt.
    Known(char, usize),
    /// It needs a few more characters, as `\u00` and `\ti` do.
    Incomplete,
    /// It may be text, as in `\times`. Only the whole string will tell.
    Ambiguous,
}

/// Reads the escape whose backslash is at `at`.
pub(in crate::syntax) fn escape_at(body: &str, at: usize, vocabulary: &Vocabulary) -> Escape {
    let run = BackslashRun { before: &body[..at], length: 1, after: &body[at + 1..] };
    match run.after.as_bytes() {
        [] => Escape::Incomplete,
        [b'u', ..] => match unicode_escape(run.after) {
            Some(letter) => Escape::Known(letter, 6 * letter.len_utf16()),
            None if run.after.len() < 11 => Escape::Incomplete,
            None => Escape::Ambiguous,
        },
        _ if run.word().len() == run.after.len() && run.after.len() <= LONGEST_WORD => Escape::Incomplete,
        _ => match simple_escape(run.after).filter(|_| run.sign(false, vocabulary) == Sign::None) {
            Some(letter) => Escape::Known(letter, 2),
            None => Escape::Ambiguous,
        },
    }
}
