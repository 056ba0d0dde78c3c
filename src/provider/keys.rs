//! Looks up the vocabulary's keys. An SDK's object has null for each field that is absent, so null counts as absent.

use serde_json::Value;

use crate::tree::Node;
use crate::vocabulary::Key;

fn position(node: &Node<'_>, spellings: &[String]) -> Option<usize> {
    spellings.iter().find_map(|step| match node.as_object() {
        Some(object) => object.position(step),
        None => step.parse().ok(),
    })
}

/// What `key` leads to, even if that is null.
pub(super) fn find<'n, 'a>(key: &Key, node: &'n Node<'a>) -> Option<&'n Node<'a>> {
    let found = key.steps.iter().try_fold(node, |node, step| Some(node.child(position(node, step)?)?.1))?;
    let has_value = |value: &String| match found.as_str() {
        Some(text) => text == value,
        None => serde_json::from_str(value).is_ok_and(|value| found.equals(&value)),
    };
    key.value.as_ref().is_none_or(has_value).then_some(found)
}

pub(super) fn all<'n, 'a>(keys: &[Key], node: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    keys.iter().filter_map(|key| find(key, node)).filter(|found| !found.is_null())
}

/// Whether one of the `keys` is there, with the value that it asks for.
pub(super) fn has(keys: &[Key], node: &Node<'_>) -> bool {
    all(keys, node).next().is_some()
}

/// The first text under one of the `keys` that is not empty.
pub(super) fn text<'n>(keys: &[Key], node: &'n Node<'_>) -> Option<&'n str> {
    all(keys, node).filter_map(Node::as_str).find(|text| !text.is_empty())
}

/// Takes out the list or the object that `key` leads to.
pub(super) fn take<'a>(key: &Key, node: &mut Node<'a>) -> Option<Node<'a>> {
    let found = key.steps.iter().try_fold(node, |node, step| node.child_mut(position(node, step)?))?;
    found.is_container().then(|| std::mem::take(found))
}

/// As [`all`], in a plain value.
pub(super) fn in_value<'v>(keys: &[Key], value: &'v Value) -> impl Iterator<Item = &'v Value> {
    let member = |value: &'v Value, step: &Vec<String>| step.iter().find_map(|key| value.get(key));
    keys.iter().filter_map(move |key| key.steps.iter().try_fold(value, member)).filter(|at| !at.is_null())
}

pub(super) fn is_among(types: &[String], kind: Option<&str>) -> bool {
    types.iter().any(|own| Some(&**own) == kind)
}
