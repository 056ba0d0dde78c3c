//! Whether a call in a reply is made or only shown, by the list in docs/tools.md.

use std::ops::Range;

use super::runs::{Run, runs};
use crate::document::select::talk::Talk;
use crate::syntax::Span;
use crate::syntax::calls::{Evidence, Group, Line};
use crate::vocabulary::{Phrase, Vocabulary};

/// How much of the talk on each side of a call speaks of it.
const NEAR: usize = 300;
const SENTENCE_ENDS: [&str; 5] = ["\n", ". ", "! ", "? ", "。"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Made,
    /// Both its place and the words around it say that it is only shown.
    Shown,
    /// It stands in quotes, which is enough to leave it out if the reply makes other calls.
    Quoted,
    /// It is part of a sentence, which may only describe a call that the reply makes.
    InSentence,
    Unclear,
    /// It is other data or code.
    NoCall,
}

/// One for each group. The spans of data that is surely no call become talk.
pub(super) fn standings(
    groups: &[Group<'_>],
    spans: &mut [Span],
    reply: &str,
    vocabulary: &Vocabulary,
) -> Vec<Standing> {
    let (mut standings, runs) = (vec![Standing::NoCall; groups.len()], runs(groups, spans, reply));
    let talk = Talk::new(reply, spans, vocabulary);
    let has_words = |piece: &&Range<usize>| reply[(*piece).clone()].contains(char::is_alphanumeric);
    let (first_words, last_words) = (talk.pieces.iter().find(has_words), talk.pieces.iter().rfind(has_words));
    let has_marks = runs.iter().any(|run| groups[run.groups.start].mark.is_some());
    let mut follows_call = false;
    for run in &runs {
        let own = &groups[run.groups.clone()];
        let edges = Edges {
            opens_reply: !follows_call && first_words.is_none_or(|words| words.start > run.span.start),
            ends_reply: !follows_call && last_words.is_none_or(|words| words.start < run.span.start),
            joins_call: follows_call && run.before.is_empty(),
        };
        let standing = match Setting::new(&talk, run, own).standing(edges) {
            // A model that marks one call would mark the other, which may be its plan for the first.
            Standing::Made if has_marks && own[0].mark.is_none() => Standing::Unclear,
            standing => standing,
        };
        follows_call |= standing == Standing::Made;
        standings[run.groups.clone()].fill(standing);
    }
    standings
}

/// Where a run stands in the reply. Only the first that is made can open or end it.
#[derive(Clone, Copy)]
struct Edges {
    opens_reply: bool,
    ends_reply: bool,
    /// No talk is between it and a call that is made.
    joins_call: bool,
}

/// A run, and the talk that is near it.
struct Setting<'s> {
    talk: &'s Talk<'s>,
    run: &'s Run,
    groups: &'s [Group<'s>],
    line: Line<'s>,
    before: Range<usize>,
    after: Range<usize>,
}

impl<'s> Setting<'s> {
    fn new(talk: &'s Talk<'s>, run: &'s Run, groups: &'s [Group<'s>]) -> Self {
        let (reply, Run { span, before, after, lead_in, .. }) = (talk.reply, run);
        let start = if before.end == span.start { before.start } else { span.start };
        let line =
            Line::around(reply, span, start..if after.start == span.end { after.end } else { span.end });
        let before =
            reply.ceil_char_boundary(lead_in.end.saturating_sub(NEAR)).max(lead_in.start)..lead_in.end;
        let after = after.start..reply.floor_char_boundary(after.start + NEAR).min(after.end);
        Self { talk, run, groups, line, before, after }
    }

    fn standing(&self, Edges { opens_reply, ends_reply, joins_call }: Edges) -> Standing {
        let (is_among_code, groups, line) = (self.run.is_among_code, self.groups, &self.line);
        let Group { is_attempt, is_fenced, is_in_code_span, mark, .. } = groups[0];
        let evidence = groups.iter().map(|group| group.evidence).max().unwrap_or_default();

        // What its place shows.
        let is_quoted = is_in_code_span || !is_attempt && line.is_in_quotes();
        let is_in_sentence = match mark {
            Some(_) => line.runs_into_it() && line.goes_on(),
            None => line.runs_into_it() || !line.after.trim_start_matches([';', ',', '.']).is_empty(),
        };
        let is_in_prose =
            is_quoted || is_in_sentence && (line.runs_into_it() || line.goes_on()) && line.is_sentence();
        let is_own_call = mark.is_some() && !is_fenced && !is_in_sentence && !is_quoted;
        // A model that calls a tool starts with the call, or stops after it to wait for the result.
        // But one line of code, or what follows a colon or a question, is as often there for the reader.
        let written = &self.talk.reply[self.run.span.clone()];
        let is_data = written.starts_with('[') || written.starts_with('{') && !is_fenced;
        let follows_full_stop = !is_fenced && self.said_before().ends_with(['.', '。']);
        let is_at_edge = joins_call
            || opens_reply && (ends_reply || is_data)
            || ends_reply && is_data && follows_full_stop;

        // What the words around it show.
        let sentence = self.last(&SENTENCE_ENDS);
        let is_example = self.has_last_word(Phrase::Quotation, &sentence);
        let is_disowned = is_example || !is_own_call && self.is_supposed();
        let is_announced = || self.talk.find(Phrase::Intent, sentence.clone()).is_some();
        let asks = self.talk.reply[self.run.after.clone()].trim_end().ends_with(['?', '？']);

        match evidence {
            Evidence::Form if is_in_sentence || is_among_code => Standing::NoCall,
            Evidence::Form if !opens_reply && !joins_call && !is_announced() => Standing::NoCall,
            Evidence::Name if is_among_code && !opens_reply && !is_attempt => Standing::NoCall,
            _ if groups.iter().any(Group::is_cut_off) && !is_in_prose => Standing::Made,
            _ if (is_in_prose || is_among_code) && is_disowned || is_fenced && is_example => Standing::Shown,
            _ if is_quoted => Standing::Quoted,
            _ if mark.is_none() && (is_in_prose || line.follows_plain_words()) => Standing::InSentence,
            _ if is_attempt || is_in_sentence || is_among_code => Standing::Unclear,
            _ if is_disowned || self.run.follows_turn || self.is_withheld() => Standing::Unclear,
            _ if is_own_call => Standing::Made,
            _ if !asks && (is_at_edge || is_announced()) => Standing::Made,
            _ => Standing::Unclear,
        }
    }

    /// Whether its own clause recalls, supposes or advises it.
    fn is_supposed(&self) -> bool {
        let clause = self.last(&[&SENTENCE_ENDS[..], &[", ", "; ", " — "]].concat());
        let leads_in =
            !self.line.before.trim().is_empty() || self.talk.reply[clause.clone()].ends_with([':', '：']);
        let is_attempt = self.groups.iter().any(|group| group.is_attempt && !group.is_in_code_span);
        let own_words = if is_attempt { &self.talk.reply[self.run.span.clone()] } else { "" };
        let sequel = self.line.after.split_inclusive(['.', ',']).next().filter(|_| self.line.goes_on());
        let says = |words: &str| self.talk.vocabulary.phrases.has(Phrase::Supposal, words);
        leads_in && self.has_last_word(Phrase::Supposal, &clause)
            || (says(own_words) || sequel.is_some_and(says))
                && self.talk.find(Phrase::Intent, clause).is_none()
    }

    /// Whether the model asks for consent, takes the call back, or has made up its result.
    fn is_withheld(&self) -> bool {
        let has = |phrase, range: &Range<usize>| self.talk.find(phrase, range.clone()).is_some();
        let second_thoughts =
            [Phrase::Quotation, Phrase::Proposal, Phrase::Correction, Phrase::Doubt, Phrase::Result];
        has(Phrase::Proposal, &self.before) || second_thoughts.iter().any(|phrase| has(*phrase, &self.after))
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

    fn said_before(&self) -> &str {
        self.talk.reply[self.before.clone()].trim_end()
    }

    /// The talk before the run, from the last of the `ends` on.
    fn last(&self, ends: &[&str]) -> Range<usize> {
        let said = self.said_before();
        let inside = &said[..said.floor_char_boundary(said.len().saturating_sub(1))];
        let start = ends.iter().filter_map(|end| Some(inside.rfind(end)? + end.len())).max().unwrap_or(0);
        self.before.start + start..self.before.start + said.len()
    }
}
