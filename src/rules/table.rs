//! Lookup tables.

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::query::prefilter::{Depth, RequiredKeys};
use crate::support::spelling::{LooseMap, nearest};
use crate::support::{At, Invalid};

/// The name of a table, a table written in place, or a list of names that each stand for themselves.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the name of a table, a table, or a list of names")]
pub(crate) enum TableSpec {
    Named(String),
    Names(Vec<String>),
    Entries(IndexMap<String, Value>),
}

/// Values by name, looked up ignoring case, spaces, `-` and `_`.
#[derive(Debug, Default)]
pub(crate) struct Table {
    entries: Vec<(String, Value)>,
    positions: LooseMap<usize>,
}

impl Table {
    pub fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self, Invalid> {
        let mut table = Self::default();
        for (name, value) in entries {
            if let Some(other) = table.get(&name).filter(|other| **other != value) {
                let message =
                    format!("case and separators do not count, so this is also the entry for {other}");
                return Err(message).at(&name);
            }
            table.insert(name, value);
        }
        Ok(table)
    }

    /// Adds an entry, in place of any that is spelled alike.
    pub(super) fn insert(&mut self, name: String, value: Value) {
        if let Some(position) = self.positions.get(&name) {
            self.entries[*position] = (name, value);
        } else {
            self.positions.insert(&name, self.entries.len());
            self.entries.push((name, value));
        }
    }

    pub fn extend(&mut self, other: Self) {
        other.entries.into_iter().for_each(|(name, value)| self.insert(name, value));
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.positions.get(name).map(|position| &self.entries[*position].1)
    }

    /// Unlike in `get`, case and separators count.
    pub fn has_exactly(&self, name: &str) -> bool {
        self.positions.get(name).is_some_and(|position| self.entries[*position].0 == name)
    }

    pub fn entries(&self) -> &[(String, Value)] {
        &self.entries
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    /// The first names, for a message.
    pub(super) fn listing(&self) -> String {
        self.names().take(6).chain((self.entries.len() > 6).then_some("…")).join(", ")
    }

    /// Points out an entry that nearly spells one of the names that were `found`.
    pub(super) fn near_miss<'f>(&self, found: impl IntoIterator<Item = &'f str>) -> String {
        let pair = found.into_iter().find_map(|found| Some((nearest(found, self.names())?, found)));
        pair.map(|(own, found)| format!("; is `{own}` meant to be `{found}`?")).unwrap_or_default()
    }

    pub(super) fn required_keys(&self, depth: Depth) -> RequiredKeys {
        RequiredKeys::one_of(self.names(), depth)
    }

    /// The first chain of entries that leads back to itself, as a fault of the entry that starts it.
    pub(super) fn cycle_fault(&self) -> Option<Invalid> {
        let next = |position: usize| {
            let next = *self.positions.get(self.entries[position].1.as_str()?)?;
            (next != position).then_some(next)
        };
        let mut is_seen = vec![false; self.entries.len()];
        (0..self.entries.len()).find_map(|start| {
            let chain = std::iter::successors(Some(start), |position| next(*position));
            let chain: Vec<_> = chain.take_while(|at| !std::mem::replace(&mut is_seen[*at], true)).collect();
            let again = next(*chain.last()?)?;
            let cycle = &chain[chain.iter().position(|position| *position == again)?..];
            let names = cycle.iter().chain([&again]).map(|position| &self.entries[*position].0).join(" -> ");
            Err::<(), _>(format!("these aliases form a cycle: {names}")).at(&self.entries[again].0).err()
        })
    }
}
