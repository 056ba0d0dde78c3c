//! Backslashes in quoted strings: escapes, or text that only looks like them.

use super::parsed::Notes;
use crate::report::Code;

/// LaTeX commands whose first letter is also a JSON or YAML escape that real text uses.
const COMMANDS: &[&str] = &[
    "nabla",
    "ne",
    "neg",
    "neq",
    "not",
    "notin",
    "nu",
    "rangle",
    "rceil",
    "rfloor",
    "rho",
    "right",
    "rightarrow",
    "tan",
    "tanh",
    "tau",
    "text",
    "textbf",
    "textit",
    "tfrac",
    "theta",
    "tilde",
    "times",
    "to",
    "top",
    "triangle",
];

fn is_windows_path(body: &str) -> bool {
    let bytes = body.as_bytes();
    memchr::memmem::find_iter(bytes, b":\\").any(|colon| {
        let drive = colon > 0 && bytes[colon - 1].is_ascii_uppercase();
        let alone = colon < 2 || matches!(bytes[colon - 2], b' ' | b'"' | b'\'' | b'=' | b'(');
        // Past the start of the string, `Plan A:\nFirst` is far likelier than a drive.
        let line_break = colon > 1 && bytes.get(colon + 2) == Some(&b'n');
        drive && alone && !line_break && bytes.get(colon + 2).is_some_and(u8::is_ascii_alphanumeric)
    })
}

/// Whether the text after a backslash is a word such as `frac`, and not an escape and some letters.
fn is_command(after: &str) -> bool {
    let word = &after[..after.bytes().take(16).take_while(u8::is_ascii_alphabetic).count()];
    word.len() > 1 && (word.starts_with(['a', 'b', 'e', 'f', 'v', 'L', 'N', 'P']) || COMMANDS.contains(&word))
}

/// The text after each backslash that starts an escape.
fn escapes(body: &str) -> impl Iterator<Item = &str> {
    let mut rest = body;
    std::iter::from_fn(move || {
        let after = &rest[rest.find('\\')? + 1..];
        rest = after.strip_prefix('\\').unwrap_or(after);
        Some(after)
    })
}

/// Warns about a valid string whose escapes were probably meant as text.
pub(super) fn warn_if_swallowed(body: &str, at: usize, notes: &mut Notes) {
    let path = is_windows_path(body);
    let swallowed = |after: &&str| is_command(after) || path && after.starts_with(['b', 'f', 'n', 'r', 't']);
    if let Some(after) = escapes(body).find(swallowed) {
        let word: String = after.chars().take_while(char::is_ascii_alphabetic).take(16).collect();
        let message = format!(
            "`\\{}` in `\\{word}` was read as a control character; write `\\\\{word}` for a backslash",
            &word[..1]
        );
        notes.warn(Code::SwallowedBackslash, at, message);
    }
}

fn hex4(after: &str) -> Option<u16> {
    let digits =
        after.strip_prefix('u')?.get(..4).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
    u16::from_str_radix(digits, 16).ok()
}

fn simple_escape(after: &str) -> Option<char> {
    Some(match after.bytes().next()? {
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        byte @ (b'"' | b'\'' | b'\\' | b'/') => char::from(byte),
        _ => return None,
    })
}

/// Decodes the inside of a JSON string. A backslash that starts no escape stays as text; the other
/// backslashes of such a string are then in doubt, and are read only where context settles them.
pub(super) fn unescape(body: &str, at: usize, notes: &mut Notes) -> Result<String, &'static str> {
    let has_stray = escapes(body).any(|after| simple_escape(after).is_none() && hex4(after).is_none());
    let path = has_stray && is_windows_path(body);
    let (mut text, mut rest, mut escaped_apostrophe) = (String::with_capacity(body.len()), body, false);
    while let Some((plain, after)) = rest.split_once('\\') {
        text.push_str(plain);
        let control = after.starts_with(['n', 't', 'r', 'b', 'f']);
        let literal = has_stray && (path && control || is_command(after));
        let before_word = control && after.as_bytes().get(1).is_some_and(u8::is_ascii_lowercase);
        let byte_escape =
            matches!(after.as_bytes(), [b'x', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
        if has_stray && !literal && (before_word || after.starts_with('\\') || byte_escape && !path) {
            return Err("this string mixes escapes with bare backslashes; write each backslash as `\\\\`");
        }
        rest = if let Some(unit) = hex4(after) {
            let low = after[5..].strip_prefix('\\').and_then(hex4);
            let decoded = char::decode_utf16([unit].into_iter().chain(low)).next().and_then(Result::ok);
            let decoded = decoded.ok_or("this string holds half of a surrogate pair")?;
            text.push(decoded);
            &after[decoded.len_utf16() * 6 - 1..]
        } else if let Some(decoded) = simple_escape(after).filter(|_| !literal) {
            escaped_apostrophe |= decoded == '\'';
            text.push(decoded);
            &after[1..]
        } else {
            text.push('\\');
            after
        };
    }
    text.push_str(rest);
    if has_stray || escaped_apostrophe {
        notes.repair(Code::InvalidEscape, at, body, &text);
    }
    if !has_stray {
        warn_if_swallowed(body, at, notes);
    }
    Ok(text)
}
