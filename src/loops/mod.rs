//! The two loops that ask a model until its answer is accepted.

pub(crate) mod generate;
pub(crate) mod model;
#[cfg(feature = "refine")]
pub(crate) mod refine;
pub(crate) mod request;
mod retry;
