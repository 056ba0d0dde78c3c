//! Classifies the value on one line of YAML that does not parse. In each `match`, the first row that fits decides.

use foldhash::HashSet;

use super::line::{closing_quote, is_block_header, without_comment};
use super::tags::{after_properties, is_local_tag, is_name};
use crate::syntax::json::InnerQuotes;

#[derive(PartialEq)]
pub(super) enum ValueForm {
    /// It is valid, or has no one repair, in which case the parser will refuse it.
    AsWritten,
    /// Its value is on the lines below.
    Parent,
    /// It holds how many bytes indent its first line, once that is read.
    BlockScalar(Option<usize>),
    OpenQuote(u8),
    /// A flow collection with this many brackets still open.
    OpenFlow(usize),
    /// Text of this length that lacks quotes: `Note: call back`.
    Unquoted(usize),
    /// A string of this length with bare single quotes inside, and its text: `'it's here'`.
    SingleQuoted(usize, String),
    /// A string of this length with bare double quotes or backslashes inside: `"C:\data"`.
    DoubleQuoted(usize),
}

use ValueForm::*;

/// `anchors` collects the anchors of the lines so far.
pub(super) fn classify<'a>(
    value: &'a str,
    has_lines_below: bool,
    anchors: &mut HashSet<&'a str>,
) -> ValueForm {
    let bare = without_comment(value);
    let (word, rest) = first_word(bare);
    anchors.extend(bare.split([' ', '\t']).take(2).find_map(|word| word.strip_prefix('&')));
    let rest = rest.trim_ascii_start();
    let structure_follows =
        rest.starts_with(['{', '[', '"', '\'', '&', '|', '>']) || rest.is_empty() && has_lines_below;
    let content = after_properties(if is_local_tag(word) && structure_follows { rest } else { bare });
    let properties = bare.len() - content.len();
    match classify_content(&value[properties..], has_lines_below, anchors) {
        // In `&a b: c`, the anchor may be part of the text.
        Unquoted(_) | SingleQuoted(..) | DoubleQuoted(_) if properties > 0 => AsWritten,
        form => form,
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).unwrap_or((text, ""))
}

/// `value` has no tag or anchor that is certain to be one.
fn classify_content(value: &str, has_lines_below: bool, anchors: &HashSet<&str>) -> ValueForm {
    let bare = without_comment(value);
    let (word, rest) = first_word(bare);
    let is_comparison =
        || bare[1..].trim_start().starts_with(|next: char| next == '=' || next.is_ascii_digit());
    let is_alias = || anchors.contains(&word[1..]) || rest.is_empty() && is_name(&word[1..]);
    let may_be_tagged_word = || (word == "!" || is_local_tag(word)) && rest.split_whitespace().count() == 1;
    match bare.as_bytes() {
        [] => Parent,
        [b'"' | b'\'', ..] => quoted(value),
        // `{{ name }}`
        [b'{', b'{' | b'%', ..] => unquoted(value),
        [b'{' | b'[', ..] => flow_end(value, 0).map_or_else(OpenFlow, |end| unquoted_if_followed(value, end)),
        // `>5` starts a block only if there are lines to fill it.
        [b'>', b'0'..=b'9', ..] if !has_lines_below => unquoted(value),
        _ if is_block_header(bare) => BlockScalar(None),
        // `>= 5`, `> 10`
        [b'>', ..] if is_comparison() => unquoted(value),
        [b'*', ..] if is_alias() => AsWritten,
        // In `| text` and `- text`, the sign may be YAML's or the text's.
        [b'|' | b'>', ..] | [b'-', b' ', ..] => AsWritten,
        // `!Ref name`
        [b'!', ..] if may_be_tagged_word() => AsWritten,
        // `*.txt`, `@name`, `-`: no unquoted YAML starts like this.
        [b'*' | b'&' | b'!' | b'@' | b'`' | b'%' | b',', ..] | [b'?', b' ', ..] | [b'-' | b'?'] => {
            unquoted(value)
        }
        // `Note: call back`
        _ if bare.contains(": ") || bare.ends_with(':') => unquoted(value),
        _ => AsWritten,
    }
}

fn unquoted(value: &str) -> ValueForm {
    let bare = without_comment(value);
    // In a value that is not YAML anyway, `#532` may be a comment or more of the text.
    let has_tight_comment =
        value[bare.len()..].trim_start().chars().nth(1).is_some_and(|next| !next.is_whitespace());
    if has_tight_comment { AsWritten } else { Unquoted(bare.len()) }
}

/// For a bracket or quote that closes at `end`. `[WIP] Add tests` is text, but `[a, b],` has stray punctuation.
fn unquoted_if_followed(value: &str, end: usize) -> ValueForm {
    let is_next_item = |rest: &str| rest.trim_start().starts_with(['"', '\'', '[', '{']);
    match without_comment(&value[end..]).trim_start() {
        "" | "," | ";" | "]" | "}" | "\"" | "'" => AsWritten,
        // `"a", "b"` is a list that lacks its brackets.
        rest if rest.strip_prefix(',').is_some_and(is_next_item) => AsWritten,
        _ => unquoted(value),
    }
}

fn quoted(value: &str) -> ValueForm {
    let quote = value.as_bytes()[0];
    let Some(close) = closing_quote(value) else { return OpenQuote(quote) };
    let ends_value = |at: &usize| without_comment(&value[at + 1..]).is_empty();
    let is_one_string = ends_value(&close);
    let last = if is_one_string { Some(close) } else { value.rfind(char::from(quote)).filter(ends_value) };
    match last.map(|last| &value[1..last]) {
        Some(body) if is_one_string && (quote == b'\'' || has_only_yaml_escapes(body)) => AsWritten,
        // `"say "yes" twice"`
        Some(body) if quotes_pair_up(body, quote) => match quote {
            b'\'' => SingleQuoted(body.len() + 2, body.replace("\\'", "'").replace("''", "'")),
            _ => DoubleQuoted(body.len() + 2),
        },
        // In `"a "b`, the second quote opens something.
        _ if value[close + 1..].starts_with(char::is_alphanumeric) => AsWritten,
        // `"Dune" by Herbert`
        _ => unquoted_if_followed(value, close + 1),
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
