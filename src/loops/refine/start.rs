//! Finds the failure that a job starts from, or why there is nothing to do.

use super::Refine;
use super::bench::{Bench, Failing};
use super::report::{RefineReport, RefineStatus};
use crate::report::error::Error;
use crate::report::{Code, Problem};

pub(super) struct Start {
    pub failing: Failing,
    /// The modules that the file must do without.
    pub banned: Vec<String>,
}

impl RefineReport {
    fn warn(&mut self, code: Code, message: impl Into<String>) {
        self.warnings.push(Problem::new(code, "", message));
    }

    fn unverified(&mut self, code: Code, message: impl Into<String>) -> Option<Start> {
        self.warn(code, message);
        self.status = RefineStatus::Unverified;
        None
    }
}

impl Refine<'_> {
    /// With `None`, the report is complete.
    pub(super) fn start(
        &self,
        bench: &mut Bench<'_>,
        report: &mut RefineReport,
    ) -> Result<Option<Start>, Error> {
        let diagnose = |stderr: &str| self.pack.diagnose(stderr, self.language);
        report.diagnosis = self.stderr.map(diagnose);
        if report.diagnosis.as_ref().is_some_and(|given| !given.fixable) {
            return Ok(None);
        }
        let seen = bench.run_original(&format!("{}\n{}", self.task, self.stderr.unwrap_or_default()))?;
        // A module that is installed does not fail here, but an executor with the pack's policy refuses it.
        let named = report.diagnosis.as_ref().and_then(|given| given.captures.get("module")).cloned();
        let mut imports = self.pack.unallowed_imports(bench.original);
        imports.retain(|import| import.is_banned || named.as_ref() == Some(&import.module));
        let (replaceable, hopeless): (Vec<_>, Vec<_>) =
            imports.into_iter().partition(|import| diagnose(&import.stderr).fixable);
        let failing = match (seen, self.stderr, replaceable.first()) {
            (seen, given, Some(import))
                if !self.has_guide(given.or(seen.as_ref().map(|seen| &*seen.stderr))) =>
            {
                report.diagnosis = None;
                bench.reported(&import.stderr)
            }
            (None, Some(given), Some(_)) => bench.reported(given),
            (Some(seen), Some(given), _) => with_capture(seen, bench.reported(given), report),
            (Some(seen), None, _) => seen,
            (None, Some(_), None) => {
                let message = "the run passes, so it does not show the failure; add a test that does";
                return Ok(report.unverified(Code::NotReproduced, message));
            }
            (None, None, _) => {
                report.diagnosis = hopeless.first().map(|import| diagnose(&import.stderr));
                return Ok(if hopeless.is_empty() { self.passes(bench, report) } else { None });
            }
        };
        report.diagnosis.get_or_insert(failing.diagnosis.clone());
        let is_untested = self.pytest.is_none() && !bench.tests.has_checks;
        if !failing.diagnosis.fixable {
            return Ok(None);
        } else if bench.before.as_ref().is_some_and(|before| !before.is_imported) {
            return Ok(report.unverified(
                Code::NotReproduced,
                "the tests fail without importing this file, so no patch to it can show in them",
            ));
        } else if is_untested && !bench.tests.runs_the_code {
            return Ok(report.unverified(
                Code::NoSelfTests,
                "nothing in the file calls its functions, so no run can show a fix; add a test",
            ));
        } else if is_untested {
            report.warn(Code::NoSelfTests, "the file has no self-tests, so a pass shows only that it runs");
        }
        let banned = replaceable.into_iter().map(|import| import.module).collect();
        Ok(Some(Start { failing, banned }))
    }

    /// Whether this failure is better told than an import that must go.
    fn has_guide(&self, stderr: Option<&str>) -> bool {
        stderr
            .map(|stderr| self.pack.diagnose(stderr, self.language))
            .is_some_and(|found| found.guide.is_some() || !found.fixable)
    }

    fn passes(&self, bench: &Bench<'_>, report: &mut RefineReport) -> Option<Start> {
        let has_run_tests = match &bench.before {
            Some(findings) => findings.is_imported && !findings.passed.is_empty(),
            None => bench.tests.has_checks && !bench.tests.may_hide_failures,
        };
        if has_run_tests {
            (report.status, report.code) = (RefineStatus::Fixed, Some(self.code.into()));
            return None;
        }
        let what =
            if self.pytest.is_some() { "no test ran that imports this file" } else { "no self-tests ran" };
        report.unverified(Code::NoSelfTests, format!("{what}, so nothing shows whether the code is right"))
    }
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
