//! The places of a document at which a repair is called for.

use std::collections::BTreeMap;

use crate::syntax::number;
use crate::tree::{Node, Style, parse_pointer};

/// Follows the document's own structure. A value that is accepted as it stands keeps its data.
#[derive(Debug, Default)]
pub(crate) struct Focus {
    is_here: bool,
    /// Whether all places below are as this one is.
    is_uniform: bool,
    below: BTreeMap<String, Focus>,
}

impl Focus {
    pub const EVERYWHERE: &Self = &Self { is_here: true, is_uniform: true, below: BTreeMap::new() };
    /// Of a document that the schema accepts.
    pub const VALID: &Self = &Self { is_here: false, is_uniform: true, below: BTreeMap::new() };
    /// Of a value that a judge accepts.
    pub const NOWHERE: &Self = &Self { is_here: false, is_uniform: false, below: BTreeMap::new() };

    pub fn add(&mut self, pointer: &str) {
        parse_pointer(pointer)
            .fold(self, |focus, token| focus.below.entry(token.into()).or_default())
            .is_here = true;
    }

    pub(crate) fn is_here(&self) -> bool {
        self.is_here
    }

    /// Whether `node`, which stands here, needs no repair. The validator takes a number that the tree cannot hold
    /// for a string, so only a judge can accept one.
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
