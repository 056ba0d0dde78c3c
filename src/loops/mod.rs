//! The two loops that ask a model until its answer is accepted.

pub(crate) mod generate;
#[cfg(any(feature = "cli", feature = "python"))]
pub(crate) mod history;
#[cfg(feature = "refine")]
pub(crate) mod refine;
mod retry;
