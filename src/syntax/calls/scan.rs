//! Divides a reply into calls and what stands around them, in one pass from left to right.
//!
//! A call is read as it is met, so that marks inside its strings are never seen as markup.

use std::ops::Range;

use super::{Call, Group, MOST_CALLS, Scanned, after_blanks, unexpected};
use crate::syntax::fence::Fence;
use crate::syntax::json::broken::broken_end;
use crate::syntax::parsed::Unreadable;
use crate::syntax::vocabulary::{Mark, MarkKind, Opening};
use crate::syntax::{Context, Ending, Span, SpanKind, json};

/// How far a code span, or the start of a broken call, is searched.
pub(super) const NEAR: usize = 2000;

pub(super) struct Scanner<'a, 'c> {
    pub text: &'a str,
    pub context: &'c Context<'c>,
    pub is_tool: &'c dyn Fn(&str) -> bool,
    found: Scanned<'a>,
    /// Each may have cost a search to the end of the reply.
    failures: usize,
}

pub(crate) fn scan<'a>(
    text: &'a str,
    context: &Context<'_>,
    is_tool: &dyn Fn(&str) -> bool,
) -> Result<Scanned<'a>, Unreadable> {
    let (mut scanner, mut at) =
        (Scanner { text, context, is_tool, found: Scanned::default(), failures: 0 }, 0);
    while at < text.len() {
        if scanner.failures > MOST_CALLS {
            return Err(Unreadable::limit(
                at,
                format!("the reply has more than {MOST_CALLS} broken calls or blocks"),
            ));
        }
        at = scanner.step(at)?.unwrap_or_else(|| text.ceil_char_boundary(at + 1));
    }
    scanner.refuse_open_header();
    scanner.refuse_half_a_mark();
    scanner.claim(SpanKind::Talk, text.len()..text.len());
    Ok(scanner.found)
}

impl<'a> Scanner<'a, '_> {
    pub(super) fn claimed(&self) -> usize {
        self.found.spans.last().map_or(0, |last| last.range.end)
    }

    /// Gives `range` its kind. What no one claimed before it is talk, unless it only separates.
    fn claim(&mut self, kind: SpanKind, range: Range<usize>) -> usize {
        let gap = self.claimed()..range.start;
        if self.text[gap.clone()].contains(|c: char| !c.is_whitespace() && !",;".contains(c)) {
            self.found.spans.push(Span { kind: SpanKind::Talk, range: gap });
        }
        self.found.spans.extend((!range.is_empty()).then(|| Span { kind, range: range.clone() }));
        range.end
    }

    /// Reads what starts at `at`, unless that is talk, and gives its end.
    fn step(&mut self, at: usize) -> Result<Option<usize>, Unreadable> {
        let (text, vocabulary) = (self.text, self.context.vocabulary);
        if let Some((form, opening)) = vocabulary.calls.opening(text, at) {
            if self.is_mentioned(at, &form, opening.name, opening.end) {
                return Ok(Some(opening.end));
            }
            let mut group =
                Group { mark: Some(&text[at..opening.end]), is_evident: true, ..Group::default() };
            let read = match form {
                Opening::Wrapper(form) => self.wrapped(form, opening.end, &mut group),
                Opening::Named(form) => self.named(form, at, opening, &mut group),
            };
            return Ok(Some(self.add(group, at, read)));
        }
        let mark = vocabulary.marks.at(text, at);
        if mark.as_ref().is_none_or(|mark| mark.kind == MarkKind::Marker)
            && let Some(end) = vocabulary.calls.remnant(text, at)
            && (mark.is_none() || vocabulary.calls.wrapper_end(text, at).is_some())
        {
            return Ok(Some(self.remnant(at..end)));
        }
        if let Some(mark) = mark {
            return self.mark(mark).map(Some);
        }
        Ok(match text.as_bytes()[at] {
            b'`' | b'~' if let Some(fence) = Fence::at(text, at) => {
                Some(self.claim(SpanKind::Fence, at..fence.label_end))
            }
            b'`' => Some(self.code_span(at)),
            b'{' | b'[' if json::looks_like_data(&text[at..]) => Some(self.bare_json(at)),
            b'[' => self.bare_python(at),
            byte if !byte.is_ascii_whitespace() && self.starts_line(at) => {
                self.bare_python(at).or_else(|| self.bare_named(at))
            }
            _ => None,
        })
    }

    pub(super) fn starts_line(&self, at: usize) -> bool {
        let before = self.text[self.claimed()..at].trim_end_matches([' ', '\t']);
        before.ends_with('\n') || before.len() < 3 && before.trim_matches([',', ';']).is_empty()
    }

    fn follows_word(&self, at: usize) -> bool {
        self.text[self.claimed()..at]
            .strip_suffix(' ')
            .is_some_and(|before| before.ends_with(char::is_alphabetic))
    }

    /// Whether the mark is a word of a sentence, as in "between <call> and </call> tags".
    fn is_mentioned(&self, at: usize, form: &Opening<'_>, name: &str, end: usize) -> bool {
        let after = &self.text[end..];
        let goes_on = after.starts_with(['.', ','])
            || after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_lowercase));
        let remnant_follows =
            || self.context.vocabulary.calls.remnant(self.text, after_blanks(self.text, end)).is_some();
        self.follows_word(at)
            && match form {
                Opening::Wrapper(_) => goes_on,
                Opening::Named(_) => {
                    !(self.is_tool)(name)
                        && self.text[at..end].contains(' ')
                        && (goes_on || remnant_follows())
                }
            }
    }

    /// A fault ends the group where the next call may start.
    pub(super) fn add(
        &mut self,
        mut group: Group<'a>,
        start: usize,
        read: Result<usize, Unreadable>,
    ) -> usize {
        let end = read.unwrap_or_else(|fault| {
            self.failures += 1;
            let from = self.text.ceil_char_boundary(fault.at.max(start + 1));
            let end = self.next_opening(from);
            let end = match group.mark {
                None if !group.is_evident => {
                    let end = self.next_opening(self.text.ceil_char_boundary(start + 1));
                    broken_end(&self.text[..end], start, fault.at.min(end), &self.context.vocabulary.marks)
                }
                None => broken_end(&self.text[..end], start, from, &self.context.vocabulary.marks),
                Some(_) => end,
            };
            let is_listed = |last: &Call<'_>| last.arguments.as_ref().is_err_and(|own| own.at == fault.at);
            if !group.calls.last().is_some_and(is_listed) {
                group.calls.push(Call::broken(fault.at, fault));
            }
            end
        });
        group.span = start..self.text.ceil_char_boundary(end.max(start + 1));
        group.is_evident |= group.calls.iter().any(|call| (self.is_tool)(&call.name));
        let end = self.claim(SpanKind::Data, group.span.clone());
        self.found.groups.push(group);
        end
    }

    fn next_opening(&self, from: usize) -> usize {
        let opens = |at: &usize| self.context.vocabulary.calls.opening(self.text, *at).is_some();
        (from..self.text.len()).find(opens).unwrap_or(self.text.len())
    }

    /// A mark with no call around it. A wrapper's end still marks the call just before it.
    fn remnant(&mut self, mark: Range<usize>) -> usize {
        let (text, claimed) = (self.text, self.claimed());
        let is_end = self.context.vocabulary.calls.wrapper_end(text, mark.start).is_some();
        let is_mentioned = self.follows_word(mark.start) && text[mark.end..].starts_with([' ', '.', ',']);
        let last = self.found.groups.last_mut().filter(|last| last.span.end == claimed);
        match last.filter(|_| is_end && after_blanks(text, claimed) == mark.start) {
            Some(last) => {
                (last.mark, last.is_evident) = (last.mark.or(Some(&text[mark.clone()])), true);
                last.span.end = mark.end;
                self.found.spans.last_mut().into_iter().for_each(|span| span.range.end = mark.end);
                mark.end
            }
            None if is_mentioned => mark.end,
            None => {
                let group = Group { mark: Some(&text[mark.clone()]), is_evident: true, ..Group::default() };
                self.add(group, mark.start, Err(unexpected(text, mark.start, "a whole call")))
            }
        }
    }

    fn mark(&mut self, Mark { kind, span }: Mark) -> Result<usize, Unreadable> {
        Ok(match kind {
            MarkKind::Closer => {
                self.found = Scanned::default();
                self.claim(SpanKind::Reasoning, 0..span.end)
            }
            MarkKind::Opener(pair) => {
                let why = "its reasoning never ends, and a call in it is not made";
                let closer = self.context.vocabulary.marks.closer_of(pair, self.text, span.end);
                self.claim(
                    SpanKind::Reasoning,
                    span.start..closer.ok_or_else(|| Unreadable::cut_off(span.start, why))?.end,
                )
            }
            MarkKind::Marker => self.claim(SpanKind::Marker, span),
            MarkKind::EndToken => self.claim(SpanKind::EndToken, span),
        })
    }

    /// What stands between two backticks on one line is talk.
    fn code_span(&mut self, at: usize) -> usize {
        let text = self.text;
        let start = text.len() - text[at..].trim_start_matches('`').len();
        let line = text[start..text.floor_char_boundary(start + NEAR)].split('\n').next().unwrap_or_default();
        let Some(end) = line.find(&text[at..start]).map(|length| start + length) else { return start };
        let opens = |inside: &usize| self.context.vocabulary.calls.opening(&text[..end], *inside).is_some();
        let mention = (start..end).find(opens);
        self.found.mentions.extend(mention);
        end + start - at
    }

    /// After a call, the model may have started its next turn, and with it the next call.
    fn refuse_open_header(&mut self) {
        let mut kinds = self
            .found
            .spans
            .iter()
            .rev()
            .map(|span| span.kind)
            .filter(|kind| *kind != SpanKind::Talk)
            .peekable();
        let has_header = kinds.next_if_eq(&SpanKind::Marker).is_some();
        let is_marked = self.found.groups.last().is_some_and(|last| last.mark.is_some());
        if has_header && is_marked && self.context.ending != Ending::Finished {
            self.add_cut(self.claimed(), true);
        }
    }

    fn add_cut(&mut self, at: usize, is_evident: bool) {
        let (text, fault) = (self.text, unexpected(self.text, self.text.len(), ""));
        let calls = vec![Call::broken(at, fault)];
        self.claim(SpanKind::Talk, at..at);
        self.found.spans.push(Span { kind: SpanKind::Data, range: at..text.len() });
        self.found.groups.push(Group {
            span: at..text.len(),
            mark: Some(&text[at..]),
            calls,
            is_evident,
            ..Group::default()
        });
    }

    /// The reply may end in the first characters of one more call.
    fn refuse_half_a_mark(&mut self) {
        let (text, claimed) = (self.text.trim_end(), self.claimed());
        let is_half =
            |at: &usize| text.get(*at..).is_some_and(|tail| self.context.vocabulary.calls.may_open(tail));
        if let Some(at) = (claimed.max(text.len().saturating_sub(64))..text.len()).find(is_half) {
            self.add_cut(at, text.len() - at > 2);
        }
    }
}
