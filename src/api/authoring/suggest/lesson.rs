//! Tries proposed rules on one logged reply, and says what speaks for and against each.

use itertools::Itertools;
use serde_json::Value;

use super::by_name;
use super::difference::{Difference, Leaves, child};
use super::habit::Trail;
use super::proposal::Proposal;
use super::sightings::{self, Sighting};
use crate::api::Parser;
use crate::api::authoring::LoggedReply;
use crate::document::DocumentPack;
use crate::report::{Action, Change, Code, Report};
use crate::support::spelling::fingerprint;
use crate::tree::{Node, is_within, source_of};

/// A retry that changes this many valid values, and more than it keeps, is a new answer and no correction.
const FEWEST_REWRITTEN: usize = 3;

pub(super) struct Lesson<'r> {
    pub reply: &'r LoggedReply,
    pub goal: Goal,
    pub was_rejected: bool,
    /// Under the rules that it was last tried with.
    pub outcome: Outcome,
}

pub(super) enum Goal {
    /// It was accepted as this document.
    Keep(Value),
    /// It was corrected to this one.
    Reach(Value),
    /// The model gave a new answer, which teaches nothing about this one.
    Rewritten,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// The rule fired, and nothing shows whether it was right.
    Fired,
    /// The correction has the value where the rule puts it.
    Confirmed,
    /// So it has, but it also differs in a way that the reply would not be rejected for.
    Incomplete,
    /// Without a correction: both names are there, so they may mean two things.
    SideBySide,
    Contradicted,
    AltersAccepted,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// It is accepted now, and as its correction if it has one.
    pub is_mended: bool,
    /// For each habit whose rule fired, the gravest verdict.
    pub verdicts: Vec<(usize, Verdict)>,
    /// What is still wrong.
    pub sightings: Vec<Sighting>,
    /// The fingerprints of the draft's keys and texts, sorted.
    words: Vec<u32>,
}

impl Outcome {
    pub fn has_word(&self, word: &str) -> bool {
        self.words.binary_search(&fingerprint(word)).is_ok()
    }
}

impl<'r> Lesson<'r> {
    /// The error says why its correction is of no use.
    pub fn new(parser: &Parser, reply: &'r LoggedReply) -> (Self, Result<(), String>) {
        let corrected = reply.corrected.as_ref().map(|corrected| match corrected {
            Value::String(text) => parser.try_parse(text),
            document => parser.try_parse(document),
        });
        let fault = corrected.as_ref().and_then(|report| report.problems.first()).map(ToString::to_string);
        let (draft, report) = read(parser, reply);
        let was_rejected = !report.problems.is_empty();
        let goal =
            match (corrected.and_then(|report| report.document), draft.clone().filter(|_| !was_rejected)) {
                (Some(corrected), _) if is_rewritten(draft.as_ref(), &corrected, &report) => Goal::Rewritten,
                (Some(corrected), accepted) if accepted.as_ref() != Some(&corrected) => {
                    Goal::Reach(corrected)
                }
                (_, Some(accepted)) => Goal::Keep(accepted),
                _ => Goal::Unknown,
            };
        let mut lesson = Self { reply, goal, was_rejected, outcome: Outcome::default() };
        lesson.outcome = lesson.judge(parser, &[], draft, &report);
        (lesson, fault.map_or(Ok(()), Err))
    }

    pub fn is_pair(&self) -> bool {
        matches!(self.goal, Goal::Reach(_))
    }

    /// `trial` has the `proposals` among its rules. With `is_thorough`, they are tried on the correction too.
    pub fn attempt(&self, trial: &Parser, proposals: &[Proposal], is_thorough: bool) -> Outcome {
        let (draft, report) = read(trial, self.reply);
        let mut outcome = self.judge(trial, proposals, draft, &report);
        if let (Goal::Reach(corrected), true) = (&self.goal, is_thorough) {
            let report = trial.try_parse(corrected);
            if report.document.as_ref() != Some(corrected) {
                outcome.verdicts.extend(altering(proposals, &report));
            }
        }
        outcome
    }

    fn judge(
        &self,
        parser: &Parser,
        proposals: &[Proposal],
        draft: Option<Value>,
        report: &Report,
    ) -> Outcome {
        let (pack, is_accepted) = (parser.documents(), report.problems.is_empty());
        let mut outcome =
            Outcome { words: draft.as_ref().map(words).unwrap_or_default(), ..Outcome::default() };
        let draft = &draft.unwrap_or_default();
        let mut verdicts = Vec::new();
        match &self.goal {
            Goal::Keep(accepted) if is_accepted && accepted == draft => {}
            Goal::Rewritten => outcome.is_mended = is_accepted,
            Goal::Keep(_) => outcome.verdicts = altering(proposals, report),
            Goal::Unknown => {
                outcome.is_mended = is_accepted;
                outcome.sightings.extend(
                    report.problems.iter().filter_map(|problem| by_name::in_problem(&pack, draft, problem)),
                );
                verdicts
                    .extend(conflicting(proposals, report).map(|proposal| (proposal, Verdict::SideBySide)));
                verdicts.extend(edits(proposals, report).map(|(proposal, _, place)| {
                    (
                        proposal,
                        if is_repeated_item(draft, &place) { Verdict::SideBySide } else { Verdict::Fired },
                    )
                }));
            }
            Goal::Reach(corrected) => {
                let difference = Difference::between(draft, corrected);
                let changed = validly_changed(&difference, report);
                let mut added = unasked(&difference.gained, report);
                added.retain(|pointer| !is_default(&pack, draft, &difference, pointer));
                outcome.is_mended = is_accepted
                    && changed.is_empty()
                    && added.is_empty()
                    && unasked(&difference.lost, report).is_empty();
                outcome.sightings = sightings::in_pair(&pack, draft, &difference);
                outcome.sightings.extend(sightings::in_report(&pack, draft, report));
                verdicts
                    .extend(conflicting(proposals, report).map(|proposal| (proposal, Verdict::Contradicted)));
                for (proposal, change, place) in edits(proposals, report) {
                    // A word may have said more than its option does, which the correction then puts beside it.
                    let is_incomplete = is_accepted && !outcome.is_mended
                        || added.iter().any(|other| parent(other) == parent(&place));
                    verdicts.push(match weigh(proposal, change, &place, &difference, &changed) {
                        Verdict::Confirmed if is_incomplete => (proposal, Verdict::Incomplete),
                        verdict => (proposal, verdict),
                    });
                }
            }
        }
        let of_habits = verdicts
            .into_iter()
            .flat_map(|(proposal, verdict)| proposal.habits.iter().map(move |habit| (*habit, verdict)));
        outcome.verdicts.extend(of_habits.into_grouping_map().max());
        outcome
    }
}

fn read(parser: &Parser, reply: &LoggedReply) -> (Option<Value>, Report) {
    parser.documents().draft(&reply.text, reply.as_reply().options(&parser.options))
}

/// The values that the correction changed, though nothing is wrong with them. One that is still refused cannot come
/// out wrong, so the model was free to change it.
fn validly_changed<'d>(difference: &'d Difference<'_>, report: &Report) -> Vec<&'d str> {
    let is_valid = |pointer: &&str| report.problems.iter().all(|problem| problem.pointer != *pointer);
    difference.changed.iter().map(|(pointer, ..)| &**pointer).filter(is_valid).collect()
}

/// The places of those values that hold something, and that no problem is about.
fn unasked<'d>(values: &'d [(String, &Value)], report: &Report) -> Vec<&'d str> {
    let is_unasked =
        |pointer: &str| report.problems.iter().all(|problem| !is_within(&problem.pointer, pointer));
    values
        .iter()
        .filter(|(pointer, value)| is_unasked(pointer) && Leaves::of(value).count() > 0)
        .map(|(pointer, _)| &**pointer)
        .collect()
}

/// Whether the correction only spells out what the schema assumes at `pointer`.
fn is_default(pack: &DocumentPack, draft: &Value, difference: &Difference<'_>, pointer: &str) -> bool {
    let gained = difference.gained.iter().find(|(place, _)| place == pointer);
    gained.is_some_and(|(_, value)| {
        Trail::new(&pack.schema, draft, pointer).cursor().is_default(&Node::borrowing(value))
    })
}

fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn is_rewritten(draft: Option<&Value>, corrected: &Value, report: &Report) -> bool {
    let Some(draft) = draft else { return false };
    let changed = validly_changed(&Difference::between(draft, corrected), report).len();
    changed >= FEWEST_REWRITTEN && changed > Leaves::of(draft).shared(&Leaves::of(corrected))
}

fn words(document: &Value) -> Vec<u32> {
    let (mut words, mut waiting) = (Vec::new(), vec![document]);
    while let Some(value) = waiting.pop() {
        words.extend(value.as_str().map(fingerprint));
        waiting.extend(value.as_array().into_iter().flatten());
        for (key, member) in value.as_object().into_iter().flatten() {
            words.push(fingerprint(key));
            waiting.push(member);
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

/// Blames the rules that fired, or all if it is their mere presence that alters the result.
fn altering(proposals: &[Proposal], report: &Report) -> Vec<(usize, Verdict)> {
    let fired: Vec<_> =
        edits(proposals, report).map(|edit| edit.0).chain(conflicting(proposals, report)).collect();
    let blamed = if fired.is_empty() { proposals.iter().collect() } else { fired };
    blamed
        .iter()
        .flat_map(|proposal| &proposal.habits)
        .map(|habit| (*habit, Verdict::AltersAccepted))
        .collect()
}

fn conflicting<'p>(proposals: &'p [Proposal], report: &Report) -> impl Iterator<Item = &'p Proposal> {
    let raised =
        report.problems.iter().filter(|problem| problem.is(Code::Conflict) || problem.is(Code::RuleFailed));
    raised.filter_map(|problem| proposals.iter().find(|proposal| problem.rule.as_ref() == Some(&proposal.id)))
}

/// Each change that a proposal made, with the pointer that its result has in the end.
fn edits<'e>(
    proposals: &'e [Proposal],
    report: &'e Report,
) -> impl Iterator<Item = (&'e Proposal, &'e Change, String)> {
    let moves: Vec<_> = report
        .changes
        .iter()
        .enumerate()
        .filter_map(|(at, change)| Some((at, source_of(change)?, &change.pointer)))
        .collect();
    report.changes.iter().enumerate().filter_map(move |(index, change)| {
        let proposal = proposals.iter().find(|proposal| proposal.id == change.rule)?;
        let later = moves.iter().filter(|(at, ..)| *at > index);
        let place =
            later.fold(change.pointer.clone(), |place, (_, from, to)| match is_within(&place, from) {
                true => format!("{to}{}", &place[from.len()..]),
                false => place,
            });
        Some((proposal, change, place))
    })
}

fn is_repeated_item(draft: &Value, pointer: &str) -> bool {
    let list = draft.pointer(parent(pointer)).and_then(Value::as_array);
    list.is_some_and(|items| items.iter().filter(|item| Some(*item) == draft.pointer(pointer)).count() > 1)
}

/// Compares what a change put at `place` with the correction. `changed` are the valid values that differ from it.
fn weigh(
    proposal: &Proposal,
    change: &Change,
    place: &str,
    difference: &Difference<'_>,
    changed: &[&str],
) -> Verdict {
    let is_hoist = change.action == Action::Move && !proposal.members.is_empty();
    let landed: Vec<_> = if is_hoist {
        proposal.members.iter().map(|key| child(place, key)).collect()
    } else {
        vec![place.into()]
    };
    let has_landed = |pointer: &str| landed.iter().any(|place| is_within(pointer, place));
    // A value of the wrong kind is both lost and gained, and another rule may yet mend it.
    let is_at_place = |values: &[(String, &Value)]| {
        values.iter().any(|(pointer, value)| pointer == place && !value.is_null())
    };
    let differing: Vec<_> = difference
        .changed
        .iter()
        .filter(|(pointer, ..)| has_landed(pointer) && changed.contains(&&**pointer))
        .collect();
    let same = difference.same.iter().filter(|(pointer, _)| has_landed(pointer) || is_within(place, pointer));
    let agreeing: usize = same.map(|(_, value)| Leaves::of(value).count().max(1)).sum();
    // What moved is still known for the same if only some of its values changed, or only some of its words.
    let is_same = agreeing > differing.len() || differing.iter().all(|(_, old, new)| is_reworded(old, new));
    match (agreeing, differing.len()) {
        _ if !is_same || is_at_place(&difference.lost) && !is_at_place(&difference.gained) => {
            Verdict::Contradicted
        }
        (_, 1..) => Verdict::Incomplete,
        (1.., _) => Verdict::Confirmed,
        _ => Verdict::Fired,
    }
}

fn is_reworded(old: &Value, new: &Value) -> bool {
    let Some((old, new)) = old.as_str().zip(new.as_str()) else { return false };
    let [old, new] = [old, new].map(|text| Leaves::of(&text.split_whitespace().collect()));
    2 * old.shared(&new) >= old.count().max(new.count()).max(1)
}
