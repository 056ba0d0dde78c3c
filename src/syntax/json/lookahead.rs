//! Quick tests of what a piece of text starts with, which parse nothing.

use crate::support::text::{find_near, first_to_escape};

#[inline]
pub(super) fn opening_quote(text: &str) -> Option<char> {
    text.chars().next().filter(|first| matches!(first, '"' | '\'' | '“' | '”' | '‘' | '＂'))
}

/// The inside of the string in `"` that starts `text`, if it has nothing to decode, and what follows it.
#[inline(always)]
pub(super) fn plain_string(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('"')?;
    let (body, after) = inside.split_at(first_to_escape(inside)?);
    Some((body, after.strip_prefix('"')?))
}

/// The next unescaped quote that could close a string opened by `opener`, and the offset after it.
pub(super) fn next_quote(text: &str, from: usize, opener: char) -> Option<(usize, usize)> {
    let mut after = from;
    loop {
        let rest = text.get(after..)?;
        let at = after
            + match opener {
                '"' | '\'' | '`' => find_near(rest.as_bytes(), [opener as u8], 0),
                '‘' => rest.find(['’', '‘']),
                _ => rest.find(['”', '“', '＂', '"']),
            }?;
        after = text.ceil_char_boundary(at + 1);
        let backslashes = text.as_bytes()[from..at].iter().rev().take_while(|byte| **byte == b'\\').count();
        if backslashes.is_multiple_of(2) {
            return Some((at, after));
        }
    }
}

/// The first byte of `text` and the rest. A full-width bracket, comma or colon counts as its ASCII form.
#[inline]
pub(in crate::syntax) fn first_mark(text: &str) -> Option<(u8, &str)> {
    match *text.as_bytes() {
        [0xEF, 0xBC, last @ (0x8C | 0x9A | 0xBB | 0xBD), ..] => Some((last - 0x60, &text[3..])),
        [0xEF, 0xBD, last @ (0x9B | 0x9D), ..] => Some((last - 0x20, &text[3..])),
        [first, ..] => Some((first, text.get(1..).unwrap_or_default())),
        [] => None,
    }
}

#[inline]
pub(super) fn starts_with_mark(text: &str, mark: u8) -> bool {
    first_mark(text).is_some_and(|(first, _)| first == mark)
}

#[inline]
pub(super) fn skip_spaces(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.starts_with("\u{a0}") || text.starts_with("\u{3000}") { text.trim_start() } else { text }
}

pub(super) fn starts_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'#', ..] | [b'/', b'/' | b'*', ..])
}

pub(super) fn bare_word(text: &str) -> &str {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '+' | '.');
    &text[..text.find(|c| !in_word(c)).unwrap_or(text.len())]
}

/// Whether the bracket that starts `text` opens data, unlike `{placeholder}` or `[a link]`.
pub(in crate::syntax) fn looks_like_data(text: &str) -> bool {
    let Some((bracket, inside)) = first_mark(text) else { return false };
    let inside = skip_spaces(inside.strip_prefix('{').filter(|_| bracket == b'{').unwrap_or(inside));
    let inside = inside.strip_prefix("\\n").map_or(inside, skip_spaces);
    let opens_comment = inside.starts_with("//") || inside.starts_with("/*") || inside.starts_with("# ");
    let opens_string = opening_quote(inside).is_some() || inside.starts_with("\\\"");
    let opens_entry = match bracket {
        b'{' => {
            let key = bare_word(inside);
            let after = skip_spaces(&inside[key.len()..]);
            !key.is_empty() && (starts_with_mark(after, b':') || after.starts_with("\":"))
                || inside.starts_with('}')
        }
        b'[' => starts_value(inside) || inside.starts_with(']'),
        _ => return false,
    };
    opens_entry || opens_string || opens_comment || inside.is_empty()
}

pub(super) fn starts_value(text: &str) -> bool {
    let text = text.strip_prefix('(').unwrap_or(text);
    let word = bare_word(text);
    matches!(first_mark(text), Some((b'{' | b'[', _)))
        || opening_quote(text).is_some()
        || super::word::literal(word).is_some()
        || matches!(word.trim_start_matches(['-', '+', '.']).as_bytes(), [b'0'..=b'9', ..])
}

/// Whether `text` starts with a key and its colon, or ends before it could.
pub(super) fn starts_member(text: &str) -> bool {
    if plain_string(text).is_some_and(|(_, after)| after.starts_with(':')) {
        return true;
    }
    let quote = opening_quote(text);
    let key_end = match quote {
        Some(quote) => next_quote(text, quote.len_utf8(), quote).map_or(text.len(), |(_, after)| after),
        None => bare_word(text).len(),
    };
    let after = skip_spaces(&text[key_end..]);
    let has_colon = after.starts_with(':') || quote.is_some() && after.starts_with('：');
    after.is_empty()
        || key_end > 0 && (has_colon || after.starts_with("/*"))
        || half_quoted_key(text).is_some()
}

/// The key of `"name: 1` or `name": 1`, and the offset of its colon.
pub(super) fn half_quoted_key(text: &str) -> Option<(&str, usize)> {
    let opened = text.strip_prefix('"');
    let key = bare_word(opened.unwrap_or(text));
    let after = match opened {
        Some(rest) => rest[key.len()..].strip_prefix(':')?,
        None => text[key.len()..].strip_prefix("\":")?,
    };
    let is_name = key.starts_with(|first: char| first.is_alphabetic() || first == '_');
    (is_name && starts_value(skip_spaces(after))).then_some((key, key.len() + 1))
}

pub(in crate::syntax) fn starts_with_quoted_key(text: &str) -> bool {
    let close = text.starts_with('"').then(|| next_quote(text, 1, '"')).flatten();
    close.is_some_and(|(_, after)| starts_with_mark(skip_spaces(&text[after..]), b':'))
}
