//! What a schema says about one place: its keys, options, defaults and other keywords.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::Cursor;
use crate::schema::Schema;
use crate::schema::shape::{Keyword, Kinds, Shape};
use crate::support::subschemas::members;
use crate::tree::{Node, Object};

/// A range of whole numbers no wider than this is a scale to choose from, such as a rating from 1 to 5.
const WIDEST_SCALE: f64 = 10.0;

impl<'s> Cursor<'s> {
    /// What `x-rulemend-exempt` says, if it is given.
    pub fn exemption(&self) -> Option<bool> {
        self.shapes().filter_map(|shape| shape.notes.is_exempt).max()
    }

    pub fn requires(&self, key: &str) -> bool {
        self.shapes().any(|shape| shape.properties.get(key).is_some_and(|property| property.required))
    }

    pub fn format(&self) -> Option<&'s str> {
        self.values_of(Keyword::Format).find_map(Value::as_str)
    }

    /// A default of null says only that the field may be empty.
    pub fn has_default(&self) -> bool {
        self.values_of(Keyword::Default).any(|default| !default.is_null())
    }

    /// Whether `key` is data, as the keys of a map are, and not the name of a field.
    pub fn is_map_key(&self, key: &str) -> bool {
        self.shapes().any(Shape::is_map) && self.shapes().all(|shape| !shape.properties.contains_key(key))
    }

    pub fn fields(&self) -> impl Iterator<Item = &'s str> {
        self.shapes().flat_map(Shape::fields)
    }

    /// The only values that may stand here, if the schema lists them.
    pub fn options(&self) -> Option<Vec<&'s Value>> {
        let branches = self.shapes().filter(|shape| shape.kinds != Kinds::NULL && shape.is_concrete());
        let lists: Vec<_> = branches.map(|shape| shape.options.as_ref()).collect::<Option<_>>()?;
        (!lists.is_empty()).then(|| lists.into_iter().flat_map(|options| &options.values).collect())
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &'s str> {
        self.values_of(Keyword::Description).filter_map(Value::as_str)
    }

    pub fn has_example(&self, text: &str) -> bool {
        let mut examples = self.values_of(Keyword::Examples).filter_map(Value::as_array).flatten();
        self.shapes().all(|shape| !shape.notes.is_secret) && examples.any(|example| example == text)
    }

    pub(in crate::schema) fn values_of(&self, keyword: Keyword) -> impl Iterator<Item = &'s Value> {
        let all = self.shapes().flat_map(|shape| &shape.keywords);
        all.filter(move |(own, _)| *own == keyword).map(|(_, value)| value)
    }

    /// Whether the value is an option, a default, or a step of a short scale.
    pub fn offers(&self, node: &Node<'_>) -> bool {
        self.is_choice(node) || self.is_default(node)
    }

    pub fn is_default(&self, node: &Node<'_>) -> bool {
        self.values_of(Keyword::Default).any(|default| node.equals(default))
    }

    /// Whether the value is an option, or a step of a short scale.
    pub fn is_choice(&self, node: &Node<'_>) -> bool {
        let is_scale = |shape: &Shape| {
            let bound = |keyword| self.schema.keyword(shape, keyword)?.as_f64();
            let width = || Some(bound("maximum")? - bound("minimum")?);
            !shape.kinds.has(Kinds::FRACTION) && width().is_some_and(|width| width <= WIDEST_SCALE)
        };
        self.shapes().any(|shape| shape.fits(node) && (shape.options.is_some() || is_scale(shape)))
    }

    /// The fields that `object` lacks, or has null for.
    pub fn empty_fields(&self, object: &Object<'_>) -> impl Iterator<Item = &'s str> {
        self.fields().filter(|key| object.get(key).is_none_or(Node::is_null))
    }
}

/// Whether `bound` is a lower maximum, or a higher minimum, than `other`.
fn is_tighter(keyword: &str, bound: &Value, other: &Value) -> bool {
    match keyword.trim_start_matches("exclusive").get(..3) {
        Some("max" | "Max") => bound.as_f64() < other.as_f64(),
        Some("min" | "Min") => bound.as_f64() > other.as_f64(),
        _ => false,
    }
}

/// What rules and the authoring commands ask.
impl Schema {
    /// The keywords that hold plain data, such as `maximum`. One that branches give different values is left out.
    pub fn keywords_of(&self, root: &Node<'_>, path: &[u32]) -> impl Iterator<Item = (&str, &Value)> {
        let is_plain = |(keyword, value): &(&String, &Value)| {
            let items = value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice);
            !keyword.starts_with('$') && !items.iter().any(Value::is_object)
        };
        let mut agreed = IndexMap::new();
        for shape in self.at_node(root, path).iter().flat_map(Cursor::shapes) {
            let mut tightest = IndexMap::new();
            for (keyword, value) in self.parts(shape).flat_map(members).filter(is_plain) {
                let known = tightest.entry(keyword.as_str()).or_insert(value);
                if is_tighter(keyword, value, known) {
                    *known = value;
                }
            }
            for (keyword, value) in tightest {
                agreed.entry(keyword).or_insert(Some(value)).take_if(|known| *known != value);
            }
        }
        agreed.into_iter().filter_map(|(keyword, value)| Some((keyword, value?)))
    }

    /// The keys that the schema names for the object at a path of child positions.
    pub fn fields_of(&self, root: &Node<'_>, path: &[u32]) -> IndexSet<&str> {
        self.at_node(root, path).iter().flat_map(Cursor::fields).collect()
    }

    /// The same for a path of keys, where `None` stands for any item or member.
    pub fn keys_at(&self, path: &[Option<&str>]) -> Vec<&str> {
        self.at_keys(path).fields().collect()
    }
}
