//! What normalizing a reply says about it.

mod calls;
mod code;
pub(crate) mod doubts;
mod error;
mod evidence;
mod findings;

use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use calls::{ToolCall, ToolReport};
pub(crate) use code::Code;
pub use error::Error;
pub use evidence::{EvidenceKind, ValueEvidence};
pub(crate) use findings::{Findings, Offset, Place, ProblemList};

/// The outcome of normalizing one reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Whether the reply is usable.
    pub status: Status,
    /// The valid document; absent (null in JSON) when the reply is rejected.
    pub document: Option<Value>,
    /// Every repair, in the order it was made.
    pub changes: Vec<Change>,
    /// The RFC 6902 patch from the parsed reply to `document`.
    pub patch: Vec<PatchOperation>,
    /// Why the reply is rejected.
    pub problems: Vec<Problem>,
    /// What leaves the document usable, and the doubts that were allowed.
    pub warnings: Vec<Problem>,
    /// For a rejected reply, a prompt of under 2,000 characters that asks for another try.
    pub retry_prompt: Option<String>,
    /// With a source: one item for each value but null. It is empty if the reply was rejected before that check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<ValueEvidence>>,
}

impl Report {
    pub(crate) fn has(&self, code: Code) -> bool {
        self.problems.iter().any(|problem| problem.is(code))
    }

    /// Those of its changes, then of its problems, then of its warnings.
    pub(crate) fn offsets_mut(&mut self) -> impl Iterator<Item = &mut Offset> {
        let problems = self.problems.iter_mut().chain(&mut self.warnings).map(|problem| &mut problem.at);
        self.changes.iter_mut().map(|change| &mut change.at).chain(problems)
    }

    /// For a report on a text that stood in a string of the reply, where its own offsets mean nothing.
    pub(crate) fn move_marks(&mut self, to: Option<u32>) {
        self.offsets_mut().for_each(|offset| offset.0 = to);
    }

    /// Whether it is rejected only because it differs from its source.
    pub(crate) fn is_only_ungrounded(&self) -> bool {
        let is_mismatch = |problem: &Problem| problem.is(Code::Ungrounded) || problem.is(Code::UnusedFact);
        self.problems.first().is_some_and(is_mismatch)
            && self.problems.iter().all(|problem| is_mismatch(problem) || problem.is(Code::More))
    }

    /// Whether the document itself needed no repair, whatever stood around it.
    pub(crate) fn is_valid_as_written(&self) -> bool {
        let is_wrapping = |change: &Change| {
            change.action == Action::Read
                && [Code::Fence, Code::Prose, Code::Reasoning].map(Code::as_str).contains(&&*change.rule)
        };
        self.document.is_some() && self.changes.iter().all(is_wrapping)
    }

    /// For a caller that gets the value and no report.
    pub(crate) fn log_warnings(&self) {
        for warning in self.warnings.iter().filter(|_| self.status != Status::Rejected) {
            tracing::warn!(code = warning.code, "{warning}");
        }
    }

    /// Deserializes the document into the caller's type. Its warnings are logged through `tracing`.
    ///
    /// # Errors
    /// [`Error::Rejected`] with this report, or [`Error::Deserialize`] if `T` does not fit the schema.
    pub fn deserialize<T: DeserializeOwned>(self) -> Result<T, Error> {
        if self.status == Status::Rejected {
            return Err(Error::Rejected(Box::new(self)));
        }
        self.log_warnings();
        serde_json::from_value(self.document.unwrap_or_default()).map_err(Error::Deserialize)
    }
}

/// Whether a reply is usable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, derive_more::Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Status {
    /// Valid as written.
    Valid,
    /// Valid after the listed changes.
    Repaired,
    /// Not usable; see the problems.
    Rejected,
}

/// One repair.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The id of the rule, or the name of the built-in repair.
    pub rule: String,
    /// What was done, which says how to read `before` and `after`.
    pub action: Action,
    /// A JSON Pointer to the place, as the document stood at that step.
    pub pointer: String,
    /// What was there.
    pub before: Value,
    /// What is there now.
    pub after: Value,
    /// How sure the repair is.
    pub grade: Grade,
    #[serde(skip)]
    pub(crate) at: Offset,
}

impl Change {
    /// What was done, in a few words.
    pub(crate) fn describe(&self) -> String {
        let brief = |value: &Value| crate::support::text::clip(&value.to_string(), 70).into_owned();
        let (before, after) = (brief(&self.before), brief(&self.after));
        match self.action {
            Action::Replace => format!("{before} -> {after}"),
            Action::Rename => format!("renamed from {before}"),
            Action::Move => format!("moved from {before}"),
            Action::Add => format!("added {after}"),
            Action::Remove => format!("removed {before}"),
            Action::Read if self.after == "" => format!("skipped {before}"),
            Action::Read if self.before == "" => format!("inserted {after}"),
            Action::Read if self.before == self.after => format!("read {before} as text"),
            Action::Read => format!("read {before} as {after}"),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.pointer.is_empty() { "" } else { ": " };
        let assumed = if self.grade == Grade::Assumed { ", assumed" } else { "" };
        write!(f, "{}{colon}{} [{}{assumed}]", self.pointer, self.describe(), self.rule)
    }
}

/// The kind of a [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Text was skipped or read another way while parsing; `before` and `after` are short excerpts.
    Read,
    /// A value was replaced; `before` and `after` are the values.
    Replace,
    /// A key was renamed; `before` and `after` are the keys.
    Rename,
    /// A value was moved; `before` and `after` are JSON Pointers.
    Move,
    /// A value, `after`, was added.
    Add,
    /// A value, `before`, was removed.
    Remove,
}

/// How sure a repair is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grade {
    /// The reply has only this reading.
    #[default]
    Safe,
    /// The repair applies a convention, or takes a guess that was allowed.
    Assumed,
}

/// One step of an RFC 6902 patch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
#[non_exhaustive]
pub enum PatchOperation {
    /// Adds a value.
    Add {
        /// Where.
        path: String,
        /// The new value.
        value: Value,
    },
    /// Removes a value.
    Remove {
        /// Where.
        path: String,
    },
    /// Replaces a value.
    Replace {
        /// Where.
        path: String,
        /// The new value.
        value: Value,
    },
}

/// A reason for a rejection, or a warning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// The kind of problem; for a pack's own checks, the rule's id.
    pub code: String,
    /// A JSON Pointer to the place; empty for the input as a whole.
    pub pointer: String,
    /// What was found and what is allowed.
    pub message: String,
    /// The line in the input, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The column in that line, in characters from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The id of the rule that raised it, if a rule did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whether it is a doubt: one that rejects the reply unless `allow` has its code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub doubt: bool,
    #[serde(skip)]
    pub(crate) at: Offset,
}

impl Problem {
    /// A problem with no position, such as one that a caller's own check found.
    pub fn new(code: impl Into<String>, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        let (code, pointer, message) = (code.into(), pointer.into(), message.into());
        Self { code, pointer, message, line: None, column: None, rule: None, doubt: false, at: Offset(None) }
    }

    /// A doubt or a plain warning, as the table of doubts has it.
    pub(crate) fn warning(code: Code, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { doubt: code.is_doubt(), ..Self::new(code, pointer, message) }
    }

    pub(crate) fn is_rounding(&self) -> bool {
        self.is(Code::Rounded) || self.is(Code::LostDigits)
    }

    /// Whether the engine raised it as `code`, and not a rule whose id is spelled the same.
    pub(crate) fn is(&self, code: Code) -> bool {
        self.code == code.as_str() && self.rule.as_ref() != Some(&self.code)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.pointer.as_str(), self.line) {
            ("", None) => Ok(()),
            ("", Some(line)) => write!(f, "line {line}: "),
            (pointer, None) => write!(f, "{pointer}: "),
            (pointer, Some(line)) => write!(f, "{pointer} (line {line}): "),
        }?;
        f.write_str(&self.message)
    }
}
