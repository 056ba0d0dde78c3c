//! Where YAML with no fence starts and ends among talk.

use std::ops::Range;

use super::voice::{Setting, Voice, reads_as_heading, voice};
use super::{Candidate, Scanner, Wrapping};
use crate::report::Code;
use crate::support::text::{clip, line_end, line_start};
use crate::syntax::fence::Fence;
use crate::syntax::parsed::Unreadable;
use crate::syntax::yaml::line::Line;
use crate::syntax::{Phrase, yaml};

/// Lines that belong together.
#[derive(Default)]
struct Block {
    end: usize,
    /// A line that is no entry ended it, though it may be YAML of a rarer form.
    has_foreign_end: bool,
    has_known_key: bool,
    fault: Option<Unreadable>,
    doubts: Vec<(usize, String)>,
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
            Some(key) => line.is_quoted || !is_markup(key),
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
        if voice == Voice::Talk {
            return first.is_preamble().then(|| self.all_the_rest(start))?;
        }
        let Block { end, has_foreign_end, has_known_key, mut fault, doubts } = self.block(start, voice);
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
        if has_foreign_end && let Some(end) = self.all_the_rest(start) {
            self.warn_of(doubts, known);
            return Some(end);
        }
        let span = start..self.before_closing_marks(start..end);
        fault = fault.or_else(|| self.pair_above(start));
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
        self.warn_of(doubts, known);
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
        let (span, known) = (start..self.text.len(), self.found.candidates.len());
        let read = yaml::parse_as_written(self.text, span.clone(), self.context);
        self.looked_ahead +=
            read.as_ref().map_or_else(|fault| fault.at.saturating_sub(start), |_| span.len());
        let documents =
            read.ok().filter(|all| !all.is_empty() && all.iter().all(|parsed| parsed.root.is_container()))?;
        self.push_yaml(Ok(documents), span.clone(), Wrapping::Unfenced);
        self.leave_open(known);
        Some(span.end)
    }

    /// `size:3` just above the first entry is an entry that lost its space, more likely than talk.
    fn pair_above(&self, start: usize) -> Option<Unreadable> {
        let above = self.text[..start].strip_suffix('\n')?;
        let at = line_start(above, above.len());
        let is_talk = self.found.spans.last().is_none_or(|last| last.range.end <= at);
        (is_talk && is_pair(above[at..].trim())).then(|| stray_line(at))
    }

    fn block(&self, start: usize, first_voice: Voice) -> Block {
        let (text, first) = (self.text, self.line_at(start).0);
        let (mut block, mut at, mut text_floor) = (Block { end: start, ..Block::default() }, start, None);
        let (mut last, mut after_gap, mut last_is_text) = (first, false, false);
        while at < text.len() {
            let (line, rest) = self.line_at(at);
            let next_at = text.len() - rest.len();
            let in_text = text_floor.is_some_and(|floor| line.indent > floor);
            if (line.is_blank_or_comment() || line.is_marker()) && !in_text {
                // Blank lines at the end of a block scalar are its own, but for one that sets talk apart.
                if text_floor.is_some() && line.value.is_empty() {
                    block.end = at;
                } else {
                    text_floor = None;
                }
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
                    self.judge_stray(&mut block, at, [&line, &last], after_gap, last_is_text);
                    break;
                }
                let setting = || Setting::inside(Some(first), after_gap, rest);
                let heard = match at == start {
                    true => first_voice,
                    false if is_inside => Voice::Data,
                    false => voice(&line, setting, self.context),
                };
                let quoted = || clip(text[at..next_at].trim(), 60);
                match heard {
                    Voice::Data => {}
                    Voice::Talk => break,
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
            (last, after_gap, last_is_text, block.end, at) = (line, false, in_text, next_at, next_at);
        }
        if at == text.len() {
            block.end = at;
        }
        block
    }

    /// A line that is no YAML is talk only if it cannot be the rest of the value above it, or a damaged entry.
    fn judge_stray(
        &self,
        block: &mut Block,
        at: usize,
        [line, last]: [&Line<'_>; 2],
        after_gap: bool,
        last_is_text: bool,
    ) {
        let stray = line.value;
        let is_word =
            stray.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':' | '=' | '.'));
        let is_lower_case = stray.starts_with(|first: char| first.is_lowercase() || first.is_ascii_digit());
        let awaits_text = !last_is_text && last.opens_text();
        let is_closed =
            !last_is_text && (last.value.ends_with(['"', '\'', ']', '}']) || yaml::is_typed(last.value));
        let may_go_on = awaits_text || !after_gap && (is_lower_case || is_word || !is_closed);
        let is_talk = || {
            stray.starts_with(['{', '<', '*']) && !awaits_text
                || self.context.vocabulary.phrases.has(Phrase::Talk, stray)
        };
        if is_pair(stray) || is_lower_case && is_word || may_go_on && (awaits_text || !is_talk()) {
            block.fault.get_or_insert(stray_line(at));
        } else if last_is_text && !is_talk() {
            let message = format!(
                "`{}` was left out as talk, though it may be more of the text above it",
                clip(stray, 60)
            );
            block.doubts.push((at, message));
        }
    }
}

/// `size:3` or `size = 3`.
fn is_pair(line: &str) -> bool {
    let is_key = |key: &str| {
        key.starts_with(char::is_lowercase)
            && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
    };
    line.split_once([':', '=', '：']).is_some_and(|(key, value)| {
        is_key(key.trim_end()) && !value.trim().is_empty() && !value.starts_with("//")
    })
}

fn stray_line(at: usize) -> Unreadable {
    Unreadable::syntax(
        at,
        "invalid YAML: this line is neither `key: value` nor clearly apart from the document",
    )
}
