//! What the steps of one normalization have found so far.

use serde_json::Value;

use super::{Action, Change, Code, Grade, Problem};
use crate::support::text::Positions;

/// Past this many problems or warnings, only their number is kept.
const MOST_LISTED: usize = 1000;

/// A node's address in the document, and its offset in the reply where known.
#[derive(Debug, Clone, Default)]
pub(crate) struct Place {
    pub pointer: String,
    pub at: Option<u32>,
}

impl Place {
    pub fn in_reply(at: usize) -> Self {
        Self { pointer: String::new(), at: Some(at as u32) }
    }
}

/// Where a change or a problem is in the reply, for an editor to mark. It is no part of a report's JSON, so it does
/// not count when reports are compared.
#[derive(Debug, Clone, Copy, Default, Eq)]
pub(crate) struct Offset(pub Option<u32>);

impl PartialEq for Offset {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Findings {
    pub changes: Vec<Change>,
    pub problems: ProblemList,
    /// Doubts are here too, until [`reject_doubts`](Self::reject_doubts) makes problems of them.
    pub warnings: ProblemList,
}

/// Problems whose lines are not worked out yet: most replies never need them.
#[derive(Debug, Clone, Default)]
pub(crate) struct ProblemList {
    listed: Vec<(Problem, Option<u32>)>,
    unlisted: usize,
    /// The first doubt of each code that came after the list was full. They still reject the reply.
    late_doubts: Vec<Problem>,
}

impl From<Problem> for Findings {
    fn from(problem: Problem) -> Self {
        let mut findings = Self::default();
        findings.problems.push((problem, None));
        findings
    }
}

impl Findings {
    pub fn rejection(code: Code, place: Place, message: impl Into<String>) -> Self {
        let mut findings = Self::default();
        findings.problems.add(code, place, message);
        findings
    }

    /// Records a built-in repair.
    pub fn repaired(&mut self, code: Code, action: Action, place: Place, values: [Value; 2], grade: Grade) {
        let ([before, after], Place { pointer, at }) = (values, place);
        self.changes.push(Change {
            rule: code.into(),
            action,
            pointer,
            before,
            after,
            grade,
            at: Offset(at),
        });
    }

    /// Records a doubt or a warning.
    pub fn warn(&mut self, code: Code, place: Place, message: impl Into<String>) {
        self.warnings.push((Problem::warning(code, place.pointer, message), place.at));
    }

    /// Makes a problem of each doubt that is not allowed.
    pub fn reject_doubts(&mut self, is_allowed: impl Fn(&Problem) -> bool) {
        let ProblemList { listed, unlisted, late_doubts } = &mut self.warnings;
        let rejects = |doubt: &Problem| doubt.doubt && !is_allowed(doubt);
        let mut doubts: Vec<_> = listed.extract_if(.., |(doubt, _)| rejects(doubt)).collect();
        // A problem at the same place asks for the same correction.
        doubts.retain(|(doubt, _)| doubt.pointer.is_empty() || !self.problems.has_one_at(&doubt.pointer));
        doubts.into_iter().for_each(|doubt| self.problems.push(doubt));
        for doubt in late_doubts.drain(..).filter(rejects) {
            self.problems.unlisted += std::mem::take(unlisted).saturating_sub(1);
            self.problems.push((doubt, None));
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.changes.append(&mut other.changes);
        self.problems.append(other.problems);
        self.warnings.append(other.warnings);
    }
}

impl ProblemList {
    pub fn add(&mut self, code: Code, place: Place, message: impl Into<String>) {
        self.add_for_rule(code, None, place, message.into());
    }

    pub fn add_for_rule(&mut self, code: Code, rule: Option<&str>, place: Place, message: String) {
        let problem = Problem { rule: rule.map(Into::into), ..Problem::new(code, place.pointer, message) };
        self.push((problem, place.at));
    }

    /// Adds what a rule of the pack says, with its id as the code.
    pub fn add_from_rule(&mut self, id: &str, doubt: bool, place: Place, message: String) {
        let problem = Problem { rule: Some(id.into()), doubt, ..Problem::new(id, place.pointer, message) };
        self.push((problem, place.at));
    }

    pub fn push(&mut self, entry: (Problem, Option<u32>)) {
        if self.is_full() {
            self.unlisted += 1;
            self.keep_late(entry.0);
        } else if !self.listed.iter().any(|listed| listed.1 == entry.1 && listed.0 == entry.0) {
            self.listed.push(entry);
        }
    }

    fn keep_late(&mut self, problem: Problem) {
        if problem.doubt && !self.only_counts_doubt(&problem.code) {
            self.late_doubts.push(problem);
        }
    }

    pub fn append(&mut self, other: Self) {
        other.late_doubts.into_iter().for_each(|doubt| self.keep_late(doubt));
        other.listed.into_iter().for_each(|entry| self.push(entry));
        self.unlisted += other.unlisted;
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    pub fn has_one_at(&self, pointer: &str) -> bool {
        self.listed.iter().any(|(problem, _)| problem.pointer == pointer)
    }

    pub fn has_at(&self, code: Code, pointer: &str) -> bool {
        self.listed.iter().any(|(problem, _)| problem.pointer == pointer && problem.is(code))
    }

    /// Whether one more would only be counted, so that its message need not be written.
    pub fn is_full(&self) -> bool {
        self.listed.len() >= MOST_LISTED
    }

    /// Whether one more doubt with this code would only be counted.
    pub fn only_counts_doubt(&self, code: &str) -> bool {
        self.late_doubts.iter().any(|doubt| doubt.code == code)
    }

    pub fn count_one_more(&mut self) {
        self.unlisted += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Problem, Option<u32>)> {
        self.listed.iter().map(|(problem, at)| (problem, *at))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Problem> {
        self.listed.iter_mut().map(|(problem, _)| problem).chain(&mut self.late_doubts)
    }

    pub fn retain(&mut self, keep: impl Fn(&Problem, Option<u32>) -> bool) {
        self.listed.retain(|(problem, at)| keep(problem, *at));
    }

    /// The same problems, all at `place`.
    pub fn moved_to(mut self, place: &Place) -> Self {
        self.iter_mut().for_each(|problem| problem.pointer.clone_from(&place.pointer));
        self.listed.iter_mut().for_each(|(_, at)| *at = place.at);
        self
    }

    /// The problems in the order of the reply, with their lines and columns.
    pub fn locate(mut self, reply: &str) -> Vec<Problem> {
        self.listed.sort_by_key(|(_, at)| at.unwrap_or(u32::MAX));
        let mut positions = Positions::new(reply);
        let located = self.listed.into_iter().map(|(problem, at)| {
            let (line, column) = at.map(|at| positions.advance_to(at as usize)).unzip();
            Problem { line, column, at: Offset(at), ..problem }
        });
        let more =
            (self.unlisted > 0).then(|| Problem::new(Code::More, "", format!("and {} more", self.unlisted)));
        located.chain(more).collect()
    }
}
