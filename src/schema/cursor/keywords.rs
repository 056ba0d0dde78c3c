//! Walks a schema beside a document, to ask what the schema offers at each place.

use serde_json::Value;

use crate::schema::Schema;
use crate::schema::shape::{ANYTHING, Kinds, Shape};
use crate::tree::{Node, Object};

/// A range of whole numbers no wider than this is a scale to choose from.
const WIDEST_SCALE: f64 = 10.0;

/// The shapes that may apply at one place.
pub(crate) struct Cursor<'s> {
    schema: &'s Schema,
    shapes: Vec<&'s Shape>,
}

/// A field that the schema names and the document does not fill.
pub(crate) struct Vacancy<'s> {
    pub key: &'s str,
    pub takes_number: bool,
}

impl Schema {
    pub fn top(&self) -> Cursor<'_> {
        Cursor { schema: self, shapes: self.variants(self.root).collect() }
    }
}

impl<'s> Cursor<'s> {
    pub fn child(&self, key: Option<&str>, index: usize) -> Self {
        let child = |shape: &Shape| key.map_or(shape.item(index), |key| shape.member(key));
        Self { schema: self.schema, shapes: self.schema.children(self.shapes.clone(), child) }
    }

    pub fn is_exempt(&self) -> bool {
        self.shapes.iter().any(|shape| shape.notes.is_exempt)
    }

    /// Whether `key` is the writer's own, and so is data.
    pub fn is_own_key(&self, key: &str) -> bool {
        self.shapes.iter().any(|shape| shape.is_map())
            && self.shapes.iter().all(|shape| !shape.properties.contains_key(key))
    }

    pub fn descriptions(&self) -> Vec<&'s str> {
        self.values_of("description").filter_map(Value::as_str).collect()
    }

    pub(in crate::schema) fn maximum(&self) -> Option<f64> {
        self.values_of("maximum").chain(self.values_of("exclusiveMaximum")).find_map(Value::as_f64)
    }

    pub(in crate::schema) fn default_text(&self) -> Option<&'s str> {
        self.values_of("default").find_map(Value::as_str)
    }

    pub fn has_example(&self, text: &str) -> bool {
        let is_shown = self.shapes.iter().all(|shape| !shape.notes.is_secret);
        is_shown
            && self.values_of("examples").filter_map(Value::as_array).flatten().any(|example| example == text)
    }

    fn values_of(&self, keyword: &str) -> impl Iterator<Item = &'s Value> {
        self.shapes.iter().flat_map(move |shape| self.schema.keywords(shape, keyword))
    }

    /// Whether the value is an option, a default, or a step of a short scale.
    pub fn offers(&self, node: &Node<'_>) -> bool {
        let is_scale = |shape: &Shape| {
            let bound = |keyword| self.schema.keyword(shape, keyword)?.as_f64();
            !shape.kinds.has(Kinds::FRACTION)
                && bound("minimum")
                    .zip(bound("maximum"))
                    .is_some_and(|(least, most)| most - least <= WIDEST_SCALE)
        };
        self.shapes.iter().any(|shape| shape.fits(node) && (shape.options.is_some() || is_scale(shape)))
            || self.values_of("default").any(|default| node.equals(default))
    }

    /// Whether the value is an option, a date or a time, and so can lack no word.
    pub(in crate::schema) fn has_fixed_form(&self, node: &Node<'_>) -> bool {
        self.shapes
            .iter()
            .any(|shape| shape.fits(node) && (shape.options.is_some() || shape.notes.temporal.is_some()))
    }

    pub fn vacancies(&self, object: &Object<'_>) -> impl Iterator<Item = Vacancy<'s>> {
        let properties = self.shapes.iter().flat_map(|shape| &shape.properties);
        properties.filter(|(key, _)| object.get(key).is_none_or(Node::is_null)).map(|(key, property)| {
            Vacancy {
                key,
                takes_number: property.shape != ANYTHING
                    && self.schema.shapes[property.shape].kinds.has(Kinds::INTEGER),
            }
        })
    }
}
