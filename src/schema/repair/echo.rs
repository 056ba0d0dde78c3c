//! Replies that look like the schema: a copy of it, or one with the answer under `properties`.

use super::Coercer;
use crate::report::{Action, Code, Grade};
use crate::schema::Schema;
use crate::schema::bundle::keywords::{TYPES, is_check, is_naming};
use crate::schema::shape::{Kinds, ShapeId};
use crate::syntax::SchemaHints;
use crate::tree::{Data, Node};

/// Whether a key may stand beside `properties` at the top of a schema.
fn is_top_keyword(key: &str) -> bool {
    matches!(key, "type" | "required" | "title" | "description" | "additionalProperties")
        || is_naming(key) && key != "id"
}

/// Whether `node` describes a value instead of being one.
fn is_subschema(node: &Node<'_>) -> bool {
    let is_type = |name: &Node<'_>| name.as_str().is_some_and(|name| TYPES.contains(&name));
    let has_type =
        node.get("type").is_some_and(|kind| is_type(kind) || kind.children().any(|(_, name)| is_type(name)));
    let only_describes = || {
        node.as_object().is_some()
            && node.children().all(|(key, _)| matches!(key, Some("title" | "description")))
    };
    has_type
        || is_type(node)
        || ["$ref", "anyOf", "oneOf", "allOf", "enum", "const"].iter().any(|key| node.get(key).is_some())
        || only_describes()
}

/// Whether `node` is a schema's keywords around `properties` that hold values.
fn holds_answer(node: &Node<'_>) -> bool {
    let has_values = |properties: &Node<'_>| {
        properties.as_object().is_some_and(|members| {
            members.len() > 0 && !members.iter().any(|member| is_subschema(&member.value))
        })
    };
    node.get("properties").is_some_and(has_values)
        && node.get("type").is_none_or(|kind| kind.as_str() == Some("object"))
        && node.children().all(|(key, _)| key.is_some_and(|key| key == "properties" || is_top_keyword(key)))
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
        let has_field = || {
            node.children().any(|(key, _)| {
                key.is_some_and(|key| {
                    self.names_exactly_at_root(key) && !is_top_keyword(key) && !is_check(key)
                })
            })
        };
        let looks_like_schema = describes && has_keywords() && !is_free_form && !has_field();
        let is_exact_copy = || node.child_count() > 1 && node.equals(&self.source);
        looks_like_schema && !self.wraps_answer(node) || is_exact_copy()
    }

    /// Whether `node` is `{"type": "object", "properties": ANSWER}` or the like.
    /// A `title` beside `properties` may be the answer's own field, unless it is the schema's title.
    pub(super) fn wraps_answer(&self, node: &Node<'_>) -> bool {
        let is_keyword = |(key, value): (Option<&str>, &Node<'_>)| {
            key.is_some_and(|key| {
                !self.names_at_root(key) || self.source.get(key).is_some_and(|own| value.equals(own))
            })
        };
        let names_key = |properties: &Node<'_>| {
            properties.children().any(|(key, _)| key.is_some_and(|key| self.names_at_root(key)))
        };
        node.get("properties").is_some_and(names_key) && holds_answer(node) && node.children().all(is_keyword)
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
        for position in 0..object.len() {
            let key =
                object.at(position).map(|member| member.key().to_owned()).filter(|key| key != "properties");
            if let Some((key, value)) = key.zip(object.value_mut(position)) {
                let values = [value.to_value(), serde_json::Value::Null];
                self.findings.repaired(Code::Wrapper, Action::Remove, format!("/{key}"), values, Grade::Safe);
                value.data = Data::Gone;
            }
        }
        object.retain(|value| !value.is_gone());
        true
    }
}
