//! What the places of a document's values show to be wrong with it.

mod comparisons;
mod conflicts;
mod leftovers;
mod misused;
mod nearby;
mod omissions;
mod rows;
mod swaps;

pub(super) use comparisons::refute_comparisons;
pub(super) use conflicts::refute_conflicts;
pub(super) use leftovers::Leftovers;
pub(super) use misused::refute_misuses;
pub(super) use nearby::unsupported;
pub(super) use omissions::{Omission, omissions};
pub(super) use swaps::refute_swaps;
