//! Says why a Python program failed: the traceback is parsed, and its last exception looked up in a table.

mod exception;
mod explain;
mod place;
mod pytest;
mod table;
mod traceback;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use exception::Exception;
pub(crate) use explain::{Fit, Lookup};
pub(crate) use place::failing_line;
pub(crate) use table::{ErrorSpec, ErrorTable};

use crate::code::{CodePack, Language};
use crate::support::text::{after_colour_code, clip};

/// What kind of failure a stderr capture shows, and how to go about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The class of the final exception, without its module; `UnknownError` if there is none.
    pub error_type: String,
    /// Its message, with any notes.
    pub message: String,
    /// Whether a patch could help.
    pub fixable: bool,
    /// The line of the innermost frame in the user's code.
    pub line: Option<usize>,
    /// The file that `line` is in, where `refine` has tested a project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// What the table's pattern found in the message, such as `module`.
    pub captures: BTreeMap<String, String>,
    /// How to fix this kind of failure.
    pub strategy: String,
    /// Code that shows such a fix.
    pub example_fix: Option<String>,
    /// The guide that a patch prompt includes.
    pub guide: Option<String>,
    /// The most attempts that this kind of failure is worth, if the table limits them.
    pub max_attempts: Option<u32>,
}

impl Diagnosis {
    /// In place of a diagnosis that could not be made.
    pub(crate) fn refusal(message: String) -> Self {
        Self { fixable: false, ..Self::unadvised(&Exception::unknown(&message)) }
    }

    /// A group is fixable if any member is, and gets its advice from its members.
    fn with_members(self, mut members: Vec<Self>) -> Self {
        members.sort_by_key(|member| !member.fixable);
        let Some(first) = members.first() else { return self };
        let lines =
            members.iter().map(|member| format!("{}: {}", member.error_type, clip(&member.message, 200)));
        let lines: IndexSet<_> = [self.message].into_iter().chain(lines).take(11).collect();
        let advised = members.iter().filter(|member| member.fixable == first.fixable);
        let strategies: IndexSet<_> = advised.map(|member| member.strategy.as_str()).collect();
        Self {
            error_type: self.error_type,
            message: Vec::from_iter(lines).join("\n"),
            line: self.line.or(first.line),
            strategy: Vec::from_iter(strategies.into_iter().take(3)).join(" "),
            ..first.clone()
        }
    }

    /// With nothing from the table.
    fn unadvised(exception: &Exception) -> Self {
        Self {
            error_type: exception.class.clone(),
            message: exception.shown_message().into(),
            fixable: true,
            line: exception.line,
            file: None,
            captures: BTreeMap::new(),
            strategy: String::new(),
            example_fix: None,
            guide: None,
            max_attempts: None,
        }
    }
}

impl CodePack {
    /// The exception that ended the program which wrote `stderr`.
    pub fn exception_in(&self, stderr: &str) -> Exception {
        traceback::read(&plain_tail(stderr, self.limits.stderr_bytes), &self.errors, true)
    }

    pub fn diagnose(&self, stderr: &str, language: Language) -> Diagnosis {
        self.errors.diagnose(&self.exception_in(stderr), language, false)
    }
}

/// The number in a line of a traceback that names a frame in the user's code.
#[cfg(feature = "refine")]
pub(crate) fn users_line(text: &str) -> Option<usize> {
    traceback::frame(text).filter(|(file, _)| traceback::is_users(file)).map(|(_, line)| line)
}

/// The last `most` bytes of a capture, without colour codes and carriage returns.
pub(crate) fn plain_tail(stderr: &str, most: usize) -> String {
    let tail =
        crate::support::text::tidy(&stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(most))..]);
    let (mut plain, mut rest) = (String::new(), &*tail);
    while let Some(at) = rest.find('\u{1b}') {
        plain += &rest[..at];
        rest = after_colour_code(&rest[at..]).unwrap_or(&rest[at + 1..]);
    }
    plain + rest
}
