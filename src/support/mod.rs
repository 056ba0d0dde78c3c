//! What every part needs, and what belongs to none of them.

pub(crate) mod limits;
#[cfg(any(feature = "model", feature = "refine"))]
pub(crate) mod process;
pub(crate) mod search;
pub(crate) mod spelling;
pub(crate) mod template;
pub(crate) mod text;
