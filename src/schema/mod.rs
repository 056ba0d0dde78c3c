//! A compiled JSON Schema: it validates a document, explains what is wrong, and repairs what has one reading.

mod bundle;
mod cursor;
mod describe;
mod doubts;
mod hints;
mod repair;
mod shape;
mod validate;

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde_json::Value;

pub(crate) use bundle::Bundle;
pub(crate) use cursor::{Cursor, FinalKey, ShapeSet};
pub(crate) use describe::OWN_KEY;
pub(crate) use repair::focus::Focus;
pub(crate) use repair::wrappers::as_words;
pub(crate) use repair::{Coercer, Coercion, Coercions};
use shape::{ANYTHING, Kinds, Shape, ShapeId, Spellings};
use validate::Validator;

use crate::syntax::SchemaHints;
use crate::tree::Object;
use crate::vocabulary::{FieldWords, Vocabulary};

pub(crate) struct Schema {
    /// The pack's words, for telling a typo from an opposite.
    pub words: Arc<FieldWords>,
    /// As the user wrote it.
    source: Value,
    /// The schema as the validator and the shapes read it.
    whole: Value,
    validator: Validator,
    /// Checks `{pointer: value}` against the subschema at that pointer. One validator for each would compile
    /// every definition again for each place that can reach it.
    parts_validator: OnceLock<Option<Validator>>,
    shapes: Vec<Shape>,
    shapes_by_location: OnceLock<foldhash::HashMap<String, ShapeId>>,
    root: ShapeId,
    /// The keys of the root, or of its items if it is a list.
    root_keys: Spellings,
    all_keys: Spellings,
    has_secrets: bool,
    has_decimals: bool,
    /// Whether it was made from a class, such as a Pydantic model, that drops the keys it does not name.
    has_class: bool,
    /// The most subschemas that apply to one value, one through another.
    pub longest_chain: usize,
}

impl Schema {
    /// The error says what is wrong with the schema.
    pub fn new(bundle: Bundle) -> Result<Self, String> {
        let validator = validate::options().build(&bundle.whole).map_err(|error| {
            let why =
                match error.instance().as_str().filter(|_| error.instance_path().as_str().ends_with("/type"))
                {
                    Some(name) => format!(
                        "`{name}` is not a type; the types are {}",
                        bundle::keywords::TYPES.join(", ")
                    ),
                    None => error.to_string(),
                };
            let why = crate::support::text::clip(&why, 300).into_owned();
            match &*bundle.origin(error.instance_path().as_str()) {
                "" => why,
                place => format!("at {place}: {why}"),
            }
        })?;
        let Bundle { source, whole, subschemas, longest_chain, .. } = bundle;
        let (shapes, root) = shape::compile(&whole, subschemas);
        let mut schema = Self {
            source,
            whole,
            validator,
            parts_validator: OnceLock::new(),
            all_keys: Spellings::new(shapes.iter().flat_map(Shape::keys)),
            has_decimals: shapes.iter().any(|shape| shape.notes.decimal.is_some()),
            words: Arc::clone(&Vocabulary::base().fields),
            has_class: shapes.iter().any(|shape| shape.notes.drops_other_keys),
            has_secrets: shapes.iter().any(|shape| shape.notes.is_secret),
            shapes,
            shapes_by_location: OnceLock::new(),
            root,
            longest_chain,
            root_keys: Spellings::default(),
        };
        let items = schema.variants(root).flat_map(|shape| schema.variants(shape.items));
        schema.root_keys = Spellings::new(schema.variants(root).chain(items).flat_map(Shape::keys));
        Ok(schema)
    }

    pub fn source(&self) -> &Value {
        &self.source
    }

    /// The schema without its `x-rulemend` keywords.
    pub fn for_providers(&self) -> Arc<Value> {
        let mut schema = self.source.clone();
        bundle::keywords::remove_own(&mut schema);
        Arc::new(schema)
    }

    /// A shape and, recursively, the branches of its unions and conditions.
    fn variants(&self, id: ShapeId) -> impl Iterator<Item = &Shape> + Clone {
        let gather = || {
            let (mut ids, mut next) = (IndexSet::from([id]), 0);
            while let Some(shape) = ids.get_index(next).map(|id| &self.shapes[*id]) {
                ids.extend(shape.unions.iter().flat_map(|union| &union.branches));
                ids.extend(shape.conditions.iter().flat_map(|one| [one.then, one.otherwise]));
                next += 1;
            }
            ids.into_iter().collect()
        };
        self.shapes[id].variants.get_or_init(gather).iter().map(|id| &self.shapes[*id])
    }

    /// The keys that any variant of a shape names.
    fn keys_of(&self, id: ShapeId) -> &Spellings {
        let shape = &self.shapes[id];
        if shape.unions.is_empty() && shape.conditions.is_empty() {
            return &shape.key_spellings;
        }
        shape.keys_of_variants.get_or_init(|| Spellings::new(self.variants(id).flat_map(Shape::fields)))
    }

    /// How many of the object's keys the shape names; `None` if it names none at all.
    fn count_named(&self, id: ShapeId, object: &Object<'_>) -> Option<usize> {
        let keys = Some(self.keys_of(id)).filter(|keys| !keys.is_empty())?;
        Some(object.iter().filter(|member| keys.contains(member.key())).count())
    }

    /// The subschemas that make up a shape: its own, and those that they bring in through `$ref` and `allOf`.
    fn parts(&self, shape: &Shape) -> impl Iterator<Item = &Value> {
        shape.parts.iter().filter_map(|location| self.whole.pointer(location))
    }

    fn keywords(&self, shape: &Shape, keyword: &str) -> impl Iterator<Item = &Value> {
        self.parts(shape).filter_map(move |part| part.get(keyword))
    }

    fn keyword(&self, shape: &Shape, keyword: &str) -> Option<&Value> {
        self.keywords(shape, keyword).next()
    }

    /// Whether the root names `key`, or gives a shape to keys that it does not name.
    pub fn declares_at_root(&self, key: &str) -> bool {
        self.names_at_root(key) || self.variants(self.root).any(|shape| shape.member(key) != ANYTHING)
    }

    pub fn requires_any(&self) -> bool {
        self.shapes[self.root].required > 0
    }

    /// Whether the user's own code sees the whole document first, and may rearrange it.
    pub fn is_preprocessed(&self) -> bool {
        self.variants(self.root).any(|shape| shape.notes.is_preprocessed())
    }

    /// Whether it asks for an object, and does not say that other keys are welcome in it.
    pub fn wants_own_keys(&self) -> bool {
        self.shapes[self.root].kinds != Kinds::ALL
            && !self.variants(self.root).any(|shape| shape.notes.takes_any_key)
    }

    /// Whether what reads the document throws away the keys that its root does not name.
    pub fn drops_other_keys(&self) -> bool {
        self.drops_other_keys_of(self.root)
    }

    fn drops_other_keys_of(&self, id: ShapeId) -> bool {
        self.has_class
            && self.variants(id).any(|shape| shape.notes.drops_other_keys && !shape.notes.takes_any_key)
    }

    pub fn root_summary(&self) -> String {
        self.summary(self.root)
    }
}
