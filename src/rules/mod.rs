//! The rules engine. It knows trees and queries, and nothing of schemas, models or files.
//!
//! An operation only looks at the document and plans edits. The editor then makes them, so a rule
//! that fails has changed nothing, and no operation can overwrite a value.

mod editor;
mod engine;
mod expr;
mod filters;
mod identifiers;
mod ops;
mod plan;
mod query;
mod rule;
mod scope;
mod sieve;
mod table;
mod when;

pub(crate) use engine::{Engine, Failure, Job, Phase, TraceStep};
pub(crate) use rule::{Rule, RuleSpec};
pub(crate) use scope::{At, Invalid, Scope, Strings};
pub(crate) use table::Table;

/// Compiles a user's pattern; the error is one line.
pub(crate) fn regex(pattern: &str) -> Result<regex::Regex, String> {
    regex::Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        format!("invalid regex: {}", error.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}
