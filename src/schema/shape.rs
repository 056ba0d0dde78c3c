//! What a schema expects at each place, with `$ref` and `allOf` folded in.
//!
//! Shapes only propose repairs. The validator alone decides what is valid.

use std::sync::OnceLock;

use foldhash::HashMap;
use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

use super::refs::Refs;
use crate::spelling::LooseMap;
use crate::tree::{Data, Node, Object, push_token};

/// `allOf` can combine subschemas in very many ways; past this, a place is left to the validator.
const MOST_SHAPES: usize = 20_000;

pub(crate) type ShapeId = usize;
pub(super) const ANYTHING: ShapeId = 0;

/// A set of JSON types.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(12);
    pub const STRING: Self = Self(16);
    pub const LIST: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ALL: Self = Self(127);

    pub fn of(node: &Node<'_>) -> Self {
        match &node.data {
            Data::Null | Data::Gone => Self::NULL,
            Data::Bool(_) => Self::BOOLEAN,
            Data::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => {
                Self::FRACTION
            }
            Data::Number(_) => Self::INTEGER,
            Data::String(_) => Self::STRING,
            Data::List(_) => Self::LIST,
            Data::Object(_) => Self::OBJECT,
        }
    }

    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::LIST,
            Some("object") => Self::OBJECT,
            _ => name.as_array().map_or(Self::ALL, |names| names.iter().map(Self::named).collect()),
        }
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn keep(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl FromIterator<Kinds> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kinds>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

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
        self.0.get(name)?.as_deref()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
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

/// Every shape of `schema`; the root's is the last returned value.
pub(super) fn compile(schema: &Value, refs: &Refs) -> (Vec<Shape>, ShapeId) {
    let mut compiler = Compiler { schema, refs, shapes: Vec::new(), ids: HashMap::default() };
    compiler.id(Vec::new());
    let root = compiler.id(vec![String::new()]);
    let mut next = root;
    while next < compiler.shapes.len() {
        compiler.shapes[next] = compiler.build(compiler.shapes[next].locations.clone());
        next += 1;
    }
    let mut shapes = compiler.shapes;
    // A union allows only what some branch does. Later shapes are mostly the branches of earlier ones.
    for id in (0..shapes.len()).rev().cycle().take(shapes.len() * 3) {
        for index in 0..shapes[id].unions.len() {
            let allowed = shapes[id].unions[index].iter().map(|branch| shapes[*branch].kinds).collect();
            shapes[id].kinds.keep(allowed);
        }
    }
    (shapes, root)
}

struct Compiler<'s> {
    schema: &'s Value,
    refs: &'s Refs,
    shapes: Vec<Shape>,
    ids: HashMap<Vec<String>, ShapeId>,
}

fn below(location: &str, keys: &[&str]) -> String {
    let mut pointer = location.to_owned();
    keys.iter().for_each(|key| push_token(&mut pointer, key));
    pointer
}

fn entries(list: Option<&Value>) -> impl Iterator<Item = (String, &Value)> {
    list.and_then(Value::as_array)
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, entry)| (index.to_string(), entry))
}

fn members(object: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    object.and_then(Value::as_object).into_iter().flatten()
}

impl<'s> Compiler<'s> {
    /// The id of the shape where all of `locations` apply; it is built later, which allows recursion.
    fn id(&mut self, locations: Vec<String>) -> ShapeId {
        if let Some(id) = self.ids.get(&locations) {
            return *id;
        }
        if self.shapes.len() >= MOST_SHAPES {
            return ANYTHING;
        }
        self.ids.insert(locations.clone(), self.shapes.len());
        self.shapes.push(Shape::unconstrained(locations));
        self.shapes.len() - 1
    }

    /// `locations`, and all that they bring in through `$ref` and `allOf`.
    fn parts(&self, locations: &[String]) -> IndexMap<String, &'s Value> {
        let (mut parts, mut pending) = (IndexMap::new(), locations.iter().rev().cloned().collect::<Vec<_>>());
        while let Some(location) = pending.pop() {
            let Some(part) = self.schema.pointer(&location).filter(|_| !parts.contains_key(&location)) else {
                continue;
            };
            pending.extend(self.refs.target(part, &location));
            pending.extend(entries(part.get("allOf")).map(|(index, _)| below(&location, &["allOf", &index])));
            parts.insert(location, part);
        }
        parts
    }

    fn build(&mut self, locations: Vec<String>) -> Shape {
        let parts = self.parts(&locations);
        let mut shape = Shape::unconstrained(locations);
        for part in parts.values() {
            shape.kinds.keep(part.get("type").map_or(Kinds::ALL, Kinds::named));
            shape.title = shape.title.or_else(|| Some(part.get("title")?.as_str()?.into()));
            let listed =
                part.get("const").map(std::slice::from_ref).or_else(|| Some(part.get("enum")?.as_array()?));
            match (&mut shape.options, listed) {
                (Some(options), Some(listed)) => options.retain(|option| listed.contains(option)),
                (None, Some(listed)) => shape.options = Some(listed.to_vec()),
                (_, None) => {}
            }
        }
        if let Some(options) = &shape.options {
            shape.kinds.keep(options.iter().map(|option| Kinds::of(&Node::borrowing(option))).collect());
            shape.option_spellings = Spellings::new(options.iter().filter_map(Value::as_str));
        }
        self.add_members(&mut shape, &parts);
        self.add_items(&mut shape, &parts);
        for (location, part) in &parts {
            self.add_choices(&mut shape, location, part);
        }
        shape
    }

    fn add_members(&mut self, shape: &mut Shape, parts: &IndexMap<String, &Value>) {
        let (mut named, mut others) = (IndexMap::<&str, (Vec<String>, bool)>::new(), Some(Vec::new()));
        for (location, part) in parts {
            for (key, _) in members(part.get("properties")) {
                named.entry(key).or_default().0.push(below(location, &["properties", key]));
            }
            for key in entries(part.get("required")).filter_map(|(_, key)| key.as_str()) {
                named.entry(key).or_default().1 = true;
            }
            for (pattern, _) in members(part.get("patternProperties")) {
                let id = self.id(vec![below(location, &["patternProperties", pattern])]);
                shape.patterns.extend(Regex::new(pattern).ok().map(|pattern| (pattern, id)));
            }
            for keyword in ["additionalProperties", "unevaluatedProperties"] {
                match (part.get(keyword), &mut others) {
                    (Some(Value::Bool(false)), _) => others = None,
                    (Some(Value::Object(_)), Some(others)) => others.push(below(location, &[keyword])),
                    _ => {}
                }
            }
        }
        shape.others = others.map(|others| self.id(others));
        shape.key_spellings = Spellings::new(named.keys().copied());
        for (key, (locations, required)) in named {
            let id = if locations.is_empty() { shape.member(key) } else { self.id(locations) };
            shape.properties.insert(key.into(), Property { shape: id, required });
        }
    }

    fn add_items(&mut self, shape: &mut Shape, parts: &IndexMap<String, &Value>) {
        let mut rest = Vec::new();
        for (location, part) in parts {
            let is_old_tuple = part.get("items").is_some_and(Value::is_array);
            let (first, others) =
                if is_old_tuple { ("items", "additionalItems") } else { ("prefixItems", "items") };
            if shape.first_items.is_empty() {
                shape.first_items = entries(part.get(first))
                    .map(|(index, _)| self.id(vec![below(location, &[first, &index])]))
                    .collect();
            }
            rest.extend(part.get(others).map(|_| below(location, &[others])));
        }
        shape.items = self.id(rest);
    }

    fn add_choices(&mut self, shape: &mut Shape, location: &str, part: &Value) {
        for keyword in ["anyOf", "oneOf"] {
            if !entries(part.get(keyword)).all(|(_, branch)| only_counts(branch, shape)) {
                let branches = entries(part.get(keyword))
                    .map(|(index, _)| self.id(vec![below(location, &[keyword, &index])]));
                shape.unions.push(branches.collect());
            }
        }
        if part.get("if").is_some() {
            let [test, then, otherwise] =
                ["if", "then", "else"].map(|keyword| self.id(vec![below(location, &[keyword])]));
            shape.conditions.push(Condition { test: Test::Matches(test), then, otherwise });
        }
        for keyword in ["dependentSchemas", "dependencies"] {
            for (key, _) in members(part.get(keyword)).filter(|(_, dependent)| dependent.is_object()) {
                let then = self.id(vec![below(location, &[keyword, key])]);
                shape.conditions.push(Condition {
                    test: Test::HasKey(key.clone()),
                    then,
                    otherwise: ANYTHING,
                });
            }
        }
    }
}

/// Whether a branch only says how many of the shape's own members there must be. No repair follows from that.
fn only_counts(branch: &Value, shape: &Shape) -> bool {
    let is_count = |property: &Value| {
        members(Some(property)).all(|(keyword, _)| keyword.starts_with("min") || keyword.starts_with("max"))
    };
    members(Some(branch)).all(|(keyword, value)| match keyword.as_str() {
        "required" => entries(Some(value))
            .all(|(_, key)| key.as_str().is_some_and(|key| shape.properties.contains_key(key))),
        "properties" => members(Some(value))
            .all(|(key, property)| shape.properties.contains_key(key) && is_count(property)),
        _ => false,
    })
}
