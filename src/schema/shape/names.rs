//! The keys or options that a schema names, found by any spelling and by near misses.

use std::sync::OnceLock;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::support::spelling::LooseMap;
use crate::vocabulary::FieldWords;

/// Up to this many names, a near miss is looked for among all of them.
const FEW: usize = 100;
/// Among more, only among this many on each side of it, in two orders.
const NEIGHBOURS: usize = 3;

#[derive(Debug, Default)]
pub(in crate::schema) struct Spellings {
    names: IndexSet<String, foldhash::fast::RandomState>,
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
            if let (index, true) = all.names.insert_full(name.into()) {
                all.by_spelling.insert(name, all.by_spelling.get(name).is_none().then_some(index));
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

    pub fn has_exactly(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Some models escape each underscore, as Markdown does.
    fn entry(&self, name: &str) -> Option<&Option<usize>> {
        let unescaped = || name.contains('\\').then(|| self.by_spelling.get(&name.replace("\\_", "_")))?;
        self.by_spelling.get(name).or_else(unescaped)
    }

    /// The name that `typo` was most likely meant for, among those that are `possible`.
    pub fn nearest(&self, typo: &str, words: &FieldWords, possible: impl Fn(&str) -> bool) -> Option<&str> {
        if self.names.len() <= FEW {
            return words.nearest(typo, self.names.iter().map(String::as_str).filter(|name| possible(name)));
        }
        let orders = self.sorted.get_or_init(|| {
            let keys = |end: usize| self.names.iter().map(move |name| from_both_ends(name)[end].clone());
            [0, 1].map(|end| keys(end).zip(0..).sorted_unstable().collect())
        });
        let around = orders.iter().zip(from_both_ends(typo)).flat_map(|(order, key)| {
            let at = order.partition_point(|(other, _)| *other < key);
            &order[at.saturating_sub(NEIGHBOURS)..order.len().min(at + NEIGHBOURS)]
        });
        words.nearest(typo, around.map(|(_, index)| &*self.names[*index]).filter(|name| possible(name)))
    }
}
