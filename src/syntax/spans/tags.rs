//! Tags such as `<answer>` around a document, and the end tokens on its last line.

use std::ops::Range;

use super::{Scanner, SpanKind};
use crate::vocabulary::{Mark, MarkKind, Marks};

const LONGEST_TOKEN: usize = 64;

/// The end token that `text` ends with. There is none in `eos: </s>` or in `<s>old</s>`.
fn last_token(text: &str, marks: &Marks) -> Option<Mark> {
    let is_token = |mark: &Mark| matches!(mark.kind, MarkKind::EndToken | MarkKind::Marker);
    let mut last_marks = marks.within(text, text.len().saturating_sub(LONGEST_TOKEN)..text.len());
    let token = last_marks.find(|mark| mark.span.end == text.len() && is_token(mark))?;
    let before = &text[..token.span.start];
    let near = before[before.floor_char_boundary(before.len().saturating_sub(1000))..].rsplit('\n').next()?;
    let is_value = near.ends_with(' ') && (near.trim_end().ends_with(':') || near.trim() == "-");
    let closed = text[token.span.clone()].strip_prefix("</");
    let is_opened =
        || closed.zip(near.get(1..)).is_some_and(|(name, near)| near.contains(&format!("<{name}")));
    (!is_value && !is_opened()).then_some(token)
}

/// Where the end tokens at the end of `range` start, or its end.
pub(in crate::syntax) fn before_end_tokens(text: &str, range: Range<usize>, marks: &Marks) -> usize {
    let mut end = range.end;
    while let Some(token) = last_token(text[range.start..end].trim_ascii_end(), marks) {
        end = range.start + token.span.start;
    }
    end
}

/// The name in the `<name>` or `</name>` that starts `text`, and the length of the tag.
fn tag(text: &str) -> Option<(&str, usize)> {
    let inside = text.strip_prefix("</").or_else(|| text.strip_prefix('<'))?;
    let is_in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"_-".contains(byte);
    let length = inside.bytes().take(LONGEST_TOKEN).take_while(is_in_name).count();
    (length > 0 && inside[length..].starts_with('>'))
        .then(|| (&inside[..length], text.len() - inside.len() + length + 1))
}

impl Scanner<'_, '_> {
    /// Takes out a tag that starts a line, or that closes the latest such tag, and returns its end.
    pub(super) fn wrapping_tag(&mut self, at: usize) -> Option<usize> {
        let (name, length) = tag(&self.text[at..])?;
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        let follows_reasoning = (self.found.spans.last())
            .is_some_and(|last| last.kind == SpanKind::Reasoning && last.range.end == before.len());
        let starts_line = before.is_empty() || before.ends_with('\n') || follows_reasoning;
        // `<age>31</age>` is a field, and no wrapper.
        let inside = self.text[at + length..].trim_start_matches(' ');
        let holds_word = (inside[..inside.floor_char_boundary(200)].split_once("</"))
            .is_some_and(|(text, _)| !text.contains(['\n', ':', '{', '[']));
        if self.text[at..].starts_with("</") {
            self.open_tag.take_if(|open| *open == name)?;
        } else {
            self.open_tag = Some((starts_line && !holds_word).then_some(name)?);
        }
        Some(self.claim(SpanKind::Marker, at..at + length))
    }

    /// The end of `range` without the tokens and the closing tag that end its last line.
    pub(super) fn before_closing_marks(&self, range: Range<usize>) -> usize {
        let end = before_end_tokens(self.text, range.clone(), &self.context.vocabulary.marks);
        let text = self.text[range.start..end].trim_ascii_end();
        let inside =
            self.open_tag.and_then(|name| text.strip_suffix('>')?.strip_suffix(name)?.strip_suffix("</"));
        inside.map_or(end, |inside| range.start + inside.len())
    }
}
