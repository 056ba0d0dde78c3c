//! All that touches the machine: files, processes, the sandbox, HTTP and the history.

pub(crate) mod clock;
pub(crate) mod files;
#[cfg(feature = "cli")]
pub(crate) mod history;
#[cfg(feature = "cli")]
pub(crate) mod lines;
#[cfg(feature = "model")]
pub(crate) mod model;
#[cfg(any(feature = "model", feature = "refine"))]
mod process;
#[cfg(feature = "refine")]
pub(crate) mod sandbox;
#[cfg(feature = "cli")]
pub(crate) mod write;
