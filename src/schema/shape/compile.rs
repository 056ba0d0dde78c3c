//! Builds the shapes of a schema.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value;

use super::{
    ANYTHING, Condition, KeyPattern, Kinds, Options, Property, Shape, ShapeId, Spellings, Test, Union,
};
use crate::schema::bundle::keywords::listed_values;
use crate::schema::bundle::{guarded, target_of};
use crate::support::spelling::alike;
use crate::tree::{Node, push_token};

/// `allOf` can combine subschemas in very many ways; past this many more, a place is left to the validator.
const MOST_COMBINED: usize = 20_000;

/// Every shape of `schema`, and the id of the root's.
pub(in crate::schema) fn compile(schema: &Value, subschemas: usize) -> (Vec<Shape>, ShapeId) {
    let mut compiler = Compiler {
        schema,
        most_shapes: subschemas + MOST_COMBINED,
        shapes: Vec::new(),
        ids: HashMap::default(),
        choices: Vec::new(),
    };
    compiler.id(Vec::new());
    let root = compiler.id(vec![String::new()]);
    let mut next = root;
    while next < compiler.shapes.len() {
        let locations = std::mem::take(&mut compiler.shapes[next].locations);
        compiler.shapes[next] = compiler.build(locations);
        next += 1;
    }
    let Compiler { mut shapes, choices, .. } = compiler;
    choices.into_iter().for_each(|id| shapes[id].is_choice = true);
    // A union allows only what some branch does. Later shapes are mostly the branches of earlier ones.
    for id in (0..shapes.len()).rev().cycle().take(shapes.len() * 3) {
        for index in 0..shapes[id].unions.len() {
            let allowed =
                shapes[id].unions[index].branches.iter().map(|branch| shapes[*branch].kinds).collect();
            shapes[id].kinds.keep(allowed);
        }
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

fn below(location: &str, keys: &[&str]) -> String {
    let mut pointer = location.to_owned();
    keys.iter().for_each(|key| push_token(&mut pointer, key));
    pointer
}

fn entries(list: Option<&Value>) -> impl Iterator<Item = (String, &Value)> {
    let entries = list.and_then(Value::as_array).into_iter().flatten();
    entries.enumerate().map(|(index, entry)| (index.to_string(), entry))
}

fn members(object: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    object.and_then(Value::as_object).into_iter().flatten()
}

/// `locations`, and all that they bring in through `$ref` and `allOf`.
fn parts<'s>(schema: &'s Value, locations: &[String]) -> IndexMap<String, &'s Value> {
    let (mut parts, mut pending) = (IndexMap::new(), locations.iter().rev().cloned().collect::<Vec<_>>());
    while let Some(location) = pending.pop() {
        let Some(part) = schema.pointer(&location).filter(|_| !parts.contains_key(&location)) else {
            continue;
        };
        pending.extend(target_of(part).map(Into::into));
        pending.extend(entries(part.get("allOf")).map(|(index, _)| below(&location, &["allOf", &index])));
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
        self.shapes.push(Shape::unconstrained(locations));
        self.shapes.len() - 1
    }

    fn build(&mut self, locations: Vec<String>) -> Shape {
        let parts = parts(self.schema, &locations);
        let mut shape = Shape::unconstrained(locations);
        let mut options = None::<Vec<Value>>;
        for part in parts.values() {
            shape.kinds.keep(part.get("type").map_or(Kinds::ALL, Kinds::named));
            shape.notes.add(part);
            match (&mut options, listed_values(part)) {
                (Some(options), Some(listed)) => {
                    let listed = Options::new(listed.to_vec());
                    options.retain(|option| listed.has(&Node::borrowing(option)));
                }
                (None, Some(listed)) => options = Some(listed.to_vec()),
                (_, None) => {}
            }
        }
        if let Some(options) = options {
            shape.kinds.keep(options.iter().map(|option| Kinds::of(&Node::borrowing(option))).collect());
            shape.options = Some(Options::new(options));
        }
        self.add_members(&mut shape, &parts);
        self.add_items(&mut shape, &parts);
        for (location, part) in &parts {
            self.add_choices(&mut shape, location, part);
        }
        shape.parts = parts.into_keys().collect();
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
                shape.patterns.push((KeyPattern::new(pattern), id));
            }
            for keyword in ["additionalProperties", "unevaluatedProperties"] {
                match (part.get(keyword), &mut others) {
                    (Some(Value::Bool(false)), _) => others = None,
                    (Some(Value::Object(keywords)), Some(others)) if !keywords.is_empty() => {
                        others.push(below(location, &[keyword]))
                    }
                    _ => {}
                }
            }
        }
        shape.others = others.map(|others| self.id(others));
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
                shape.first_items = entries(part.get("prefixItems"))
                    .map(|(index, _)| self.id(vec![below(location, &["prefixItems", &index])]))
                    .collect();
            }
            rest.extend(part.get("items").map(|_| below(location, &["items"])));
        }
        shape.items = self.id(rest);
    }

    fn add_choices(&mut self, shape: &mut Shape, location: &str, part: &Value) {
        if let Some(inside) = guarded(part) {
            let keyword = if inside.get("oneOf").is_some() { "oneOf" } else { "anyOf" };
            if !entries(inside.get(keyword)).all(|(_, branch)| only_requires(branch, shape)) {
                let branches = entries(inside.get(keyword))
                    .map(|(index, _)| self.id(vec![below(location, &["if", keyword, &index])]));
                let union = Union::new(location.into(), branches.collect());
                self.choices.extend(&union.branches);
                shape.unions.push(union);
            }
        } else if part.get("if").is_some() {
            let [test, then, otherwise] =
                ["if", "then", "else"].map(|keyword| self.id(vec![below(location, &[keyword])]));
            self.choices.push(test);
            shape.conditions.push(Condition { test: Test::Matches(test), then, otherwise });
        }
        for keyword in ["dependentSchemas", "dependencies"] {
            for (key, _) in members(part.get(keyword)).filter(|(_, dependent)| dependent.is_object()) {
                let then = self.id(vec![below(location, &[keyword, key])]);
                let test = Test::HasKey(key.clone());
                shape.conditions.push(Condition { test, then, otherwise: ANYTHING });
            }
        }
    }
}

/// Whether a branch only asks for some of the shape's own fields, as `{"required": ["a"]}` does. It leads to no repair.
fn only_requires(branch: &Value, shape: &Shape) -> bool {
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
