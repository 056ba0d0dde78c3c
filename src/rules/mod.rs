//! The rules engine. It runs on trees and queries, and reads the schema only where a rule asks.
//!
//! An operation only looks at the document and plans edits. The editor then makes them, so a rule
//! that fails has changed nothing, and no operation can overwrite a value.

mod compile;
mod engine;
mod expression;
mod filters;
mod identifiers;
mod jinja;
mod lint;
mod ops;
mod plan;
mod query;
mod rule;
mod scope;
mod spec;
mod table;
mod trace;
mod when;

pub(crate) use compile::Lints;
pub(crate) use engine::{Checks, Engine, Failure, Job};
pub(crate) use expression::GrammarsSpec;
pub(crate) use query::paths::Paths;
pub(crate) use rule::RuleSpec;
pub(crate) use spec::{EngineSpec, SelectorsSpec, TablesSpec};
pub(crate) use trace::{Observation, QueryOutcome, Trace, TraceStep, Watch};
