//! The parts of one line of block YAML, found without parsing the document.

use super::tags::{after_properties, is_local_tag};
use crate::support::text::indent_of;

#[derive(Debug, Clone, Copy)]
pub(in crate::syntax) struct Line<'a> {
    pub indent: usize,
    /// Where the key or value starts, after any `- `.
    pub content: usize,
    pub key: Option<&'a str>,
    /// Its key has quotes, a tag or an anchor, so the line is not prose.
    pub is_marked: bool,
    pub value: &'a str,
    pub value_start: usize,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_ascii_end();
        let indent = indent_of(text);
        let mut content = indent;
        while matches!(text.as_bytes()[content..], [b'-'] | [b'-', b' ' | b'\t', ..]) {
            content += 1 + indent_of(&text[content + 1..]);
        }
        let (key, value_start) = match split_key(&text[content..]) {
            Some((key, after)) => (Some(key), content + after + indent_of(&text[content + after..])),
            None => (None, content),
        };
        let is_marked = text[content..].starts_with(['"', '\'', '!', '&']);
        Self { indent, content, key, is_marked, value: &text[value_start..], value_start }
    }

    pub fn is_item(&self) -> bool {
        self.content > self.indent
    }

    pub fn is_entry(&self) -> bool {
        self.is_item() || self.key.is_some()
    }

    /// `? key` or `: value`.
    pub fn is_explicit(&self) -> bool {
        let start = self.key.unwrap_or(self.value).as_bytes();
        self.key.is_none_or(|key| key.starts_with("? "))
            && matches!(start, [b'?' | b':'] | [b'?' | b':', b' ' | b'\t', ..])
    }

    pub fn has_no_value(&self) -> bool {
        self.value.is_empty() || self.value.starts_with('#')
    }

    pub fn is_blank_or_comment(&self) -> bool {
        !self.is_entry() && self.has_no_value()
    }

    pub fn is_marker(&self) -> bool {
        !self.is_entry() && matches!(without_comment(self.value), "---" | "...")
    }

    /// A directive, or the tag or anchor of a whole document.
    pub fn is_preamble(&self) -> bool {
        let node = self.value.strip_prefix("--- ").unwrap_or(self.value);
        !self.is_entry() && matches!(node.as_bytes(), [b'%', b'A'..=b'Z', ..] | [b'&' | b'!', _, ..])
    }

    /// Whether the lines indented under this one are the text of a scalar.
    pub fn opens_text(&self) -> bool {
        let value = match self.value.as_bytes() {
            [] | [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] => return false,
            [b'?' | b':', b' ', ..] if self.key.is_none() => Line::new(&self.value[2..]).value,
            _ => self.value,
        };
        let untagged =
            value.split_once(' ').filter(|(word, _)| is_local_tag(word)).map_or(value, |(_, rest)| rest);
        is_block_header(after_properties(untagged))
            || (self.is_entry() || self.is_explicit())
                && value.starts_with(['"', '\''])
                && closing_quote(value).is_none()
    }

    /// The column that the lines of such a text must exceed.
    pub fn text_floor(&self) -> usize {
        match self.key {
            Some(_) => self.content,
            None if self.is_item() || self.is_explicit() => self.indent,
            None => self.indent.saturating_sub(1),
        }
    }
}

/// The key that starts `text`, and the offset after its colon.
fn split_key(text: &str) -> Option<(&str, usize)> {
    let bytes = text.as_bytes();
    let ends_key = |colon: usize| matches!(bytes.get(colon + 1), None | Some(b' ' | b'\t'));
    match bytes.first()? {
        b'"' | b'\'' => {
            let close = closing_quote(text)?;
            let colon = close + 1 + indent_of(&text[close + 1..]);
            (bytes.get(colon) == Some(&b':') && ends_key(colon)).then(|| (&text[1..close], colon + 1))
        }
        b'&' | b'!' => {
            let rest = Some(after_properties(text)).filter(|rest| !rest.starts_with(['&', '!']))?;
            split_key(rest).map(|(key, after)| (key, after + text.len() - rest.len()))
        }
        b'#' | b'[' | b'{' | b'*' | b'|' | b'>' | b'%' | b'@' | b'`' | b',' => None,
        b':' if ends_key(0) => None,
        b'?' if matches!(bytes, [_, b' ', b'"' | b'\'', ..]) => None,
        _ => {
            let colon = memchr::memchr_iter(b':', bytes).find(|colon| ends_key(*colon))?;
            let key = text[..colon].trim_ascii_end();
            (without_comment(key).len() == key.len()).then_some((key, colon + 1))
        }
    }
}

/// The offset of the quote that closes the one that starts `text`, by YAML's rules.
pub(super) fn closing_quote(text: &str) -> Option<usize> {
    closing_quote_from(text, 1, *text.as_bytes().first()?)
}

pub(super) fn closing_quote_from(text: &str, mut at: usize, quote: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    loop {
        at += memchr::memchr2(quote, b'\\', bytes.get(at..)?)?;
        at += match (quote, bytes[at], bytes.get(at + 1)) {
            (b'"', b'\\', _) | (b'\'', b'\'', Some(b'\'')) => 2,
            (_, b'\\', _) => 1,
            _ => return Some(at),
        };
    }
}

pub(super) fn without_comment(value: &str) -> &str {
    let bytes = value.as_bytes();
    let hash = memchr::memchr_iter(b'#', bytes).find(|at| *at == 0 || matches!(bytes[at - 1], b' ' | b'\t'));
    value[..hash.unwrap_or(value.len())].trim_ascii_end()
}

pub(super) fn is_block_header(value: &str) -> bool {
    let Some(indicators) = value.strip_prefix(['|', '>']).map(without_comment) else { return false };
    indicators.len() <= 2 && indicators.bytes().all(|byte| matches!(byte, b'+' | b'-' | b'1'..=b'9'))
}
