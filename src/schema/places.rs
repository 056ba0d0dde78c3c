//! What a schema says of one place in a document, for rules to read.

use indexmap::IndexMap;
use serde_json::Value;

use super::Schema;
use super::shape::{ANYTHING, Shape, parts};
use crate::tree::Node;

fn is_tighter(keyword: &str, bound: &Value, than: &Value) -> bool {
    let (bound, than) = (bound.as_f64(), than.as_f64());
    match keyword.trim_start_matches("exclusive").get(..3) {
        Some("max" | "Max") => bound < than,
        Some("min" | "Min") => bound > than,
        _ => false,
    }
}

impl Schema {
    /// The shapes that may apply to the node at `path`.
    fn shapes_of(&self, root: &Node<'_>, path: &[u32]) -> Vec<&Shape> {
        let (mut node, mut shapes) = (root, self.variants(self.root).collect::<Vec<_>>());
        for position in path.iter().map(|step| *step as usize) {
            let Some((key, child)) = node.child(position) else { return Vec::new() };
            node = child;
            shapes = self.children(shapes, |shape| key.map_or(shape.item(position), |key| shape.member(key)));
        }
        shapes
    }

    /// The keywords that hold plain data, such as `maximum`. One that branches give different values is left out.
    pub fn keywords_of(&self, root: &Node<'_>, path: &[u32]) -> impl Iterator<Item = (&str, &Value)> {
        let is_plain = |value: &Value| {
            !value.is_object() && !value.as_array().is_some_and(|items| items.iter().any(Value::is_object))
        };
        let mut agreed = IndexMap::new();
        for shape in self.shapes_of(root, path) {
            let keywords =
                parts(&self.whole, &shape.locations).into_values().filter_map(Value::as_object).flatten();
            let mut tightest = IndexMap::new();
            for (keyword, value) in
                keywords.filter(|(keyword, value)| !keyword.starts_with('$') && is_plain(value))
            {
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

    /// Whether the schema names keys for the object at `path`, and has no place there for `key`.
    pub fn lacks_key(&self, root: &Node<'_>, path: &[u32], key: &str) -> bool {
        let shapes = self.shapes_of(root, path);
        shapes.iter().any(|shape| !shape.properties.is_empty() || !shape.patterns.is_empty())
            && !shapes.iter().any(|shape| shape.reads(key) || shape.member(key) != ANYTHING)
    }
}
