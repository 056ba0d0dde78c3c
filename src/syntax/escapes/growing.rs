//! Escapes in a string whose end is yet to come.

use super::signs::{LONGEST_WORD, Run, Sign};
use super::{hex4, simple_escape};
use crate::vocabulary::Vocabulary;

pub(in crate::syntax) enum Escape {
    /// It is this character, and this many bytes long, in any reply that is accepted with no doubt.
    Settled(char, usize),
    /// The next characters will tell.
    Pending,
    /// Only the whole string will.
    Open,
}

/// The escape at `at`.
pub(in crate::syntax) fn escape_at(body: &str, at: usize, vocabulary: &Vocabulary) -> Escape {
    let run = Run { before: &body[..at], length: 1, after: &body[at + 1..] };
    match run.after.as_bytes() {
        [] => Escape::Pending,
        [b'u', ..] => {
            let low = run.after.get(5..).and_then(|next| hex4(next.strip_prefix('\\')?));
            match hex4(run.after)
                .and_then(|unit| char::decode_utf16([unit].into_iter().chain(low)).next()?.ok())
            {
                Some(letter) => Escape::Settled(letter, 6 * letter.len_utf16()),
                None if run.after.len() < 11 => Escape::Pending,
                None => Escape::Open,
            }
        }
        _ if run.word().len() == run.after.len() && run.after.len() <= LONGEST_WORD => Escape::Pending,
        _ => match simple_escape(run.after).filter(|_| run.sign(false, vocabulary) == Sign::None) {
            Some(letter) => Escape::Settled(letter, 2),
            None => Escape::Open,
        },
    }
}
