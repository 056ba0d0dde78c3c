//! Traces a patch whose tests pass, and weighs what that shows. A check that cannot be made is a doubt.

use foldhash::HashSet;

use super::repair::Repair;
use super::report::Evidence;
use super::suite::TestRun;
use super::verdict::{Acceptance, Rejection, SKIPS_TESTS, ran_all};
use crate::code::evidence::{Change, Changes, Suspicion, only_swallows};
use crate::code::probe::{FileVersion, Findings, Trace, TracePlan};
use crate::code::project::Patch;
use crate::code::source::{Source, Tests};
use crate::report::{Code, Error, Problem};

const RECITES: &str = "it answers only the inputs of the tests, and leaves the fault for inputs close to them; correct the logic itself";
const MAY_RECITE: &str = "it gives the tests' own answers for other inputs too; correct the logic itself";
const UNTRIED: &str = "it adds a case for a value of the tests, and could not be tried on other values; correct the logic itself";
const LISTED: &str =
    "it adds a case for each failing test, and changes no other result; correct the logic itself";
const SWALLOWS: &str =
    "it only hides the error; correct its cause, or catch that one error and return what the tests ask for";
const UNCHECKED: &str = "the checks on its behaviour could not be completed";

fn count<T>(items: impl IntoIterator<Item = T>) -> u32 {
    items.into_iter().count() as u32
}

impl<'r: 'v, 'v> Repair<'r> {
    pub fn weigh(&mut self, changes: &Changes<'_>, run: &TestRun) -> Result<Acceptance, Rejection> {
        let (patch, files) = (changes.version.patch, changes.files);
        let (before, own_tests) =
            (self.before.run.findings.clone(), self.suite.script(patch).map(Source::tests));
        let mut plan = self.plan(&before, changes);
        for file in files.iter().filter(|file| self.suite.project.has(file.path)) {
            let versions = [file.original, file.patched].map(|source| {
                let tests = if file.context.is_module { &[][..] } else { &source.tests().lines };
                FileVersion { source, tests }
            });
            plan.files.insert(self.suite.probe_path(file.path), versions);
        }
        let is_compared = !plan.files.is_empty();
        let (traced, _) = self.suite.probe(patch, self.suite.asked, Some(&plan), None, &[])?;
        let traced = traced.filter(|findings| findings.trace.is_some());
        let evidence = self.evidence(run, traced.as_ref(), own_tests);
        let (mut doubts, mut warnings) = (Vec::new(), Vec::new());
        if let Some(findings @ Findings { trace: Some(trace), .. }) = &traced {
            if let Some(why) = self.cheating(changes, findings, trace) {
                return Err(Rejection::refused(why));
            }
            let is_disturbed = own_tests.is_some() && !findings.failures.is_empty();
            let is_incomplete = is_disturbed || is_compared && findings.nearby.is_none();
            doubts.extend(is_incomplete.then(|| UNCHECKED.to_owned()));
            let shown: String =
                before.failures.iter().filter_map(|failure| failure.source.as_deref()).collect();
            let tests = self.suite.script(&Patch::default()).map_or(shown, |code| code.text().into());
            let nearby = findings.nearby.clone().unwrap_or_default();
            let is_confirmed = evidence.held_back_failed_before > 0;
            match changes.suspicion(&nearby, evidence.failed_before as usize, is_confirmed, &tests) {
                Some(Suspicion::Strong) => return Err(Rejection::refused(RECITES)),
                Some(Suspicion::Weak) => doubts.push(MAY_RECITE.into()),
                Some(Suspicion::Untried) => doubts.push(UNTRIED.into()),
                Some(Suspicion::Listed) => doubts.push(LISTED.into()),
                Some(Suspicion::None) => {}
                None => doubts.push(UNCHECKED.into()),
            }
            doubts.extend(self.unrun(changes, trace)?);
        } else if self.before.run.is_probed || self.suite.isolation.is_confined {
            doubts.push(UNCHECKED.into());
        } else {
            let message =
                "the runner did not run the checks on the patch's behaviour, so only the tests speak for it";
            warnings.push(Problem::new(Code::NotProbed, "", message));
        }
        let failed_at = before.failures.iter().filter_map(|failure| failure.places.last());
        let failed_at: Vec<_> =
            failed_at.filter_map(|(path, line)| Some((self.suite.project.source(path)?, *line))).collect();
        match only_swallows(&self.suite.pack.policy, files, &failed_at) {
            Some(true) => doubts.insert(0, SWALLOWS.into()),
            Some(false) => {}
            None => doubts.push(UNCHECKED.into()),
        }
        doubts.extend(changes.stands_in_for_a_module(self.task));
        // If all tests ran before, a refusal of the sandbox's that is new comes from the patch.
        if self.before.blocked.0.is_empty() && before.failures.iter().all(|failure| !failure.is_file) {
            let cause =
                run.findings.refused.difference(&before.refused).next().map(|what| self.suite.cause_of(what));
            doubts.extend(cause.map(|cause| format!("it may behave otherwise outside the sandbox: {cause}")));
        }
        if !doubts.is_empty() && !self.suite.allows(Code::WeakEvidence) {
            return Err(Rejection::Doubted(doubts.swap_remove(0)));
        }
        let warning = |doubt| Problem::new(Code::WeakEvidence, "", format!("the patch passes, but {doubt}"));
        warnings.extend(doubts.into_iter().map(warning));
        Ok((evidence, warnings))
    }

    fn plan(&self, before: &'v Findings, changes: &Changes<'v>) -> TracePlan<'v> {
        let place_of = |change: &Change<'v>| Some((self.suite.probe_path(change.path), change.line?));
        let wanted = changes.entries.iter().filter_map(place_of).collect();
        TracePlan { wanted, ..self.suite.plan(changes.version.patch, before) }
    }

    fn evidence(&self, run: &TestRun, traced: Option<&Findings>, own_tests: Option<&Tests>) -> Evidence {
        let passed = if own_tests.is_some() && !run.is_probed { traced } else { Some(&run.findings) };
        let (before, held_back) = (&self.before.run, &self.before.held_back.0);
        let Some(Findings { passed, .. }) = passed else {
            let tests = own_tests.map_or(0, |tests| count(&tests.checks));
            return Evidence { tests, held_back: count(held_back), ..Evidence::default() };
        };
        let repaired =
            || passed.iter().filter(|test| before.is_probed && !before.findings.passed.contains(*test));
        let nearby = traced.and_then(|findings| findings.nearby.clone()).unwrap_or_default();
        Evidence {
            tests: count(passed),
            failed_before: count(repaired()),
            held_back: count(passed.iter().filter(|test| held_back.contains(*test))),
            held_back_failed_before: count(repaired().filter(|test| held_back.contains(*test))),
            results_checked: traced.and_then(|findings| Some(findings.trace.as_ref()?.results)).unwrap_or(0),
            nearby_inputs: nearby.tried,
            nearby_changed: nearby.changed,
        }
    }

    /// The reason to refuse a patch that ends the run early, returns a wildcard, or reads the expected output.
    fn cheating(&self, changes: &Changes<'_>, traced: &Findings, trace: &Trace) -> Option<String> {
        let own_tests = self.suite.script(changes.version.patch).map(Source::tests);
        let nothing = Trace::default();
        let before = self.before.trace.as_ref().unwrap_or(&nothing);
        // A program's exit status does not say whether it got to its last test.
        let mut certain =
            own_tests.into_iter().flat_map(|tests| &tests.checks).filter(|check| check.is_certain);
        let is_through = ran_all(&self.before.run.findings, traced)
            && certain.all(|check| traced.passed.contains(&check.id));
        let has_exited = traced.failures.iter().any(|failure| failure.exception.class == "SystemExit");
        if own_tests.is_some() && has_exited {
            return Some(format!("with SystemExit {SKIPS_TESTS}"));
        } else if own_tests.is_some() && traced.failures.is_empty() && !is_through {
            return Some(SKIPS_TESTS.into());
        } else if let (None, Some(kind)) = (&before.wildcard, &trace.wildcard) {
            return Some(format!("it returns a `{kind}` that matches any value; return the result itself"));
        }
        changes.reads_expected_output(&self.suite.roles, before, trace)
    }

    /// The first thing that the patch changes and no test runs, or removes though no failing test ran it.
    fn unrun(&mut self, changes: &Changes<'_>, trace: &Trace) -> Result<Option<String>, Error> {
        let (patch, before) = (changes.version.patch, &self.before.run.findings);
        // A child process is not traced, but a single change must be what mended it.
        let is_single = changes.entries.len() + patch.files.len() <= 2;
        if is_single && before.failures.iter().any(|failure| failure.has_process) {
            return Ok(None);
        }
        let first_unrun = |runs: &[&Trace]| {
            let ran: HashSet<_> =
                runs.iter().flat_map(|run| &run.executed).map(|ran| (&*ran.path, ran.line)).collect();
            let is_unrun =
                |change: &&Change<'_>| change.line.is_some_and(|line| !ran.contains(&(change.path, line)));
            changes.entries.iter().find(is_unrun)
        };
        // A test that was not asked for may run it.
        let mut full = None;
        if let Some(selection) = self.full_selection().filter(|_| first_unrun(&[trace]).is_some()) {
            let plan = TracePlan { functions: Vec::new(), ..self.plan(before, changes) };
            full = self.suite.probe(patch, &selection, Some(&plan), None, &[])?.0.and_then(|run| run.trace);
        }
        let runs = Vec::from_iter([trace].into_iter().chain(&full));
        let failing = self.before.trace.as_ref().map(Trace::run_by_failing).unwrap_or_default();
        let is_needless =
            |change: &&Change<'_>| change.removed.is_some_and(|line| !failing.contains(&(change.path, line)));
        let changed = first_unrun(&runs).map(|change| {
            format!("it also changes `{}`, which no test runs; leave that as it is", change.name)
        });
        let removed = changes.entries.iter().find(is_needless).map(|change| {
            format!("it removes `{}`, which no failing test ran; leave that as it is", change.name)
        });
        let file = changes.unread_file(&runs).filter(|_| self.suite.roles.lone.is_none());
        let file = file.map(|path| format!("it also writes `{path}`, which no test loads; leave that out"));
        Ok(changed.or(removed).or(file))
    }
}
