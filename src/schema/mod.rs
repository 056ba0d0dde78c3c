//! A compiled JSON Schema: validation that explains itself, and the repairs that a schema can lead.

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
pub(crate) use cursor::{Cursor, KeyOutlook, Outlook, Vacancy};
pub(crate) use describe::OWN_KEY;
pub(crate) use repair::dates::respelled_moment;
pub(crate) use repair::focus::Focus;
pub(crate) use repair::{Coercer, Coercion, Coercions};
use shape::{ANYTHING, Kinds, Shape, ShapeId, Spellings};
use validate::Validators;

use crate::syntax::SchemaHints;
use crate::tree::Object;

pub(crate) struct Schema {
    source: Value,
    for_providers: OnceLock<Arc<Value>>,
    /// The schema as the validator and the shapes read it.
    whole: Value,
    validators: Validators,
    shapes: Vec<Shape>,
    shapes_by_location: OnceLock<foldhash::HashMap<String, ShapeId>>,
    root: ShapeId,
    /// The keys of the root, or of its items if it is a list.
    root_keys: Option<Spellings>,
    all_keys: Spellings,
    has_secrets: bool,
    has_decimals: bool,
    has_class: bool,
    exact_keys: OnceLock<foldhash::HashSet<String>>,
}

impl Schema {
    /// The error says what is wrong with the schema.
    pub fn new(bundle: Bundle) -> Result<Self, String> {
        let validators = Validators::new(&bundle.whole).map_err(|error| {
            let why = crate::support::text::clip(&error.to_string(), 300).into_owned();
            match &*bundle.origin(error.instance_path().as_str()) {
                "" => why,
                place => format!("at {place}: {why}"),
            }
        })?;
        let Bundle { source, whole, subschemas, .. } = bundle;
        let (shapes, root) = shape::compile(&whole, subschemas);
        let all_keys = Spellings::new(shapes.iter().flat_map(Shape::keys));
        let mut schema = Self {
            source,
            for_providers: OnceLock::new(),
            whole,
            validators,
            has_decimals: shapes.iter().any(|shape| shape.notes.decimal.is_some()),
            has_class: shapes.iter().any(|shape| shape.notes.drops_other_keys),
            has_secrets: shapes.iter().any(|shape| shape.notes.is_secret),
            shapes,
            shapes_by_location: OnceLock::new(),
            root,
            root_keys: None,
            all_keys,
            exact_keys: OnceLock::new(),
        };
        let items = schema.variants(root).flat_map(|shape| schema.variants(shape.items));
        let keys: Vec<_> = schema.variants(root).chain(items).flat_map(Shape::keys).collect();
        schema.root_keys = (!keys.is_empty()).then(|| Spellings::new(keys.into_iter()));
        Ok(schema)
    }

    pub fn source(&self) -> &Value {
        &self.source
    }

    /// The schema without the notes that only rulemend reads.
    pub fn for_providers(&self) -> Arc<Value> {
        Arc::clone(self.for_providers.get_or_init(|| {
            let mut schema = self.source.clone();
            bundle::keywords::remove_own(&mut schema);
            Arc::new(schema)
        }))
    }

    /// A shape, and every branch that may apply in its place.
    fn variants(&self, id: ShapeId) -> impl Iterator<Item = &Shape> + Clone {
        let gather = || {
            let (mut ids, mut next) = (IndexSet::from([id]), 0);
            while let Some(shape) = ids.get_index(next).map(|id| &self.shapes[*id]) {
                ids.extend(shape.unions.iter().flat_map(|union| &union.branches));
                ids.extend(
                    shape.conditions.iter().flat_map(|condition| [condition.then, condition.otherwise]),
                );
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
        let keys = self.variants(id).flat_map(|shape| shape.properties.keys());
        shape.keys_of_variants.get_or_init(|| Spellings::new(keys.map(String::as_str)))
    }

    /// How many of the object's keys the shape names; `None` if it names none at all.
    fn names(&self, id: ShapeId, object: &Object<'_>) -> Option<usize> {
        let keys = Some(self.keys_of(id)).filter(|keys| !keys.is_empty())?;
        Some(object.iter().filter(|member| keys.contains(member.key())).count())
    }

    /// Whether the schema has `key`, in just this spelling, at any place.
    fn names_exactly(&self, key: &str) -> bool {
        let all = || self.shapes.iter().flat_map(Shape::keys).map(Into::into).collect();
        self.exact_keys.get_or_init(all).contains(key)
    }

    /// The shapes that may apply at a path of keys, where `None` stands for any item or member.
    fn shapes_at(&self, path: &[Option<&str>]) -> Vec<&Shape> {
        path.iter().fold(self.variants(self.root).collect(), |shapes, step| {
            let child = |shape: &Shape| match step {
                Some(key) => shape.member(shape.key_spellings.of(key).unwrap_or(key)),
                None if shape.items == ANYTHING && shape.properties.is_empty() => {
                    shape.others.unwrap_or(ANYTHING)
                }
                None => shape.items,
            };
            self.children(shapes, child)
        })
    }

    /// The variants of the child that each shape leads to.
    fn children(&self, shapes: Vec<&Shape>, child: impl Fn(&Shape) -> ShapeId) -> Vec<&Shape> {
        let mut ids: Vec<_> = shapes.into_iter().map(child).filter(|id| *id != ANYTHING).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().flat_map(|id| self.variants(id)).collect()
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
        lists
            .filter(|lists| !lists.is_empty())
            .map(|lists| lists.into_iter().flat_map(|options| &options.values).collect())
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
