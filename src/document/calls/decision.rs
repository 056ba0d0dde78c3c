//! Whether a call in a reply is made or only shown, by the list in docs/tools.md.

use std::ops::Range;

use super::call_group::{CallGroup, call_groups};
use crate::document::select::prose::Prose;
use crate::syntax::Span;
use crate::syntax::calls::{Evidence, Line, Snippet};
use crate::vocabulary::{Phrase, Vocabulary};

/// How much of the prose on each side of a call speaks of it.
const NEAR: usize = 300;
const SENTENCE_ENDS: [&str; 5] = ["\n", ". ", "! ", "? ", "。"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decision {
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

/// One for each snippet. The spans of data that is surely no call become prose.
pub(super) fn decisions(
    snippets: &[Snippet<'_>],
    spans: &mut [Span],
    reply: &str,
    vocabulary: &Vocabulary,
) -> Vec<Decision> {
    let (mut decisions, call_groups) =
        (vec![Decision::NoCall; snippets.len()], call_groups(snippets, spans, reply));
    let prose = Prose::new(reply, spans, vocabulary);
    let has_words = |piece: &&Range<usize>| reply[(*piece).clone()].contains(char::is_alphanumeric);
    let (first_words, last_words) =
        (prose.pieces.iter().find(has_words), prose.pieces.iter().rfind(has_words));
    let has_marks = call_groups.iter().any(|group| snippets[group.snippets.start].mark.is_some());
    let mut follows_call = false;
    for group in &call_groups {
        let own = &snippets[group.snippets.clone()];
        let edges = Edges {
            opens_reply: !follows_call && first_words.is_none_or(|words| words.start > group.span.start),
            ends_reply: !follows_call && last_words.is_none_or(|words| words.start < group.span.start),
            joins_call: follows_call && group.before.is_empty(),
        };
        let decision = match Setting::new(&prose, group, own).decision(edges) {
            // A model that marks one call would mark the other, which may be its plan for the first.
            Decision::Made if has_marks && own[0].mark.is_none() => Decision::Unclear,
            decision => decision,
        };
        follows_call |= decision == Decision::Made;
        decisions[group.snippets.clone()].fill(decision);
    }
    decisions
}

/// Where a group stands in the reply. Only the first that is made can open or end it.
#[derive(Clone, Copy)]
struct Edges {
    opens_reply: bool,
    ends_reply: bool,
    /// No prose is between it and a call that is made.
    joins_call: bool,
}

/// A group, and the prose that is near it.
struct Setting<'s> {
    prose: &'s Prose<'s>,
    group: &'s CallGroup,
    snippets: &'s [Snippet<'s>],
    line: Line<'s>,
    before: Range<usize>,
    after: Range<usize>,
}

impl<'s> Setting<'s> {
    fn new(prose: &'s Prose<'s>, group: &'s CallGroup, snippets: &'s [Snippet<'s>]) -> Self {
        let (reply, CallGroup { span, before, after, lead_in, .. }) = (prose.reply, group);
        let start = if before.end == span.start { before.start } else { span.start };
        let line =
            Line::around(reply, span, start..if after.start == span.end { after.end } else { span.end });
        let before =
            reply.ceil_char_boundary(lead_in.end.saturating_sub(NEAR)).max(lead_in.start)..lead_in.end;
        let after = after.start..reply.floor_char_boundary(after.start + NEAR).min(after.end);
        Self { prose, group, snippets, line, before, after }
    }

    fn decision(&self, Edges { opens_reply, ends_reply, joins_call }: Edges) -> Decision {
        let (is_among_code, snippets, line) = (self.group.is_among_code, self.snippets, &self.line);
        let Snippet { is_attempt, is_fenced, is_in_code_span, mark, .. } = snippets[0];
        let evidence = snippets.iter().map(|snippet| snippet.evidence).max().unwrap_or_default();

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
        let written = &self.prose.reply[self.group.span.clone()];
        let is_data = written.starts_with('[') || written.starts_with('{') && !is_fenced;
        let follows_full_stop = !is_fenced && self.said_before().ends_with(['.', '。']);
        let is_at_edge = joins_call
            || opens_reply && (ends_reply || is_data)
            || ends_reply && is_data && follows_full_stop;

        // What the words around it show.
        let sentence = self.last(&SENTENCE_ENDS);
        let is_example = self.has_last_word(Phrase::Quotation, &sentence);
        let is_disowned = is_example || !is_own_call && self.is_supposed();
        let is_announced = || self.prose.find(Phrase::Intent, sentence.clone()).is_some();
        let asks = self.prose.reply[self.group.after.clone()].trim_end().ends_with(['?', '？']);

        match evidence {
            Evidence::Form if is_in_sentence || is_among_code => Decision::NoCall,
            Evidence::Form if !opens_reply && !joins_call && !is_announced() => Decision::NoCall,
            Evidence::Name if is_among_code && !opens_reply && !is_attempt => Decision::NoCall,
            _ if snippets.iter().any(Snippet::is_cut_off) && !is_in_prose => Decision::Made,
            _ if (is_in_prose || is_among_code) && is_disowned || is_fenced && is_example => Decision::Shown,
            _ if is_quoted => Decision::Quoted,
            _ if mark.is_none() && (is_in_prose || line.follows_plain_words()) => Decision::InSentence,
            _ if is_attempt || is_in_sentence || is_among_code => Decision::Unclear,
            _ if is_disowned || self.group.follows_turn || self.is_withheld() => Decision::Unclear,
            _ if is_own_call => Decision::Made,
            _ if !asks && (is_at_edge || is_announced()) => Decision::Made,
            _ => Decision::Unclear,
        }
    }

    /// Whether its own clause recalls, supposes or advises it.
    fn is_supposed(&self) -> bool {
        let clause = self.last(&[&SENTENCE_ENDS[..], &[", ", "; ", " — "]].concat());
        let leads_in =
            !self.line.before.trim().is_empty() || self.prose.reply[clause.clone()].ends_with([':', '：']);
        let is_attempt = self.snippets.iter().any(|snippet| snippet.is_attempt && !snippet.is_in_code_span);
        let own_words = if is_attempt { &self.prose.reply[self.group.span.clone()] } else { "" };
        let signs = self.line.after.split_inclusive(['.', ',']).next().filter(|_| self.line.goes_on());
        let says = |words: &str| self.prose.vocabulary.phrases.has(Phrase::Supposal, words);
        leads_in && self.has_last_word(Phrase::Supposal, &clause)
            || (says(own_words) || signs.is_some_and(says))
                && self.prose.find(Phrase::Intent, clause).is_none()
    }

    /// Whether the model asks for consent, takes the call back, or has made up its result.
    fn is_withheld(&self) -> bool {
        let has = |phrase, range: &Range<usize>| self.prose.find(phrase, range.clone()).is_some();
        let second_thoughts =
            [Phrase::Quotation, Phrase::Proposal, Phrase::Correction, Phrase::Doubt, Phrase::Result];
        has(Phrase::Proposal, &self.before) || second_thoughts.iter().any(|phrase| has(*phrase, &self.after))
    }

    /// Whether `range` has such a phrase, and no words of intent after the last.
    fn has_last_word(&self, phrase: Phrase, range: &Range<usize>) -> bool {
        let next = |found: &Range<usize>| self.prose.find(phrase, found.end..range.end);
        let last = std::iter::successors(self.prose.find(phrase, range.clone()), next).last();
        // Phrases that must start a line are no evidence in the middle of one.
        let is_inside = |intent: &Range<usize>, from: usize| {
            intent.start > from + 1 || self.prose.reply[intent.clone()].contains(' ')
        };
        last.is_some_and(|last| {
            !self
                .prose
                .find(Phrase::Intent, last.end..range.end)
                .is_some_and(|intent| is_inside(&intent, last.end))
        })
    }

    fn said_before(&self) -> &str {
        self.prose.reply[self.before.clone()].trim_end()
    }

    /// The prose before the group, from the last of the `ends` on.
    fn last(&self, ends: &[&str]) -> Range<usize> {
        let said = self.said_before();
        let inside = &said[..said.floor_char_boundary(said.len().saturating_sub(1))];
        let start = ends.iter().filter_map(|end| Some(inside.rfind(end)? + end.len())).max().unwrap_or(0);
        self.before.start + start..self.before.start + said.len()
    }
}
