//! A compiled JSON Schema: validation that explains itself, and the repairs that a schema can lead.

mod bridge;
mod bundle;
mod coerce;
mod doubts;
mod echo;
mod explain;
mod hints;
mod outline;
mod scalars;
mod shape;
mod swallowed;
mod unions;
mod wrappers;

use std::sync::OnceLock;

use jsonschema::{Validator, ValidatorMap};
use serde_json::Value;

use bridge::Tree;
pub(crate) use bundle::Bundle;
pub(crate) use coerce::{Coercer, Coercion, Coercions};
use shape::{ANYTHING, Kinds, Shape, ShapeId, Spellings};

use crate::syntax::SchemaHints;
use crate::tree::Node;

pub(crate) struct Schema {
    source: Value,
    /// The schema as the validator and the shapes read it.
    whole: Value,
    validator: Validator<Tree>,
    /// A validator for each subschema; compiled only once a union or an `if` needs one.
    subschemas: OnceLock<Option<ValidatorMap<Tree>>>,
    shapes: Vec<Shape>,
    shapes_by_location: OnceLock<foldhash::HashMap<String, ShapeId>>,
    root: ShapeId,
    /// The keys of the root, or of its items if it is a list.
    root_keys: Option<Spellings>,
    all_keys: Spellings,
}

fn validation_options()
-> jsonschema::ValidationOptions<'static, std::sync::Arc<dyn jsonschema::Retrieve>, Tree> {
    // Models, like Pydantic, write local times without an offset.
    let lenient = |format: &'static str| {
        let strict = OnceLock::new();
        move |text: &str| {
            let build = || {
                jsonschema::options()
                    .should_validate_formats(true)
                    .build(&serde_json::json!({"format": format}))
                    .ok()
            };
            let is_valid = |text: String| {
                strict
                    .get_or_init(build)
                    .as_ref()
                    .is_none_or(|strict: &Validator| strict.is_valid(&text.into()))
            };
            is_valid(text.into()) || is_valid(format!("{text}Z"))
        }
    };
    jsonschema::options_for::<Tree>()
        .offline()
        .should_validate_formats(true)
        .with_format("date-time", lenient("date-time"))
        .with_format("time", lenient("time"))
}

impl Schema {
    /// The error says what is wrong with the schema.
    pub fn new(bundle: Bundle) -> Result<Self, String> {
        let validator = validation_options().build(&bundle.whole).map_err(|error| {
            let why = crate::support::text::clip(&error.to_string(), 300).into_owned();
            match &*bundle.origin(error.instance_path().as_str()) {
                "" => why,
                place => format!("at {place}: {why}"),
            }
        })?;
        let Bundle { source, whole, subschemas, .. } = bundle;
        let (shapes, root) = shape::compile(&whole, subschemas);
        let all_keys =
            Spellings::new(shapes.iter().flat_map(|shape| shape.properties.keys().map(String::as_str)));
        let mut schema = Self {
            source,
            whole,
            validator,
            subschemas: OnceLock::new(),
            shapes,
            shapes_by_location: OnceLock::new(),
            root,
            root_keys: None,
            all_keys,
        };
        let items = schema.variants(root).into_iter().flat_map(|shape| schema.variants(shape.items));
        let keys: Vec<_> = schema
            .variants(root)
            .into_iter()
            .chain(items)
            .flat_map(|shape| shape.properties.keys())
            .collect();
        schema.root_keys = (!keys.is_empty()).then(|| Spellings::new(keys.into_iter().map(String::as_str)));
        Ok(schema)
    }

    pub fn source(&self) -> &Value {
        &self.source
    }

    pub fn is_valid(&self, document: &Node<'_>) -> bool {
        self.validator.is_valid(document)
    }

    fn is_valid_for(&self, id: ShapeId, node: &Node<'_>) -> bool {
        let Some(validators) =
            self.subschemas.get_or_init(|| validation_options().build_map(&self.whole).ok())
        else {
            return true;
        };
        let mut parts =
            self.shapes[id].locations.iter().filter_map(|location| validators.get(&format!("#{location}")));
        parts.all(|part| part.is_valid(node))
    }

    /// A shape, and every branch that may apply in its place.
    fn variants(&self, id: ShapeId) -> Vec<&Shape> {
        let (mut ids, mut next) = (vec![id], 0);
        while let Some(shape) = ids.get(next).map(|id| &self.shapes[*id]) {
            let outcomes =
                shape.conditions.iter().flat_map(|condition| [condition.then, condition.otherwise]);
            for branch in shape.unions.iter().flatten().copied().chain(outcomes) {
                if !ids.contains(&branch) {
                    ids.push(branch);
                }
            }
            next += 1;
        }
        ids.into_iter().map(|id| &self.shapes[id]).collect()
    }

    /// The shapes that may apply at a path of keys, where `None` stands for any item or member.
    fn shapes_at(&self, path: &[Option<&str>]) -> Vec<&Shape> {
        path.iter().fold(self.variants(self.root), |shapes, step| {
            let child = |shape: &Shape| match step {
                Some(key) => shape.member(shape.key_spellings.of(key).unwrap_or(key)),
                None if shape.items == ANYTHING && shape.properties.is_empty() => {
                    shape.others.unwrap_or(ANYTHING)
                }
                None => shape.items,
            };
            let mut ids: Vec<_> = shapes.into_iter().map(child).filter(|id| *id != ANYTHING).collect();
            ids.sort_unstable();
            ids.dedup();
            ids.into_iter().flat_map(|id| self.variants(id)).collect()
        })
    }

    /// The keys that the schema names for the object at `path`.
    pub fn keys_at(&self, path: &[Option<&str>]) -> Vec<&str> {
        self.shapes_at(path)
            .into_iter()
            .flat_map(|shape| shape.properties.keys().map(String::as_str))
            .collect()
    }

    /// The only values that may stand at `path`, if the schema lists them.
    pub fn options_at(&self, path: &[Option<&str>]) -> Option<Vec<&Value>> {
        let shapes = self.shapes_at(path);
        let ends = shapes.iter().filter(|shape| {
            shape.kinds != Kinds::NULL && (shape.options.is_some() || shape.unions.is_empty())
        });
        let lists: Option<Vec<_>> = ends.map(|shape| shape.options.as_ref()).collect();
        lists.filter(|lists| !lists.is_empty()).map(|lists| lists.into_iter().flatten().collect())
    }

    /// Whether the root names `key`, or gives a shape to keys that it does not name.
    pub fn declares_at_root(&self, key: &str) -> bool {
        self.names_at_root(key) || self.variants(self.root).iter().any(|shape| shape.member(key) != ANYTHING)
    }

    pub fn root_summary(&self) -> String {
        self.summary(self.root)
    }
}
