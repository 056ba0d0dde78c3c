//! Finds a key among the members of a large object, without a copy of the keys.

use std::hash::BuildHasher;

use hashbrown::HashTable;

#[derive(Debug, Clone)]
pub(super) struct Index {
    /// A key's hash and its position. With the hash at hand, growing reads no key.
    table: HashTable<(u32, u32)>,
    hasher: foldhash::quality::RandomState,
}

/// The table reads both the high and the low bits of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    pub fn of<'k>(keys: impl ExactSizeIterator<Item = &'k str>) -> Self {
        let mut index = Self { table: HashTable::with_capacity(keys.len()), hasher: Default::default() };
        keys.enumerate().for_each(|(position, key)| index.insert(key, position));
        index
    }

    fn hash(&self, key: &str) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    pub fn find(&self, key: &str, is_at: impl Fn(usize) -> bool) -> Option<usize> {
        let hash = self.hash(key);
        let found = self.table.find(widen(hash), |entry| entry.0 == hash && is_at(entry.1 as usize));
        found.map(|entry| entry.1 as usize)
    }

    pub fn insert(&mut self, key: &str, position: usize) {
        let hash = self.hash(key);
        self.table.insert_unique(widen(hash), (hash, position as u32), |entry| widen(entry.0));
    }

    pub fn remove(&mut self, key: &str, position: usize) {
        let hash = self.hash(key);
        if let Ok(entry) = self.table.find_entry(widen(hash), |entry| *entry == (hash, position as u32)) {
            entry.remove();
        }
    }
}
