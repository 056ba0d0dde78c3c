//! What a probe reports, put together from its events.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use crate::code::diagnose::Exception;
use crate::support::text::clip_middle;

/// The exception with which the harness stops a test that takes too long.
pub(crate) const TIME_LIMIT: &str = "TimeLimitExceeded";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    Passed(String),
    Skipped(String, Option<String>),
    Failed(Failure),
    Refused(String),
    TestFile(String),
    DoctestFile(String),
    Trace(Trace),
    Nearby(Nearby),
    Fault(String),
    Ended(End),
}

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub passed: IndexSet<String>,
    /// Each with what the sandbox refused it, if that may be why.
    pub skipped: IndexMap<String, Option<String>>,
    pub failures: Vec<Failure>,
    /// All that the sandbox refused, also where no test failed for it.
    pub refused: IndexSet<String>,
    pub test_files: HashSet<String>,
    pub doctest_files: HashSet<String>,
    pub trace: Option<Trace>,
    pub nearby: Option<Nearby>,
    /// Why the tests could not be run.
    pub fault: Option<String>,
    /// `None` if the code ended the probe.
    pub end: Option<End>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct End {
    /// pytest's exit status; `None` if the time ran out.
    pub status: Option<i32>,
    /// The last that pytest printed.
    pub output: String,
}

impl End {
    /// The end of the output, where a plug-in such as pytest-cov says why it fails a run whose tests all pass.
    pub fn last_lines(&self) -> String {
        let lines = Vec::from_iter(self.output.trim().lines().map(|line| line.trim_matches(['=', ' '])));
        clip_middle(&lines[lines.len().saturating_sub(3)..].join("; "), 400).into()
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    /// A node id or the id of a check; empty outside any one test.
    pub test: String,
    /// `test` is a file that could not be imported, or is empty for all files.
    pub is_file: bool,
    pub exception: Exception,
    /// As Python printed it, to be shown in a prompt. It is empty for a failure such as a time-out.
    pub traceback: String,
    /// The source of the test, if that is in another file.
    pub source: Option<String>,
    /// The innermost line, as a runner's own traceback quotes it.
    pub quote: Option<String>,
    /// The files and lines of the project that led to it, the innermost first.
    pub places: Vec<(String, usize)>,
    /// What the sandbox refused the test: `sandbox`, `copy` or `memory`, and then a description.
    pub refusal: Option<String>,
    pub has_process: bool,
    /// The module that could not be found.
    pub missing: Option<String>,
}

impl Failure {
    pub fn of(exception: Exception) -> Self {
        Self { exception, ..Self::default() }
    }

    pub fn is_time_out(&self) -> bool {
        self.exception.class == TIME_LIMIT
    }
}

/// What a traced run saw.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Trace {
    pub executed: Vec<Executed>,
    pub reads: Vec<Read>,
    /// How many results the tests got from the code.
    pub results: u32,
    /// The type of a result that equals anything.
    pub wildcard: Option<String>,
}

/// A function that ran, and in how many tests. It ran outside all of them if both counts are 0.
#[derive(Clone, Deserialize)]
pub(crate) struct Executed {
    pub path: String,
    /// 0 for the top level of the file.
    pub line: usize,
    pub failing: u32,
    pub passing: u32,
}

impl Trace {
    /// The file and the first line of each function that a failing test ran.
    pub fn run_by_failing(&self) -> HashSet<(&str, usize)> {
        self.executed.iter().filter(|ran| ran.failing > 0).map(|ran| (&*ran.path, ran.line)).collect()
    }
}

/// A file of the project that was opened.
#[derive(Clone, Deserialize)]
pub(crate) struct Read {
    pub path: String,
    /// The file of the code that opened it; `None` for a test.
    pub reader: Option<String>,
    /// A test gave the code its path.
    pub is_handed: bool,
}

/// How a patch answers inputs close to those whose result it changes.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Nearby {
    pub tried: u32,
    /// Those that it answers otherwise than the original did.
    pub changed: u32,
    /// Of those, the ones that get an answer which some test gets too.
    pub recited: u32,
    /// Whether all such answers are as common as true, 0 or an empty list.
    pub are_plain: bool,
    /// How many other answers it gives.
    pub new_answers: u32,
    /// Whether it gives one and the same answer to these inputs and to those of the tests.
    pub is_constant: bool,
}

impl Findings {
    /// A probe calls a lone file `<tool>`; `lone` is its name.
    pub(super) fn of(events: impl Iterator<Item = Event>, lone: Option<&str>) -> Self {
        let mut all = Self::default();
        for event in events {
            match event {
                Event::Passed(test) => all.passed.extend(Some(test).filter(|test| !test.is_empty())),
                Event::Skipped(test, refusal) => _ = all.skipped.insert(test, refusal),
                Event::Failed(failure) => all.failures.push(failure),
                Event::Refused(what) => _ = all.refused.insert(what),
                Event::TestFile(path) => _ = all.test_files.insert(path),
                Event::DoctestFile(path) => _ = all.doctest_files.insert(path),
                Event::Trace(trace) => all.trace = Some(trace),
                Event::Nearby(nearby) => all.nearby = Some(nearby),
                Event::Fault(why) => all.fault = Some(why),
                Event::Ended(end) => all.end = Some(end),
            }
        }
        // A test may pass and then fail as it cleans up, and one that has parts may pass with a part skipped.
        let failed: HashSet<_> = all.failures.iter().map(|failure| failure.test.clone()).collect();
        all.passed.retain(|test| !failed.contains(test));
        all.skipped.retain(|test, _| !failed.contains(test) && !all.passed.contains(test));
        if let Some(lone) = lone {
            let places =
                all.failures.iter_mut().flat_map(|failure| &mut failure.places).map(|(path, _)| path);
            let executed =
                all.trace.iter_mut().flat_map(|trace| &mut trace.executed).map(|ran| &mut ran.path);
            places.chain(executed).for_each(|path| lone.clone_into(path));
        }
        all
    }

    /// The ids of the tests, and of the files of tests, that failed. An empty one stands for all.
    pub fn failed(&self) -> impl Iterator<Item = &str> {
        self.failures.iter().map(|failure| failure.test.as_str())
    }

    /// Whether each of `tests` has passed. The cases of a parametrised test may have other names in each run, so
    /// it is enough that as many of them pass.
    pub fn has_passed<'t>(&self, tests: impl IntoIterator<Item = &'t str>) -> bool {
        fn function(test: &str) -> &str {
            test.split('[').next().unwrap_or(test)
        }
        let mut spare = HashMap::<_, isize>::default();
        self.passed.iter().for_each(|test| *spare.entry(function(test)).or_default() += 1);
        let ended_otherwise: HashSet<_> =
            self.failed().chain(self.skipped.keys().map(String::as_str)).collect();
        tests.into_iter().all(|test| {
            let count = spare.entry(function(test)).or_default();
            *count -= 1;
            *count >= 0 && !ended_otherwise.contains(test)
        })
    }

    pub fn is_finished(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.status.is_some())
    }
}

impl From<Failure> for Findings {
    fn from(failure: Failure) -> Self {
        Self { failures: vec![failure], ..Self::default() }
    }
}
