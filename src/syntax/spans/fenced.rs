//! Reads a fenced block as data, or passes it as code.

use std::ops::Range;

use super::{MOST_CANDIDATES, Scanner, SpanKind, Wrapping};
use crate::support::text::{line_end, line_start};
use crate::syntax::fence::{Fence, Language, is_comment};
use crate::syntax::{Unreadable, json, markup, yaml};
use crate::vocabulary::Ending;

const OPENING_BRACKETS: [char; 4] = ['{', '[', '｛', '［'];

impl Scanner<'_, '_> {
    /// Reads a fenced block and returns where to go on.
    pub(super) fn fenced(&mut self, at: usize, fence: &Fence<'_>) -> usize {
        let text = self.text;
        let label_rest = text[fence.label_end..].trim_start_matches([' ', '\t']);
        let language = fence.language();
        let is_data = matches!(language, Language::Json | Language::Yaml);
        let (may_be_data, may_be_json) = (language.may_hold_yaml(), language.may_hold_json());
        let before = text[..at].trim_end_matches([' ', '\t']);
        let opens_line = before.is_empty() || before.ends_with(['\n', '>']) || self.is_first(at);
        if label_rest.starts_with(OPENING_BRACKETS) && may_be_json {
            self.claim(SpanKind::Fence, at..fence.label_end);
            return self.fenced_json(fence.label_end, fence);
        }
        if !opens_line && !label_rest.starts_with('\n') && !label_rest.is_empty() {
            return fence.label_end;
        }
        let body = (line_end(text, fence.label_end) + 1).min(text.len());
        // What follows the label may be a title, or the first entry.
        self.claim(SpanKind::Fence, at..if label_rest.starts_with('\n') { body } else { fence.label_end });
        let first = after_comments(text, body, |_| ());
        let has_bracket = text[first..].starts_with(OPENING_BRACKETS);
        if may_be_json && has_bracket && (is_data || json::looks_like_data(&text[first..])) {
            return self.fenced_json(body, fence);
        }
        if may_be_data && let Some(end) = self.members(first, Wrapping::Fenced) {
            return self.fenced_json(end, fence);
        }
        let close = fence.find_close(text, body, may_be_data);
        let end = close.as_ref().map_or(text.len(), |close| close.start);
        self.reread += end - at;
        if markup::draft_end(text, body..end, &self.context.vocabulary.marks).is_some() {
            return body;
        }
        let is_yaml = may_be_data && (is_data || self.may_start_yaml(line_start(text, first)));
        match close {
            Some(close) if is_yaml || may_be_data && self.is_bare_value(text[body..end].trim()) => {
                self.push_yaml(yaml::parse(text, body..end, self.context), body..end, Wrapping::Fenced);
                self.claim(SpanKind::Fence, close)
            }
            // Prose in a fence, which may have the answer in it.
            Some(_) if may_be_data && text[body..end].contains(['{', '[', ':']) => body,
            Some(close) => {
                self.claim(SpanKind::Code, body..end);
                self.claim(SpanKind::Fence, close)
            }
            None if is_yaml && self.context.ending != Ending::Finished => {
                let fault = Unreadable::cut_off(end, "its fence never closes");
                self.push(Err(fault), body..end, Wrapping::Fenced)
            }
            // It may be a closing fence with no opening one, which must not hide what follows.
            None if may_be_data => body,
            None => self.claim(SpanKind::Code, body..end),
        }
    }

    /// Reads the values from `end` on, up to the closing fence or the first text that is no value.
    fn fenced_json(&mut self, mut end: usize, fence: &Fence<'_>) -> usize {
        let text = self.text;
        loop {
            let from = end + usize::from(text[end..].starts_with(';'));
            let at = after_comments(text, from, |comment| _ = self.claim(SpanKind::Comment, comment));
            if let Some(length) = fence.closer_length(&text[at..]) {
                return self.claim(SpanKind::Fence, at..at + length);
            }
            if !text[at..].starts_with(OPENING_BRACKETS) || self.found.candidates.len() > MOST_CANDIDATES {
                return at;
            }
            end = self.bracketed(at, Wrapping::Fenced, fence.language() == Language::Yaml);
        }
    }
}

/// The first offset from `at` on that is neither blank nor in a comment line.
fn after_comments(text: &str, mut at: usize, mut pass: impl FnMut(Range<usize>)) -> usize {
    loop {
        let rest = text[at..].trim_ascii_start();
        at = text.len() - rest.len();
        if !is_comment(rest) {
            return at;
        }
        pass(at..line_end(text, at));
        at = line_end(text, at);
    }
}
