//! Skips rules that cannot match. Most rules are about keys that a given reply does not have.

use crate::spelling::fingerprint;
use crate::tree::{Data, Node};

const BITS: usize = 4096;
/// Past this many alternatives, testing them costs more than running the rule.
const MOST_ALTERNATIVES: usize = 48;

/// The keys of a document with their depths, without regard to case and separators. It may claim too many.
pub(super) struct KeySet([u64; BITS / 64]);

/// How long the path to a node is.
#[derive(Debug, Clone, Copy)]
pub(super) enum Depth {
    FromRoot(u32),
    /// Below a match, wherever that is.
    FromMatch(u32),
    Any,
}

/// Groups of keys. A document must hold one of each group.
#[derive(Debug, Clone, Default)]
pub(super) struct Needs(Vec<Vec<(u32, Depth)>>);

/// The same, ready to be tested, the most telling group first.
#[derive(Debug, Clone)]
pub(super) struct Sieve(Vec<Vec<u16>>);

/// Depth 0 stands for any.
fn bit(fingerprint: u32, depth: u32) -> u16 {
    (fingerprint.wrapping_add(depth.wrapping_mul(0x2545_F491)) >> (32 - BITS.ilog2())) as u16
}

impl Depth {
    pub const MATCH: Self = Self::FromMatch(0);

    pub fn below(self, levels: u32) -> Self {
        match self {
            Self::FromRoot(depth) => Self::FromRoot(depth + levels),
            Self::FromMatch(depth) => Self::FromMatch(depth + levels),
            Self::Any => Self::Any,
        }
    }
}

impl KeySet {
    pub fn of(document: &Node<'_>) -> Self {
        let mut keys = Self([0; BITS / 64]);
        keys.add(document, 1);
        keys
    }

    fn add(&mut self, node: &Node<'_>, depth: u32) {
        match &node.data {
            Data::List(items) => items.iter().for_each(|item| self.add(item, depth + 1)),
            Data::Object(object) => {
                for member in object.iter() {
                    for bit in [0, depth].map(|depth| usize::from(bit(member.fingerprint(), depth))) {
                        self.0[bit / 64] |= 1 << (bit % 64);
                    }
                    if member.value.is_container() {
                        self.add(&member.value, depth + 1);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn passes(&self, sieve: &Sieve) -> bool {
        let has = |bit: &u16| self.0[usize::from(*bit) % BITS / 64] & 1 << (bit % 64) != 0;
        sieve.0.iter().all(|group| group.iter().any(has))
    }
}

impl Needs {
    pub fn one_of<'k>(keys: impl IntoIterator<Item = &'k str>, depth: Depth) -> Self {
        let group: Vec<_> =
            keys.into_iter().take(MOST_ALTERNATIVES + 1).map(|key| (fingerprint(key), depth)).collect();
        Self(if group.len() > MOST_ALTERNATIVES { Vec::new() } else { vec![group] })
    }

    pub fn all(each: impl IntoIterator<Item = Self>) -> Self {
        Self(each.into_iter().flat_map(|needs| needs.0).collect())
    }

    /// What is needed whichever of the alternatives applies.
    pub fn any(alternatives: impl IntoIterator<Item = Self>) -> Self {
        let mut alternatives: Vec<_> = alternatives.into_iter().collect();
        if let [only] = &mut alternatives[..] {
            return std::mem::take(only);
        }
        let innermost: Option<Vec<_>> = alternatives.into_iter().map(|mut needs| needs.0.pop()).collect();
        Self(innermost.map(|groups| groups.concat()).into_iter().collect())
    }

    pub fn for_matches_at(&self, matches: Depth) -> Sieve {
        let place = |(fingerprint, depth): &(u32, Depth)| match (*depth, matches) {
            (Depth::FromRoot(depth), _) => bit(*fingerprint, depth),
            (Depth::FromMatch(levels), Depth::FromRoot(depth)) => bit(*fingerprint, depth + levels),
            _ => bit(*fingerprint, 0),
        };
        Sieve(self.0.iter().rev().map(|group| group.iter().map(place).collect()).collect())
    }
}
