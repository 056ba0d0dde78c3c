//! Markdown's fences.

use std::ops::Range;

use super::yaml::line::Line;
use crate::support::text::{indent_of, line_end};

/// The line that opens a fenced block.
pub(super) struct Fence<'a> {
    mark: u8,
    length: usize,
    pub label: &'a str,
    /// The offset after the label.
    pub label_end: usize,
}

impl<'a> Fence<'a> {
    pub fn at(text: &'a str, at: usize) -> Option<Self> {
        let mark = *text.as_bytes().get(at).filter(|mark| matches!(mark, b'`' | b'~'))?;
        let length = text[at..].bytes().take_while(|byte| *byte == mark).count();
        let start = at + length + indent_of(&text[at + length..]);
        let label =
            text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-_".contains(byte));
        let label_end = start + label.count();
        (length >= 3).then(|| Self { mark, length, label: &text[start..label_end], label_end })
    }

    pub fn is_labelled(&self, labels: &[&str]) -> bool {
        labels.iter().any(|label| self.label.eq_ignore_ascii_case(label))
    }

    /// The length of the closing marks that start `text`, if nothing but prose can follow them.
    pub fn closer_length(&self, text: &str) -> Option<usize> {
        let length = text.bytes().take_while(|byte| *byte == self.mark).count();
        let opens_another = text[length..].starts_with(|next: char| next.is_ascii_alphanumeric());
        (length >= self.length && !opens_another).then_some(length)
    }

    /// The span of the closing marks. With `in_yaml`, marks in the text of a scalar do not count.
    pub fn find_close(&self, text: &str, mut at: usize, in_yaml: bool) -> Option<Range<usize>> {
        let mut text_floor = None;
        while at < text.len() {
            let end = line_end(text, at);
            let line = text[at..end].trim_ascii_end();
            let indent = indent_of(line);
            if !line.is_empty() && text_floor.is_none_or(|floor| indent <= floor) {
                if let Some(length) = self.closer_length(&line[indent..]) {
                    return Some(at + indent..at + indent + length);
                }
                let may_open_text =
                    in_yaml && line.bytes().any(|byte| matches!(byte, b'|' | b'>' | b'"' | b'\''));
                text_floor = may_open_text
                    .then(|| Line::new(line))
                    .filter(Line::opens_text)
                    .map(|line| line.text_floor());
            }
            at = end + 1;
        }
        None
    }
}
