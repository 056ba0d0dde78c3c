//! Finds and reads YAML that has no fence.

use std::ops::Range;

use super::block::Block;
use super::line_kind::{LineKind, Neighbours, classify, reads_as_heading};
use super::{Candidate, Scanner, Wrapping};
use crate::report::Code;
use crate::support::text::{line_end, line_start};
use crate::syntax::fence::Fence;
use crate::syntax::yaml;

impl Scanner<'_, '_> {
    /// The kind of the line at `at`, as the first of a document.
    fn first_kind(&self, at: usize) -> LineKind {
        let (schema, (line, rest)) = (self.context.schema, self.line_at(at));
        // In `<b>{"a": 1}`, the colon belongs to the JSON.
        let is_markup = |key: &str| {
            key.contains('{') && !key.contains('}')
                || key.starts_with('<') && key != "<<"
                || Fence::at(key, 0).is_some()
        };
        let is_entry = match line.key {
            // Bullets in prose are far more common than a list of data, unless a list is wanted.
            _ if line.is_item() => {
                schema.root_is_list() || line.key.is_some_and(|key| schema.names_at_root(key))
            }
            Some(key) => line.is_marked || !is_markup(key),
            None => line.is_explicit() && line.value.starts_with('?'),
        };
        if is_entry {
            classify(&line, || Neighbours::of_first(&line, rest), self.context)
        } else {
            LineKind::Prose
        }
    }

    pub(super) fn may_start_yaml(&self, at: usize) -> bool {
        self.first_kind(at) != LineKind::Prose || self.line_at(at).0.is_preamble()
    }

    /// Reads the YAML that starts on the line at `start`, if any does, and returns where to go on.
    pub(super) fn unfenced(&mut self, start: usize) -> Option<usize> {
        // No entry starts with a bracket, and a line of JSON may be long.
        if start < self.prose_end || self.text[start..].starts_with(['{', '[']) {
            return None;
        }
        let (first, known) = (self.line_at(start).0, self.found.candidates.len());
        let kind = self.first_kind(start);
        if kind == LineKind::DoubtfulProse {
            self.remark = Some(start);
        }
        if matches!(kind, LineKind::Prose | LineKind::DoubtfulProse) {
            return first.is_preamble().then(|| self.rest_as_yaml(start))?;
        }
        let mut block = self.block(start, kind);
        let mut above = Block::default();
        self.judge_above(&mut above, start);
        if let Some(at) = self.remark.take() {
            above.doubt(at, &self.text[at..line_end(self.text, at)]);
        }
        let Block { end, ends_at_other_line, has_known_key, .. } = block;
        self.looked_ahead += end - start;
        let is_all = self.is_first(start)
            && self.text[end..].trim_start().is_empty()
            && !self.text[start..end].contains('{');
        // `Step 1: …` lines with none of the schema's keys are prose, and the answer may be inside one.
        if self.context.schema.names_any_at_root()
            && !has_known_key
            && !is_all
            && first.key.is_some_and(reads_as_heading)
            && !first.is_item()
        {
            self.prose_end = end;
            return None;
        }
        if ends_at_other_line
            && above.fault.is_none()
            && let Some(end) = self.rest_as_yaml(start)
        {
            self.add_doubts(above.doubts, known);
            return Some(end);
        }
        let span = start..self.before_closing_marks(start..end);
        let fault = block.fault.take().or(above.fault);
        let read = fault.map_or_else(|| yaml::parse(self.text, span.clone(), self.context), Err);
        let is_answer = || read.iter().flatten().any(|parsed| self.context.schema.recognises(&parsed.root));
        // In `Plan: count them</think>`, reasoning may end on a line that reads like an entry.
        if let Some(closer) = self.context.vocabulary.marks.lone_closer(self.text, span.clone()) {
            if (!has_known_key || self.text[closer.end..].starts_with(['\n', '{', '`'])) && !is_answer() {
                return Some(closer.start).filter(|at| *at > start);
            }
            let at = line_start(self.text, closer.start);
            if self.may_end_reasoning(at, &closer, first.indent) {
                block.doubt(at, &self.text[at..closer.end]);
            }
        }
        self.push_yaml(read, span.clone(), Wrapping::Unfenced);
        block.doubts.append(&mut above.doubts);
        self.add_doubts(block.doubts, known);
        self.prose_end = block.prose_line.map_or(0, |at| at + 1);
        if span.end == end {
            self.leave_open(known);
        }
        Some(span.end).filter(|end| *end > start)
    }

    /// Whether `closer` ends the line at `at`, after words under a key that the schema does not ask for.
    fn may_end_reasoning(&self, at: usize, closer: &Range<usize>, indent: usize) -> bool {
        let (schema, line) = (self.context.schema, self.line_at(at).0);
        let is_unasked =
            |key| !schema.names_at_root(key) && (schema.names_any_at_root() || reads_as_heading(key));
        let has_words = closer.start > at + line.value_start && !line.value.starts_with('<');
        line.content == indent
            && line.key.is_some_and(is_unasked)
            && has_words
            && self.text[closer.end..].starts_with('\n')
    }

    fn add_doubts(&mut self, doubts: Vec<(usize, String)>, first: usize) {
        if let Some(Candidate { read: Ok(parsed), .. }) = self.found.candidates.get_mut(first) {
            doubts.into_iter().for_each(|(at, message)| parsed.notes.warn(Code::SwallowedEntry, at, message));
        }
    }

    /// Reads all the rest of the reply as YAML, if it is valid with no repair.
    fn rest_as_yaml(&mut self, start: usize) -> Option<usize> {
        self.whole_tries = self.whole_tries.checked_sub(1)?;
        let (span, known) = (start..self.text.len(), self.found.candidates.len());
        let read = yaml::parse_as_written(self.text, span.clone(), self.context);
        let documents =
            read.ok().filter(|all| !all.is_empty() && all.iter().all(|parsed| parsed.root.is_container()))?;
        self.push_yaml(Ok(documents), span.clone(), Wrapping::Unfenced);
        self.leave_open(known);
        Some(span.end)
    }
}
