//! A script that runs the tests of a file one by one, watches the code, and reports what it saw.
//!
//! Any runner can run it. It reports on stderr and exits with a failure, since only that brings stderr back.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::checks::Tests;
use crate::support::text::line_start;

/// Each uses only those before it, as it is loaded.
const MODULES: [(&str, &str); 6] = [
    ("findings", include_str!("harness/findings.py")),
    ("watch", include_str!("harness/watch.py")),
    ("project", include_str!("harness/project.py")),
    ("script", include_str!("harness/script.py")),
    ("nearby", include_str!("harness/nearby.py")),
    ("main", include_str!("harness/main.py")),
];

// A runner that executes code inside a program of its own would be ended by the probe, so there it does nothing.
const LOADER: &str = r#"
import sys
if sys._getframe().f_back is None and sys.version_info >= (3, 8):
    for name, text in [("", ""), *MODULES]:
        module = type(sys)(("_rulemend." + name).rstrip("."))
        module.__package__ = "_rulemend"
        sys.modules[module.__name__] = module
        exec(compile(text, "<rulemend>", "exec"), vars(module))
    module.main(JOB)
"#;

/// Paths inside a project.
#[derive(Clone, Serialize)]
pub(crate) struct Pytest {
    pub file: String,
    pub tests: String,
}

pub(crate) struct Probe<'p> {
    pub version: (&'p str, &'p Tests),
    /// Given if the two are to be compared on nearby inputs, should the tests pass.
    pub original: Option<(&'p str, &'p Tests)>,
    /// How long one check may take.
    pub patience: Option<Duration>,
    pub pytest: Option<&'p Pytest>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Findings {
    pub passed: Vec<String>,
    pub failures: Vec<Failure>,
    /// Why the tests could not be run.
    pub fault: Option<String>,
    pub is_imported: bool,
    /// How many results the tests got from the code.
    pub results: u32,
    /// The type of a result that equals anything.
    pub wildcard: Option<String>,
    /// The functions and methods that no test reached.
    pub unrun: Vec<String>,
    pub nearby: Option<Nearby>,
}

#[derive(Deserialize)]
pub(crate) struct Failure {
    /// `None` outside any one test.
    pub test: Option<String>,
    pub error: String,
    pub stderr: String,
    /// Of a test in another file.
    pub source: Option<String>,
}

/// How a patch answers inputs close to those whose result it changes.
#[derive(Default, Deserialize)]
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

impl Probe<'_> {
    /// It depends on the code, so the code cannot hold it.
    fn marker(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.version.0.hash(&mut hasher);
        format!("rulemend-{:x}:", hasher.finish())
    }

    pub fn script(&self) -> String {
        let lines_in = |code: &str| {
            let breaks = Vec::from_iter(memchr::memchr_iter(b'\n', code.as_bytes()));
            move |range: &Range<usize>| {
                [range.start, range.end].map(|at| breaks.partition_point(|end| *end < at) + 1)
            }
        };
        let test_lines =
            |(code, tests): (&str, &Tests)| Vec::from_iter(tests.statements.iter().map(lines_in(code)));
        let ((source, tests), lines) = (self.version, lines_in(self.version.0));
        let checks = tests.checks.chunk_by(|a, b| a.statements == b.statements).map(|checks| {
            let ids = Vec::from_iter(checks.iter().map(|check| &check.id));
            let start = checks[0].statements.start;
            json!({"lines": lines(&checks[0].statements), "column": start - line_start(source, start), "is_table": checks[0].is_row, "ids": ids})
        });
        let job = json!({
            "marker": self.marker(),
            "source": source,
            "tests": test_lines(self.version),
            "checks": Vec::from_iter(checks),
            "functions": tests.functions,
            "original": self.original.map(|(code, _)| code),
            "original_tests": self.original.map(test_lines),
            "patience": self.patience.map(|patience| patience.as_secs_f64()),
            "project": self.pytest,
        });
        // JSON's strings and lists are Python's too.
        format!("MODULES = {}\nJOB = {}{LOADER}", json!(MODULES), json!(job.to_string()))
    }

    pub fn findings(&self, stderr: &str) -> Option<Findings> {
        let marker = self.marker();
        stderr.lines().rev().find_map(|line| serde_json::from_str(line.strip_prefix(&marker)?).ok())
    }
}
