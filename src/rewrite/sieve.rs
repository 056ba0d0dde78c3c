//! Skips rules that cannot match. Most rules are about keys that a given reply does not have.

use crate::tree::{Data, Node};

const BITS: usize = 2048;
/// Past this many alternatives, testing them costs more than running the rule.
const MOST_ALTERNATIVES: usize = 48;

/// The keys of a document, hashed without regard to case and separators. It may claim too many.
pub(super) struct KeySet([u64; BITS / 64]);

/// Groups of keys. A document must hold one of each group.
#[derive(Debug, Clone, Default)]
pub(super) struct Needs(Vec<Vec<u16>>);

fn bit(key: &str) -> u16 {
    let letters = key.bytes().filter(u8::is_ascii_alphanumeric);
    let hash = letters.fold(0_u32, |hash, byte| hash.wrapping_mul(33) ^ u32::from(byte | 0x20));
    (hash.wrapping_mul(0x9E37_79B1) >> (32 - BITS.ilog2())) as u16
}

impl KeySet {
    pub fn of(document: &Node<'_>) -> Self {
        let mut keys = Self([0; BITS / 64]);
        keys.add(document);
        keys
    }

    fn add(&mut self, node: &Node<'_>) {
        match &node.data {
            Data::List(items) => items.iter().for_each(|item| self.add(item)),
            Data::Object(object) => {
                for member in object.iter() {
                    let bit = usize::from(bit(member.key()));
                    self.0[bit / 64] |= 1 << (bit % 64);
                    self.add(&member.value);
                }
            }
            _ => {}
        }
    }

    pub fn meets(&self, needs: &Needs) -> bool {
        let has = |bit: &u16| self.0[usize::from(*bit) / 64] & 1 << (bit % 64) != 0;
        needs.0.iter().rev().all(|group| group.iter().any(has))
    }
}

impl Needs {
    pub fn one_of<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        let group: Vec<_> = keys.into_iter().take(MOST_ALTERNATIVES + 1).map(bit).collect();
        Self(if group.len() > MOST_ALTERNATIVES { Vec::new() } else { vec![group] })
    }

    pub fn all(each: impl IntoIterator<Item = Self>) -> Self {
        Self(each.into_iter().flat_map(|needs| needs.0).collect())
    }

    /// What is needed whichever of the alternatives applies.
    pub fn any(alternatives: impl IntoIterator<Item = Self>) -> Self {
        let innermost: Option<Vec<_>> = alternatives.into_iter().map(|mut needs| needs.0.pop()).collect();
        Self(innermost.map(|groups| groups.concat()).into_iter().collect())
    }
}
