//! A version that fails, and what a prompt may know of its failure.

use foldhash::HashSet;

use super::suite::{Suite, TestRun};
use crate::code::diagnose::{Diagnosis, users_line};
use crate::code::held_back::{HeldBack, Shown, alternate};
use crate::code::probe::{Failure, Findings};
use crate::code::project::{LONE_FILE, Patch};
use crate::code::source::Tests;
use crate::support::text::Lines;

const CONCEALED: &str =
    "it fails on a test that is held back, so the code is still wrong for other inputs than those shown";

pub(super) struct Failing {
    pub patch: Patch,
    /// With only the failures that are the code's.
    pub run: TestRun,
    /// A lone file without the tests that are held back.
    pub shown: Option<String>,
    /// With nothing of those tests, and with the line numbers of `shown`.
    pub stderr: String,
    /// The source of the test that fails.
    pub test: Option<String>,
    pub diagnosis: Diagnosis,
    /// The failure in full, for the pack's fixes, which are no model.
    pub unconcealed: Diagnosis,
    /// The lines of the code that led to it, the innermost first.
    pub places: Vec<(String, usize)>,
    /// The text of the line in `diagnosis`.
    pub line: Option<String>,
}

/// `known` is what every prompt will say besides the code.
pub(super) fn hold_back(suite: &Suite<'_>, run: &TestRun, known: &str) -> HeldBack {
    let Findings { failures, passed, .. } = &run.findings;
    let tests = failures.iter().filter(|failure| !failure.is_file);
    let errors = tests.filter_map(|failure| Some((failure.test.as_deref()?, &*failure.error)));
    let original = Patch::default();
    let Some(code) = suite.script(&original) else {
        let failed = errors.map(|(test, error)| (test, Some(error), false));
        return alternate(&Vec::from_iter(failed.chain(passed.iter().map(|test| (&**test, None, false)))));
    };
    let (errors, lines) = (foldhash::HashMap::from_iter(errors), Lines::of(code));
    let failed_at: HashSet<_> =
        failures.iter().flat_map(|failure| failure.stderr.lines()).filter_map(users_line).collect();
    Tests::of(code).hold_back(code, known, |check| match run.is_probed {
        true => errors.get(&*check.id).copied().or((!passed.contains(&check.id)).then_some("unreached")),
        false => failed_at.contains(&lines.at(check.text.start)).then_some("failed"),
    })
}

impl Failing {
    /// `None` if `run` has no failure.
    pub fn of(suite: &Suite<'_>, patch: Patch, run: TestRun, held_back: &HeldBack) -> Option<Self> {
        let own = suite.script(&patch).map(|code| (code, Tests::of(code)));
        let shown = own.as_ref().map(|(code, tests)| tests.shown(code, held_back));
        let is_visible = |failure: &&Failure| {
            failure.test.as_ref().is_none_or(|test| !held_back.0.contains(test))
                && shown.as_ref().is_none_or(|shown| !shown.lacks_a_frame_of(&failure.stderr))
        };
        let visible = run.findings.failures.iter().find(is_visible);
        let failure = visible.or(run.findings.failures.first())?;
        let test_lines = own.as_ref().map(|(code, tests)| tests.lines(code)).unwrap_or_default();
        let is_code = |(path, line): &&(String, usize)| {
            suite.roles.is_code(path)
                && suite.version(&patch).has(path)
                && !test_lines.iter().any(|[first, last]| (first..=last).contains(&line))
        };
        let places: Vec<_> = failure.places.iter().filter(is_code).cloned().collect();
        let text_at = |(path, line): &(String, usize)| {
            suite.version(&patch).text(path)?.lines().nth(line.checked_sub(1)?).map(str::trim)
        };
        let blamed = if visible.is_some() { failure.places.first() } else { places.first() };
        let is_isolated = suite.isolation.is_confined && run.is_probed && failure.refusal.is_none();
        let diagnose = |stderr: &str| suite.pack.diagnose_run(stderr, suite.language, is_isolated);
        let unconcealed = diagnose(&failure.stderr);
        // Of a test that is held back only the kind of error and the line of the code are told.
        let stderr = visible.map_or_else(
            || {
                let frame = blamed.map(|place| {
                    let name = if own.is_some() { LONE_FILE } else { &place.0 };
                    format!(
                        "  File \"{name}\", line {}\n    {}\n",
                        place.1,
                        text_at(place).unwrap_or_default()
                    )
                });
                format!(
                    "Traceback (most recent call last):\n{}{}: {CONCEALED}\n",
                    frame.unwrap_or_default(),
                    unconcealed.error_type
                )
            },
            |failure| failure.stderr.clone(),
        );
        let stderr = shown.as_ref().map_or(stderr.clone(), |shown| shown.renumbered(&stderr));
        let mut diagnosis = diagnose(&stderr);
        if own.is_none() {
            (diagnosis.file, diagnosis.line) = blamed.cloned().unzip();
        }
        let check = own
            .iter()
            .flat_map(|(code, tests)| tests.checks.iter().map(move |check| (code, check)))
            .find(|(_, check)| Some(&check.id) == failure.test.as_ref());
        let test = visible
            .and_then(|failure| failure.source.clone().or(check.map(|(code, check)| check.source(code))));
        let (line, shown) = (blamed.and_then(text_at).map(String::from), shown.map(|shown| shown.code));
        Some(Self { patch, run, shown, stderr, test, diagnosis, unconcealed, places, line })
    }

    /// For a failure of the original that no run of ours showed. `run` is what did happen here.
    pub fn reported(suite: &Suite<'_>, stderr: &str, run: TestRun, held_back: &HeldBack) -> Self {
        let patch = Patch::default();
        let shown: Option<Shown> = suite.script(&patch).map(|code| Tests::of(code).shown(code, held_back));
        let places = suite.only_failure(stderr.into(), suite.script(&patch)).failures.remove(0).places;
        let stderr = shown.as_ref().map_or(stderr.into(), |shown| shown.renumbered(stderr));
        let (diagnosis, shown) =
            (suite.pack.diagnose(&stderr, suite.language), shown.map(|shown| shown.code));
        Self {
            patch,
            run,
            shown,
            stderr,
            test: None,
            unconcealed: diagnosis.clone(),
            diagnosis,
            places,
            line: None,
        }
    }

    pub fn blamed(&self) -> Option<(&str, usize)> {
        self.places.first().map(|(path, line)| (&**path, *line))
    }
}
