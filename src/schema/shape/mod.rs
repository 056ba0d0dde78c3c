//! What a schema expects at each place, with `$ref` and `allOf` folded in.
//!
//! Shapes only propose repairs. The validator alone decides what is valid.

mod compile;
mod kinds;

use std::sync::OnceLock;

use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

pub(super) use compile::compile;
pub(super) use kinds::Kinds;

use crate::support::spelling::LooseMap;
use crate::tree::{Node, Object};

pub(crate) type ShapeId = usize;
pub(super) const ANYTHING: ShapeId = 0;

#[derive(Debug)]
pub(super) struct Shape {
    /// The subschemas that apply here, as pointers.
    pub locations: Vec<String>,
    pub kinds: Kinds,
    pub options: Option<Vec<Value>>,
    pub option_spellings: Spellings,
    pub properties: IndexMap<String, Property, foldhash::fast::RandomState>,
    pub key_spellings: Spellings,
    pub patterns: Vec<(Regex, ShapeId)>,
    /// The shape of members that are not named; `None` if there may be none.
    pub others: Option<ShapeId>,
    pub first_items: Vec<ShapeId>,
    pub items: ShapeId,
    pub unions: Vec<Vec<ShapeId>>,
    pub conditions: Vec<Condition>,
    pub title: Option<String>,
    /// What may stand here in words, once a problem has needed it.
    pub summary: OnceLock<String>,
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

/// The schema's own spelling of a name, unless two of its names differ only in spelling.
#[derive(Debug, Default)]
pub(super) struct Spellings(LooseMap<Option<String>>);

impl Spellings {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let mut spellings = LooseMap::<Option<String>>::default();
        for name in names {
            let is_alone = spellings.get(name).is_none_or(|known| known.as_deref() == Some(name));
            spellings.insert(name, is_alone.then(|| name.to_owned()));
        }
        Self(spellings)
    }

    pub fn of(&self, name: &str) -> Option<&str> {
        self.entry(name)?.as_deref()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    /// Some models escape each underscore, as Markdown does.
    fn entry(&self, name: &str) -> Option<&Option<String>> {
        self.0.get(name).or_else(|| name.contains('\\').then(|| self.0.get(&name.replace("\\_", "_")))?)
    }
}

impl Shape {
    fn unconstrained(locations: Vec<String>) -> Self {
        Self {
            locations,
            kinds: Kinds::ALL,
            options: None,
            option_spellings: Spellings::default(),
            properties: IndexMap::default(),
            key_spellings: Spellings::default(),
            patterns: Vec::new(),
            others: Some(ANYTHING),
            first_items: Vec::new(),
            items: ANYTHING,
            unions: Vec::new(),
            conditions: Vec::new(),
            title: None,
            summary: OnceLock::new(),
        }
    }

    /// Whether `node` has a type and, where there are options, a value that is allowed here.
    pub fn fits(&self, node: &Node<'_>) -> bool {
        self.kinds.has(Kinds::of(node))
            && self.options.as_ref().is_none_or(|options| options.iter().any(|option| node.equals(option)))
    }

    pub fn member(&self, key: &str) -> ShapeId {
        let by_pattern =
            || self.patterns.iter().find(|(pattern, _)| pattern.is_match(key)).map(|(_, shape)| *shape);
        self.properties
            .get(key)
            .map(|property| property.shape)
            .or_else(by_pattern)
            .or(self.others)
            .unwrap_or(ANYTHING)
    }

    /// The shape of each member of a small object, if the schema names them all. Most objects are such.
    pub fn named_members(&self, object: &Object<'_>) -> Option<[ShapeId; 12]> {
        let (mut ids, mut next) = ([ANYTHING; 12], 0);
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
