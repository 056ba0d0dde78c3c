//! Decides which of the documents in a reply is the answer, if exactly one is.

use std::ops::Range;

use serde_json::Value;

use super::repair::{Outcome, Repairer};
use crate::report::findings::{Findings, Place};
use crate::report::{Action, Change, Code, Grade};
use crate::support::spelling::alike;
use crate::support::text::{Positions, clip};
use crate::syntax::{self, Candidate, Context, Ending, Phrase, SchemaHints, Unreadable, Wrapping};
use crate::tree::{Data, Node};

/// An object of nothing but such keys is a message about the request, not the document.
const MESSAGE_KEYS: &[&str] =
    &["error", "errors", "refusal", "message", "detail", "reason", "code", "status"];

/// A candidate after its trial.
struct Tried<'a> {
    outcome: Result<Outcome<'a>, Unreadable>,
    span: Range<usize>,
    wrapping: Wrapping,
}

impl<'a> Repairer<'a> {
    pub fn choose(&mut self, ending: Ending) -> Outcome<'a> {
        let (reply, schema) = (self.reply, self.schema);
        let syntax::Division { spans, mut candidates } = match syntax::divide(
            reply,
            &Context { schema, vocabulary: self.vocabulary, limits: self.limits, ending },
        ) {
            Ok(found) => found,
            Err(fault) => return Findings::from(fault).into(),
        };
        let reasoning = spans
            .iter()
            .take_while(|span| span.kind != syntax::SpanKind::Data)
            .filter(|span| span.kind == syntax::SpanKind::Reasoning);
        let reasoning_end = reasoning.last().map_or(0, |span| span.range.end);
        let count = candidates.len();
        candidates
            .retain(|candidate| !candidate.read.as_ref().is_ok_and(|read| schema.is_echoed_in(&read.root)));
        let has_echo = candidates.len() < count;
        if candidates.len() > 1 {
            self.drop_asides(&mut candidates);
        }
        let tried: Vec<_> = candidates.into_iter().map(|candidate| self.try_out(candidate)).collect();
        let Some(answer) = self.decide(tried) else { return self.no_answer(reasoning_end, has_echo).into() };
        let mut outcome = answer.outcome.unwrap_or_else(|fault| Findings::from(fault).into());
        let (before, after) =
            (reply.get(reasoning_end..answer.span.start).unwrap_or_default(), &reply[answer.span.end..]);
        let is_qualified = || self.vocabulary.phrases.has(Phrase::Concession, before);
        let is_refusal = |talk: &str| self.vocabulary.phrases.has(Phrase::Refusal, talk);
        let is_all_prose = answer.wrapping == Wrapping::Unfenced
            && !outcome.is_accepted()
            && !schema.recognises(&outcome.document);
        if is_refusal(before) && !is_qualified() || is_all_prose && is_refusal(&reply[reasoning_end..]) {
            return refusal().into();
        }
        if ending == Ending::Unknown && answer.wrapping == Wrapping::Unfenced && after.trim().is_empty() {
            let message = super::ending::doubt(self.options);
            return Findings::rejection(Code::CutOff, Place::in_reply(answer.span.end), message).into();
        }
        if let Some(line) = entry_like_last_line(before).filter(|_| answer.wrapping == Wrapping::Unfenced) {
            let message =
                format!("`{}` was skipped as talk; put the document in a fence to keep it", clip(line, 60));
            let place = Place::in_reply(answer.span.start - 1 - line.len());
            outcome.findings.warnings.add(Code::SwallowedEntry, place, message);
        }
        let skipped = skipped_text(&reply[..reasoning_end], [before, after], answer.wrapping);
        outcome.findings.changes.splice(0..0, skipped);
        outcome
    }

    /// Leaves out what prose and shell blocks hold by chance, if anything else is there.
    fn drop_asides(&self, candidates: &mut Vec<Candidate<'a>>) {
        let schema = self.schema;
        let is_marked_answer = |candidate: &Candidate<'_>| {
            candidate.wrapping != Wrapping::Unfenced
                && candidate.read.as_ref().is_ok_and(|read| schema.recognises(&read.root))
        };
        let has_marked_answer = candidates.iter().any(is_marked_answer);
        let is_attempt = |candidate: &Candidate<'_>| match &candidate.read {
            Ok(read) if has_marked_answer && candidate.wrapping == Wrapping::Unfenced => {
                read.root.children().any(|(key, _)| key.is_some_and(|key| schema.names_exactly_at_root(key)))
            }
            Ok(read) => {
                let is_announced = || {
                    has_marked_answer
                        && read.root.as_object().is_some()
                        && announces_answer(&self.reply[..candidate.span.start])
                };
                schema.recognises(&read.root) || is_announced()
            }
            Err(fault) if fault.code != Code::Syntax => true,
            Err(_) if !schema.names_any_at_root() => {
                !has_marked_answer || candidate.wrapping != Wrapping::Unfenced
            }
            Err(_) => {
                let is_exact = has_marked_answer && candidate.wrapping == Wrapping::Unfenced;
                let is_known = |key: &str| {
                    if is_exact { schema.names_exactly_at_root(key) } else { schema.names_at_root(key) }
                };
                keys_written_in(&self.reply[candidate.span.clone()]).any(is_known)
            }
        };
        if candidates.iter().any(is_attempt) {
            candidates.retain(is_attempt);
        }
    }

    fn try_out(&mut self, Candidate { read, span, wrapping, .. }: Candidate<'a>) -> Tried<'a> {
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
        if keys().next().is_none()
            || !schema.names_any_at_root()
            || keys().any(|key| schema.declares_at_root(key))
        {
            return;
        }
        let is_message = keys().all(|key| MESSAGE_KEYS.iter().any(|word| alike(key, word)));
        let may_be_wrapper =
            document.children().any(|(_, value)| value.child_count() > 0 && schema.recognises(value));
        let message = format!("found {}, which has none of the schema's keys", document.describe());
        let list = if wrapping == Wrapping::Unfenced || is_message || may_be_wrapper {
            &mut findings.problems
        } else {
            &mut findings.warnings
        };
        list.add(Code::Unrelated, document.place(&[]), message);
    }

    fn decide(&self, mut tried: Vec<Tried<'a>>) -> Option<Tried<'a>> {
        let is_final_fault =
            |other: &Tried<'_>| other.outcome.as_ref().is_err_and(|fault| fault.code != Code::Syntax);
        let Some(chosen) =
            tried.iter().position(|other| other.outcome.as_ref().is_ok_and(Outcome::is_accepted))
        else {
            return tried.into_iter().max_by_key(|other| (is_final_fault(other), other.span.len()));
        };
        let mut answer = tried.remove(chosen);
        let Ok(outcome) = &mut answer.outcome else { return None };
        let rival = tried
            .into_iter()
            .enumerate()
            .find(|(index, other)| self.is_rival(outcome, other, *index < chosen));
        match rival.map(|(_, rival)| rival) {
            Some(rival @ Tried { outcome: Err(_), .. }) => return Some(rival),
            Some(Tried { outcome: Ok(other), .. }) => {
                let mut starts =
                    [outcome.document.origin.start, other.document.origin.start].map(|start| start as usize);
                starts.sort_unstable();
                let first_line = Positions::new(self.reply).advance_to(starts[0]).0;
                let message = format!(
                    "this is a second document, and it differs from the one on line {first_line}; give exactly one"
                );
                *outcome = Findings::rejection(Code::Ambiguous, Place::in_reply(starts[1]), message).into();
            }
            None => {}
        }
        Some(answer)
    }

    /// Whether taking `answer` would lose or contradict what `other` says.
    fn is_rival(&self, answer: &Outcome<'a>, other: &Tried<'a>, is_earlier: bool) -> bool {
        let written = &self.reply[other.span.clone()];
        let is_template =
            is_earlier && (written.contains("...") || written.contains('<') && written.contains('>'));
        let outcome = match &other.outcome {
            Ok(outcome) => outcome,
            Err(fault) => return fault.code != Code::Syntax || !is_template,
        };
        let (ours, theirs) = (&answer.document, &outcome.document);
        if outcome.is_accepted() {
            return ours != theirs;
        }
        if is_template || is_part_of(theirs, ours) {
            return false;
        }
        let adds_keys = theirs
            .children()
            .any(|(key, _)| key.is_some_and(|key| self.schema.names_at_root(key) && ours.get(key).is_none()));
        let is_complete = ours.children().all(|(key, _)| key.is_some_and(|key| theirs.get(key).is_some()));
        let lists_types = theirs.children().all(|(_, value)| value.as_str().is_some_and(is_type_name));
        !is_earlier || !lists_types && (adds_keys || is_complete)
    }

    fn no_answer(&self, reasoning_end: usize, has_echo: bool) -> Findings {
        let prose = self.reply[reasoning_end..].trim();
        let message = match prose {
            _ if self.vocabulary.phrases.has(Phrase::Refusal, prose) => return refusal(),
            _ if has_echo => "the reply repeats the schema; give a document that meets it".into(),
            "" => "the reply holds only reasoning, and a draft is not an answer".into(),
            _ => format!(
                "found no YAML or JSON document in {}; expected {}",
                Value::from(clip(prose, 60)),
                self.schema.root_summary()
            ),
        };
        Findings::rejection(Code::NoAnswer, Place::default(), message)
    }
}

/// Whether the last words of `before` call what follows the answer, as `Corrected:` does.
fn announces_answer(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(60))..];
    let lead = near.rsplit(['}', ']']).next().unwrap_or_default().to_lowercase();
    ["answer", "result", "corrected", "final", "instead"].iter().any(|word| lead.contains(word))
}

/// The line just above unfenced YAML, if it was taken for prose but has the form `Word: text`.
fn entry_like_last_line(before: &str) -> Option<&str> {
    let line = before.strip_suffix('\n')?.rsplit('\n').next()?;
    let (key, text) = line.split_once(": ")?;
    (key.chars().all(char::is_alphanumeric) && !text.trim_end().ends_with(':')).then_some(line)
}

fn refusal() -> Findings {
    Findings::rejection(Code::Refusal, Place::default(), "the model refused, and gave no document")
}

fn is_type_name(text: &str) -> bool {
    matches!(
        text,
        "string"
            | "str"
            | "number"
            | "integer"
            | "int"
            | "float"
            | "boolean"
            | "bool"
            | "array"
            | "list"
            | "object"
    )
}

/// The word before each colon.
fn keys_written_in(text: &str) -> impl Iterator<Item = &str> {
    let before_colons = text.split_inclusive(':').filter_map(|piece| piece.strip_suffix(':'));
    before_colons
        .filter_map(|piece| {
            piece.trim_end_matches(['"', '\'', '”', ' ']).rsplit(['"', '\'', '“', '\n', '{', ',']).next()
        })
        .map(str::trim)
}

fn is_part_of<'a>(part: &Node<'a>, whole: &Node<'a>) -> bool {
    match (&part.data, &whole.data) {
        (Data::Object(part), Data::Object(whole)) => part
            .iter()
            .all(|member| whole.get(member.key()).is_some_and(|whole| is_part_of(&member.value, whole))),
        _ => part == whole,
    }
}

/// The changes for what stands around the answer.
fn skipped_text(reasoning: &str, around: [&str; 2], wrapping: Wrapping) -> Vec<Change> {
    let is_fence = |line: &&str| {
        (line.starts_with("```") || line.starts_with("~~~"))
            && line.trim_matches(['`', '~', ' ']).bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let is_markup = |line: &&str| {
        line.is_empty()
            || is_fence(line)
            || wrapping == Wrapping::Unfenced && (line.starts_with('#') || matches!(*line, "---" | "..."))
    };
    let lines = || around.into_iter().flat_map(str::lines).map(str::trim);
    let fence = lines().rfind(is_fence).or((wrapping == Wrapping::Fenced).then_some("```"));
    let skipped = [
        (Code::Reasoning, Some(reasoning.trim()).filter(|text| !text.is_empty())),
        (Code::Prose, lines().find(|line| !is_markup(line))),
        (Code::Fence, fence),
    ];
    let change = |(code, text): (Code, Option<&str>)| {
        let before = clip(text?, 60).into();
        Some(Change {
            rule: code.into(),
            action: Action::Read,
            pointer: String::new(),
            before,
            after: "".into(),
            grade: Grade::Safe,
        })
    };
    skipped.into_iter().filter_map(change).collect()
}
