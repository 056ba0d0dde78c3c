//! Where YAML with no fence starts and ends among talk.

use std::ops::Range;

use super::voice::{Setting, Voice, reads_as_heading, voice};
use super::{Candidate, Scanner, Wrapping};
use crate::report::Code;
use crate::support::text::{clip, line_end};
use crate::syntax::fence::Fence;
use crate::syntax::parsed::Unreadable;
use crate::syntax::yaml::line::Line;
use crate::syntax::{Phrase, yaml};

/// Lines that belong together.
#[derive(Default)]
pub(super) struct Block {
    end: usize,
    /// A line that is no entry ended it, though it may be YAML of a rarer form.
    has_foreign_end: bool,
    has_known_key: bool,
    /// A line that looks like an entry, and is talk, ended it.
    talk_line: Option<usize>,
    pub fault: Option<Unreadable>,
    pub doubts: Vec<(usize, String)>,
}

impl<'a> Scanner<'a, '_> {
    fn line_at(&self, at: usize) -> (Line<'a>, &'a str) {
        let end = line_end(self.text, at);
        (Line::new(&self.text[at..end]), self.text.get(end + 1..).unwrap_or_default())
    }

    /// The voice of the line at `at`, as the first of a document.
    fn first_voice(&self, at: usize) -> Voice {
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
        if is_entry { voice(&line, || Setting::at_start(&line, rest), self.context) } else { Voice::Talk }
    }

    pub(super) fn may_start_yaml(&self, at: usize) -> bool {
        self.first_voice(at) != Voice::Talk || self.line_at(at).0.is_preamble()
    }

    /// Reads the YAML that starts on the line at `start`, if any does, and returns where to go on.
    pub(super) fn unfenced(&mut self, start: usize) -> Option<usize> {
        if start < self.talk_end {
            return None;
        }
        let (first, known) = (self.line_at(start).0, self.found.candidates.len());
        let voice = self.first_voice(start);
        if voice == Voice::Remark {
            self.remark = Some(start);
        }
        if matches!(voice, Voice::Talk | Voice::Remark) {
            return first.is_preamble().then(|| self.all_the_rest(start))?;
        }
        let mut block = self.block(start, voice);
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
        if self.context.schema.names_any_at_root()
            && !has_known_key
            && !is_all
            && first.key.is_some_and(reads_as_heading)
            && !first.is_item()
        {
            self.talk_end = end;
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
        self.talk_end = block.talk_line.map_or(0, |at| at + 1);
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

    fn block(&self, start: usize, first_voice: Voice) -> Block {
        let (text, first) = (self.text, self.line_at(start).0);
        let (mut block, mut at, mut text_floor) = (Block { end: start, ..Block::default() }, start, None);
        let (mut last, mut after_gap, mut after_heading) = (None, false, false);
        while at < text.len() {
            let (line, rest) = self.line_at(at);
            let next_at = text.len() - rest.len();
            let in_text = text_floor.is_some_and(|floor| line.indent > floor);
            if (line.is_blank_or_comment() || line.is_marker()) && !in_text {
                // Blank lines at the end of a block scalar are its own, but for one that sets talk apart.
                block.end = if text_floor.is_some() { at } else { block.end };
                text_floor = text_floor.filter(|_| line.value.is_empty());
                after_heading |= line.value.starts_with("##");
                (after_gap, at) = (true, next_at);
                continue;
            }
            if !in_text {
                let (content, is_inside) = (&text[at + line.indent..], line.indent > first.indent);
                let is_markup = Fence::at(content, 0).is_some()
                    || content.starts_with("</")
                    || self.context.vocabulary.marks.at(content, 0).is_some();
                if is_markup && !(is_inside && line.is_entry()) {
                    break;
                }
                let is_entry = line.is_entry() || line.is_explicit();
                if !is_inside && !is_entry && !content.starts_with([']', '}']) {
                    block.has_foreign_end = true;
                    self.judge_below(&mut block, at, last, after_gap);
                    break;
                }
                let setting = || Setting::inside(Some(first), after_gap, rest);
                let heard = match at == start {
                    true => first_voice,
                    false if is_inside => Voice::Data,
                    // Under a Markdown heading, bullets are talk; and a sign-off may have a bullet too.
                    false
                        if line.is_item()
                            && after_heading
                            && !first.is_item()
                            && last.is_some_and(|last| {
                                last.key.is_some() && !last.has_no_value() && last.content == first.indent
                            }) =>
                    {
                        Voice::Talk
                    }
                    false
                        if line.is_item()
                            && after_gap
                            && self.context.vocabulary.phrases.has(Phrase::Talk, line.value) =>
                    {
                        Voice::Either
                    }
                    false => voice(&line, setting, self.context),
                };
                let quoted = || clip(text[at..next_at].trim(), 60);
                match heard {
                    Voice::Data => {}
                    Voice::Talk | Voice::Remark => {
                        if heard == Voice::Remark {
                            block.doubt(at, text[at..next_at].trim());
                        }
                        block.talk_line = Some(at);
                        break;
                    }
                    Voice::Either => block.doubts.push((
                        at + line.indent,
                        format!(
                            "`{}` was kept as an entry, though it may be talk; put the document in a fence",
                            quoted()
                        ),
                    )),
                    Voice::Unclear => {
                        let message = "this line may be a field or a remark; put the document in a fence";
                        block.fault.get_or_insert(Unreadable::ambiguous(at, message));
                    }
                }
                block.has_known_key = block.has_known_key
                    || line.key.is_some_and(|key| self.context.schema.names_anywhere(key));
                text_floor = line.opens_text().then(|| line.text_floor());
            }
            (last, after_gap, after_heading) = (Some(line).filter(|_| !in_text), false, false);
            (block.end, at) = (next_at, next_at);
        }
        if at == text.len() {
            block.end = at;
        }
        block
    }
}
