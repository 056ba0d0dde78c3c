//! Builds the shapes of a schema.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value;

use super::{
    ANYTHING, Condition, KeyPattern, Keyword, Kinds, Options, Property, Shape, ShapeId, Spellings, Test,
    Union,
};
use crate::schema::bundle::keywords::listed_values;
use crate::schema::bundle::{guarded, target_of};
use crate::support::spelling::alike;
use crate::support::subschemas::{items, members};
use crate::tree::{Node, push_token};

/// `allOf` can combine subschemas in very many ways; past this many more, a place is left to the validator.
const MOST_COMBINED: usize = 20_000;

/// Every shape of `schema`, and the id of the root's.
pub(in crate::schema) fn compile(schema: &Value, subschemas: usize) -> (Vec<Shape>, ShapeId) {
    let (shapes, ids, choices) = Default::default();
    let mut compiler = Compiler { schema, most_shapes: subschemas + MOST_COMBINED, shapes, ids, choices };
    compiler.id(Vec::new());
    let root = compiler.id(vec![String::new()]);
    let mut next = root;
    while next < compiler.shapes.len() {
        compiler.build(next);
        next += 1;
    }
    let Compiler { mut shapes, choices, .. } = compiler;
    choices.into_iter().for_each(|id| shapes[id].is_choice = true);
    // A union allows only what some branch does. Later shapes are mostly the branches of earlier ones.
    for id in (0..shapes.len()).rev().cycle().take(shapes.len() * 3) {
        let allowed = |union: &Union| union.branches.iter().map(|branch| shapes[*branch].kinds).collect();
        shapes[id].kinds = shapes[id].unions.iter().map(allowed).fold(shapes[id].kinds, Kinds::and);
    }
    (shapes, root)
}

struct Compiler<'s> {
    schema: &'s Value,
    most_shapes: usize,
    shapes: Vec<Shape>,
    ids: HashMap<Vec<String>, ShapeId>,
    choices: Vec<ShapeId>,
}

/// The pointer that `keys` lead to from `location`.
pub(in crate::schema) fn below(location: &str, keys: &[&str]) -> String {
    let mut pointer = location.to_owned();
    keys.iter().for_each(|key| push_token(&mut pointer, key));
    pointer
}

/// The location of each item of the list at `keys`.
pub(in crate::schema) fn item_locations(location: &str, keys: &[&str], list: &Value) -> Vec<String> {
    (0..items(list).count()).map(|index| format!("{}/{index}", below(location, keys))).collect()
}

/// `locations`, and all that they bring in through `$ref` and `allOf`.
fn parts<'s>(schema: &'s Value, locations: &[String]) -> IndexMap<String, &'s Value> {
    let (mut parts, mut pending) = (IndexMap::new(), locations.iter().rev().cloned().collect::<Vec<_>>());
    while let Some(location) = pending.pop() {
        let is_new = !parts.contains_key(&location);
        let Some(part) = schema.pointer(&location).filter(|_| is_new) else { continue };
        pending.extend(target_of(part).map(Into::into));
        pending.extend(item_locations(&location, &["allOf"], &part["allOf"]));
        parts.insert(location, part);
    }
    parts
}

impl<'s> Compiler<'s> {
    /// The id of the shape where all of `locations` apply; it is built later, which allows recursion.
    fn id(&mut self, locations: Vec<String>) -> ShapeId {
        if let Some(id) = self.ids.get(&locations) {
            return *id;
        }
        if self.shapes.len() >= self.most_shapes {
            return ANYTHING;
        }
        self.ids.insert(locations.clone(), self.shapes.len());
        self.shapes.push(Shape { locations, kinds: Kinds::ALL, others: Some(ANYTHING), ..Shape::default() });
        self.shapes.len() - 1
    }

    fn build(&mut self, id: ShapeId) {
        let mut shape = std::mem::take(&mut self.shapes[id]);
        let parts = parts(self.schema, &shape.locations);
        for part in parts.values() {
            shape.kinds = shape.kinds.and(Kinds::named(&part["type"]));
            shape.notes.add(part);
            let members = part.as_object().into_iter().flatten();
            shape
                .keywords
                .extend(members.filter_map(|(name, value)| Some((Keyword::named(name)?, value.clone()))));
        }
        let lists = parts.values().filter_map(|part| Some(Options::new(listed_values(part)?.to_vec())));
        shape.options = lists.reduce(|common, other| {
            Options::new(common.values.into_iter().filter(|one| other.has(&Node::borrowing(one))).collect())
        });
        if let Some(Options { values, .. }) = &shape.options {
            shape.kinds =
                shape.kinds.and(values.iter().map(|one| Kinds::of(&Node::borrowing(one))).collect());
        }
        self.add_members(&mut shape, &parts);
        self.add_items(&mut shape, &parts);
        for (location, part) in &parts {
            self.add_choices(&mut shape, location, part);
        }
        shape.parts = parts.into_keys().collect();
        self.shapes[id] = shape;
    }

    fn add_members(&mut self, shape: &mut Shape, parts: &IndexMap<String, &Value>) {
        let mut named = IndexMap::<&str, (Vec<String>, bool)>::new();
        let (mut others, mut is_closed) = (Vec::new(), false);
        for (location, part) in parts {
            for (key, _) in members(&part["properties"]) {
                named.entry(key).or_default().0.push(below(location, &["properties", key]));
            }
            for key in items(&part["required"]).filter_map(Value::as_str) {
                named.entry(key).or_default().1 = true;
            }
            for (pattern, _) in members(&part["patternProperties"]) {
                let id = self.id(vec![below(location, &["patternProperties", pattern])]);
                shape.patterns.push((KeyPattern::new(pattern), id));
            }
            for keyword in ["additionalProperties", "unevaluatedProperties"] {
                is_closed |= part[keyword] == false;
                others.extend(members(&part[keyword]).next().map(|_| below(location, &[keyword])));
            }
        }
        shape.others = (!is_closed).then(|| self.id(others));
        let aliases = shape.notes.aliases.iter().map(String::as_str);
        let aliases = aliases.filter(|alias| !named.keys().any(|key| alike(key, alias)));
        shape.key_spellings = Spellings::new(named.keys().copied().chain(aliases));
        for (key, (locations, required)) in named {
            let id = if locations.is_empty() { shape.member(key) } else { self.id(locations) };
            shape.required += usize::from(required);
            shape.properties.insert(key.into(), Property { shape: id, required });
        }
    }

    fn add_items(&mut self, shape: &mut Shape, parts: &IndexMap<String, &Value>) {
        let mut rest = Vec::new();
        for (location, part) in parts {
            if shape.first_items.is_empty() {
                let first = item_locations(location, &["prefixItems"], &part["prefixItems"]);
                shape.first_items = first.into_iter().map(|item| self.id(vec![item])).collect();
            }
            rest.extend(part.get("items").map(|_| below(location, &["items"])));
        }
        shape.items = self.id(rest);
    }

    fn add_choices(&mut self, shape: &mut Shape, location: &str, part: &Value) {
        if let Some(inside) = guarded(part) {
            let keyword = if inside.get("oneOf").is_some() { "oneOf" } else { "anyOf" };
            if !items(&inside[keyword]).all(|branch| only_requires(branch, shape)) {
                let branches = item_locations(location, &["if", keyword], &inside[keyword]);
                let branches: Vec<_> = branches.into_iter().map(|branch| self.id(vec![branch])).collect();
                self.choices.extend(&branches);
                shape.unions.push(Union { location: location.into(), branches, tags: Default::default() });
            }
        } else if part.get("if").is_some() {
            let [test, then, otherwise] =
                ["if", "then", "else"].map(|keyword| self.id(vec![below(location, &[keyword])]));
            self.choices.push(test);
            shape.conditions.push(Condition { test: Test::Matches(test), then, otherwise });
        }
        for keyword in ["dependentSchemas", "dependencies"] {
            for (key, _) in members(&part[keyword]).filter(|(_, dependent)| dependent.is_object()) {
                let then = self.id(vec![below(location, &[keyword, key])]);
                let test = Test::HasKey(key.clone());
                shape.conditions.push(Condition { test, then, otherwise: ANYTHING });
            }
        }
    }
}

/// Whether a branch only asks for some of the shape's own fields, as `{"required": ["a"]}` does. It leads to no repair.
fn only_requires(branch: &Value, shape: &Shape) -> bool {
    let is_field = |key: &str| shape.properties.contains_key(key);
    let is_count = |property| members(property).all(|(name, _)| matches!(name.get(..3), Some("min" | "max")));
    members(branch).all(|(keyword, value)| match keyword.as_str() {
        "required" => items(value).all(|key| key.as_str().is_some_and(is_field)),
        "properties" => members(value).all(|(key, property)| is_field(key) && is_count(property)),
        _ => false,
    })
}
