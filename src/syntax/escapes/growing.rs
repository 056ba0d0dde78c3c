//! Escapes in a string whose end, and so whose evidence, is yet to come.

use super::evidence::Run;
use super::{hex4, simple_escape};
use crate::syntax::Vocabulary;

pub(in crate::syntax) enum Escape {
    /// It is this character, and this many bytes long, whatever follows.
    Settled(char, usize),
    /// The next characters will tell.
    Pending,
    /// Only the whole string will.
    Open,
}

/// Whether a string that has `letter` in it, and does not start with a variable, may be a relative path.
pub(in crate::syntax) fn fits_path(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.~\\".contains(letter)
}

/// The escape at `at`. `is_all_names` says that every letter of `body` fits a path.
pub(in crate::syntax) fn escape_at(
    body: &str,
    at: usize,
    is_all_names: bool,
    vocabulary: &Vocabulary,
) -> Escape {
    let run = Run { before: &body[..at], length: 1, after: &body[at + 1..], in_math: false };
    let settled = || simple_escape(run.after).map_or(Escape::Open, |letter| Escape::Settled(letter, 2));
    match run.after.as_bytes() {
        [] => Escape::Pending,
        [b'"' | b'\'' | b'/', ..] => settled(),
        [b'n' | b'r' | b't', ..] if run.word().len() == run.after.len() || is_all_names => Escape::Pending,
        _ if run.follows_drive() => Escape::Open,
        [b'n' | b'r' | b't', ..] if !run.is_command(vocabulary) && !body.starts_with(['%', '$']) => settled(),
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
        _ => Escape::Open,
    }
}
