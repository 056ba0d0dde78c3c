//! `...` in the place of an item. Unlike in JSON, it parses.

use crate::tree::{Node, Style};

/// The offset of the first unquoted item of dots.
pub(super) fn dots_in(node: &Node<'_>) -> Option<usize> {
    node.children().find_map(|(key, child)| match child.as_str() {
        Some("..." | "…") if key.is_none() && child.origin.style == Style::Plain => {
            Some(child.origin.start as usize)
        }
        _ => dots_in(child),
    })
}
