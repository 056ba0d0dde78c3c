//! Finds and reads YAML that has no fence.

use std::ops::Range;

use super::line_kind::{LineKind, Neighbours, classify, reads_as_heading};
use super::{Scanner, Wrapping};
use crate::support::text::{line_end, line_start};
use crate::syntax::fence::Fence;
use crate::syntax::{Notes, yaml};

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
        let neighbours = || Neighbours::of_first(&line, rest);
        if is_entry { classify(&line, neighbours, self.context) } else { LineKind::Prose }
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
        let (first, kind) = (self.line_at(start).0, self.first_kind(start));
        if kind == LineKind::DoubtfulProse {
            self.remark = Some(start);
        }
        if matches!(kind, LineKind::Prose | LineKind::DoubtfulProse) {
            return first.is_preamble().then(|| self.rest_as_yaml(start, &mut Notes::default()))?;
        }
        let (mut block, mut above) = (self.block(start, kind), self.judge_above(start));
        if let Some(at) = self.remark.take() {
            above.doubt(at, &self.text[at..line_end(self.text, at)]);
        }
        let (end, has_known_key) = (block.end, block.has_known_key);
        self.reread += end - start;
        let is_all = self.is_first(start)
            && self.text[end..].trim_start().is_empty()
            && !self.text[start..end].contains('{');
        let is_headed = first.key.is_some_and(reads_as_heading) && !first.is_item();
        // `Step 1: …` lines with none of the schema's keys are prose, and the answer may be inside one.
        if is_headed && self.context.schema.names_any_at_root() && !has_known_key && !is_all {
            self.prose_end = end;
            return None;
        }
        let may_go_on = block.ends_at_other_line && above.fault.is_none();
        if may_go_on && let Some(end) = self.rest_as_yaml(start, &mut above.doubts) {
            return Some(end);
        }
        let span = start..self.before_closing_marks(start..end);
        let fault = block.fault.take().or(above.fault);
        let mut read = fault.map_or_else(|| yaml::parse(self.text, span.clone(), self.context), Err);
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
        if let Ok([first, ..]) = read.as_deref_mut() {
            first.notes.append(block.doubts);
            first.notes.append(above.doubts);
        }
        self.prose_end = block.prose_line.map_or(0, |at| at + 1);
        Some(self.push_yaml(read, span, Wrapping::Unfenced)).filter(|end| *end > start)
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

    /// Reads all the rest of the reply as YAML, if it is valid with no repair. The `doubts` then go to it.
    fn rest_as_yaml(&mut self, start: usize, doubts: &mut Notes) -> Option<usize> {
        self.whole_tries = self.whole_tries.checked_sub(1)?;
        let read = yaml::parse_as_written(self.text, start..self.text.len(), self.context);
        let mut documents = read.ok().filter(|all| all.iter().all(|parsed| parsed.root.is_container()))?;
        documents.first_mut()?.notes.append(std::mem::take(doubts));
        Some(self.push_yaml(Ok(documents), start..self.text.len(), Wrapping::Unfenced))
    }
}
