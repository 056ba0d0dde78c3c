//! The two loops that ask a model until its answer is accepted.

pub(crate) mod generate;
#[cfg(feature = "refine")]
pub(crate) mod refine;
mod retry;
