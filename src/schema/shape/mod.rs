//! What a schema expects at each place, with `$ref` and `allOf` folded in.
//!
//! Shapes only propose repairs. The validator alone decides what is valid.

mod annotations;
mod choices;
mod compile;
mod kinds;
mod names;
pub(super) mod symbols;

use std::sync::OnceLock;

use indexmap::IndexMap;

use annotations::Annotations;
pub(super) use choices::{Options, Union, text_of};
pub(super) use compile::{below, compile, item_locations};
pub(super) use kinds::Kinds;
pub(super) use names::Spellings;

use super::validate::formats::KeyPattern;
use crate::tree::{Node, Object};

pub(super) type ShapeId = usize;
/// The shape of a value that the schema says nothing about.
pub(super) const ANYTHING: ShapeId = 0;
/// In members.
const SMALL_OBJECT: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Keyword {
    Default,
    Description,
    Examples,
    Format,
    /// Inclusive or not.
    Maximum,
}

impl Keyword {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "default" => Self::Default,
            "description" => Self::Description,
            "examples" => Self::Examples,
            "format" => Self::Format,
            "maximum" | "exclusiveMaximum" => Self::Maximum,
            _ => return None,
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Shape {
    /// The subschemas that apply here, as pointers.
    pub locations: Vec<String>,
    /// Those, and all that they bring in through `$ref` and `allOf`.
    pub parts: Vec<String>,
    /// Their keywords that are asked about for each value, and too often to look up by pointer.
    pub keywords: Vec<(Keyword, serde_json::Value)>,
    pub kinds: Kinds,
    pub options: Option<Options>,
    pub properties: IndexMap<String, Property, foldhash::fast::RandomState>,
    /// How many of them are required.
    pub required: usize,
    pub key_spellings: Spellings,
    pub patterns: Vec<(KeyPattern, ShapeId)>,
    /// The shape of members that are not named; `None` if there may be none.
    pub others: Option<ShapeId>,
    pub first_items: Vec<ShapeId>,
    pub items: ShapeId,
    pub unions: Vec<Union>,
    pub conditions: Vec<Condition>,
    /// Whether it is a branch of a union, or the test of a condition.
    pub is_choice: bool,
    pub notes: Annotations,
    /// These three are computed when first needed; see the methods of `Schema`.
    pub summary: OnceLock<String>,
    pub variants: OnceLock<Vec<ShapeId>>,
    pub keys_of_variants: OnceLock<Spellings>,
}

#[derive(Debug)]
pub(super) struct Property {
    pub shape: ShapeId,
    pub required: bool,
}

#[derive(Debug)]
pub(super) struct Condition {
    pub test: Test,
    pub then: ShapeId,
    pub otherwise: ShapeId,
}

#[derive(Debug)]
pub(super) enum Test {
    Matches(ShapeId),
    HasKey(String),
}

impl Shape {
    /// Whether it only chooses among branches: an `anyOf` with no `properties` beside it.
    pub fn is_bare_union(&self) -> bool {
        !self.unions.is_empty() && self.properties.is_empty()
    }

    /// Whether it says itself which values it takes, and does not leave that to the branches of a union.
    pub fn is_concrete(&self) -> bool {
        self.unions.is_empty() || self.options.is_some()
    }

    /// Whether it gives a shape to any member or item.
    pub fn has_children(&self) -> bool {
        !self.properties.is_empty() || self.is_map() || self.items != ANYTHING || !self.first_items.is_empty()
    }

    /// Whether it takes a string that need not be an option, a date or a time.
    pub fn takes_any_text(&self) -> bool {
        self.kinds.has(Kinds::STRING) && self.options.is_none() && self.notes.temporal.is_none()
    }

    /// Whether `node` has a type and, where there are options, a value that is allowed here.
    pub fn fits(&self, node: &Node<'_>) -> bool {
        self.kinds.has(Kinds::of(node)) && self.options.as_ref().is_none_or(|options| options.has(node))
    }

    pub fn has_option_like(&self, text: &str) -> bool {
        self.options.as_ref().is_some_and(|options| options.spellings.contains(text))
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.properties.keys().map(String::as_str)
    }

    /// Its fields, and the other keys that it reads, such as aliases.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields().chain(self.notes.other_keys.iter().map(String::as_str))
    }

    /// Whether `key`, in just this spelling, has a meaning here.
    pub fn reads(&self, key: &str) -> bool {
        self.properties.contains_key(key)
            || self.patterns.iter().any(|(pattern, _)| pattern.is_match(key))
            || self.notes.other_keys.iter().any(|other| other == key)
    }

    /// Whether it reads `key`, or has a shape for the values of all other keys.
    pub fn declares(&self, key: &str) -> bool {
        self.reads(key) || self.member(key) != ANYTHING
    }

    /// Whether the keys are data, as in `dict[str, int]`, and only the values have a shape.
    pub fn is_map(&self) -> bool {
        self.others.is_some_and(|others| others != ANYTHING)
            || self.properties.is_empty() && !self.patterns.is_empty()
    }

    pub fn member(&self, key: &str) -> ShapeId {
        let named = self.properties.get(key).map(|property| property.shape);
        let by_pattern = || Some(self.patterns.iter().find(|(pattern, _)| pattern.is_match(key))?.1);
        named.or_else(by_pattern).or(self.others).unwrap_or(ANYTHING)
    }

    /// The shape of each member of a small object, if the schema names them all. Most objects are such.
    pub fn named_members(&self, object: &Object<'_>) -> Option<[ShapeId; SMALL_OBJECT]> {
        let (mut ids, mut next) = ([ANYTHING; SMALL_OBJECT], 0);
        for (id, member) in ids.get_mut(..object.len())?.iter_mut().zip(object.iter()) {
            // Models tend to keep the schema's order.
            let is_next = self.properties.get_index(next).is_some_and(|(key, _)| key == member.key());
            let index = if is_next { next } else { self.properties.get_index_of(member.key())? };
            (*id, next) = (self.properties[index].shape, index + 1);
        }
        Some(ids)
    }

    pub fn item(&self, index: usize) -> ShapeId {
        self.first_items.get(index).copied().unwrap_or(self.items)
    }
}
