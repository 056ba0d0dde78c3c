//! What a schema says of one place in a document, for rules to read.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::schema::Schema;
use crate::schema::shape::{ANYTHING, Shape, parts};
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

    /// The keys that the schema names for the object at `path`.
    pub fn fields_of(&self, root: &Node<'_>, path: &[u32]) -> IndexSet<&str> {
        self.shapes_of(root, path)
            .into_iter()
            .flat_map(|shape| shape.properties.keys().map(String::as_str))
            .collect()
    }

    /// The paths of the keys that have no place, in objects whose keys the schema names. They are in order.
    pub fn undeclared(&self, root: &Node<'_>) -> Vec<Vec<u32>> {
        let mut found = Vec::new();
        self.add_undeclared(root, self.variants(self.root).collect(), &mut Vec::new(), &mut found);
        found
    }

    fn add_undeclared(
        &self,
        node: &Node<'_>,
        shapes: Vec<&Shape>,
        path: &mut Vec<u32>,
        found: &mut Vec<Vec<u32>>,
    ) {
        for (index, (key, child)) in node.children().enumerate() {
            path.push(index as u32);
            if key.is_some_and(|key| lacks_key(&shapes, key)) {
                found.push(path.clone());
            } else if child.child_count() > 0 && !shapes.is_empty() {
                let inside = |shape: &Shape| key.map_or(shape.item(index), |key| shape.member(key));
                self.add_undeclared(child, self.children(shapes.clone(), inside), path, found);
            }
            path.pop();
        }
    }
}

/// Whether the `shapes` of an object name keys, and have no place for `key`.
pub(in crate::schema) fn lacks_key(shapes: &[&Shape], key: &str) -> bool {
    !shapes.iter().any(|shape| shape.reads(key) || shape.member(key) != ANYTHING)
        && shapes.iter().any(|shape| !shape.properties.is_empty() || !shape.patterns.is_empty())
}
