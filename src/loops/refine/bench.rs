//! Runs versions of a file, and says what a prompt may know of each failure.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use crate::code::checks::{HeldBack, Shown, Tests, alternate};
use crate::code::diagnose::{Diagnosis, users_line};
use crate::code::probe::{Findings, Probe, Pytest};
use crate::code::{CodePack, Language};
use crate::report::error::Error;
use crate::sandbox::{Run, Runner};
use crate::support::text::clip;

pub(super) const TIMED_OUT: &str = "the run timed out: it did not end within its time limit";

/// A version that fails, with nothing of the tests that are held back.
pub(super) struct Failing {
    pub code: String,
    pub shown: String,
    pub stderr: String,
    /// The source of the test that fails.
    pub test: Option<String>,
    pub diagnosis: Diagnosis,
}

pub(super) enum Outcome {
    Failed(Box<Failing>),
    TimedOut,
    Passed(Probed),
}

pub(super) enum Probed {
    Findings(Findings),
    TimedOut,
    /// The runner cannot run a probe, or the code ended it.
    Silent,
}

pub(super) struct Bench<'b> {
    pack: &'b CodePack,
    runner: &'b mut dyn Runner,
    pytest: Option<&'b Pytest>,
    language: Language,
    pub original: &'b str,
    pub tests: Tests,
    pub held_back: HeldBack,
    /// What the probe saw of the original.
    pub before: Option<Findings>,
    may_probe: bool,
}

impl<'b> Bench<'b> {
    pub fn new(
        pack: &'b CodePack,
        runner: &'b mut dyn Runner,
        original: &'b str,
        pytest: Option<&'b Pytest>,
        language: Language,
    ) -> Self {
        let mut bench = Self {
            pack,
            runner,
            pytest,
            language,
            original,
            tests: Tests::default(),
            held_back: HeldBack::default(),
            before: None,
            may_probe: true,
        };
        bench.tests = bench.tests_in(original);
        bench
    }

    pub fn tests_in(&self, code: &str) -> Tests {
        if self.pytest.is_some() { Tests::default() } else { Tests::of(code) }
    }

    /// `known` is what every prompt will say besides the code. `None` if the original passes.
    pub fn run_original(&mut self, known: &str) -> Result<Option<Failing>, Error> {
        let (code, tests, start) = (self.original, self.tests_in(self.original), Instant::now());
        let mut stderr = match self.pytest.map_or_else(|| self.run(code), |_| Ok(Run::Passed))? {
            Run::Passed if !tests.may_hide_failures && self.pytest.is_none() => return Ok(None),
            Run::Passed => None,
            Run::Failed(stderr) => Some(stderr),
            Run::TimedOut => Some(format!("TimeLimitExceeded: {TIMED_OUT}")),
        };
        let is_timed_out = stderr.as_ref().is_some_and(|stderr| stderr.ends_with(TIMED_OUT));
        let plain = stderr.as_ref().map(|stderr| self.pack.diagnose(stderr, self.language));
        // Python never names an exception without a frame, so this runner does not pass on what Python wrote.
        self.may_probe = is_timed_out
            || plain.as_ref().is_none_or(|plain| {
                plain.error_type == "UnknownError" || stderr.iter().any(|text| text.contains("File \""))
            });
        if plain.as_ref().is_none_or(|plain| plain.fixable) {
            let patience = if is_timed_out { start.elapsed() / 4 } else { patience_after(start) };
            // If nothing has failed yet, the tests that only the probe runs may take their time.
            match self.probe((code, &tests), stderr.as_ref().map(|_| patience), false)? {
                (Probed::Findings(findings), _) => self.before = Some(findings),
                (Probed::TimedOut, said) if stderr.is_none() => stderr = said,
                (_, said) if self.pytest.is_some() => stderr = said,
                _ => {}
            }
        }
        let errors: Option<HashMap<_, _>> = self.before.as_ref().map(|before| {
            before.failures.iter().map(|failure| (failure.test.as_deref(), &*failure.error)).collect()
        });
        let passed: HashSet<_> = self.before.iter().flat_map(|before| &before.passed).collect();
        let failed_at =
            stderr.iter().flat_map(|stderr| stderr.lines().filter_map(users_line)).collect::<Vec<_>>();
        self.held_back = tests.hold_back(code, known, |check| match &errors {
            Some(errors) => errors
                .get(&Some(&*check.id))
                .copied()
                .or((!passed.contains(&check.id)).then_some("unreached")),
            None => {
                failed_at.contains(&(code[..check.text.start].matches('\n').count() + 1)).then_some("failed")
            }
        });
        let before = self.before.take();
        let failing = self.failing((code, &tests), before.as_ref(), stderr.as_deref());
        self.before = before;
        Ok(failing)
    }

    pub fn run_patch(&mut self, code: &str) -> Result<Outcome, Error> {
        let (tests, start) = (self.tests_in(code), Instant::now());
        let mut stderr = match self.pytest.map_or_else(|| self.run(code), |_| Ok(Run::Passed))? {
            Run::TimedOut => return Ok(Outcome::TimedOut),
            Run::Failed(stderr) => Some(stderr),
            Run::Passed => None,
        };
        let patience = stderr.as_ref().map(|_| patience_after(start));
        let (probed, said) = self.probe((code, &tests), patience, stderr.is_none())?;
        let findings = match &probed {
            Probed::Findings(findings) => Some(findings),
            Probed::TimedOut if self.pytest.is_some() || tests.may_hide_failures => {
                return Ok(Outcome::TimedOut);
            }
            Probed::Silent if self.pytest.is_some() => {
                stderr = said;
                None
            }
            _ => None,
        };
        let failing = self.failing((code, &tests), findings, stderr.as_deref());
        Ok(failing.map_or(Outcome::Passed(probed), |failing| Outcome::Failed(Box::new(failing))))
    }

    fn run(&mut self, code: &str) -> Result<Run, Error> {
        self.runner.run(code).map_err(Error::Runner)
    }

    /// With no findings, it also gives what the run said instead.
    fn probe(
        &mut self,
        version: (&str, &Tests),
        patience: Option<Duration>,
        compares: bool,
    ) -> Result<(Probed, Option<String>), Error> {
        if !self.may_probe {
            return Ok((Probed::Silent, None));
        }
        let original = compares.then_some((self.original, &self.tests));
        let probe = Probe { version, original, patience, pytest: self.pytest };
        Ok(match self.runner.run(&probe.script()).map_err(Error::Runner)? {
            Run::TimedOut => (Probed::TimedOut, Some(format!("TimeLimitExceeded: {TIMED_OUT}"))),
            Run::Passed => (Probed::Silent, Some("the run ended before the tests were through".into())),
            Run::Failed(stderr) => match probe.findings(&stderr) {
                Some(Findings { fault: Some(why), .. }) => {
                    return Err(Error::Runner(clip(&why, 1000).into()));
                }
                Some(findings) => (Probed::Findings(findings), None),
                None => (Probed::Silent, Some(stderr)),
            },
        })
    }

    /// The probe's word on a failure is worth more than `stderr`: it has values, and it has every failure.
    fn failing(
        &mut self,
        (code, tests): (&str, &Tests),
        findings: Option<&Findings>,
        stderr: Option<&str>,
    ) -> Option<Failing> {
        // Tests that could not be collected at first are chosen among once they can.
        if let Some(findings) = findings.filter(|_| self.pytest.is_some() && self.held_back.0.is_empty()) {
            let failed = findings
                .failures
                .iter()
                .filter_map(|failure| Some((failure.test.as_deref()?, Some(&*failure.error), false)));
            self.held_back = alternate(
                &failed.chain(findings.passed.iter().map(|test| (&**test, None, false))).collect::<Vec<_>>(),
            );
        }
        let shown = tests.shown(code, &self.held_back);
        let failures = findings.map_or(&[][..], |findings| &findings.failures);
        let is_hidden =
            |test: &Option<String>| test.as_ref().is_some_and(|test| self.held_back.0.contains(test));
        let visible = failures
            .iter()
            .find(|failure| !is_hidden(&failure.test) && !shown.lacks_a_frame_of(&failure.stderr));
        let (stderr, test) = match (visible, failures.first().map(|failure| &*failure.stderr).or(stderr)?) {
            (Some(failure), _) => {
                let check = tests.checks.iter().find(|check| Some(&check.id) == failure.test.as_ref());
                let own = check.map(|check| check.source(code));
                (shown.renumbered(&failure.stderr), failure.source.clone().or(own))
            }
            (None, stderr) if !failures.is_empty() || shown.lacks_a_frame_of(stderr) => {
                (self.concealed(stderr, (code, tests), &shown), None)
            }
            (None, stderr) => (shown.renumbered(stderr), None),
        };
        let diagnosis = self.pack.diagnose(&stderr, self.language);
        Some(Failing { code: code.into(), shown: shown.code, stderr, test, diagnosis })
    }

    /// Only the kind of error and the line of the code are told. A message may quote the test's values.
    fn concealed(&self, stderr: &str, (code, tests): (&str, &Tests), shown: &Shown) -> String {
        let Diagnosis { error_type, line, .. } = self.pack.diagnose(stderr, self.language);
        let is_in_code = |(line, text): &(usize, &str)| {
            let at = code.split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>()
                + text.len().saturating_sub(1);
            code.lines().nth(line - 1) == Some(text)
                && !tests.statements.iter().any(|test| test.contains(&at))
        };
        let place = line
            .and_then(|line| crate::code::diagnose::failing_line(stderr, line, code))
            .filter(|(line, _)| *line > 0)
            .filter(is_in_code);
        let frame =
            place.map(|(line, text)| format!("  File \"tool.py\", line {line}\n    {}\n", text.trim()));
        let message = "it fails on a test that is held back, so the code is still wrong for other inputs than those shown";
        shown.renumbered(&format!(
            "Traceback (most recent call last):\n{}{error_type}: {message}\n",
            frame.unwrap_or_default()
        ))
    }

    /// For a failure of the original that no run of this bench showed.
    pub fn reported(&self, stderr: &str) -> Failing {
        let shown = self.tests.shown(self.original, &self.held_back);
        let stderr = shown.renumbered(stderr);
        let diagnosis = self.pack.diagnose(&stderr, self.language);
        Failing { code: self.original.into(), shown: shown.code, stderr, test: None, diagnosis }
    }
}

/// A run that failed stopped early, so a later check may be slow, or may never end.
fn patience_after(start: Instant) -> Duration {
    (start.elapsed() * 3).max(Duration::from_millis(1500))
}
