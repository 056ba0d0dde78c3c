//! The marks that models put around an answer: fences, reasoning tags and refusals.

use std::ops::Range;

use super::yaml::line::Line;
use crate::support::text::{indent_of, line_end};

const REASONING_TAGS: &[&str] = &["think", "thinking", "thought", "reasoning", "reflection", "scratchpad"];

/// A tag that opens or closes the model's reasoning.
pub(super) struct ReasoningTag {
    pub closes: bool,
    pub length: usize,
    name: &'static str,
}

impl ReasoningTag {
    pub fn at_start_of(text: &str) -> Option<Self> {
        if let Some(tag) = ["[THINK]", "[/THINK]"].into_iter().find(|tag| text.starts_with(tag)) {
            return Some(Self { closes: tag.contains('/'), length: tag.len(), name: "think" });
        }
        let inside = text.strip_prefix('<')?;
        let word = inside.strip_prefix('/').unwrap_or(inside);
        let name = REASONING_TAGS.iter().find(|name| {
            word.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                && word[name.len()..].starts_with('>')
        })?;
        Some(Self {
            closes: word.len() < inside.len(),
            length: text.len() - word.len() + name.len() + 1,
            name,
        })
    }

    /// The span of the first closing tag in `text[range]`, of this tag's name if `opener` is given.
    pub fn find_closer(text: &str, range: Range<usize>, opener: Option<&Self>) -> Option<Range<usize>> {
        let starts = memchr::memchr2_iter(b'<', b'[', text.as_bytes().get(range.clone())?);
        starts.map(|at| range.start + at).find_map(|at| {
            let tag = Self::at_start_of(&text[at..])?;
            (tag.closes && opener.is_none_or(|opener| opener.name == tag.name)).then(|| at..at + tag.length)
        })
    }
}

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

/// Whether prose says that the model will not or cannot do what was asked.
pub(crate) fn is_refusal(prose: &str) -> bool {
    const SUBJECTS: &[&str] = &[
        "i can't ",
        "i cannot ",
        "i can not ",
        "i won't ",
        "i will not ",
        "i'm unable to ",
        "i am unable to ",
        "i'm not able to ",
        "i am not able to ",
    ];
    const VERBS: &[&str] = &[
        "help", "assist", "comply", "provide", "fulfil", "do that", "do this", "complete", "process",
        "extract", "generate", "answer",
    ];
    if !prose.contains("I ") && !prose.contains("I'") && !prose.contains("I’") {
        return false;
    }
    let prose = prose[..prose.floor_char_boundary(600)].to_lowercase().replace('’', "'");
    let mut after_subjects = SUBJECTS.iter().flat_map(|subject| prose.split(subject).skip(1));
    after_subjects.any(|rest| VERBS.iter().any(|verb| rest.starts_with(verb)))
}
