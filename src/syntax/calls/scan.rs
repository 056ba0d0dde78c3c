//! Divides a reply into calls and what stands around them, in one pass from left to right.
//!
//! A call is read as it is met, so that marks inside its strings are never seen as markup.

use std::ops::Range;

use super::names::{is_identifier, is_in_word, is_unspaced};
use super::{
    Call, Evidence, Line, MOST_CALLS, Names, Scanned, Signature, Snippet, after_blanks, is_separator, python,
    unexpected,
};
use crate::syntax::fence::Fence;
use crate::syntax::json::broken::broken_end;
use crate::syntax::markup::{self, Region};
use crate::syntax::{Context, Parsed, Read, Span, SpanKind, Unreadable, json};
use crate::vocabulary::{Ending, Filled, Mark, MarkKind, Opening};

/// How far the end of a code span is searched.
const LONGEST_CODE_SPAN: usize = 2000;
/// Broken data that ends within this many bytes is cheap to pass, and is not counted in `failures`.
pub(super) const SHORT: usize = 300;

/// Where a scan has got to.
#[derive(Default, Clone, Copy)]
pub(super) struct Progress {
    /// The end of the last span.
    pub claimed: usize,
    /// If a fence is open, whether prose came before it.
    pub fence: Option<bool>,
    /// The open fence has defined a function with a tool's name, so its calls are to that function.
    pub is_own_code: bool,
    pub follows_call: bool,
}

pub(super) struct Scanner<'a, 'c> {
    pub text: &'a str,
    pub context: &'c Context<'c>,
    pub names: &'c Names,
    pub progress: Progress,
    pub found: Scanned<'a>,
    /// Broken calls and blocks. Each may cost a search to the end of the reply, so their number is limited.
    pub failures: usize,
    /// Brackets before this were read once and found to be prose, so they are not read again.
    pub read_to: usize,
    /// The whole reply, if the caller has already parsed it as JSON.
    pub whole: Option<Parsed<'a>>,
}

pub(crate) fn scan<'a>(
    text: &'a str,
    whole: Option<Parsed<'a>>,
    context: &Context<'_>,
    names: &Names,
) -> Scanned<'a> {
    let mut scanner = Scanner { whole, ..Scanner::new(text, context, names, Progress::default()) };
    let mut at = 0;
    while at < text.len() {
        if scanner.failures > MOST_CALLS {
            let message = format!("the reply has more than {MOST_CALLS} broken calls or blocks");
            return Scanned { fault: Some(Unreadable::limit(at, message)), ..Scanned::default() };
        }
        at = scanner.step(at);
    }
    scanner.refuse_open_header();
    scanner.refuse_half_a_mark();
    scanner.claim(SpanKind::Prose, text.len()..text.len());
    scanner.found
}

impl<'a, 'c> Scanner<'a, 'c> {
    pub fn new(text: &'a str, context: &'c Context<'c>, names: &'c Names, progress: Progress) -> Self {
        let found = Scanned::default();
        Self { text, context, names, progress, found, failures: 0, read_to: 0, whole: None }
    }

    pub fn tool(&self, name: &str) -> Option<&'c Signature> {
        self.names.get(name, self.context.vocabulary)
    }

    pub fn line(&self, span: &Range<usize>) -> Line<'a> {
        Line::around(self.text, span, self.progress.claimed..self.text.len())
    }

    /// Whether this is code in an answer, and not the fence around a whole reply.
    pub fn is_fenced_after_prose(&self) -> bool {
        self.progress.fence == Some(true)
    }

    pub fn starts_line(&self, at: usize) -> bool {
        let before = self.text[self.progress.claimed..at].trim_end_matches([' ', '\t']);
        before.ends_with('\n') || before.len() < 3 && before.chars().all(is_separator)
    }

    pub fn starts_word(&self, at: usize) -> bool {
        let Some(first) = self.text[at..].chars().next().filter(|c| c.is_alphabetic() || *c == '_') else {
            return false;
        };
        let mut before = self.text[self.progress.claimed..at].chars().rev();
        match (before.next(), before.next()) {
            (None, _) | (Some('n'), Some('\\')) => true,
            (Some('.' | '-'), earlier) => !earlier.is_some_and(char::is_alphanumeric),
            (Some(last), _) => !is_in_word(last) || is_unspaced(last) != is_unspaced(first),
        }
    }

    /// Adds a span and returns its end. A gap before it is prose, unless it has only blanks and commas.
    fn claim(&mut self, kind: SpanKind, range: Range<usize>) -> usize {
        let gap = self.progress.claimed..range.start;
        if !self.text[gap.clone()].chars().all(is_separator) {
            self.found.spans.push(Span { kind: SpanKind::Prose, range: gap });
        }
        self.found.spans.extend((!range.is_empty()).then(|| Span { kind, range: range.clone() }));
        (self.progress.claimed, self.progress.follows_call) = (range.end, false);
        range.end
    }

    /// Reads what starts at `at`, and gives its end.
    pub fn step(&mut self, at: usize) -> usize {
        let (text, vocabulary) = (self.text, self.context.vocabulary);
        if let Some((form, opening)) = self.opening(at) {
            // `assistantcommentary to=…` both ends the reasoning and starts the first call.
            if self.found.snippets.is_empty()
                && !self.progress.follows_call
                && vocabulary.marks.at(text, at).is_some_and(|mark| mark.kind == MarkKind::Closer)
            {
                (self.found, self.progress) = Default::default();
                self.claim(SpanKind::Reasoning, 0..at);
            }
            return self.marked(form, at, opening);
        }
        let mark = vocabulary.marks.at(text, at);
        if mark.as_ref().is_none_or(|mark| mark.kind == MarkKind::Marker)
            && let Some(end) = vocabulary.calls.stray_mark(text, at)
            && (mark.is_none() || vocabulary.calls.wrapper_end(text, at).is_some())
        {
            return self.stray_mark(at..end);
        }
        if let Some(mark) = mark {
            return self.mark(mark);
        }
        let opens_data = || at >= self.read_to && json::looks_like_data(&text[at..]);
        let end = match text.as_bytes()[at] {
            b'`' | b'~' if let Some(fence) = Fence::at(text, at) => Some(self.fence(at, &fence)),
            b'`' => Some(self.code_span(at)),
            b'[' if python::called(text, at).is_some() => self.bare_python(at, Evidence::None),
            b'"' | b'\'' if self.starts_line(at) => self.bare_python(at, Evidence::None),
            b'{' | b'[' if opens_data() => Some(self.bare_json(at)),
            _ if self.starts_word(at) => self.at_word(at),
            _ => None,
        };
        end.unwrap_or_else(|| text.ceil_char_boundary(at + 1))
    }

    /// The mark at `at` that starts calls. One that other text has too, such as `Action:`, needs a call after it.
    pub fn opening(&self, at: usize) -> Option<(Opening<'c>, Filled<'a>)> {
        let (text, vocabulary) = (self.text, self.context.vocabulary);
        vocabulary.calls.opening(text, at, |form, found| {
            let next = after_blanks(text, found.end);
            let has_data = text[next..].starts_with(['{', '[']);
            match form {
                Opening::Wrapper(form) if form.is_ordinary => {
                    // `functools[0]` is an index.
                    let is_index =
                        text[next..].strip_prefix('[').is_some_and(|rest| rest.starts_with(char::is_numeric));
                    (has_data && !is_index || python::called(text, next).is_some())
                        && (next == found.end || Fence::at(text, at).is_some())
                }
                Opening::Named(form) if form.is_ordinary => {
                    let has_arguments =
                        has_data || text[found.end..].starts_with('(') || Fence::at(text, next).is_some();
                    (has_arguments || !form.arguments.is_empty())
                        && !self.progress.is_own_code
                        && vocabulary.marks.at(text, at).is_none()
                        && (self.tool(found.name).is_some() || self.is_like_a_call(form, found))
                }
                _ => true,
            }
        })
    }

    fn marked(&mut self, form: Opening<'_>, at: usize, opening: Filled<'a>) -> usize {
        let (text, line) = (self.text, self.line(&(at..opening.end)));
        let is_mentioned = match form {
            Opening::Named(form) if !form.is_ordinary => {
                let (forms, next) = (&self.context.vocabulary.calls, after_blanks(text, opening.end));
                // In "between <call> and </call> tags", `and` is no name.
                line.follows_word()
                    && self.tool(opening.name).is_none()
                    && text[at..opening.end].contains(' ')
                    && (line.goes_on() || forms.stray_mark(text, next).is_some())
            }
            _ => line.only_mentions_it() && python::called(text, after_blanks(text, opening.end)).is_none(),
        };
        if is_mentioned {
            return opening.end;
        }
        let mut snippet = Snippet::marked(&text[at..opening.end]);
        let read = match form {
            Opening::Wrapper(form) => self.wrapped(form, opening.end, &mut snippet),
            Opening::Named(form) => self.named(form, at, opening, &mut snippet),
        };
        self.add(snippet, at, read)
    }

    /// Adds the snippet at `start`, where `read` is its end or its fault. Returns its end.
    pub fn add(&mut self, mut snippet: Snippet<'a>, start: usize, read: Read<usize>) -> usize {
        let end = read.unwrap_or_else(|fault| self.give_up(&mut snippet, start, fault));
        snippet.span = start..self.text.ceil_char_boundary(end.max(start + 1));
        snippet.is_fenced = self.progress.fence.is_some();
        let end = self.claim(SpanKind::Data, snippet.span.clone());
        self.progress.follows_call = snippet.evidence >= Evidence::Name;
        self.found.snippets.push(snippet);
        end
    }

    /// Adds `fault` to the calls of `snippet`, and returns where the next call may start.
    pub fn give_up(&mut self, snippet: &mut Snippet<'a>, start: usize, fault: Unreadable) -> usize {
        let (text, marks) = (self.text, &self.context.vocabulary.marks);
        let fault_at = fault.at.max(start + 1);
        let far = if snippet.mark.is_some() { text.len() } else { broken_end(text, start, fault_at, marks) };
        // A line of a log, such as `[12:30] up`, is cheap to pass.
        self.failures += usize::from(snippet.evidence >= Evidence::Name || far.max(fault_at) - start > SHORT);
        let from = if snippet.evidence < Evidence::Name { start + 1 } else { fault_at };
        let end = (from..far).find(|at| self.opening(*at).is_some()).unwrap_or(far);
        let is_listed = |last: &Call<'_>| last.arguments.as_ref().is_err_and(|own| own.at == fault.at);
        if !snippet.calls.last().is_some_and(is_listed) {
            snippet.calls.push(Call::new("", fault.at, Err(fault)));
        }
        end
    }

    /// Reads a mark that has no call around it. A `</tool_call>` after a bare call makes that a marked call.
    fn stray_mark(&mut self, mark: Range<usize>) -> usize {
        let (text, claimed, line) = (self.text, self.progress.claimed, self.line(&mark));
        let is_end = self.context.vocabulary.calls.wrapper_end(text, mark.start).is_some();
        // XML has `</parameter>` too.
        let is_code = self.is_fenced_after_prose() && !self.progress.follows_call;
        let is_mentioned = line.follows_word() && text[mark.end..].starts_with([' ', '.', ',']);
        let last = self.found.snippets.last_mut().filter(|last| last.span.end == claimed);
        match last.filter(|_| is_end && after_blanks(text, claimed) == mark.start) {
            Some(last) => {
                (last.mark, last.evidence) = (last.mark.or(Some(&text[mark.clone()])), Evidence::Full);
                (last.span.end, self.progress.claimed) = (mark.end, mark.end);
                self.found.spans.last_mut().into_iter().for_each(|span| span.range.end = mark.end);
                mark.end
            }
            None if is_code || is_mentioned => mark.end,
            None => {
                let fault = unexpected(text, mark.start, "a whole call");
                self.add(Snippet::marked(&text[mark.clone()]), mark.start, Err(fault))
            }
        }
    }

    /// Whether a reasoning mark or a special token is only written about, or is part of some code.
    pub fn is_plain_text(&self, Mark { kind, span }: &Mark) -> bool {
        let (line, is_fenced) = (self.line(span), self.progress.fence.is_some());
        let (marks, whole_line) =
            (&self.context.vocabulary.marks, Line::around(self.text, span, 0..self.text.len()));
        let is_shown = |line: &Line<'_>| line.is_in_quotes() || line.only_mentions_it();
        match *kind {
            _ if markup::is_quoted(self.text, span) || is_shown(&line) => true,
            MarkKind::Opener(_) if is_fenced => true,
            // `"<think>…</think>"`, unless a call is weighed in it.
            MarkKind::Opener(pair) => marks.closer_of(pair, line.after, 0).is_some_and(|closer| {
                let mut places = line.after[..closer.start].char_indices().map(|(at, _)| span.end + at);
                is_shown(&Line { after: &line.after[closer.end..], ..line })
                    && !places.any(|at| self.starts_word(at) && self.named_at(at).is_some())
            }),
            // The scan has passed its opener, so that was text or part of a call.
            MarkKind::Closer => {
                let last = marks.within(whole_line.before, 0..whole_line.before.len()).last();
                matches!(last, Some(Mark { kind: MarkKind::Opener(_), .. }))
            }
            _ => is_fenced && !self.progress.follows_call || line.runs_into_it() && line.goes_on(),
        }
    }

    fn mark(&mut self, mark: Mark) -> usize {
        let (text, marks, end) = (self.text, &self.context.vocabulary.marks, mark.span.end);
        if let (MarkKind::Opener(pair), Some(_)) = (mark.kind, self.progress.fence) {
            // Pass its closer too, which would else turn all before it into reasoning.
            let near = &text[end..text.floor_char_boundary(end + LONGEST_CODE_SPAN)];
            let fence_end = end + near.find("```").unwrap_or(near.len());
            self.read_to = self.read_to.max(fence_end);
            return marks.closer_of(pair, &text[..fence_end], end).map_or(end, |closer| closer.end);
        }
        if self.is_plain_text(&mark) {
            return end;
        }
        let Region { span: Span { kind, range }, is_closed, .. } = Region::of(mark, text, marks);
        if range.start == 0 {
            (self.found, self.progress) = Default::default();
        }
        let why = "its reasoning never ends, and a call in it is not made";
        self.found.fault = (!is_closed).then(|| Unreadable::cut_off(range.start, why));
        self.claim(kind, range)
    }

    fn fence(&mut self, at: usize, fence: &Fence<'_>) -> usize {
        // In "```search(…)```", the name is no label.
        let has_label =
            self.progress.fence.is_none() && !self.text[fence.label_end..].starts_with(['(', '.', '\\']);
        let end = if has_label { fence.label_end } else { fence.label_end - fence.label.len() };
        let follows_prose = !self.text[self.progress.claimed..at].trim_end().is_empty();
        (self.progress.fence, self.progress.is_own_code) =
            (self.progress.fence.xor(Some(follows_prose)), false);
        // A label such as `read_file` names no language.
        if has_label && is_identifier(fence.label) && self.tool(fence.label).is_some() {
            let label = self.claim(SpanKind::Fence, at..end - fence.label.len());
            return self.add(self.attempt(label..end, fence.label, Evidence::Name), label, Ok(end));
        }
        self.claim(SpanKind::Fence, at..end)
    }

    /// The inside of the code span that starts at `at`. The error says whether more text could still close it.
    pub fn inside_code_span(&self, at: usize) -> Result<Range<usize>, bool> {
        let text = self.text;
        let start = text.len() - text[at..].trim_start_matches('`').len();
        let near = &text[start..text.floor_char_boundary(start + LONGEST_CODE_SPAN)];
        let line = near.split('\n').next().unwrap_or_default();
        let length = line.find(&text[at..start]).ok_or(start + line.len() == text.len())?;
        Ok(start..start + length)
    }

    /// Passes a code span. A call in it is not parsed, but is noted as an attempt.
    fn code_span(&mut self, at: usize) -> usize {
        let Ok(inside) = self.inside_code_span(at) else { return at + 1 };
        let end = inside.end + inside.start - at;
        // "- `get_time()`: the time" lists a tool.
        let is_listed = self.line(&(at..end)).is_listed();
        let is_bare_name =
            |attempt: &Snippet<'_>| attempt.span == inside || is_listed && attempt.evidence == Evidence::Name;
        let attempt = self.attempts_in(inside.clone()).find(|attempt| !is_bare_name(attempt));
        attempt.map_or(end, |attempt| self.add(Snippet { is_in_code_span: true, ..attempt }, at, Ok(end)))
    }

    /// A channel header after the last call may be the start of one more, which was cut off.
    fn refuse_open_header(&mut self) {
        let last = self.found.spans.iter().rev().find(|span| span.kind != SpanKind::Prose);
        let is_header = last.is_some_and(|span| span.kind == SpanKind::Marker);
        let is_marked = self.found.snippets.last().is_some_and(|last| last.mark.is_some());
        if is_header && is_marked && self.context.ending != Ending::Finished {
            self.add_cut(self.progress.claimed, Evidence::Full);
        }
    }

    /// A reply that ends with `<tool_c` was cut off in one more call.
    fn refuse_half_a_mark(&mut self) {
        let (text, forms) = (self.text.trim_end(), &self.context.vocabulary.calls);
        let from = self.progress.claimed.max(text.len().saturating_sub(64));
        let find = |is_start: &dyn Fn(&str) -> bool| {
            (from..text.len()).find(|at| text.get(*at..).is_some_and(is_start))
        };
        if let Some(at) = find(&|tail| forms.is_half_a_mark(tail)) {
            self.add_cut(at, Evidence::Full);
        } else if let Some(at) = find(&|tail| forms.may_grow(tail) && tail.starts_with(['<', '['])) {
            self.add_cut(at, Evidence::None);
        }
    }

    fn add_cut(&mut self, at: usize, evidence: Evidence) {
        let (text, fault) = (self.text, unexpected(self.text, self.text.len(), ""));
        let (span, calls) = (at..text.len(), vec![Call::new("", at, Err(fault))]);
        self.claim(SpanKind::Prose, at..at);
        self.progress.claimed = text.len();
        self.found.spans.push(Span { kind: SpanKind::Data, range: span.clone() });
        self.found.snippets.push(Snippet { span, calls, evidence, ..Snippet::marked(&text[at..]) });
    }
}
