//! Guards a patch and runs it. It is a fix if the tests that failed pass, and all that passed still do.

use foldhash::HashSet;

use super::causes::{Blocked, in_want_of, listed};
use super::failing::{Failing, hold_back};
use super::repair::Repair;
use super::report::{AttemptOutcome, Evidence};
use super::suite::{TIMED_OUT, TestRun};
use crate::code::Brief;
use crate::code::evidence::{Changes, FileChange, edits_doctests};
use crate::code::probe::{End, Failure, Findings};
use crate::code::project::{Kind, Patch, entries_of};
use crate::report::error::Error;
use crate::report::{Code, Problem};
use crate::support::text::clip;

pub(super) const SKIPS_TESTS: &str =
    "it ends the run or skips a test before the tests are through; every test must run";

/// Why a patch is not taken.
pub(super) enum Setback {
    Failed(Box<Failing>),
    /// With the reason, as the next prompt says it.
    Other(AttemptOutcome, String),
    /// The tests pass, and do not show that it is a fix.
    Doubted(String),
    /// It cannot be tested here, and no other patch could be.
    Blocked(Blocked),
}

impl Setback {
    pub fn refused(why: impl std::fmt::Display) -> Self {
        Self::Other(AttemptOutcome::Refused, format!("the patch was refused: {why}"))
    }
}

#[derive(Default)]
pub(super) struct Acceptance {
    pub evidence: Evidence,
    pub warnings: Vec<Problem>,
}

/// The outer error ends the job.
pub(super) type Judged<T> = Result<Result<T, Setback>, Error>;

/// Passes a setback on.
macro_rules! or_setback {
    ($judged:expr) => {
        match $judged {
            Ok(value) => value,
            Err(setback) => return Ok(Err(setback)),
        }
    };
}

impl Repair<'_> {
    pub fn judge(&mut self, patch: &Patch) -> Judged<Acceptance> {
        let version = self.suite.version(patch);
        let defined = |text: &str| {
            Vec::from_iter(
                entries_of(text)
                    .into_iter()
                    .filter(|entry| matches!(entry.kind, Kind::Function | Kind::Class))
                    .map(|entry| entry.name),
            )
        };
        let added = version.changes().filter(|_| patch.0.len() > 1).flat_map(|(_, was, text)| {
            let known = HashSet::from_iter(defined(&was.text));
            defined(text).into_iter().filter(move |name| !known.contains(name))
        });
        let moved = Vec::from_iter(added);
        let python = version.changes().filter(|(path, ..)| self.suite.roles.is_code(path));
        let files = Vec::from_iter(python.map(|(path, was, patched)| {
            let brief = Brief { task: self.task, is_module: self.suite.roles.is_module(path), moved: &moved };
            FileChange { path, original: &was.text, patched, brief }
        }));
        or_setback!(self.guard(patch, &files).map_err(Setback::refused));
        let (changes, mut acceptance) = (Changes::of(&files), Acceptance::default());
        let (run, mut blocked) = or_setback!(self.test(patch)?);
        or_setback!(self.weigh(patch, (&files, &changes), &run, &mut acceptance)?);
        or_setback!(self.test_others(patch, &changes, &mut blocked, &mut acceptance)?);
        let untested = self.untested(&changes, &run.findings, blocked);
        if !untested.0.is_empty() && !self.allows(Code::Blocked) {
            return Ok(Err(Setback::Blocked(untested)));
        }
        acceptance.warnings.extend(untested.warnings());
        Ok(Ok(acceptance))
    }

    /// The error is the reason for the next prompt.
    fn guard(&self, patch: &Patch, files: &[FileChange<'_>]) -> Result<(), String> {
        self.suite.version(patch).bytes()?;
        let (mut problems, mut unchanged) = (Vec::new(), 0);
        for file in files {
            let place =
                if self.suite.roles.lone.is_some() { String::new() } else { format!("`{}`, ", file.path) };
            for problem in self.suite.pack.guard(file.original, file.patched, file.brief).problems {
                match problem.code == Code::Unchanged.as_str() {
                    true => unchanged += 1,
                    false => problems.push(format!("{place}{problem}")),
                }
            }
            let mut imports = self.suite.pack.unallowed_imports(file.patched).into_iter();
            let kept =
                imports.find(|import| problems.is_empty() && self.before.banned.contains(&import.module));
            problems
                .extend(kept.map(|import| format!("`{}` may not be imported; do without it", import.module)));
            problems.extend(
                self.before
                    .run
                    .findings
                    .doctest_files
                    .contains(file.path)
                    .then(|| edits_doctests(file))
                    .flatten(),
            );
        }
        problems.extend(
            (unchanged == patch.0.len())
                .then(|| "the patch changes no code; fix the cause of the failure".into()),
        );
        problems.truncate(4);
        if problems.is_empty() { Ok(()) } else { Err(problems.join("; ")) }
    }

    /// Runs the tests that were asked for. It also gives those that cannot run here.
    fn test(&mut self, patch: &Patch) -> Judged<(TestRun, Blocked)> {
        let mut run = self.suite.run(patch, self.suite.asked)?;
        if run.is_timed_out {
            return Ok(Err(Setback::Other(AttemptOutcome::TimedOut, TIMED_OUT.into())));
        }
        self.suite
            .roles
            .collected
            .extend(run.findings.test_files.iter().filter(|path| !patch.0.contains_key(*path)).cloned());
        // Once a test gets further, it may meet the sandbox. If the patch itself does, that is its own fault.
        let version = self.suite.version(patch);
        let is_new_line = |(path, line): &(String, usize)| {
            let text = patch.0.get(path).and_then(|text| text.lines().nth(line.saturating_sub(1)));
            text.is_some_and(|text| version.project.text(path).is_none_or(|old| !old.contains(text.trim())))
        };
        let own = run.findings.failures.iter().filter(|failure| failure.places.iter().any(is_new_line));
        let own: HashSet<_> = own.map(|failure| failure.test.clone().unwrap_or_default()).collect();
        let (before, mut blocked) = (&self.before.run.findings, self.suite.refused(&run.findings));
        blocked.0.retain(|test, _| !own.contains(test) && !before.passed.contains(test));
        let stopped = before
            .failed()
            .filter(|test| !test.is_empty() || self.suite.roles.lone.is_some())
            .any(|test| blocked.0.contains_key(test));
        if stopped {
            return Ok(Err(Setback::Blocked(blocked)));
        }
        blocked.0.extend(self.before.blocked.0.clone());
        let (failed, was_required) = (
            run.findings.failures.clone(),
            HashSet::from_iter(before.failed().chain(before.passed.iter().map(String::as_str))),
        );
        let excused = self.suite.set_aside(&mut run.findings, &blocked);
        let is_required = |failure: &&Failure| {
            failure.test.as_ref().is_some_and(|test| excused.contains(test) && was_required.contains(&**test))
        };
        run.findings.failures.extend(failed.iter().filter(is_required).cloned());
        if self.before.held_back.0.is_empty() && self.suite.roles.lone.is_none() {
            // Tests that could not be collected at first are chosen among once they can.
            self.before.held_back = hold_back(&self.suite, &run, "");
        }
        let excused = excused.iter().filter(|test| !was_required.contains(test.as_str()));
        let is_clean = failed.is_empty();
        if let Some(end @ End { status: Some(status @ 1..), .. }) =
            run.findings.end.as_ref().filter(|_| is_clean)
        {
            let reason = format!("pytest ended with status {status}: {}", end.last_words());
            return Ok(Err(Setback::Other(AttemptOutcome::Failed, reason)));
        }
        self.excused = excused.cloned().collect();
        if let Some(failing) = Failing::of(&self.suite, patch.clone(), run.clone(), &self.before.held_back) {
            return Ok(Err(Setback::Failed(Box::new(failing))));
        }
        Ok(if self.suite.roles.lone.is_none() && !ran_all(before, &run.findings) {
            Err(Setback::refused(SKIPS_TESTS))
        } else {
            Ok((run, blocked))
        })
    }

    /// The blocked tests that could run what the patch changes.
    fn untested(&self, changes: &Changes<'_>, after: &Findings, mut blocked: Blocked) -> Blocked {
        if self.suite.roles.lone.is_some() {
            return blocked;
        }
        let withheld = |names: &mut dyn Iterator<Item = &String>| {
            Vec::from_iter(
                names
                    .filter(|name| self.suite.isolation.withheld.contains(name))
                    .cloned()
                    .collect::<indexmap::IndexSet<_>>(),
            )
        };
        // The model's code is never given the variables, so here its names must tell.
        for test in after.skipped.keys().filter(|test| !self.before.run.findings.skipped.contains_key(*test))
        {
            let reached = self.suite.index().reach(test);
            let names = withheld(
                &mut reached
                    .iter()
                    .filter(|(path, _)| self.suite.roles.is_test(path))
                    .flat_map(|(_, entry)| entry.variables()),
            );
            blocked.0.extend((!names.is_empty()).then(|| (test.clone(), in_want_of(&names))));
        }
        blocked.0.retain(|test, _| changes.first_among(&self.suite.index().reach(test)).is_some());
        let names = withheld(&mut changes.0.iter().flat_map(|change| &change.variables));
        blocked.0.extend(
            (!names.is_empty())
                .then(|| (String::new(), format!("the patched code reads what {}", in_want_of(&names)))),
        );
        blocked
    }
}

/// Whether each test that ran before has passed, and some test of each file that could not be loaded.
pub(super) fn ran_all(before: &Findings, after: &Findings) -> bool {
    let (files, tests): (Vec<_>, Vec<_>) = before.failures.iter().partition(|failure| failure.is_file);
    let failed = tests.into_iter().filter_map(|failure| failure.test.as_ref());
    let has_tests = |file: &String| after.passed.iter().any(|test| test.starts_with(file));
    after.has_passed(before.passed.iter().chain(failed).map(String::as_str))
        && files.into_iter().filter_map(|failure| failure.test.as_ref()).all(has_tests)
}

/// Says that these tests fail with the patch as they did without it.
pub(super) fn still_failing(tests: &[&str]) -> Option<Problem> {
    let message = format!(
        "{} failed before the patch for another reason, and still must be looked at",
        clip(&listed(tests), 400)
    );
    (!tests.is_empty()).then(|| Problem::new(Code::OtherTests, "", message))
}
