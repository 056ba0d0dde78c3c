//! Says why a Python program failed: the traceback is parsed, and its last exception looked up in a table.

mod place;
mod pytest;
mod table;
mod traceback;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use place::failing_line;
pub(crate) use table::{ErrorSpec, ErrorTable};
use traceback::Raised;

use crate::code::Language;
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
        Self { fixable: false, ..Self::unadvised(Raised::unknown(message)) }
    }

    /// A group is as good or as bad as its members, whatever the table says of groups.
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
    fn unadvised(Raised { class, message, line, .. }: Raised) -> Self {
        Self {
            error_type: class,
            message,
            fixable: true,
            line,
            file: None,
            captures: BTreeMap::new(),
            strategy: String::new(),
            example_fix: None,
            guide: None,
            max_attempts: None,
        }
    }
}

impl ErrorTable {
    pub(super) fn diagnose(&self, stderr: &str, language: Language, is_isolated: bool) -> Diagnosis {
        let mut raised = traceback::final_exception(stderr, self);
        let members = std::mem::take(&mut raised.members);
        let members = members.iter().map(|member| traceback::final_exception(member, self));
        let members = members.filter(|member| !member.class.ends_with("ExceptionGroup"));
        let members = members.map(|member| self.classify(member, language, is_isolated)).collect();
        self.classify(raised, language, is_isolated).with_members(members)
    }
}

/// The number in a line of a traceback that names a frame in the user's code.
#[cfg(feature = "refine")]
pub(crate) fn users_line(text: &str) -> Option<usize> {
    traceback::frame(text).filter(|(file, _)| traceback::is_users(file)).map(|(_, line)| line)
}

/// The last `most` bytes of a capture, without colour codes and carriage returns.
pub(super) fn plain_tail(stderr: &str, most: usize) -> String {
    let tail =
        crate::support::text::tidy(&stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(most))..]);
    let (mut plain, mut rest) = (String::new(), &*tail);
    while let Some(at) = rest.find('\u{1b}') {
        plain += &rest[..at];
        rest = after_colour_code(&rest[at..]).unwrap_or(&rest[at + 1..]);
    }
    plain + rest
}
