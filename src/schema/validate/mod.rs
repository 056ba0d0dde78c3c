//! The library's validators, for the whole schema and for each of its parts.

pub(super) mod bridge;
mod explain;
pub(super) mod formats;

use std::sync::{Arc, OnceLock};

use jsonschema::{Registry, Retrieve, ValidationError, ValidationOptions, Validator};
use serde_json::{Map, Value, json};

use super::Schema;
use super::bundle::{as_uri_path, guarded};
use super::shape::ShapeId;
use crate::support::subschemas::subschemas;
use crate::tree::{Node, push_token};
use bridge::{Tree, View};
use formats::Temporal;

const URI: &str = "urn:bundle";

pub(super) struct Validators {
    whole: Validator<Tree>,
    /// Checks `{pointer: value}` against the subschema at that pointer. One validator for each would compile
    /// every definition again for each place that can reach it.
    parts: OnceLock<Option<Validator<Tree>>>,
}

/// What the validator refuses in a value.
pub(super) struct Refusal<'n> {
    pub error: ValidationError<'n>,
}

impl Refusal<'_> {
    /// The place, from the value that was checked.
    pub fn pointer(&self) -> &str {
        let pointer = self.error.instance_path().as_str();
        pointer.match_indices('/').nth(1).map_or("", |(at, _)| &pointer[at..])
    }

    /// The subschema whose keyword refuses it.
    pub fn location(&self) -> &str {
        self.error.schema_path().as_str().rsplit_once('/').map_or("", |(location, _)| location)
    }
}

fn options<'r>() -> ValidationOptions<'r, Arc<dyn Retrieve>, Tree> {
    jsonschema::options_for::<Tree>()
        .offline()
        .should_validate_formats(true)
        .with_format("date-time", |text: &str| Temporal::DateTime.holds(text))
        .with_format("time", |text: &str| Temporal::Time.holds(text))
}

impl Validators {
    pub fn new(whole: &Value) -> Result<Self, ValidationError<'static>> {
        Ok(Self { whole: options().build(whole)?, parts: OnceLock::new() })
    }
}

/// Adds the subschemas directly under each guard (see `bundle/guards.rs`), which `explain` validates one by one.
fn add_guarded(subschema: &Value, at: &mut String, is_guarded: bool, locations: &mut Vec<String>) {
    let parent = at.len();
    locations.extend(subschema["$ref"].as_str().filter(|_| is_guarded).map(|target| target[1..].into()));
    for (keyword, value) in subschema.as_object().into_iter().flatten() {
        for (token, inner) in subschemas(keyword, value) {
            [keyword].into_iter().chain(&token).for_each(|token| push_token(at, token));
            locations.extend(is_guarded.then(|| at.clone()));
            add_guarded(inner, at, guarded(subschema).is_some(), locations);
            at.truncate(parent);
        }
    }
}

impl Schema {
    fn parts_validator(&self) -> Option<&Validator<Tree>> {
        let build = || {
            let asked = self
                .shapes
                .iter()
                .filter(|shape| shape.is_choice || !shape.properties.is_empty() || !shape.unions.is_empty());
            let mut locations: Vec<_> = asked.flat_map(|shape| shape.locations.iter().cloned()).collect();
            locations.push(String::new());
            add_guarded(&self.whole, &mut String::new(), false, &mut locations);
            let entry = |at: String| (json!({"$ref": format!("{URI}#{}", as_uri_path(&at))}), at);
            let entries: Map<_, _> =
                locations.into_iter().map(entry).map(|(reference, at)| (at, reference)).collect();
            let registry = Registry::new().add(URI, &self.whole).ok()?.prepare().ok()?;
            options()
                .with_registry(&registry)
                .build(&Map::from_iter([("properties".into(), entries.into())]).into())
                .ok()
        };
        self.validators.parts.get_or_init(build).as_ref()
    }

    pub fn is_valid(&self, document: &Node<'_>) -> bool {
        self.validators.whole.is_valid(View::of(document))
    }

    pub(super) fn is_valid_at(&self, location: &str, node: &Node<'_>) -> bool {
        self.parts_validator().is_none_or(|parts| parts.is_valid(View::under(location, node)))
    }

    /// Only for a branch, a condition, or a shape that has keys or branches.
    pub(super) fn is_valid_for(&self, id: ShapeId, node: &Node<'_>) -> bool {
        self.shapes[id].locations.iter().all(|location| self.is_valid_at(location, node))
    }

    pub(super) fn refusals_at<'n>(&'n self, location: &'n str, node: &'n Node<'n>) -> Vec<Refusal<'n>> {
        let errors = self.parts_validator().map(|parts| parts.iter_errors(View::under(location, node)));
        errors.into_iter().flatten().map(|error| Refusal { error }).collect()
    }
}
