//! Reasoning, markers, end tokens, and the tags that a prompt may ask for around the answer.

use std::ops::Range;

use super::{Division, Scanner, SpanKind};
use crate::support::text::line_end;
use crate::syntax::parsed::Unreadable;
use crate::vocabulary::{Mark, MarkKind, Marks};

const LONGEST_TOKEN: usize = 64;

/// The end token that `text` ends with. In `eos: </s>` it is the value, and in `<s>old</s>` it is markup.
fn last_token(text: &str, marks: &Marks) -> Option<Mark> {
    let is_last = |mark: &Mark| {
        mark.span.end == text.len() && matches!(mark.kind, MarkKind::EndToken | MarkKind::Marker)
    };
    let token = marks.within(text, text.len().saturating_sub(LONGEST_TOKEN)..text.len()).find(is_last)?;
    let before = &text[..token.span.start];
    let near = before[before.floor_char_boundary(before.len().saturating_sub(1000))..].rsplit('\n').next()?;
    let is_value = near.ends_with(' ') && (near.trim_end().ends_with(':') || near.trim() == "-");
    let is_opened = || {
        text[token.span.clone()]
            .strip_prefix("</")
            .is_some_and(|name| near.get(1..).is_some_and(|near| near.contains(&format!("<{name}"))))
    };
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
    let length = inside
        .bytes()
        .take(LONGEST_TOKEN)
        .take_while(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte))
        .count();
    (length > 0 && inside[length..].starts_with('>'))
        .then(|| (&inside[..length], text.len() - inside.len() + length + 1))
}

impl Scanner<'_, '_> {
    /// Reads the mark or tag at `at`, if there is one, and returns its end.
    pub(super) fn mark(&mut self, at: usize) -> Result<Option<usize>, Unreadable> {
        let (text, marks) = (self.text, &self.context.vocabulary.marks);
        let Some(Mark { kind, span }) = marks.at(text, at) else { return Ok(self.wrapping_tag(at)) };
        let ends_string =
            matches!(text.as_bytes()[span.end..], [b'"' | b'\''] | [b'"' | b'\'', b'\n' | b',' | b' ', ..]);
        if text[..at].ends_with('`') && !text[..at].ends_with("```") || ends_string {
            return Ok(None);
        }
        let end = match kind {
            MarkKind::Closer => {
                self.found = Division::default();
                self.claim(SpanKind::Reasoning, 0..span.end)
            }
            MarkKind::Opener(pair) => {
                let why = "its reasoning never ends, and a draft is not an answer";
                let closer =
                    marks.closer_of(pair, text, span.end).ok_or_else(|| Unreadable::cut_off(at, why))?;
                self.claim(SpanKind::Reasoning, at..closer.end)
            }
            MarkKind::Marker => self.claim(SpanKind::Marker, span),
            MarkKind::EndToken => self.claim(SpanKind::EndToken, span),
        };
        (self.prose_end, self.remark) = (0, None);
        if marks.at(text, end).is_none() {
            self.looked_ahead += line_end(text, end) - end;
        }
        Ok(Some(end))
    }

    /// A tag that starts a line, or that closes the latest such tag. Others are part of their sentence.
    fn wrapping_tag(&mut self, at: usize) -> Option<usize> {
        let (name, length) = tag(&self.text[at..])?;
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        let inside = self.text[at + length..].trim_start_matches(' ');
        let first = &inside[..inside.floor_char_boundary(200)];
        // `<age>31</age>` is a field.
        let holds_word =
            first.split_once("</").is_some_and(|(text, _)| !text.contains(['\n', ':', '{', '[']));
        if self.text[at..].starts_with("</") {
            self.open_tag.take_if(|open| *open == name)?;
        } else if holds_word {
            return None;
        } else if before.is_empty()
            || before.ends_with('\n')
            || self
                .found
                .spans
                .last()
                .is_some_and(|last| last.kind == SpanKind::Reasoning && last.range.end == before.len())
        {
            self.open_tag = Some(name);
        } else {
            return None;
        }
        Some(self.claim(SpanKind::Marker, at..at + length))
    }

    /// The end of `range` without the tokens and the closing tag that end its last line.
    pub(super) fn before_closing_marks(&self, range: Range<usize>) -> usize {
        let end = before_end_tokens(self.text, range.clone(), &self.context.vocabulary.marks);
        let inside = |name| {
            self.text[range.start..end]
                .trim_ascii_end()
                .strip_suffix('>')?
                .strip_suffix(name)?
                .strip_suffix("</")
        };
        self.open_tag.and_then(inside).map_or(end, |inside| range.start + inside.len())
    }
}
