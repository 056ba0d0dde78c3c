//! Decides which of the documents in a reply is the answer, as "Choosing the answer" in docs/reference/reading.md says.

mod detached_fields;
pub(crate) mod examples;
pub(super) mod prose;
pub(super) mod roles;
pub(super) mod skipped;
mod stray_fields;

use std::ops::Range;

use foldhash::HashSet;
use serde_json::Value;

use super::repair::{Outcome, Repairer};
use super::{ending, omissions};
use crate::report::{Code, Findings, Place};
use crate::support::text::{Positions, clip};
use crate::syntax::{
    self, Candidate, Context, Division, SchemaHints, Span, SpanKind, Unreadable, Wrapping, reads_as_heading,
};
use crate::tree::Node;
use crate::vocabulary::{Ending, Phrase};
use prose::{Prose, refusal};
use roles::{has_only_blanks, keys_written_in};

/// A candidate after repair and validation.
struct Tried<'a> {
    outcome: Result<Outcome<'a>, Unreadable>,
    span: Range<usize>,
    wrapping: Wrapping,
}

impl<'a> Tried<'a> {
    fn accepted(&self) -> Option<&Node<'a>> {
        self.outcome.as_ref().ok().filter(|outcome| outcome.is_accepted()).map(|outcome| &outcome.document)
    }
}

impl<'a> Repairer<'a> {
    pub fn choose(&mut self, ending: Ending) -> Outcome<'a> {
        let Self { reply, schema, vocabulary, limits, .. } = *self;
        let context = Context { schema, vocabulary, limits, ending };
        let Division { spans, mut candidates } = match syntax::divide(reply, &context) {
            Ok(division) => division,
            Err(fault) => return Findings::from(fault).into(),
        };
        let (count, mut prose) = (candidates.len(), Prose::new(reply, &spans, vocabulary));
        candidates.retain(|one| !one.read.as_ref().is_ok_and(|read| schema.is_echoed_in(&read.root)));
        let has_echo = candidates.len() < count;
        let asides = self.keep_attempts(&mut candidates, &prose);
        let unfenced = asides.iter().filter(|aside| aside.wrapping == Wrapping::Unfenced);
        prose.pieces.extend(unfenced.map(|aside| aside.span.clone()));
        prose.pieces.sort_by_key(|piece| piece.start);
        let tried: Vec<_> = candidates.into_iter().map(|candidate| self.try_out(candidate)).collect();
        let Some((answer, last_end)) = self.decide(tried, &prose) else {
            return self.no_answer(&spans, has_echo).into();
        };
        let rejection = prose.rejects(&answer.span, answer.wrapping);
        if let Some(rejection) = rejection.or_else(|| self.fault_of(&answer, &prose, ending)) {
            return rejection.into();
        }
        let mut outcome = answer.outcome.unwrap_or_else(|fault| Findings::from(fault).into());
        if outcome.is_accepted() {
            let copies = answer.span.start..last_end;
            prose.check(&copies, &mut outcome.findings);
            stray_fields::check(&prose, &copies, schema, &mut outcome);
            if !outcome.findings.warnings.has_at(Code::OmittedData, "") {
                omissions::check_counts(&prose, &outcome.document, &mut outcome.findings);
            }
            detached_fields::check(&prose, &copies, schema, &mut outcome);
            let Outcome { document, findings, .. } = &mut outcome;
            skipped::warn_of_asides(&asides, schema, findings);
            omissions::check(reply, &spans, document, vocabulary, findings);
            omissions::refuse_template(reply, &spans, copies, vocabulary, &mut findings.problems);
        } else if outcome.parsed.is_none() && ![": |", ": >"].iter().any(|header| reply.contains(header)) {
            // A line of Jinja may be why nothing could be read, unless it is inside a block scalar.
            omissions::refuse_template(reply, &spans, 0..0, vocabulary, &mut outcome.findings.problems);
        }
        outcome.findings.changes.splice(0..0, skipped::changes(reply, &spans, &answer.span, answer.wrapping));
        outcome
    }

    fn try_out(&mut self, Candidate { read, span, wrapping }: Candidate<'a>) -> Tried<'a> {
        let mut outcome = read.map(|parsed| self.repair_parsed(parsed));
        if let Some(accepted) = outcome.as_mut().ok().filter(|outcome| outcome.is_accepted()) {
            self.doubt_if_unrelated(accepted, wrapping);
        }
        Tried { outcome, span, wrapping }
    }

    /// A schema that requires nothing accepts any object, even `{"error": "rate limit"}`.
    fn doubt_if_unrelated(&self, Outcome { document, findings, .. }: &mut Outcome<'a>, wrapping: Wrapping) {
        let schema = self.schema;
        let keys = || document.children().filter_map(|(key, _)| key);
        let is_optional = || schema.names_any_at_root() && !schema.requires_any();
        if keys().next().is_none() || !is_optional() || keys().any(|key| schema.declares_at_root(key)) {
            return;
        }
        let is_message = keys().all(|key| self.vocabulary.phrases.has(Phrase::ErrorKey, key));
        let may_be_wrapper =
            document.children().any(|(_, value)| value.child_count() > 0 && schema.recognises(value));
        let advice = match may_be_wrapper {
            true => "they belong at the top, not under another key".into(),
            false => format!("use {}", clip(&schema.keys_at(&[]).join(", "), 200)),
        };
        let message = format!("found {}, which has none of the schema's keys; {advice}", document.describe());
        // Prose that was read as YAML has capitalised keys, or only one line.
        let is_prose = wrapping == Wrapping::Inline
            || wrapping == Wrapping::Unfenced
                && (keys().any(|key| reads_as_heading(key) || key.contains(' '))
                    || document.child_count() == 1 && document.depth() == 1);
        let is_lost = may_be_wrapper && schema.drops_other_keys();
        let is_unrelated = may_be_wrapper && !schema.is_preprocessed() || schema.wants_own_keys();
        let place = document.place(&[]);
        if is_prose || is_message || is_lost {
            return findings.problems.add(Code::Unrelated, place, message);
        }
        findings.warn(if is_unrelated { Code::Unrelated } else { Code::OtherKeys }, place, message);
    }

    /// The candidate to report on, and where the last copy of it ends.
    fn decide(&self, mut tried: Vec<Tried<'a>>, prose: &Prose<'_>) -> Option<(Tried<'a>, usize)> {
        let Some(chosen) = tried.iter().position(|one| one.accepted().is_some()) else {
            // A cut or a limit is reported before a syntax fault, and a long candidate before a short one.
            let is_final =
                |one: &Tried<'_>| one.outcome.as_ref().is_err_and(|fault| fault.code != Code::Syntax);
            let reported = tried.into_iter().max_by_key(|one| (is_final(one), one.span.len()))?;
            return Some((reported, 0));
        };
        let mut answer = tried.remove(chosen);
        let document = answer.accepted()?;
        let last_end =
            tried.iter().rfind(|other| other.accepted() == Some(document)).unwrap_or(&answer).span.end;
        let is_rival = |other: &Tried<'a>| match &other.outcome {
            Ok(outcome) if outcome.is_accepted() => outcome.document != *document,
            Ok(outcome) if is_part_of(&outcome.document, document) => false,
            _ => !self.is_replaced(other, &answer, prose),
        };
        let other = match tried.into_iter().find(is_rival) {
            None => return Some((answer, last_end)),
            Some(Tried { outcome: Ok(other), .. }) => other.document,
            Some(unreadable) => return Some((unreadable, 0)),
        };
        let (own, other) = (document.origin.start as usize, other.origin.start as usize);
        let line = Positions::new(self.reply).advance_to(own.min(other)).0;
        let message = format!(
            "this is a second document, and it differs from the one on line {line}; give exactly one"
        );
        answer.outcome =
            Ok(Findings::rejection(Code::Ambiguous, Place::in_reply(own.max(other)), message).into());
        Some((answer, last_end))
    }

    /// Whether the model took back a faulty attempt, and then gave all of its fields again.
    fn is_replaced(&self, faulty: &Tried<'a>, answer: &Tried<'a>, prose: &Prose<'_>) -> bool {
        let between = faulty.span.end..answer.span.start;
        let is_key = |key: &&str| self.schema.names_anywhere(key) || !self.schema.names_any_at_root();
        let keys = |span: Range<usize>| HashSet::from_iter(keys_written_in(&self.reply[span]).filter(is_key));
        let has = |phrase| prose.find(phrase, between.clone()).is_some();
        !between.is_empty()
            && (has(Phrase::Correction) || has(Phrase::Doubt))
            && keys(faulty.span.clone()).is_subset(&keys(answer.span.clone()))
    }

    /// Why the chosen candidate is no answer, valid or not: it may be cut off, a refusal or a template.
    fn fault_of(&self, answer: &Tried<'a>, prose: &Prose<'_>, ending: Ending) -> Option<Findings> {
        let phrases = &self.vocabulary.phrases;
        let (written, after) = (&self.reply[answer.span.clone()], &self.reply[answer.span.end..]);
        // No bracket or fence shows where bare YAML or JSON lines end, so they may have been cut off unnoticed.
        let is_json_lines = || written.starts_with('{') && self.schema.root_is_only_list();
        let is_open_ended = || answer.wrapping == Wrapping::Unfenced || is_json_lines();
        if ending == Ending::Unknown && after.trim_start().is_empty() && is_open_ended() {
            let place = Place::in_reply(answer.span.end);
            return Some(Findings::rejection(Code::CutOff, place, ending::doubt(self.options)));
        }
        let Some(document) = answer.accepted() else {
            let is_recognised =
                answer.outcome.as_ref().is_ok_and(|outcome| self.schema.recognises(&outcome.document));
            let is_prose = answer.wrapping == Wrapping::Unfenced && !is_recognised;
            return (is_prose && phrases.has(Phrase::Refusal, &self.reply[answer.span.start..]))
                .then(refusal);
        };
        // Blanks among prose are a template that the prose is about. Alone, they are only a doubt.
        let is_form = !prose.pieces.is_empty()
            && has_only_blanks(document, &|text| phrases.has(Phrase::Placeholder, text));
        let message = "this is a template with no values in it; fill it in";
        is_form.then(|| Findings::rejection(Code::NoAnswer, Place::in_reply(answer.span.start), message))
    }

    fn no_answer(&self, spans: &[Span], has_echo: bool) -> Findings {
        let is_said =
            |span: &&Span| !matches!(span.kind, SpanKind::Reasoning | SpanKind::Marker | SpanKind::EndToken);
        let prose: String =
            spans.iter().filter(is_said).map(|span| &self.reply[span.range.clone()]).collect();
        let message = match prose.trim() {
            prose if self.vocabulary.phrases.has(Phrase::Refusal, prose) => return refusal(),
            _ if has_echo => "the reply repeats the schema; give a document that meets it".into(),
            "" if spans.iter().any(|span| span.kind == SpanKind::Reasoning) => {
                "the reply holds only reasoning, and a draft is not an answer".into()
            }
            prose => {
                let (prose, expected) = (Value::from(clip(prose, 60)), self.schema.root_summary());
                format!("found no YAML or JSON document in {prose}; expected {expected}")
            }
        };
        Findings::rejection(Code::NoAnswer, Place::default(), message)
    }
}

/// Whether `part` is `whole` with some members left out, at any depth.
fn is_part_of<'a>(part: &Node<'a>, whole: &Node<'a>) -> bool {
    let Some((part, whole)) = part.as_object().zip(whole.as_object()) else { return part == whole };
    part.iter().all(|member| whole.get(member.key()).is_some_and(|whole| is_part_of(&member.value, whole)))
}
