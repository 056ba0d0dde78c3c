//! What the readers may ask about the document that is wanted.

use crate::tree::Node;

/// The readers use the schema to tell data from prose, and to place a badly indented line. Keys are compared
/// without case and separators, unless a method says `exactly`.
pub(crate) trait SchemaHints {
    /// Whether `key` has a place in the mapping at `path`, with or without a wrapper around the document.
    fn declares(&self, path: &[Option<&str>], key: &str) -> bool;

    fn names_at_root(&self, key: &str) -> bool;

    fn names_exactly_at_root(&self, key: &str) -> bool;

    /// False for a schema such as `{"type": "object"}`, which leaves the keys to the writer.
    fn names_any_at_root(&self) -> bool;

    fn names_anywhere(&self, key: &str) -> bool;

    /// False only if the root forbids `key`, as `additionalProperties: false` does.
    fn admits_at_root(&self, key: &str) -> bool;

    /// Whether the document may be a list.
    fn root_is_list(&self) -> bool;

    fn root_is_only_list(&self) -> bool;

    /// Whether `text`, as a whole reply, is a scalar that the schema asks for. Free text never is.
    fn root_takes_word(&self, text: &str) -> bool;

    /// Whether the whole document may be any string, and no object or list.
    fn root_is_text(&self) -> bool;

    /// Whether the root's member `key` may have the type of `node`.
    fn field_takes(&self, key: &str, node: &Node<'_>) -> bool;

    /// Whether `node` looks like an attempt at the document, valid or not.
    fn recognises(&self, node: &Node<'_>) -> bool;
}
