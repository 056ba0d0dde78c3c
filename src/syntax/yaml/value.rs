//! Judges the value on one line of YAML: fine, the start of something longer, or text to be read whole.

use foldhash::HashSet;

use super::line::{closing_quote, is_block_header, without_comment};
use super::tags::{after_properties, is_local_tag, is_name};
use crate::syntax::json::InnerQuotes;

pub(super) enum Verdict {
    Fine,
    /// Its value is on the lines below.
    Parent,
    BlockScalar,
    OpenQuote(u8),
    /// A flow collection with this many brackets still open.
    OpenFlow(usize),
    /// The first so many bytes are unquoted text.
    Text(usize),
    /// The first so many bytes are a badly quoted string with this text.
    Quoted(usize, String),
    /// The same, where the text is yet to be decoded.
    DoubleQuoted(usize),
}

pub(super) fn judge<'a>(value: &'a str, has_lines_below: bool, anchors: &mut HashSet<&'a str>) -> Verdict {
    let bare = without_comment(value);
    let (word, after_word) = bare.split_once([' ', '\t']).unwrap_or((bare, ""));
    if let Some(anchor) = bare.split([' ', '\t']).take(2).find_map(|word| word.strip_prefix('&')) {
        anchors.insert(anchor);
    }
    let is_tag =
        is_local_tag(word) && (after_word.is_empty() && has_lines_below || opens_structure(after_word));
    let content = after_properties(if is_tag { after_word.trim_ascii_start() } else { bare });
    if content.len() < bare.len() {
        return match judge_content(&value[bare.len() - content.len()..], has_lines_below, anchors) {
            Verdict::Text(_) | Verdict::Quoted(..) | Verdict::DoubleQuoted(_) => Verdict::Fine,
            open => open,
        };
    }
    judge_content(value, has_lines_below, anchors)
}

fn opens_structure(text: &str) -> bool {
    text.trim_ascii_start().starts_with(['{', '[', '"', '\'', '&', '|', '>'])
}

fn judge_content(value: &str, has_lines_below: bool, anchors: &HashSet<&str>) -> Verdict {
    let bare = without_comment(value);
    let (word, after_word) = bare.split_once([' ', '\t']).unwrap_or((bare, ""));
    match bare.as_bytes() {
        [] => Verdict::Parent,
        [b'"' | b'\'', ..] => quoted(value),
        [b'{', b'{' | b'%', ..] => text(value),
        [b'{' | b'[', ..] => match flow_end(value, 0) {
            Err(open) => Verdict::OpenFlow(open),
            Ok(end) => text_if_followed(value, end),
        },
        [b'>', b'0'..=b'9', ..] if !has_lines_below => text(value),
        _ if is_block_header(bare) => Verdict::BlockScalar,
        [b'>', ..]
            if bare[1..].trim_start().starts_with(|next: char| next == '=' || next.is_ascii_digit()) =>
        {
            text(value)
        }
        [b'*', ..] if anchors.contains(&word[1..]) || after_word.is_empty() && is_name(&word[1..]) => {
            Verdict::Fine
        }
        [b'|' | b'>', ..] | [b'-', b' ', ..] => Verdict::Fine,
        // Tag or text: one word after it is evidence for neither.
        [b'!', ..] if (word == "!" || is_local_tag(word)) && after_word.split_whitespace().count() == 1 => {
            Verdict::Fine
        }
        [b'*' | b'&' | b'!' | b'@' | b'`' | b'%' | b',', ..] | [b'?', b' ', ..] | [b'-' | b'?'] => {
            text(value)
        }
        _ if bare.contains(": ") || bare.ends_with(':') => text(value),
        _ => Verdict::Fine,
    }
}

fn text(value: &str) -> Verdict {
    let bare = without_comment(value);
    // In a value that is not YAML anyway, `#532` may be a comment or more of the text.
    let in_doubt = value[bare.len()..].trim_start().chars().nth(1).is_some_and(|next| !next.is_whitespace());
    if in_doubt { Verdict::Fine } else { Verdict::Text(bare.len()) }
}

/// `[WIP] Add tests` is text; `[a, b],` is a slip of another kind.
fn text_if_followed(value: &str, end: usize) -> Verdict {
    match without_comment(&value[end..]).trim_start() {
        "" | "," | ";" | "]" | "}" | "\"" | "'" => Verdict::Fine,
        rest if rest.starts_with(',') && rest[1..].trim_start().starts_with(['"', '\'', '[', '{']) => {
            Verdict::Fine
        }
        _ => text(value),
    }
}

fn quoted(value: &str) -> Verdict {
    let quote = value.as_bytes()[0];
    let close = closing_quote(value);
    let is_whole = close.is_some_and(|close| without_comment(&value[close + 1..]).is_empty());
    let last = if is_whole { close } else { value.rfind(char::from(quote)) };
    let body = last
        .filter(|last| *last > 0 && without_comment(&value[last + 1..]).is_empty())
        .map(|last| &value[1..last]);
    match (close, body) {
        (None, _) => Verdict::OpenQuote(quote),
        (_, Some(body)) if is_whole && (quote == b'\'' || has_only_yaml_escapes(body)) => Verdict::Fine,
        (_, Some(body)) if quotes_pair_up(body, quote) => match quote {
            b'\'' => Verdict::Quoted(body.len() + 2, body.replace("\\'", "'").replace("''", "'")),
            _ => Verdict::DoubleQuoted(body.len() + 2),
        },
        (Some(close), _) if value[close + 1..].starts_with(char::is_alphanumeric) => Verdict::Fine,
        (Some(close), _) => text_if_followed(value, close + 1),
    }
}

fn has_only_yaml_escapes(body: &str) -> bool {
    let mut rest = body;
    while let Some((_, after)) = rest.split_once('\\') {
        let hex = |digits: usize| {
            after.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let known = match after.bytes().next() {
            Some(b'x') => hex(2),
            // The parser refuses JSON's surrogate pairs.
            Some(b'u') => hex(4) && !matches!(after.as_bytes()[1..3], [b'd' | b'D', b'8'..=b'f']),
            Some(b'U') => hex(8),
            byte => byte.is_some_and(|byte| b"0abtnvfre \t\"/\\N_LP".contains(&byte)),
        };
        if !known {
            return false;
        }
        rest = &after[1..];
    }
    true
}

fn quotes_pair_up(body: &str, quote: u8) -> bool {
    let mut inner = InnerQuotes::default();
    let single = quote == b'\'';
    let mut bare = body.match_indices(char::from(quote)).map(|(at, _)| (&body[..at], &body[at + 1..]));
    bare.all(|(before, after)| {
        let escaped = before.ends_with('\\') || single && (before.ends_with('\'') || after.starts_with('\''));
        escaped || inner.accept(before, after, single)
    }) && !inner.open
}

/// Where a flow collection with `open` brackets already open ends on this line, or how many stay open.
pub(super) fn flow_end(line: &str, mut open: usize) -> Result<usize, usize> {
    let (bytes, mut at) = (line.as_bytes(), 0);
    let mut quotes_close = true;
    while at < bytes.len() {
        let starts_token = at == 0 || matches!(bytes[at - 1], b' ' | b'\t' | b'[' | b'{' | b',' | b':');
        match bytes[at] {
            b'[' | b'{' => open += 1,
            b']' | b'}' if open <= 1 => return Ok(at + 1),
            b']' | b'}' => open -= 1,
            b'#' if starts_token => break,
            b'"' | b'\'' if starts_token && quotes_close => match closing_quote(&line[at..]) {
                Some(close) => at += close,
                None => quotes_close = false,
            },
            _ => {}
        }
        at += 1;
    }
    Err(open)
}
