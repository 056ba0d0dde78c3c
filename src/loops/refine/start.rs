//! Finds the failure that a job starts from, or why there is nothing to do.

use std::collections::BTreeSet;

use super::Refine;
use super::causes::{Blocked, listed};
use super::failing::{Failing, hold_back};
use super::report::{RefineReport, RefineStatus};
use super::suite::{Suite, TIME_LIMIT, TestRun};
use crate::code::held_back::HeldBack;
use crate::code::probe::{End, Findings};
use crate::code::project::Patch;
use crate::code::source::Tests;
use crate::report::Code;
use crate::report::error::Error;
use crate::support::text::clip_middle;

/// For so long, tests that pass are traced too, to tell what only the failing ones run.
const SAMPLE_SECONDS: f64 = 3.0;

/// What is known of the original.
#[derive(Default)]
pub(super) struct Baseline {
    /// With only the failures that are the code's.
    pub run: TestRun,
    /// A traced run of those failures.
    pub traced: Option<Findings>,
    pub blocked: Blocked,
    pub held_back: HeldBack,
    /// Those of the whole project, whether they were asked for or not.
    pub test_files: BTreeSet<String>,
    /// The modules that the code must do without.
    pub banned: Vec<String>,
}

impl RefineReport {
    fn unverified<T>(&mut self, code: Code, message: impl Into<String>) -> Option<T> {
        self.warn(code, message);
        self.status = RefineStatus::Unverified;
        None
    }
}

impl Suite<'_> {
    /// Traces the failures of `run`, unless that has been done.
    pub fn trace(&mut self, patch: &Patch, run: &TestRun) -> Result<Option<Findings>, Error> {
        if self.roles.lone.is_some() || run.findings.failures.is_empty() {
            return Ok(Some(run.findings.clone()).filter(|findings| findings.watched.is_some()));
        }
        let mut plan = self.plan(patch, &run.findings);
        (plan.sample_seconds, plan.functions) = (SAMPLE_SECONDS, Vec::new());
        self.watch(patch, self.asked, plan, run.patience)
    }
}

impl Refine<'_> {
    /// With `None`, the report is complete.
    pub(super) fn start(
        &self,
        suite: &mut Suite<'_>,
        report: &mut RefineReport,
    ) -> Result<Option<(Baseline, Failing)>, Error> {
        let diagnose = |stderr: &str| self.pack.diagnose(stderr, self.language);
        report.diagnosis = self.stderr.map(diagnose);
        if report.diagnosis.as_ref().is_some_and(|given| !given.fixable) {
            return Ok(None);
        }
        let original = Patch::default();
        let mut run = suite.run(&original, suite.asked)?;
        suite.roles.collected.clone_from(&run.findings.test_files);
        if let Some(End { status: Some(2..=4), output }) =
            run.findings.end.as_ref().filter(|_| run.findings.failures.is_empty())
        {
            return Err(Error::Runner(
                format!("pytest cannot run the tests: {}", clip_middle(output.trim(), 1000)).into(),
            ));
        } else if run.is_timed_out && run.findings.failures.iter().all(|failure| failure.error != TIME_LIMIT)
        {
            return Ok(report.unverified(
                Code::Blocked,
                "the tests take longer than one run may; pass a larger --timeout, or name fewer",
            ));
        }
        // A module that is installed does not fail here, but an executor with the pack's policy refuses it.
        let named = report.diagnosis.as_ref().and_then(|given| given.captures.get("module")).cloned();
        let texts = suite.roles.named.iter().filter_map(|path| suite.project.text(path));
        let imports = texts
            .flat_map(|code| self.pack.unallowed_imports(code))
            .filter(|import| import.is_banned || named.as_ref() == Some(&import.module));
        let (replaceable, hopeless): (Vec<_>, Vec<_>) =
            imports.partition(|import| diagnose(&import.stderr).fixable);
        let mut blocked = Blocked::default();
        if replaceable.is_empty() {
            blocked = suite.refused(&run.findings);
            if suite.roles.lone.is_none() || !run.findings.failures.is_empty() {
                suite
                    .in_want(suite.asked, &run)?
                    .0
                    .into_iter()
                    .for_each(|(test, cause)| _ = blocked.0.entry(test).or_insert(cause));
            }
        }
        let others = suite.set_aside(&mut run.findings, &blocked);
        if !others.is_empty() {
            let others = listed(&Vec::from_iter(others.iter().map(String::as_str)));
            report.warn(Code::OtherTests, format!("{others} failed for a reason outside the project's code, and no patch is asked to mend that"));
        }
        let traced = suite.trace(&original, &run)?;
        blocked.warnings().into_iter().for_each(|warning| report.warn(Code::Blocked, warning.message));
        let is_stopped = !blocked.0.is_empty()
            && !self.allows(Code::Blocked)
            && suite.is_in_the_way(&blocked, traced.as_ref());
        if is_stopped
            || run.findings.failures.is_empty()
                && (!others.is_empty() || !blocked.0.is_empty() && suite.roles.lone.is_some())
        {
            report.status = RefineStatus::Unverified;
            return Ok(None);
        }
        let held_back =
            hold_back(suite, &run, &format!("{}\n{}", self.task, self.stderr.unwrap_or_default()));
        let seen = Failing::of(suite, original.clone(), run.clone(), &held_back);
        let reported = |stderr| Failing::reported(suite, stderr, run.clone(), &held_back);
        let failing = match (seen, self.stderr, replaceable.first()) {
            (seen, given, Some(import))
                if !self.has_guide(given.or(seen.as_ref().map(|seen| &*seen.stderr))) =>
            {
                report.diagnosis = None;
                reported(&import.stderr)
            }
            (None, Some(given), Some(_)) => reported(given),
            (Some(seen), Some(given), _) => with_capture(seen, reported(given), report),
            (Some(seen), None, _) => seen,
            (None, Some(_), None) => {
                let message = "the run passes, so it does not show the failure; add a test that does";
                return Ok(report.unverified(Code::NotReproduced, message));
            }
            (None, None, _) => {
                report.diagnosis = hopeless.first().map(|import| diagnose(&import.stderr));
                return Ok(if hopeless.is_empty() { passes(suite, &run, report) } else { None });
            }
        };
        report.diagnosis.get_or_insert(failing.diagnosis.clone());
        let untested = suite.script(&original).map(Tests::of).filter(|tests| !tests.has_checks);
        if !failing.diagnosis.fixable {
            return Ok(None);
        } else if suite.project.paths().all(|path| !suite.roles.is_code(path)) {
            return Ok(report.unverified(
                Code::NotReproduced,
                "all of the Python files count as tests; name the one that holds the code",
            ));
        } else if untested.as_ref().is_some_and(|tests| !tests.runs_the_code) {
            let message = "nothing in the file calls its functions, so no run can show a fix; add a test";
            return Ok(report.unverified(Code::NoSelfTests, message));
        } else if untested.is_some() {
            report.warn(Code::NoSelfTests, "the file has no self-tests, so a pass shows only that it runs");
        }
        let banned = replaceable.into_iter().map(|import| import.module).collect();
        let test_files = suite.collect(&mut run.findings)?;
        Ok(Some((Baseline { run, traced, blocked, held_back, test_files, banned }, failing)))
    }

    /// Whether this failure is better told than an import that must go.
    fn has_guide(&self, stderr: Option<&str>) -> bool {
        stderr
            .map(|stderr| self.pack.diagnose(stderr, self.language))
            .is_some_and(|found| found.guide.is_some() || !found.fixable)
    }
}

fn passes<T>(
    suite: &Suite<'_>,
    TestRun { findings, is_probed, .. }: &TestRun,
    report: &mut RefineReport,
) -> Option<T> {
    let reaches_named = |test: &String| {
        let named = suite.roles.named;
        suite.index().reach(test).iter().any(|(path, _)| named.iter().any(|named| named == path))
    };
    let (has_run_tests, what) = match suite.script(&Patch::default()).map(Tests::of) {
        Some(_) if *is_probed => (!findings.passed.is_empty(), "no self-tests ran"),
        Some(tests) => (tests.has_checks && !tests.may_hide_failures, "no self-tests ran"),
        None if suite.roles.named.is_empty() => (!findings.passed.is_empty(), "no test ran"),
        None => (findings.passed.iter().any(reaches_named), "no test ran that uses the named code"),
    };
    if let Some(end @ End { status: Some(1), .. }) = &findings.end
        && report.warnings.is_empty()
    {
        let last = end.last_words();
        return report.unverified(Code::NotReproduced, format!("no test fails, and yet pytest does: {last}"));
    } else if has_run_tests {
        report.status = RefineStatus::Fixed;
        return None;
    }
    report.unverified(Code::NoSelfTests, format!("{what}, so nothing shows whether the code is right"))
}

/// The run's own failure has the right lines and the actual values, if it is the one that the caller saw.
fn with_capture(seen: Failing, given: Failing, report: &mut RefineReport) -> Failing {
    let (now, then) = (&seen.diagnosis.error_type, &given.diagnosis.error_type);
    if now == then || !seen.diagnosis.fixable {
        report.diagnosis = report.diagnosis.take().filter(|_| seen.diagnosis.fixable);
        return if seen.diagnosis.line.is_some() || !seen.diagnosis.fixable { seen } else { given };
    }
    report.warn(
        Code::NotReproduced,
        format!("the capture shows {then} and the run shows {now}; only the second can be verified"),
    );
    given
}
