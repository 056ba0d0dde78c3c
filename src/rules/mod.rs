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
pub(crate) use scope::Scope;
pub(crate) use table::Table;
