//! Replies that look like the schema: a copy of it, or one with the answer under `properties`.

use serde_json::Value;

use super::Coercer;
use crate::report::{Action, Code, Grade};
use crate::schema::Schema;
use crate::schema::bundle::keywords::{TYPES, is_check, is_naming};
use crate::schema::shape::{Kinds, ShapeId};
use crate::syntax::SchemaHints;
use crate::tree::Node;

/// Whether a key may stand beside `properties` at the top of a schema.
fn is_top_keyword(key: &str) -> bool {
    matches!(key, "type" | "required" | "title" | "description" | "additionalProperties")
        || is_naming(key) && key != "id"
}

fn keys<'n>(node: &'n Node<'_>) -> impl Iterator<Item = &'n str> {
    node.children().filter_map(|(key, _)| key)
}

/// Whether `node` describes a value instead of being one.
fn is_subschema(node: &Node<'_>) -> bool {
    let is_type = |name: &Node<'_>| name.as_str().is_some_and(|name| TYPES.contains(&name));
    let has_type =
        node.get("type").is_some_and(|kind| is_type(kind) || kind.children().any(|(_, name)| is_type(name)));
    let only_describes =
        node.as_object().is_some() && keys(node).all(|key| matches!(key, "title" | "description"));
    has_type
        || is_type(node)
        || ["$ref", "anyOf", "oneOf", "allOf", "enum", "const"].iter().any(|key| node.get(key).is_some())
        || only_describes
}

impl Schema {
    /// Whether `node` is a schema where data was asked for.
    pub fn is_echoed_in(&self, node: &Node<'_>) -> bool {
        let has = |key: &str| node.get(key).is_some() && !self.names_at_root(key);
        let describes = ["properties", "items", "anyOf", "oneOf", "$ref"].into_iter().any(has);
        let is_typed = || matches!(node.get("type").and_then(Node::as_str), Some("object" | "array"));
        let has_keywords =
            || is_typed() || ["$schema", "$defs", "definitions", "required"].into_iter().any(has);
        let is_free_form = !self.names_any_at_root() && self.shapes[self.root].kinds.has(Kinds::OBJECT);
        let is_field = |key| self.names_exactly_at_root(key) && !is_top_keyword(key) && !is_check(key);
        let looks_like_schema = describes && has_keywords() && !is_free_form && !keys(node).any(is_field);
        let is_exact_copy = || node.child_count() > 1 && node.equals(&self.source);
        looks_like_schema && !self.wraps_answer(node) || is_exact_copy()
    }

    /// Whether `node` is `{"type": "object", "properties": ANSWER}` or the like.
    /// A `title` beside `properties` may be the answer's own field, unless it is the schema's title.
    pub(super) fn wraps_answer(&self, node: &Node<'_>) -> bool {
        let is_keyword = |key: &str| {
            let is_copied =
                || self.source.get(key).zip(node.get(key)).is_some_and(|(own, value)| value.equals(own));
            (key == "properties" || is_top_keyword(key)) && (!self.names_at_root(key) || is_copied())
        };
        let Some(answer) = node.get("properties") else { return false };
        keys(answer).any(|key| self.names_at_root(key))
            && !answer.children().any(|(_, value)| is_subschema(value))
            && node.get("type").is_none_or(|kind| kind.as_str() == Some("object"))
            && keys(node).all(is_keyword)
    }
}

impl Coercer<'_> {
    /// Leaves `properties` as the root's only key, to be unwrapped as any wrapper is. False if there were no others.
    pub(super) fn drop_keywords(&mut self, node: &mut Node<'_>, id: ShapeId) -> bool {
        let is_root = id == self.schema.root && self.pointer.is_empty();
        if !is_root || node.child_count() < 2 || !self.schema.wraps_answer(node) {
            return false;
        }
        let Some(object) = node.as_object_mut() else { return false };
        for member in std::mem::take(object) {
            if member.key() == "properties" {
                object.push(member);
                continue;
            }
            let (place, values) =
                (self.place_of(member.key(), member.at), [member.value.to_value(), Value::Null]);
            self.findings.repaired(Code::Wrapper, Action::Remove, place, values, Grade::Safe);
        }
        true
    }
}
