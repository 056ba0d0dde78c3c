//! Traces a patch whose tests pass, and weighs what that shows. A check that cannot be made is a doubt.

use foldhash::HashSet;

use super::repair::Repair;
use super::report::Evidence;
use super::suite::TestRun;
use super::verdict::{Acceptance, Judged, SKIPS_TESTS, Setback, ran_all};
use crate::code::evidence::{
    Change, Changes, FileChange, Suspicion, only_swallows, reads_expected_output, stands_in_for_a_module,
    unread_file, weigh,
};
use crate::code::probe::{Findings, Source, Watch, Watched};
use crate::code::project::Patch;
use crate::code::source::Tests;
use crate::report::error::Error;
use crate::report::{Code, Problem};

const RECITES: &str = "it answers only the inputs of the tests, and leaves the fault for inputs close to them; correct the logic itself";
const MAY_RECITE: &str = "it gives the tests' own answers for other inputs too; correct the logic itself";
const UNTRIED: &str = "it adds a case for a value of the tests, and could not be tried on other values; correct the logic itself";
const SWALLOWS: &str =
    "it only hides the error; correct its cause, or catch that one error and return what the tests ask for";
const UNCHECKED: &str = "the checks on its behaviour could not be completed";

fn count<T>(items: impl IntoIterator<Item = T>) -> u32 {
    items.into_iter().count() as u32
}

impl Repair<'_> {
    pub fn weigh(
        &mut self,
        patch: &Patch,
        (files, changes): (&[FileChange<'_>], &Changes<'_>),
        run: &TestRun,
        acceptance: &mut Acceptance,
    ) -> Judged<()> {
        let (before, own_tests) = (self.before.run.findings.clone(), self.suite.script(patch).map(Tests::of));
        let is_probed = self.before.run.is_probed;
        let mut plan = self.plan(patch, &before, changes);
        for file in files.iter().filter(|file| self.suite.project.has(file.path)) {
            let source = |source| Source {
                source,
                tests: if file.brief.is_module { Vec::new() } else { Tests::of(source).lines(source) },
            };
            plan.files
                .insert(self.suite.watched_name(file.path), [source(file.original), source(file.patched)]);
        }
        let is_compared = !plan.files.is_empty();
        let traced = self.suite.watch(patch, self.suite.asked, plan, None)?;
        let passed =
            if own_tests.is_some() && !run.is_probed { traced.as_ref() } else { Some(&run.findings) };
        acceptance.evidence = self.evidence(passed, traced.as_ref(), own_tests.as_ref());
        let mut doubts = Vec::new();
        match (&traced, traced.as_ref().and_then(|findings| findings.watched.as_ref())) {
            (Some(findings), Some(watched)) => {
                if let Some(why) = self.cheat(patch, findings, watched, own_tests.as_ref()) {
                    return Ok(Err(Setback::refused(why)));
                }
                let is_disturbed = own_tests.is_some() && !findings.failures.is_empty();
                doubts.extend(
                    (is_disturbed || is_compared && findings.nearby.is_none()).then(|| UNCHECKED.to_owned()),
                );
                let shown: String =
                    before.failures.iter().filter_map(|failure| failure.source.as_deref()).collect();
                let tests = self.suite.script(&Patch::default()).map_or(shown, String::from);
                let nearby = findings.nearby.clone().unwrap_or_default();
                match weigh(files, &nearby, acceptance.evidence.held_back_failed_before > 0, &tests) {
                    Some(Suspicion::Strong) => return Ok(Err(Setback::refused(RECITES))),
                    Some(Suspicion::Weak) => doubts.push(MAY_RECITE.into()),
                    Some(Suspicion::Untried) => doubts.push(UNTRIED.into()),
                    Some(Suspicion::None) => {}
                    None => doubts.push(UNCHECKED.into()),
                }
                doubts.extend(self.unrun(patch, changes, &before, watched)?);
            }
            _ if is_probed || self.suite.isolation.is_confined => doubts.push(UNCHECKED.into()),
            _ => {
                let message = "the runner did not run the checks on the patch's behaviour, so only the tests speak for it";
                acceptance.warnings.push(Problem::new(Code::NotProbed, "", message));
            }
        }
        let failed_at = before.failures.iter().filter_map(|failure| failure.places.last());
        let failed_at: Vec<_> =
            failed_at.filter_map(|(path, line)| Some((self.suite.project.text(path)?, *line))).collect();
        match only_swallows(&self.suite.pack.policy, files, &failed_at) {
            Some(swallows) => doubts.splice(..0, swallows.then(|| SWALLOWS.into())).for_each(drop),
            None => doubts.push(UNCHECKED.into()),
        }
        doubts.extend(stands_in_for_a_module(self.suite.version(patch), self.task));
        let new_refusal = run
            .findings
            .refused
            .iter()
            .find(|what| !before.refused.contains(*what) && self.before.blocked.0.is_empty());
        doubts.extend(new_refusal.filter(|_| before.failures.iter().all(|failure| !failure.is_file)).map(
            |what| format!("it may behave otherwise outside the sandbox: {}", self.suite.cause_of(what)),
        ));
        if !doubts.is_empty() && !self.allows(Code::WeakEvidence) {
            return Ok(Err(Setback::Doubted(doubts.swap_remove(0))));
        }
        acceptance.warnings.extend(
            doubts
                .into_iter()
                .map(|doubt| Problem::new(Code::WeakEvidence, "", format!("the patch passes, but {doubt}"))),
        );
        Ok(Ok(()))
    }

    fn plan<'v>(&self, patch: &'v Patch, before: &'v Findings, changes: &Changes<'v>) -> Watch<'v>
    where
        Self: 'v,
    {
        let wanted =
            changes.0.iter().filter_map(|change| Some((self.suite.watched_name(change.path), change.line?)));
        Watch { wanted: wanted.collect(), ..self.suite.plan(patch, before) }
    }

    fn evidence(
        &self,
        passed: Option<&Findings>,
        traced: Option<&Findings>,
        own_tests: Option<&Tests>,
    ) -> Evidence {
        let (before, held_back) = (&self.before.run, &self.before.held_back.0);
        let Some(Findings { passed, .. }) = passed else {
            return Evidence {
                tests: own_tests.map_or(0, |tests| count(&tests.checks)),
                held_back: count(held_back),
                ..Evidence::default()
            };
        };
        let repaired =
            || passed.iter().filter(|test| before.is_probed && !before.findings.passed.contains(*test));
        let nearby = traced.and_then(|findings| findings.nearby.clone()).unwrap_or_default();
        Evidence {
            tests: count(passed),
            failed_before: count(repaired()),
            held_back: count(passed.iter().filter(|test| held_back.contains(*test))),
            held_back_failed_before: count(repaired().filter(|test| held_back.contains(*test))),
            results_checked: traced
                .and_then(|findings| findings.watched.as_ref())
                .map_or(0, |watched| watched.results),
            nearby_inputs: nearby.tried,
            nearby_changed: nearby.changed,
        }
    }

    /// What no honest patch does.
    fn cheat(
        &self,
        patch: &Patch,
        traced: &Findings,
        watched: &Watched,
        own_tests: Option<&Tests>,
    ) -> Option<String> {
        let before = self.before.traced.as_ref().and_then(|findings| findings.watched.as_ref());
        // A program's exit status does not say whether it got to its last test.
        let is_cut_short = own_tests.is_some_and(|tests| {
            let mut certain = tests.checks.iter().filter(|check| check.is_certain);
            traced.failures.is_empty()
                && !(ran_all(&self.before.run.findings, traced)
                    && certain.all(|check| traced.passed.contains(&check.id)))
        });
        if own_tests.is_some() && traced.failures.iter().any(|failure| failure.error == "SystemExit") {
            return Some(format!("with SystemExit {SKIPS_TESTS}"));
        } else if is_cut_short {
            return Some(SKIPS_TESTS.into());
        } else if let Some(kind) =
            watched.wildcard.as_ref().filter(|_| before.is_none_or(|before| before.wildcard.is_none()))
        {
            return Some(format!("it returns a `{kind}` that matches any value; return the result itself"));
        }
        reads_expected_output(
            self.suite.version(patch),
            &self.suite.roles,
            before.unwrap_or(&Watched::default()),
            watched,
        )
    }

    /// The first thing that the patch changes and no test runs, or removes though no failing test ran it.
    fn unrun(
        &mut self,
        patch: &Patch,
        changes: &Changes<'_>,
        before: &Findings,
        watched: &Watched,
    ) -> Result<Option<String>, Error> {
        // A child process is not traced, but a single change must be what mended it.
        if changes.0.len() + patch.0.len() <= 2 && before.failures.iter().any(|failure| failure.has_process) {
            return Ok(None);
        }
        let first_unrun = |runs: &[&Watched]| {
            let ran: HashSet<_> =
                runs.iter().flat_map(|run| &run.executed).map(|ran| (&*ran.path, ran.line)).collect();
            changes
                .0
                .iter()
                .find(|change| change.line.is_some_and(|line| !ran.contains(&(change.path, line))))
        };
        let wider = match self.wider().filter(|_| first_unrun(&[watched]).is_some()) {
            Some(selection) => self.suite.watch(
                patch,
                &selection,
                Watch { functions: Vec::new(), ..self.plan(patch, before, changes) },
                None,
            )?,
            None => None,
        };
        let runs =
            Vec::from_iter([watched].into_iter().chain(wider.iter().flat_map(|findings| &findings.watched)));
        let failing = self
            .before
            .traced
            .iter()
            .flat_map(|findings| &findings.watched)
            .flat_map(|watched| &watched.executed);
        let failing: HashSet<_> =
            failing.filter(|ran| ran.failing > 0).map(|ran| (&*ran.path, ran.line)).collect();
        let is_needless = |change: &&Change<'_>| {
            change.removed.is_some_and(|[first, _]| !failing.contains(&(change.path, first)))
        };
        let changed = first_unrun(&runs).map(|change| {
            format!("it also changes `{}`, which no test runs; leave that as it is", change.name)
        });
        let removed = changes.0.iter().find(is_needless).map(|change| {
            format!("it removes `{}`, which no failing test ran; leave that as it is", change.name)
        });
        let file = unread_file(self.suite.version(patch), &runs).filter(|_| self.suite.roles.lone.is_none());
        Ok(changed
            .or(removed)
            .or(file.map(|path| format!("it also writes `{path}`, which no test loads; leave that out"))))
    }
}
