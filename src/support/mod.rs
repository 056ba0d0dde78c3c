//! What every part needs, and what belongs to none of them.

pub(crate) mod bundled;
#[cfg(feature = "refine")]
pub(crate) mod diff;
pub(crate) mod fault;
pub(crate) mod limits;
pub(crate) mod prompts;
pub(crate) mod rule_file;
pub(crate) mod search;
pub(crate) mod spelling;
pub(crate) mod stack;
pub(crate) mod subschemas;
pub(crate) mod template;
pub(crate) mod text;

pub(crate) use fault::{At, Fault, Faults, Invalid, with_hint};
pub(crate) use limits::{Limits, MIB};
pub(crate) use rule_file::{Entry, Example, RuleFile, Section, Strings, regex};

/// An error from a caller's own model, runner or observer.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
