//! Decides whether a call is made or only shown. docs/reference/tools.md lists the rules for users.

use std::ops::Range;

use super::call_group::{CallGroup, call_groups};
use crate::document::select::prose::Prose;
use crate::syntax::calls::{Evidence, Line, Scanned, Snippet};
use crate::vocabulary::{Phrase, Vocabulary};

/// How much of the prose on each side of a call is read.
const NEAR: usize = 300;
const SENTENCE_ENDS: [&str; 5] = ["\n", ". ", "! ", "? ", "。"];
const CLAUSE_ENDS: [&str; 3] = [", ", "; ", " — "];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decision {
    Made,
    /// Both its place and the words around it say that it is only shown.
    Shown,
    /// It stands in quotes. It is `Shown` if the reply makes another call, and else `Unclear`.
    Quoted,
    /// It is part of a sentence. It is `NoCall` if it describes a call that the reply makes, and else `Unclear`.
    InSentence,
    /// The model is asked again.
    Unclear,
    /// It is other data or code.
    NoCall,
}

/// One for each snippet. The spans of data that is surely no call become prose.
pub(super) fn decisions(scanned: &mut Scanned<'_>, reply: &str, vocabulary: &Vocabulary) -> Vec<Decision> {
    let Scanned { snippets, spans, .. } = scanned;
    let groups = call_groups(snippets, spans, reply);
    let mut decisions = vec![Decision::NoCall; snippets.len()];
    let prose = Prose::new(reply, spans, vocabulary);
    let has_words = |piece: &&Range<usize>| reply[(*piece).clone()].contains(char::is_alphanumeric);
    let (first_words, last_words) =
        (prose.pieces.iter().find(has_words), prose.pieces.iter().rfind(has_words));
    let reply_has_marks = groups.iter().any(|group| snippets[group.snippets.start].mark.is_some());
    let mut follows_call = false;
    for group in &groups {
        let CallGroup { span, before, after, lead_in, .. } = group;
        let start = if before.end == span.start { before.start } else { span.start };
        let end = if after.start == span.end { after.end } else { span.end };
        let features = Features {
            prose: &prose,
            group,
            snippets: &snippets[group.snippets.clone()],
            line: Line::around(reply, span, start..end),
            before: reply.ceil_char_boundary(lead_in.end.saturating_sub(NEAR)).max(lead_in.start)
                ..lead_in.end,
            after: after.start..reply.floor_char_boundary(after.start + NEAR).min(after.end),
            opens_reply: !follows_call && first_words.is_none_or(|words| words.start > span.start),
            ends_reply: !follows_call && last_words.is_none_or(|words| words.start < span.start),
            joins_call: follows_call && before.is_empty(),
        };
        let decision = match features.decide() {
            // A model that marks one call would mark all, so this may only be its plan for the other.
            Decision::Made if reply_has_marks && features.snippets[0].mark.is_none() => Decision::Unclear,
            decision => decision,
        };
        follows_call |= decision == Decision::Made;
        decisions[group.snippets.clone()].fill(decision);
    }
    decisions
}

/// A group of calls, and what stands around it.
struct Features<'f> {
    prose: &'f Prose<'f>,
    group: &'f CallGroup,
    snippets: &'f [Snippet<'f>],
    line: Line<'f>,
    /// The nearest prose on each side.
    before: Range<usize>,
    after: Range<usize>,
    /// No words and no call that is made come before it.
    opens_reply: bool,
    /// No words come after it, and no call that is made before it.
    ends_reply: bool,
    /// It directly follows a call that is made.
    joins_call: bool,
}

impl Features<'_> {
    fn decide(&self) -> Decision {
        let Self { prose, group, snippets, ref line, opens_reply, ends_reply, joins_call, .. } = *self;
        let Snippet { is_attempt, is_fenced, is_in_code_span, mark, .. } = snippets[0];
        let (is_marked, is_among_code) = (mark.is_some(), group.is_among_code);
        let is_unfenced_code = !opens_reply && !joins_call && (self.is_indented() || self.is_inner_element());
        let evidence = snippets.iter().map(|snippet| snippet.evidence).max().unwrap_or_default();

        // Its place.
        let is_quoted = is_in_code_span || !is_attempt && line.is_in_quotes();
        let shares_line = match is_marked {
            true => line.runs_into_it() && line.goes_on(),
            false => line.runs_into_it() || !line.after.trim_start_matches([';', ',', '.']).is_empty(),
        };
        let is_in_sentence =
            is_quoted || shares_line && (line.runs_into_it() || line.goes_on()) && line.is_sentence();
        let is_native_call = is_marked && !is_fenced && !shares_line && !is_quoted;
        // A model that calls a tool starts with the call, or stops after it to wait for the result. But one
        // line of code, or what follows a colon or a question, is as often there for the reader.
        let written = &prose.reply[group.span.clone()];
        let is_data = written.starts_with('[') || written.starts_with('{') && !is_fenced;
        let follows_full_stop = !is_fenced && self.said_before().ends_with(['.', '。']);
        let is_at_edge = opens_reply && (ends_reply || is_data) || ends_reply && is_data && follows_full_stop;

        // The words around it.
        let sentence = self.since_last(&SENTENCE_ENDS, self.before.start);
        let is_example = self.has_last_word(Phrase::Quotation, &sentence);
        let is_not_meant = is_example || !is_native_call && self.is_supposed(&sentence);
        let is_announced = || prose.find(Phrase::Intent, sentence.clone()).is_some();
        let precedes_question = prose.reply[group.after.clone()].trim_end().ends_with(['?', '？']);
        let is_shown = (is_in_sentence || is_among_code) && is_not_meant || is_fenced && is_example;

        // The first true row decides.
        match evidence {
            // "It printed [Pot(id=1)]", which names no tool.
            Evidence::Form if shares_line || is_among_code => Decision::NoCall,
            Evidence::Form if !opens_reply && !joins_call && !is_announced() => Decision::NoCall,
            // `search(text)` in a program that the answer shows.
            Evidence::Name if is_among_code && !opens_reply && !is_attempt => Decision::NoCall,
            // So that the fault is reported as a cut.
            _ if snippets.iter().any(Snippet::is_cut_off) && !is_in_sentence => Decision::Made,
            // "You could send `…` next time.", or a fence after "For example:".
            _ if is_shown => Decision::Shown,
            _ if is_quoted => Decision::Quoted,
            // "I'll use search(query='tides')"
            _ if !is_marked && (is_in_sentence || line.follows_plain_words()) => Decision::InSentence,
            _ if is_attempt || shares_line || is_among_code || is_unfenced_code => Decision::Unclear,
            _ if is_not_meant || group.follows_turn || self.is_withheld() => Decision::Unclear,
            _ if is_native_call => Decision::Made,
            // With no marks, it needs its place or words such as "Let me check:".
            _ if !precedes_question && (is_at_edge || is_announced()) => Decision::Made,
            _ => Decision::Unclear,
        }
    }

    /// Whether it starts a block of code in Markdown's other form: a blank line, and then four spaces.
    fn is_indented(&self) -> bool {
        let before = &self.prose.reply[..self.group.span.start];
        let lines = before.trim_end_matches([' ', '\t']);
        let indent = &before[lines.len()..];
        (indent.len() >= 4 || indent.contains('\t')) && (lines.ends_with("\n\n") || lines.ends_with("\n\r\n"))
    }

    /// Whether it is an element with a tool's name among other tags, as any XML may have: `<site><search>…`.
    fn is_inner_element(&self) -> bool {
        let Snippet { mark, calls, .. } = &self.snippets[0];
        let tag = mark.and_then(|mark| mark.strip_prefix('<')?.strip_suffix('>'));
        calls.first().is_some_and(|call| Some(&*call.name) == tag)
            && self.said_before().ends_with('>')
            && self.prose.reply[self.after.clone()].trim_start().starts_with('<')
    }

    /// Whether its own clause recalls, supposes or advises it: "I called …", "… would print one".
    fn is_supposed(&self, sentence: &Range<usize>) -> bool {
        let clause = self.since_last(&CLAUSE_ENDS, sentence.start);
        let leads_in =
            !self.line.before.trim().is_empty() || self.prose.reply[clause.clone()].ends_with([':', '：']);
        let rest = self.line.after.split_inclusive(['.', ',']).next().filter(|_| self.line.goes_on());
        let rest_supposes =
            rest.is_some_and(|rest| self.prose.vocabulary.phrases.has(Phrase::Supposal, rest));
        leads_in && self.has_last_word(Phrase::Supposal, &clause)
            || rest_supposes && self.prose.find(Phrase::Intent, clause).is_none()
    }

    /// Whether the model asks for consent, takes the call back, or has made up its result.
    fn is_withheld(&self) -> bool {
        let has = |phrase, range: &Range<usize>| self.prose.find(phrase, range.clone()).is_some();
        let second_thoughts =
            [Phrase::Quotation, Phrase::Proposal, Phrase::Correction, Phrase::Doubt, Phrase::Result];
        has(Phrase::Proposal, &self.before) || second_thoughts.iter().any(|phrase| has(*phrase, &self.after))
    }

    /// Whether `range` has such a phrase, and no words of intent, such as "let me", after the last one.
    fn has_last_word(&self, phrase: Phrase, range: &Range<usize>) -> bool {
        let next = |found: &Range<usize>| self.prose.find(phrase, found.end..range.end);
        let found = std::iter::successors(self.prose.find(phrase, range.clone()), next);
        let Some(last) = found.last() else { return false };
        // A one-word phrase that must start a line also matches right where the search starts.
        let is_real =
            |intent: Range<usize>| intent.start > last.end + 1 || self.prose.reply[intent].contains(' ');
        !self.prose.find(Phrase::Intent, last.end..range.end).is_some_and(is_real)
    }

    fn said_before(&self) -> &str {
        self.prose.reply[self.before.clone()].trim_end()
    }

    /// The prose before the group, from the last of the `ends` on, or else from `start`.
    fn since_last(&self, ends: &[&str], start: usize) -> Range<usize> {
        let end = self.before.start + self.said_before().len();
        let inside = self.prose.reply.get(start..self.prose.reply.floor_char_boundary(end.saturating_sub(1)));
        let found = ends.iter().filter_map(|mark| Some(inside?.rfind(mark)? + mark.len())).max();
        start + found.unwrap_or(0)..end
    }
}
