//! Finds everything in a reply that could be the answer, in one pass from left to right.
//!
//! Data is parsed as it is met, so that fences and tags inside its strings are never seen as markup.

use std::ops::Range;

use super::fence::Fence;
use super::json::broken::{broken_end, is_part_of_larger_json};
use super::parsed::{Parsed, Unreadable};
use super::vocabulary::{Mark, MarkKind};
use super::{Context, Ending, json, unfenced, yaml};
use crate::report::Code;
use crate::support::text::{indent_of, line_end, line_start};

/// More than this is a listing, not a reply with one answer.
const MOST_CANDIDATES: usize = 200;
const YAML_LABELS: &[&str] = &["yaml", "yml"];
const JSON_LABELS: &[&str] = &["json", "jsonc", "json5", "jsonl"];
const OPEN_LABELS: &[&str] = &["", "text", "txt", "plaintext", "plain", "markdown", "md", "output"];
const CODE_LABELS: &[&str] = &["javascript", "js", "typescript", "ts", "python", "py"];

pub(crate) struct Candidate<'a> {
    pub read: Result<Parsed<'a>, Unreadable>,
    pub span: Range<usize>,
    pub wrapping: Wrapping,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wrapping {
    Fenced,
    /// JSON among prose, or alone.
    Bracketed,
    /// YAML among prose, or alone.
    Unfenced,
}

/// The candidates, and the offset where the reasoning before them ends.
pub(crate) fn candidates<'a>(
    text: &'a str,
    context: &Context<'_>,
) -> Result<(Vec<Candidate<'a>>, usize), Unreadable> {
    let mut scanner = Scanner { text, context, found: Vec::new(), reasoning_end: 0, looked_ahead: 0 };
    if !scanner.lone_scalar() {
        scanner.scan()?;
    }
    Ok((scanner.found, scanner.reasoning_end))
}

struct Scanner<'a, 'c> {
    text: &'a str,
    context: &'c Context<'c>,
    found: Vec<Candidate<'a>>,
    reasoning_end: usize,
    /// Bytes that may be read again. Bounding them keeps the scan linear on markup that never closes.
    looked_ahead: usize,
}

impl<'a> Scanner<'a, '_> {
    fn push(&mut self, read: Result<Parsed<'a>, Unreadable>, span: Range<usize>, wrapping: Wrapping) {
        self.found.push(Candidate { read, span, wrapping });
    }

    /// A reply that is one JSON string (often an encoded document), or one word where a scalar is wanted.
    fn lone_scalar(&mut self) -> bool {
        let (text, trimmed) = (self.text, self.text.trim_ascii());
        let start = text.len() - text.trim_ascii_start().len();
        let span = start..start + trimmed.len();
        if trimmed.starts_with('"') {
            let whole = json::parse(text, start, self.context).ok().filter(|parsed| parsed.span == span);
            self.found.extend(whole.map(|parsed| Candidate {
                read: Ok(parsed),
                span,
                wrapping: Wrapping::Bracketed,
            }));
        } else if self.context.schema.root_takes_word(trimmed) {
            self.yaml(span, Wrapping::Unfenced);
        }
        !self.found.is_empty()
    }

    fn scan(&mut self) -> Result<(), Unreadable> {
        let (text, marks) = (self.text, &self.context.vocabulary.marks);
        let (mut at, mut at_line_start) = (0, true);
        while at < text.len() {
            if self.found.len() > MOST_CANDIDATES || self.looked_ahead > text.len() * 4 + 100_000 {
                let message =
                    "the reply holds many documents or open blocks; give exactly one document".into();
                return Err(Unreadable { code: Code::Ambiguous, at, message });
            }
            if at_line_start && unfenced::starts_here(text, at, self.context.schema) {
                at = self.unfenced(at)?;
                continue;
            }
            let is_markup =
                |at: &usize| b"\n{[`~".contains(&text.as_bytes()[*at]) || marks.at(text, *at).is_some();
            let Some(mark) = (at..text.len()).find(is_markup) else {
                break;
            };
            at_line_start = text.as_bytes()[mark] == b'\n';
            at = if at_line_start {
                mark + 1
            } else if let Some(tag) = marks.at(text, mark).filter(|_| !text[..mark].ends_with('`')) {
                at_line_start = true;
                self.mark(tag)?
            } else if let Some(fence) = Fence::at(text, mark) {
                let next = self.fenced(mark, &fence);
                at_line_start = text[..next].ends_with('\n');
                next
            } else if json::looks_like_data(&text[mark..]) || self.is_flow_list(mark) {
                self.bracketed(mark, Wrapping::Bracketed)
            } else {
                text.ceil_char_boundary(mark + 1)
            };
        }
        Ok(())
    }

    /// `[red, green]` is data only where a list is wanted and it is all that the reply says.
    fn is_flow_list(&self, at: usize) -> bool {
        self.text[at..].starts_with('[')
            && self.context.schema.root_is_list()
            && at < 64
            && self.text[..at].trim().is_empty()
            && self.text.trim_end().ends_with(']')
            && self.text.contains(',')
    }

    fn mark(&mut self, Mark { kind, span }: Mark) -> Result<usize, Unreadable> {
        let end = match kind {
            MarkKind::Closer => {
                self.found.clear();
                span.end
            }
            MarkKind::Opener(pair) => {
                let closer = self.context.vocabulary.marks.closer_of(pair, self.text, span.end);
                let why = "its reasoning never ends, and a draft is not an answer";
                closer.ok_or_else(|| Unreadable::cut_off(span.start, why))?.end
            }
            MarkKind::Marker | MarkKind::EndToken => return Ok(span.end),
        };
        if self.found.is_empty() {
            self.reasoning_end = end;
        }
        self.looked_ahead += line_end(self.text, end) - end;
        Ok(end + indent_of(&self.text[end..]))
    }

    fn unfenced(&mut self, start: usize) -> Result<usize, Unreadable> {
        let end = match unfenced::end(self.text, start, self.context) {
            Ok(end) => end,
            Err(fault) => {
                let stray = fault.at;
                self.push(Err(fault), start..stray, Wrapping::Unfenced);
                return Ok(stray);
            }
        };
        self.looked_ahead += end - start;
        // Reasoning may end in the middle of a line that reads like an entry.
        let closer = self.context.vocabulary.marks.lone_closer(self.text, start..end);
        let before = self.found.len();
        self.yaml(start..end, Wrapping::Unfenced);
        let is_answer = |candidate: &Candidate<'_>| {
            candidate.read.as_ref().is_ok_and(|read| self.context.schema.recognises(&read.root))
        };
        Ok(match closer {
            Some(closer) if !self.found[before..].iter().any(is_answer) => closer.start,
            _ => end.max(line_end(self.text, start)),
        })
    }

    fn yaml(&mut self, span: Range<usize>, wrapping: Wrapping) {
        match yaml::parse(self.text, span.clone(), self.context) {
            Ok(documents) => {
                for parsed in documents.into_iter().take(MOST_CANDIDATES + 1) {
                    self.push(Ok(parsed), span.clone(), wrapping);
                }
            }
            Err(fault) => self.push(Err(fault), span, wrapping),
        }
    }

    /// Reads a fenced block and returns where to go on.
    fn fenced(&mut self, at: usize, fence: &Fence<'_>) -> usize {
        let text = self.text;
        let label_rest = text[fence.label_end..].trim_start_matches([' ', '\t']);
        let is_code = fence.is_labelled(CODE_LABELS);
        let is_data = fence.is_labelled(YAML_LABELS) || fence.is_labelled(JSON_LABELS);
        let may_be_data = is_data || fence.is_labelled(OPEN_LABELS);
        let opens_line = text[..at]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|before| matches!(before, '\n' | '>'));
        if label_rest.starts_with(['{', '[']) && (may_be_data || is_code) {
            return self.fenced_json(text.len() - label_rest.len(), fence);
        }
        if !opens_line && !label_rest.starts_with('\n') && !label_rest.is_empty() {
            return fence.label_end;
        }
        let body = (line_end(text, fence.label_end) + 1).min(text.len());
        let first = after_comments(text, body);
        if (may_be_data || is_code)
            && text[first..].starts_with(['{', '['])
            && (is_data || json::looks_like_data(&text[first..]))
        {
            return self.fenced_json(first, fence);
        }
        let close = fence.find_close(text, body, may_be_data);
        let end = close.as_ref().map_or(text.len(), |close| close.start);
        self.looked_ahead += end - at;
        // A lone closing fence, or one that a draft left open, must not hide what follows it.
        let hides_closer = self
            .context
            .vocabulary
            .marks
            .lone_closer(text, body..end)
            .is_some_and(|closer| text[..closer.start].ends_with('\n'));
        let is_yaml = may_be_data
            && (is_data || unfenced::starts_here(text, line_start(text, first), self.context.schema));
        match close {
            _ if hides_closer => body,
            Some(close) => {
                if is_yaml || may_be_data && self.context.schema.root_takes_word(text[body..end].trim()) {
                    self.yaml(body..end, Wrapping::Fenced);
                } else if may_be_data && text[body..end].contains(['{', '[', ':']) {
                    return body;
                }
                close.end
            }
            None if is_yaml && self.context.ending != Ending::Finished => {
                self.push(
                    Err(Unreadable::cut_off(text.len(), "its fence never closes")),
                    body..end,
                    Wrapping::Fenced,
                );
                end
            }
            None if may_be_data => body,
            None => end,
        }
    }

    fn fenced_json(&mut self, mut at: usize, fence: &Fence<'_>) -> usize {
        let text = self.text;
        loop {
            let end = self.bracketed(at, Wrapping::Fenced);
            at = after_comments(text, end + usize::from(text[end..].starts_with(';')));
            if let Some(length) = fence.closer_length(&text[at..]) {
                return at + length;
            }
            if !text[at..].starts_with(['{', '[']) || self.found.len() > MOST_CANDIDATES {
                return end;
            }
        }
    }

    /// Reads the JSON, or flow YAML, at `start` and returns where to go on: never inside it.
    fn bracketed(&mut self, start: usize, wrapping: Wrapping) -> usize {
        let text = self.text;
        let mut read = json::parse(text, start, self.context);
        let end = match &read {
            Ok(parsed) => parsed.span.end,
            Err(fault) if fault.code == Code::Limit => text.len(),
            Err(fault) => broken_end(text, start, fault.at, &self.context.vocabulary.marks),
        };
        self.looked_ahead += read.as_ref().err().map_or(0, |fault| fault.at.saturating_sub(start));
        let written = &text[start..end];
        let is_bare = written[1..].trim_start().starts_with(char::is_alphabetic);
        let holds_non_values = || {
            ["undefined", "NaN", "Infinity", "...", "…", "//", "<"].iter().any(|word| written.contains(word))
        };
        let may_be_yaml = read.as_ref().map_or_else(
            |fault| fault.code == Code::Syntax,
            |read| read.notes.has_repair(&[Code::UnquotedValue]),
        );
        if may_be_yaml && is_bare && !holds_non_values() {
            read = yaml::parse(text, start..end, self.context)
                .ok()
                .and_then(|mut found| found.pop())
                .ok_or(())
                .or(read);
        }
        if read.is_ok() && is_part_of_larger_json(&text[..start], &text[end..]) {
            read = Err(Unreadable::syntax(end, "invalid JSON: its brackets do not match"));
        }
        let stands_alone = text[..start]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|before| before == '\n');
        let is_aside = match &read {
            // A citation, a checkbox, or braces mentioned in a sentence.
            Ok(parsed) if parsed.root.child_count() == 0 => {
                !stands_alone && !text[..start].trim_end().ends_with([':', '>'])
            }
            _ => {
                text[start..].starts_with('[')
                    && !stands_alone
                    && !self.context.schema.root_is_list()
                    && !written.contains('{')
                    && end < text.len()
            }
        };
        if wrapping == Wrapping::Fenced || !is_aside {
            self.push(read, start..end, wrapping);
        }
        end
    }
}

/// The first offset from `at` on that is neither blank nor in a comment line.
fn after_comments(text: &str, mut at: usize) -> usize {
    loop {
        let rest = text[at..].trim_ascii_start();
        at = text.len() - rest.len();
        if !rest.starts_with("//") && !rest.starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}
