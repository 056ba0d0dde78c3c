//! Whether a call in a reply is made or only shown, by the table in docs/tools.md.

use std::ops::Range;

use crate::document::talk::Talk;
use crate::report::findings::{Findings, Place};
use crate::report::{Action, Code, Grade};
use crate::support::text::clip;
use crate::syntax::calls::{Call, Group, Scanned};
use crate::syntax::{Phrase, Span, SpanKind, Vocabulary, Wrapping};
use crate::tree::Node;

/// How much of the talk on each side of a call speaks of it.
const NEAR: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Made,
    /// Both its place and the words around it say that it is only shown.
    Quoted,
    /// The words alone say so: enough not to run it, but not to run others without it.
    Doubted,
    Unclear,
}

/// The calls that the reply makes. `findings` get what was left out, and why none may be run.
pub(super) fn made<'a>(
    scanned: Scanned<'a>,
    reply: &'a str,
    vocabulary: &Vocabulary,
    findings: &mut Findings,
) -> Vec<Call<'a>> {
    let Scanned { mut spans, mut groups, mentions } = scanned;
    keep_attempts(&mut groups, &mut spans);
    let talk = Talk::new(reply, &spans, vocabulary);
    let setting = Setting { talk: &talk, spans: &spans };
    let standings = setting.standings(&groups);
    let made =
        || groups.iter().zip(&standings).filter(|(_, is)| **is == Standing::Made).map(|(group, _)| group);
    let has_marked = made().any(|group| group.mark.is_some());
    let mut left_out = mentions;
    for (group, standing) in groups.iter().zip(&standings) {
        match standing {
            // A model that marks one call would mark the other, which may be its plan for the first.
            Standing::Made if group.mark.is_some() || !has_marked => {}
            Standing::Quoted if !group.is_cut_off() => left_out.push(group.span.start),
            Standing::Doubted if made().next().is_none() && !group.is_cut_off() => {
                left_out.push(group.span.start)
            }
            _ => {
                let message = "it is unclear whether this call is made or only shown; send the calls that you \
                               mean, with no text around them";
                findings.problems.add(Code::Ambiguous, Place::in_reply(group.span.start), message);
            }
        }
    }
    for at in left_out.into_iter().take(20) {
        let shown = clip(reply[at..].split('\n').next().unwrap_or_default(), 50);
        let message = format!("the call at `{shown}` is only quoted, and was left out");
        findings.warn(Code::QuotedCall, Place::in_reply(at), message);
    }
    let mut calls = Vec::new();
    let around: Vec<_> = spans.iter().filter(|span| span.kind != SpanKind::Data).cloned().collect();
    findings.changes.extend(crate::document::skipped::changes(reply, &around, &(0..0), Wrapping::Bracketed));
    for (group, _) in groups.into_iter().zip(standings).filter(|(_, is)| *is == Standing::Made) {
        if calls.is_empty() && (group.mark.is_some() || group.is_named) {
            let form = clip(group.mark.unwrap_or(&reply[group.span.clone()]), 60);
            findings.repaired(
                Code::CallFormat,
                Action::Read,
                String::new(),
                [form.into(), "a call".into()],
                Grade::Safe,
            );
        }
        findings.append(group.notes.into_findings(&Node::default()));
        calls.extend(group.calls);
    }
    calls
}

/// Data that does not look like a call is talk, unless it stands where a call of the same batch would.
fn keep_attempts(groups: &mut Vec<Group<'_>>, spans: &mut [Span]) {
    let has_unmarked = groups.iter().any(|group| group.is_evident && group.mark.is_none());
    let positions: Vec<_> =
        (0..spans.len()).filter(|position| spans[*position].kind == SpanKind::Data).collect();
    let is_beside_call = |index: usize| {
        let is_call = |other: &usize| {
            groups.get(*other).is_some_and(|group| group.is_evident) && {
                let between = &spans[positions[index.min(*other)] + 1..positions[index.max(*other)]];
                between
                    .iter()
                    .all(|span| span.kind != SpanKind::Talk && (has_unmarked || span.kind != SpanKind::Fence))
            }
        };
        [index.wrapping_sub(1), index + 1].iter().any(is_call)
    };
    let mut is_kept: Vec<_> =
        (0..groups.len()).map(|index| groups[index].is_evident || is_beside_call(index)).collect();
    for (position, _) in positions.iter().zip(&is_kept).filter(|(_, is_kept)| !**is_kept) {
        spans[*position].kind = SpanKind::Talk;
    }
    is_kept.reverse();
    groups.retain(|_| is_kept.pop() == Some(true));
}

struct Setting<'s> {
    talk: &'s Talk<'s>,
    spans: &'s [Span],
}

/// Calls with no talk between them, which are made or shown together.
struct Run {
    groups: Range<usize>,
    span: Range<usize>,
    /// The talk on each side, up to the next call.
    before: Range<usize>,
    after: Range<usize>,
    is_fenced: bool,
    /// Its fence holds more than calls.
    is_among_code: bool,
}

impl Setting<'_> {
    fn standings(&self, groups: &[Group<'_>]) -> Vec<Standing> {
        let of_run = |run: Run| {
            let is_marked = groups[run.groups.clone()].iter().any(|group| group.mark.is_some());
            std::iter::repeat_n(self.standing(&run, is_marked), run.groups.len())
        };
        self.runs().into_iter().flat_map(of_run).collect()
    }

    fn runs(&self) -> Vec<Run> {
        let (mut runs, mut count) = (Vec::<Run>::new(), 0);
        let (mut said, mut is_fenced, mut fence_has_talk) = (0..0, false, false);
        for Span { kind, range } in self.spans {
            match (kind, runs.last_mut()) {
                (SpanKind::Talk, last) => {
                    said = if said.is_empty() { range.clone() } else { said.start..range.end };
                    fence_has_talk = is_fenced;
                    if let Some(last) = last {
                        last.is_among_code |= is_fenced && last.is_fenced && last.span.end == range.start;
                        last.after = said.clone();
                    }
                }
                (SpanKind::Fence, _) => (is_fenced, fence_has_talk) = (!is_fenced, false),
                (SpanKind::Data, Some(last)) if said.is_empty() && last.is_fenced == is_fenced => {
                    count += 1;
                    (last.groups.end, last.span.end) = (count, range.end);
                }
                (SpanKind::Data, _) => {
                    count += 1;
                    let (groups, span, before) = (count - 1..count, range.clone(), std::mem::take(&mut said));
                    runs.push(Run {
                        groups,
                        span,
                        before,
                        after: 0..0,
                        is_fenced,
                        is_among_code: fence_has_talk,
                    });
                }
                _ => {}
            }
        }
        runs
    }

    fn standing(&self, run: &Run, is_marked: bool) -> Standing {
        let (reply, Run { before, after, .. }) = (self.talk.reply, run);
        let before = reply.ceil_char_boundary(before.end.saturating_sub(NEAR)).max(before.start)..before.end;
        let after = after.start..reply.floor_char_boundary(after.start + NEAR).min(after.end);
        let has = |phrase, range: &Range<usize>| self.talk.find(phrase, range.clone()).is_some();
        let (sentence, line) = (self.last_sentence(&before), self.line_around(run, &before, &after));
        let ending = reply[sentence.clone()].trim_end_matches([')', '"', '*']);
        let runs_on = !sentence.is_empty() && !ending.ends_with(['.', '!', '?', '。', '！', '？', '…']);
        let leads_in = ending.ends_with([':', '：', ',']) || runs_on && line.has_start;
        let is_in_sentence = line.goes_on || leads_in && line.has_start && line.has_rest;
        let is_quoted = self.has_last_word(Phrase::Quotation, &before);
        let is_supposed = self.has_last_word(Phrase::Supposal, &sentence);
        let is_shown = is_quoted || leads_in && is_supposed || has(Phrase::Supposal, &line.sequel);
        let second_thoughts = [Phrase::Quotation, Phrase::Proposal, Phrase::Correction, Phrase::Doubt];
        let is_withheld =
            has(Phrase::Proposal, &before) || second_thoughts.iter().any(|phrase| has(*phrase, &after));
        let is_announced = has(Phrase::Intent, if leads_in { &sentence } else { &before }) && !is_supposed;
        // A model that calls a tool stops there, to wait for the result.
        let speaks_for_itself =
            is_marked && !run.is_fenced && !leads_in && (after.is_empty() || before.is_empty());
        if line.is_in_quotes || is_shown && is_in_sentence || is_quoted && run.is_fenced {
            Standing::Quoted
        } else if is_shown || run.is_among_code {
            Standing::Doubted
        } else if !is_in_sentence
            && !is_withheld
            && (self.talk.pieces.is_empty() || speaks_for_itself || is_announced)
        {
            Standing::Made
        } else {
            Standing::Unclear
        }
    }

    /// Whether `range` has such a phrase, and no words of intent after the last.
    fn has_last_word(&self, phrase: Phrase, range: &Range<usize>) -> bool {
        let next = |found: &Range<usize>| self.talk.find(phrase, found.end..range.end);
        let last = std::iter::successors(self.talk.find(phrase, range.clone()), next).last();
        // Phrases that must start a line are no evidence in the middle of one.
        let is_inside = |intent: &Range<usize>, from: usize| {
            intent.start > from + 1 || self.talk.reply[intent.clone()].contains(' ')
        };
        last.is_some_and(|last| {
            !self
                .talk
                .find(Phrase::Intent, last.end..range.end)
                .is_some_and(|intent| is_inside(&intent, last.end))
        })
    }

    fn last_sentence(&self, range: &Range<usize>) -> Range<usize> {
        let said = self.talk.reply[range.clone()].trim_end();
        let inside = &said[..said.floor_char_boundary(said.len().saturating_sub(1))];
        let ends = ["\n", ". ", "! ", "? ", "。", "！", "？"];
        let start = ends.iter().filter_map(|end| Some(inside.rfind(end)? + end.len())).max().unwrap_or(0);
        range.start + start..range.start + said.len()
    }

    fn line_around(&self, Run { span, .. }: &Run, before: &Range<usize>, after: &Range<usize>) -> LineAround {
        let reply = self.talk.reply;
        let start = if before.end == span.start {
            reply[before.clone()].rsplit('\n').next().unwrap_or_default()
        } else {
            ""
        };
        let rest = if after.start == span.end {
            reply[after.clone()].split('\n').next().unwrap_or_default()
        } else {
            ""
        };
        let goes_on = rest.trim_start().starts_with(|next: char| next.is_lowercase() || ",，".contains(next));
        let is_own_words = goes_on && !rest.starts_with(char::is_alphabetic);
        LineAround {
            has_start: !start.trim().is_empty(),
            has_rest: rest.contains(char::is_alphabetic),
            is_in_quotes: start.trim() == ">"
                || start.ends_with(['"', '\'', '“']) && rest.starts_with(['"', '\'', '”']),
            goes_on,
            sequel: after.start..after.start + if is_own_words { rest.len() } else { 0 },
        }
    }
}

/// The talk on the lines where calls start and end.
struct LineAround {
    has_start: bool,
    has_rest: bool,
    is_in_quotes: bool,
    /// A sentence goes on after the calls.
    goes_on: bool,
    sequel: Range<usize>,
}
