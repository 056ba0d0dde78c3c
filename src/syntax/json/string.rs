//! Where a JSON string ends, when the quotes inside it may not be escaped.

use std::borrow::Cow;

use super::{Reader, Slot, bare_word, starts_value};
use crate::report::Code;
use crate::support::text::line_end;
use crate::syntax::escapes::Quoted;
use crate::syntax::parsed::Unreadable;

pub(super) fn opening_quote(text: &str) -> Option<char> {
    text.chars().next().filter(|first| matches!(first, '"' | '\'' | '“' | '”' | '‘'))
}

/// The next unescaped quote that could close a string opened by `opener`, and the offset after it.
fn next_quote(text: &str, mut from: usize, opener: char) -> Option<(usize, usize)> {
    loop {
        let rest = text.get(from..)?;
        let at = from
            + match opener {
                '"' | '\'' => memchr::memchr2(opener as u8, b'\\', rest.as_bytes()),
                '‘' => rest.find(['’', '‘', '\\']),
                _ => rest.find(['”', '“', '"', '\\']),
            }?;
        let after = text.ceil_char_boundary(at + 1);
        if text.as_bytes()[at] != b'\\' {
            return Some((at, after));
        }
        from = text.ceil_char_boundary(after + 1);
    }
}

pub(super) fn skip_spaces(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.starts_with('\u{a0}') { text.trim_start() } else { text }
}

fn starts_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'#', ..] | [b'/', b'/' | b'*', ..])
}

/// Whether `text` starts with a key and its colon, or ends before it could.
pub(super) fn starts_member(text: &str) -> bool {
    let key_end = match opening_quote(text) {
        Some(quote) => next_quote(text, quote.len_utf8(), quote).map_or(text.len(), |(_, after)| after),
        None => bare_word(text).len(),
    };
    let after = skip_spaces(&text[key_end..]);
    after.is_empty() || key_end > 0 && (after.starts_with(':') || after.starts_with("/*"))
}

/// Whether the JSON can go on with `after` if the string ends just before it.
fn can_end_before(after: &str, slot: Slot, outermost: bool) -> bool {
    let next = skip_spaces(after);
    let spaced = next.len() < after.len();
    let (closer, starts_entry): (u8, fn(&str) -> bool) = match slot {
        Slot::Root => return true,
        Slot::Key => return next.is_empty() || next.starts_with(':') || next.starts_with("/*"),
        Slot::Member => (b'}', starts_member),
        Slot::Item => (b']', starts_value),
    };
    match next.bytes().next() {
        None => true,
        Some(b',') => {
            let entry = skip_spaces(&next[1..]);
            let elided = entry.starts_with("...");
            entry.bytes().next().is_none_or(|byte| byte == closer)
                || starts_entry(entry)
                || starts_comment(entry)
                || elided
        }
        Some(byte) if byte == closer => outermost || !next[1..].starts_with(['"', '\'', ')']),
        // A comment with a lone quote in it is more likely the rest of this string.
        _ if starts_comment(next) => {
            let line = &next[..line_end(&next[..next.floor_char_boundary(400)], 0)];
            (spaced || !next.starts_with('#')) && line.matches('"').count().is_multiple_of(2)
        }
        _ => {
            let new_line = after[..after.len() - next.len()].contains('\n');
            spaced && (new_line || opening_quote(next).is_some()) && starts_entry(next)
                || new_line && next.starts_with("```")
        }
    }
}

/// Follows the quotes inside a string. They must pair up as they would in a sentence.
#[derive(Default)]
pub(in crate::syntax) struct InnerQuotes {
    pub open: bool,
    pub seen: bool,
}

impl InnerQuotes {
    /// Takes the quote between `before` and `after`; false if no writer would put one there.
    pub fn accept(&mut self, before: &str, after: &str, single: bool) -> bool {
        self.seen = true;
        let previous = before.chars().next_back().unwrap_or(' ');
        let next = after.chars().next().unwrap_or(' ');
        if single && previous.is_alphanumeric() && next.is_alphanumeric() {
            return true;
        }
        if self.open {
            self.open = false;
            return !next.is_ascii_alphanumeric() && next != ':';
        }
        if previous.is_ascii_alphanumeric() {
            // An inch mark, or a plural's apostrophe.
            return (previous.is_ascii_digit() || single && previous == 's') && !matches!(next, ':' | '+');
        }
        self.open = true;
        !next.is_whitespace() && !matches!(next, ',' | ':')
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn string(&mut self, opener: char, slot: Slot) -> Result<Cow<'a, str>, Unreadable> {
        let (text, start) = (self.text, self.at);
        let body_start = start + opener.len_utf8();
        let (mut from, mut inner) = (body_start, InnerQuotes::default());
        let unclear = |at| {
            Unreadable::syntax(
                at,
                "invalid JSON: it is unclear where this string ends; escape the quotes inside it",
            )
        };
        let body = loop {
            let Some((quote, after)) = next_quote(text, from, opener) else {
                return Err(Unreadable::cut_off(text.len(), "a JSON string never closes"));
            };
            let body = &text[body_start..quote];
            if can_end_before(&text[after..], slot, self.depth == 1) {
                if inner.open {
                    return Err(unclear(quote));
                }
                self.at = after;
                break body;
            }
            if !inner.accept(body, &text[after..], matches!(opener, '\'' | '‘')) {
                if inner.open || from > body_start {
                    return Err(unclear(quote));
                }
                // The string is whole, and the fault is in what follows it.
                inner.seen = false;
                self.at = after;
                break body;
            }
            from = after;
        };
        let written = &text[start..self.at];
        if opener != '"' {
            self.notes.repair_once(Code::QuoteStyle, start, written, || format!("\"{body}\""));
        } else if inner.seen {
            self.notes.repair(Code::InnerQuotes, start, written, body);
        }
        if !body.bytes().fold(false, |special, byte| special | (byte < b' ') | (byte == b'\\')) {
            return Ok(Cow::Borrowed(body));
        }
        if body.bytes().any(|byte| byte < b' ') {
            self.notes.repair(Code::RawNewline, start, written, body);
        }
        let quoted = Quoted::new(body, self.context.vocabulary);
        let read = match slot {
            Slot::Key => quoted.as_key().read(start, &mut self.notes),
            _ => quoted.read_value(start, &mut self.notes),
        };
        read.map(Cow::Owned).map_err(|why| Unreadable::syntax(start, why))
    }
}
