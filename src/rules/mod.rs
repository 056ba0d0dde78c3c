//! The rules engine. It runs on trees and queries, and reads the schema only where a rule asks.
//!
//! An operation only looks at the document and plans edits. The editor then makes them, so a rule
//! that fails has changed nothing, and no operation can overwrite a value.

mod compile;
mod editor;
mod engine;
mod expr;
mod expression;
mod filters;
mod identifiers;
mod lint;
mod ops;
mod paths;
mod plan;
mod query;
mod readings;
mod rule;
mod scope;
mod sieve;
mod table;
mod when;

pub(crate) use compile::{EngineSpec, SelectorsSpec, TablesSpec};
pub(crate) use engine::{Checks, Engine, Failure, Job, TraceStep};
pub(crate) use expression::GrammarsSpec;
pub(crate) use lint::Lints;
pub(crate) use paths::Paths;
pub(crate) use rule::RuleSpec;
