//! The keys or options that a schema names, found by any spelling and by near misses.

use std::sync::OnceLock;

use crate::support::spelling::{LooseMap, nearest};

/// Up to this many names, a near miss is looked for among all of them.
const FEW: usize = 100;
/// Among more, only among this many on each side of it, in two orders.
const NEIGHBOURS: usize = 3;

#[derive(Debug, Default)]
pub(in crate::schema) struct Spellings {
    names: Vec<String>,
    /// `None` where two names differ only in spelling.
    by_spelling: LooseMap<Option<usize>>,
    /// In lower case, sorted from the front and from the back. One typo leaves one end of a name whole.
    sorted: OnceLock<[Vec<(String, usize)>; 2]>,
}

fn from_both_ends(name: &str) -> [String; 2] {
    let lower = name.to_lowercase();
    [lower.chars().rev().collect(), lower]
}

impl Spellings {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let mut all = Self::default();
        for name in names {
            let known = all.by_spelling.get(name).copied();
            if known.flatten().is_none_or(|index| all.names[index] != name) {
                all.by_spelling.insert(name, known.is_none().then_some(all.names.len()));
                all.names.push(name.into());
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The schema's own spelling of a name, unless two of its names differ only in spelling.
    pub fn of(&self, name: &str) -> Option<&str> {
        self.entry(name)?.map(|index| &*self.names[index])
    }

    pub fn contains(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    /// Some models escape each underscore, as Markdown does.
    fn entry(&self, name: &str) -> Option<&Option<usize>> {
        let unescaped = || name.contains('\\').then(|| self.by_spelling.get(&name.replace("\\_", "_")))?;
        self.by_spelling.get(name).or_else(unescaped)
    }

    /// The name that `typo` was most likely meant for, among those that are `possible`.
    pub fn nearest(&self, typo: &str, possible: impl Fn(&str) -> bool) -> Option<&str> {
        let among = |indices: &mut dyn Iterator<Item = usize>| {
            nearest(typo, indices.map(|index| &*self.names[index]).filter(|name| possible(name)))
        };
        if self.names.len() <= FEW {
            return among(&mut (0..self.names.len()));
        }
        let orders = self.sorted.get_or_init(|| {
            [0, 1].map(|end| {
                let keys = self.names.iter().map(|name| std::mem::take(&mut from_both_ends(name)[end]));
                let mut order: Vec<_> = keys.zip(0..).collect();
                order.sort_unstable();
                order
            })
        });
        let around = orders.iter().zip(from_both_ends(typo)).flat_map(|(order, key)| {
            let at = order.partition_point(|(other, _)| *other < key);
            &order[at.saturating_sub(NEIGHBOURS)..order.len().min(at + NEIGHBOURS)]
        });
        among(&mut around.map(|(_, index)| *index))
    }
}
