//! Fenced blocks: data, code, or prose that only looks like either.

use std::ops::Range;

use super::{MOST_CANDIDATES, Scanner, SpanKind, Wrapping};
use crate::support::text::{line_end, line_start};
use crate::syntax::fence::Fence;
use crate::syntax::parsed::Unreadable;
use crate::syntax::{json, yaml};
use crate::vocabulary::Ending;

const YAML_LABELS: &[&str] = &["yaml", "yml"];
const JSON_LABELS: &[&str] = &["json", "jsonc", "json5", "jsonl", "ndjson"];
const OPEN_LABELS: &[&str] = &["", "text", "txt", "plaintext", "plain", "markdown", "md", "output"];
const CODE_LABELS: &[&str] = &["javascript", "js", "typescript", "ts", "python", "py"];
const OPENING_BRACKETS: [char; 4] = ['{', '[', '｛', '［'];

impl Scanner<'_, '_> {
    /// Reads a fenced block and returns where to go on.
    pub(super) fn fenced(&mut self, at: usize, fence: &Fence<'_>) -> usize {
        let text = self.text;
        let label_rest = text[fence.label_end..].trim_start_matches([' ', '\t']);
        let is_data = fence.is_labelled(YAML_LABELS) || fence.is_labelled(JSON_LABELS);
        let may_be_data = is_data || fence.is_labelled(OPEN_LABELS);
        let may_be_json = may_be_data || fence.is_labelled(CODE_LABELS);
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
        if may_be_json
            && text[first..].starts_with(OPENING_BRACKETS)
            && (is_data || json::looks_like_data(&text[first..]))
        {
            return self.fenced_json(body, fence);
        }
        if may_be_data && let Some(end) = self.members(first, Wrapping::Fenced) {
            return self.fenced_json(end, fence);
        }
        let close = fence.find_close(text, body, may_be_data);
        let end = close.as_ref().map_or(text.len(), |close| close.start);
        self.looked_ahead += end - at;
        // A lone closing fence, or one that a draft left open, must not hide what follows it.
        let closer = self.context.vocabulary.marks.lone_closer(text, body..end);
        if closer.is_some_and(|closer| text[..closer.start].ends_with('\n')) {
            return body;
        }
        let is_yaml = may_be_data && (is_data || self.may_start_yaml(line_start(text, first)));
        match close {
            Some(close) if self.closed_block(body..end, is_yaml, may_be_data) => {
                self.claim(SpanKind::Fence, close)
            }
            Some(_) => body,
            None if is_yaml && self.context.ending != Ending::Finished => {
                self.push(
                    Err(Unreadable::cut_off(end, "its fence never closes")),
                    body..end,
                    Wrapping::Fenced,
                );
                end
            }
            None if may_be_data => body,
            None => self.claim(SpanKind::Code, body..end),
        }
    }

    /// False if the block is prose that may have the answer in it.
    fn closed_block(&mut self, body: Range<usize>, is_yaml: bool, may_be_data: bool) -> bool {
        let inside = &self.text[body.clone()];
        if is_yaml || may_be_data && self.is_bare_value(inside.trim()) {
            self.push_yaml(yaml::parse(self.text, body.clone(), self.context), body, Wrapping::Fenced);
        } else if may_be_data && inside.contains(['{', '[', ':']) {
            return false;
        } else {
            self.claim(SpanKind::Code, body);
        }
        true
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
            end = self.bracketed(at, Wrapping::Fenced, fence.is_labelled(YAML_LABELS));
        }
    }
}

/// The first offset from `at` on that is neither blank nor in a comment line.
fn after_comments(text: &str, mut at: usize, mut pass: impl FnMut(Range<usize>)) -> usize {
    loop {
        let rest = text[at..].trim_ascii_start();
        at = text.len() - rest.len();
        if !rest.starts_with("//") && !rest.starts_with('#') {
            return at;
        }
        pass(at..line_end(text, at));
        at = line_end(text, at);
    }
}
