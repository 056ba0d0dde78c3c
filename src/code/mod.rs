//! Failed Python code: what went wrong, the prompts that ask for a patch, and the guard that checks it.

pub(crate) mod diagnose;
#[cfg(feature = "refine")]
pub(crate) mod guard;
pub(crate) mod guide;
pub(crate) mod prompts;
