//! Finds and reads YAML that has no fence.

use std::ops::Range;

use super::block::Block;
use super::line_kind::{LineKind, Neighbours, classify, reads_as_heading};
use super::{Candidate, Scanner, Wrapping};
use crate::report::Code;
use crate::support::text::line_end;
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
            classify(&line, || Neighbours::at_start(&line, rest), self.context)
        } else {
            LineKind::Prose
        }
    }

    pub(super) fn may_start_yaml(&self, at: usize) -> bool {
        self.first_kind(at) != LineKind::Prose || self.line_at(at).0.is_preamble()
    }

    /// Reads the YAML that starts on the line at `start`, if any does, and returns where to go on.
    pub(super) fn unfenced(&mut self, start: usize) -> Option<usize> {
        if start < self.prose_end {
            return None;
        }
        let (first, known) = (self.line_at(start).0, self.found.candidates.len());
        let kind = self.first_kind(start);
        if kind == LineKind::DoubtfulProse {
            self.remark = Some(start);
        }
        if matches!(kind, LineKind::Prose | LineKind::DoubtfulProse) {
            return first.is_preamble().then(|| self.all_the_rest(start))?;
        }
        let mut block = self.block(start, kind);
        let mut above = Block::default();
        self.judge_above(&mut above, start);
        if let Some(at) = self.remark.take() {
            above.doubt(at, &self.text[at..line_end(self.text, at)]);
        }
        let Block { end, has_foreign_end, has_known_key, .. } = block;
        self.looked_ahead += end - start;
        let is_all = self.is_first(start)
            && self.text[end..].trim_start().is_empty()
            && !self.text[start..end].contains('{');
        // Headings with none of the schema's keys are prose, and the answer may be in one of their sentences.
        if self.context.schema.names_any_at_root()
            && !has_known_key
            && !is_all
            && first.key.is_some_and(reads_as_heading)
            && !first.is_item()
        {
            self.prose_end = end;
            return None;
        }
        if has_foreign_end
            && above.fault.is_none()
            && let Some(end) = self.all_the_rest(start)
        {
            self.warn_of(above.doubts, known);
            return Some(end);
        }
        let span = start..self.before_closing_marks(start..end);
        let fault = block.fault.or(above.fault);
        let read = fault.map_or_else(|| yaml::parse(self.text, span.clone(), self.context), Err);
        let is_answer = read
            .as_ref()
            .is_ok_and(|read| read.iter().any(|parsed| self.context.schema.recognises(&parsed.root)));
        // Reasoning may end in the middle of a line that reads like an entry.
        let closer = self.context.vocabulary.marks.lone_closer(self.text, span.clone());
        let ends_reasoning =
            |closer: &Range<usize>| !has_known_key || self.text[closer.end..].starts_with(['\n', '{', '`']);
        if let Some(closer) = closer.filter(|closer| !is_answer && ends_reasoning(closer)) {
            return Some(closer.start).filter(|at| *at > start);
        }
        self.push_yaml(read, span.clone(), Wrapping::Unfenced);
        block.doubts.append(&mut above.doubts);
        self.warn_of(block.doubts, known);
        self.prose_end = block.prose_line.map_or(0, |at| at + 1);
        if span.end == end {
            self.leave_open(known);
        }
        Some(span.end).filter(|end| *end > start)
    }

    fn warn_of(&mut self, doubts: Vec<(usize, String)>, first: usize) {
        if let Some(Candidate { read: Ok(parsed), .. }) = self.found.candidates.get_mut(first) {
            doubts.into_iter().for_each(|(at, message)| parsed.notes.warn(Code::SwallowedEntry, at, message));
        }
    }

    /// If the rest of the reply is valid YAML as it stands, it is that and nothing else.
    fn all_the_rest(&mut self, start: usize) -> Option<usize> {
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
