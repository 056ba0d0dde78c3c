//! What the code-repair loop says about a job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::code::diagnose::Diagnosis;
use crate::provider::Usage;
use crate::report::{Code, Problem};

/// The outcome of the code-repair loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RefineReport {
    /// How the loop ended.
    pub status: RefineStatus,
    /// The one file that was given, as it passes. It is absent unless `status` is `fixed` and no other file changes.
    pub code: Option<String>,
    /// From the path of each file that the patch changes or adds to its new text, with the file's own line ends.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// The failure that the loop started from; absent if the code passed as it was.
    pub diagnosis: Option<Diagnosis>,
    /// Every patch that was asked for.
    pub attempts: Vec<RefineAttempt>,
    /// What weakens the result, such as a file with no self-tests.
    pub warnings: Vec<Problem>,
    /// The tokens of all calls.
    #[serde(default)]
    pub usage: Usage,
    /// What shows that the patch is right; absent unless one was accepted.
    #[serde(default)]
    pub evidence: Option<Evidence>,
}

impl RefineReport {
    pub(super) fn warn(&mut self, code: Code, message: impl Into<String>) {
        let warning = Problem::new(code, "", message);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub(super) fn unverified<T>(&mut self, code: Code, message: impl Into<String>) -> Option<T> {
        self.warn(code, message);
        self.status = RefineStatus::Unverified;
        None
    }

    pub(super) fn new() -> Self {
        let (code, files, diagnosis, attempts, warnings, usage, evidence) = Default::default();
        Self { status: RefineStatus::Unfixable, code, files, diagnosis, attempts, warnings, usage, evidence }
    }
}

/// What a patch was accepted on. A test is an assertion, a row of a table of cases, or a test of pytest's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The tests that it passes.
    pub tests: u32,
    /// Those of them that the original did not pass; 0 if the runner cannot tell.
    pub failed_before: u32,
    /// The tests that no prompt showed.
    pub held_back: u32,
    /// Those of them that the original did not pass. They are the best evidence.
    pub held_back_failed_before: u32,
    /// The results of the code that were checked not to be objects whose `==` is always true.
    pub results_checked: u32,
    /// The small variations of the repaired inputs on which the original and the patch were compared.
    pub nearby_inputs: u32,
    /// Those of them that the patch answers otherwise than the original.
    pub nearby_changed: u32,
}

/// How the code-repair loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RefineStatus {
    /// A run that failed now passes. With no attempts, the code passed its tests from the start.
    Fixed,
    /// No patch can help, or the model refused or failed.
    Unfixable,
    /// The attempts are used up.
    Exhausted,
    /// No run showed the failure, none would test a patch, or the sandbox is why a test fails.
    Unverified,
    /// The model could not be asked. Such a report comes with the [error](crate::Error::refine_report).
    Error,
}

/// One request for a patch, and what came of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RefineAttempt {
    /// From 1.
    pub number: u32,
    /// The failure that the patch was to fix.
    pub error_type: String,
    /// Its root cause, as the prompt gave it.
    pub root_cause: String,
    /// What the model said it changed.
    pub approach: String,
    /// The patched file, if one was given and the reply changes no other.
    pub code: Option<String>,
    /// A unified diff from the original to the patch.
    pub diff: Option<String>,
    /// What came of it.
    pub outcome: AttemptOutcome,
    /// Why it failed, as the next prompt says it.
    pub failure_reason: Option<String>,
    /// The model's reply, as it came.
    pub reply: String,
    /// The id of the pack's fix, if that made the patch and no model was asked.
    #[serde(default)]
    pub fix: Option<String>,
}

/// What came of one attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttemptOutcome {
    /// The patch passed the guard and the tests.
    Passed,
    /// It ran and failed.
    Failed,
    /// It ran past the time limit.
    TimedOut,
    /// The guard refused it, or it passes without being shown to be a fix.
    Refused,
    /// An earlier attempt had the same code.
    Repeated,
    /// The reply held no code.
    NoCode,
    /// The reply was cut off.
    CutOff,
    /// The model or its content filter refused.
    ModelRefused,
    /// The reply was only the text of an error.
    ModelFailed,
    /// An edit in the reply has no place, or more than one.
    BadEdit,
}
