//! What the places of a document's values show to be wrong with it.

mod conflicts;
mod leftovers;
mod nearby;
mod omissions;
mod rows;
mod swaps;

pub(super) use conflicts::refute_conflicts;
pub(super) use leftovers::Leftovers;
pub(super) use nearby::unsupported;
pub(super) use omissions::{Omission, omissions};
pub(super) use swaps::refute_swaps;
