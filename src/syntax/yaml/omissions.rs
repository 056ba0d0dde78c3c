//! Finds `- ...` in the place of items that were left out. To YAML it is a valid string.

use crate::syntax::{OMITTED, Parsed, Unreadable};
use crate::tree::{Node, Style};

pub(super) fn refuse_omissions(documents: Vec<Parsed<'_>>) -> Result<Vec<Parsed<'_>>, Unreadable> {
    let first = documents.iter().find_map(|document| dots_in(&document.root));
    first.map_or(Ok(documents), |at| Err(Unreadable::syntax(at, OMITTED)))
}

/// The offset of the first unquoted item of dots.
fn dots_in(node: &Node<'_>) -> Option<usize> {
    node.children().find_map(|(key, child)| match child.as_str() {
        Some(text) if key.is_none() && child.origin.style == Style::Plain && is_dots(text) => {
            Some(child.origin.start as usize)
        }
        _ => child.is_container().then(|| dots_in(child))?,
    })
}

/// Dots alone, or with a count after them.
fn is_dots(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("...").or_else(|| text.strip_prefix('…')) else { return false };
    rest.is_empty() || rest.starts_with([' ', '(']) && rest.contains(char::is_numeric)
}
