//! The places of a document that were rejected, and so may be repaired. An accepted value is left alone.

use std::collections::BTreeMap;

use crate::syntax::number;
use crate::tree::{Node, Style, parse_pointer};

/// A tree of keys and indices, like the document's own.
#[derive(Debug, Default)]
pub(crate) struct Focus {
    pub(in crate::schema) is_here: bool,
    /// Whether all places below are as this one is.
    pub is_uniform: bool,
    below: BTreeMap<String, Focus>,
}

impl Focus {
    pub const EVERYWHERE: &Self = &Self { is_here: true, is_uniform: true, below: BTreeMap::new() };
    /// Nowhere, since the schema accepts the document.
    pub const VALID: &Self = &Self { is_here: false, is_uniform: true, below: BTreeMap::new() };
    /// Nowhere, since the caller's own validator accepts the value.
    pub const NOWHERE: &Self = &Self { is_here: false, is_uniform: false, below: BTreeMap::new() };

    pub fn add(&mut self, pointer: &str) -> &mut Self {
        let end = parse_pointer(pointer).fold(self, |focus, key| focus.below.entry(key.into()).or_default());
        end.is_here = true;
        end
    }

    /// Whether `node`, which stands here, needs no repair. A number past 64 bits is a string in the tree, so only
    /// the caller's own validator, which gets its digits, can accept one.
    pub(super) fn accepts(&self, node: &Node<'_>) -> bool {
        !self.is_here
            && (node.origin.style != Style::Unrepresentable || !self.is_uniform && number::is_oversized(node))
    }

    pub(super) fn is_nowhere(&self) -> bool {
        !self.is_here && self.below.is_empty()
    }

    pub(super) fn on_member(&self, key: &str) -> &Self {
        if self.is_uniform { self } else { self.below.get(key).unwrap_or(Self::NOWHERE) }
    }

    pub(super) fn on_item(&self, index: usize) -> &Self {
        if self.below.is_empty() { self.on_member("") } else { self.on_member(&index.to_string()) }
    }
}
