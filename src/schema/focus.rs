//! The places of a document at which a repair is called for.

use std::collections::BTreeMap;

use crate::tree::parse_pointer;

/// Follows the document's own structure. A value that is accepted as it stands keeps its data.
#[derive(Debug, Default)]
pub(crate) struct Focus {
    is_here: bool,
    is_everywhere: bool,
    below: BTreeMap<String, Focus>,
}

impl Focus {
    pub const EVERYWHERE: &Self = &Self { is_here: true, is_everywhere: true, below: BTreeMap::new() };
    pub const NOWHERE: &Self = &Self { is_here: false, is_everywhere: false, below: BTreeMap::new() };

    pub fn add(&mut self, pointer: &str) {
        parse_pointer(pointer)
            .fold(self, |focus, token| focus.below.entry(token.into()).or_default())
            .is_here = true;
    }

    pub(super) fn is_here(&self) -> bool {
        self.is_here
    }

    pub(super) fn is_nowhere(&self) -> bool {
        !self.is_here && self.below.is_empty()
    }

    pub(super) fn on_member(&self, key: &str) -> &Self {
        if self.is_everywhere { self } else { self.below.get(key).unwrap_or(Self::NOWHERE) }
    }

    pub(super) fn on_item(&self, index: usize) -> &Self {
        if self.below.is_empty() { self.on_member("") } else { self.on_member(&index.to_string()) }
    }
}
