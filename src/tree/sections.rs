//! Which members of the root have changed, so that a step need not look at the others again.

use super::{Member, parse_pointer};
use crate::report::{Action, Change};
use crate::support::spelling::fingerprint;

/// A set of the root's keys. Hashes may add false positives.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sections(u64);

impl Sections {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub fn changed_by(changes: &[Change]) -> Self {
        let of = |pointer: &str| {
            parse_pointer(pointer).next().map_or(u64::MAX, |key| 1 << (fingerprint(&key) >> 26))
        };
        let moves = changes.iter().filter(|change| change.action == Action::Move);
        let sources = moves.filter_map(|change| change.before.as_str());
        let pointers = changes.iter().map(|change| change.pointer.as_str()).chain(sources);
        Self(pointers.fold(0, |all, pointer| all | of(pointer)))
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, member: &Member<'_>) -> bool {
        self.0 & 1 << (member.fingerprint() >> 26) != 0
    }
}
