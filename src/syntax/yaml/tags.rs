//! What a tag means for JSON data, and when a leading `!` is only the start of a text.

use saphyr_parser::Tag;

use crate::tree::{Data, Node};

pub(super) const TAG_OR_TEXT: &str =
    "may be a YAML tag or part of the text; quote the value, or leave the tag out";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Text,
    /// A number, a boolean or null, even if it is quoted.
    Typed,
    /// It says no more than the collection's own form does.
    Collection,
    /// An application's own tag, which JSON has no place for.
    Foreign,
}

pub(super) fn meaning(tag: &Tag) -> Meaning {
    match core_name(tag) {
        Some("str" | "timestamp" | "binary") => Meaning::Text,
        Some("int" | "float" | "bool" | "null") => Meaning::Typed,
        Some("seq" | "map" | "set" | "omap" | "pairs") => Meaning::Collection,
        None if written(tag) == "!" => Meaning::Text,
        _ => Meaning::Foreign,
    }
}

fn core_name(tag: &Tag) -> Option<&str> {
    if tag.is_yaml_core_schema() { Some(&tag.suffix) } else { tag.suffix.strip_prefix("tag:yaml.org,2002:") }
}

pub(super) fn written(tag: &Tag) -> String {
    core_name(tag).map_or_else(|| format!("{}{}", tag.handle, tag.suffix), |name| format!("!!{name}"))
}

/// Whether `node` has the type that a `Typed` tag gives it.
pub(super) fn fits(tag: &Tag, node: &Node<'_>) -> bool {
    match (core_name(tag), &node.data) {
        (Some("int"), Data::Number(number)) => !number.is_f64(),
        (Some("float"), Data::Number(_)) | (Some("bool"), Data::Bool(_)) | (Some("null"), Data::Null) => true,
        _ => node.origin.style == crate::tree::Style::Unrepresentable,
    }
}

/// Whether `word` has the form of an application's tag, unlike `!=` or `!(a`.
pub(super) fn is_local_tag(word: &str) -> bool {
    word.strip_prefix('!').is_some_and(|name| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.:/!%".contains(c))
    })
}

/// What follows the anchors and the certain tags that start `text`.
pub(super) fn after_properties(mut text: &str) -> &str {
    for _ in 0..2 {
        let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let is_anchor = word.strip_prefix('&').is_some_and(is_name);
        let is_core_tag = word.strip_prefix("!!").is_some_and(|name| name.starts_with(char::is_lowercase));
        if is_anchor || is_core_tag || word.starts_with("!<") {
            text = rest.trim_ascii_start();
        }
    }
    text
}

pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}
