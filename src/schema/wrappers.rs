//! Takes a value out of what a model put around it: a key, a list of one, or a JSON string.

use super::coerce::{AlreadyTried, Coercer, Coercion};
use super::shape::{ANYTHING, Kinds, ShapeId};
use crate::report::findings::Place;
use crate::report::{Action, Code, Problem};
use crate::support::limits::Limits;
use crate::support::spelling::alike;
use crate::syntax::{Context, Ending, json};
use crate::tree::{Data, Node, Style, push_token};

/// Keys that say nothing about what they hold.
const NEUTRAL_KEYS: &[&str] =
    &["answer", "data", "item", "items", "json", "output", "properties", "response", "result", "results"];
/// Keys that say that what they hold is not the answer.
const DISOWNING_KEYS: &[&str] = &[
    "error",
    "errors",
    "example",
    "exception",
    "exclude",
    "draft",
    "invalid",
    "not",
    "old",
    "previous",
    "refusal",
    "rejected",
    "schema",
    "template",
];

impl Coercer<'_> {
    pub(super) fn unwrap(&mut self, node: &mut Node<'_>, id: ShapeId) {
        if self.allowed.has(Coercion::Wrappers) {
            self.drop_keywords(node, id);
        }
        while self.allowed.has(Coercion::Wrappers) && node.child_count() == 1 && self.is_wrapper(node, id) {
            let mut from = self.pointer.clone();
            push_token(&mut from, node.child(0).and_then(|(key, _)| key).unwrap_or("0"));
            self.record(Code::Wrapper, Action::Move, from.into(), self.pointer.as_str().into());
            *node = node.child_mut(0).map(std::mem::take).unwrap_or_default();
        }
    }

    fn is_wrapper(&self, node: &Node<'_>, id: ShapeId) -> bool {
        let (schema, shape) = (self.schema, &self.schema.shapes[id]);
        let Some((key, inner)) = node.child(0).filter(|(_, inner)| inner.is_container()) else {
            return false;
        };
        let is_named_object =
            || inner.as_object().and_then(|inner| schema.names(id, inner)).is_some_and(|named| named > 0);
        let (Some(key), Some(outer)) = (key, node.as_object()) else {
            return self.pointer.is_empty() && !shape.kinds.has(Kinds::LIST) && is_named_object();
        };
        if shape.properties.contains_key(key) || DISOWNING_KEYS.iter().any(|word| alike(key, word)) {
            return false;
        }
        let field =
            self.pointer.rsplit('/').find(|token| token.parse::<usize>().is_err()).unwrap_or_default();
        let names_place = [field, field.trim_end_matches('s')].into_iter().chain(shape.title.as_deref());
        let is_neutral = names_place.chain(NEUTRAL_KEYS.iter().copied()).any(|word| alike(key, word));
        // Below the top, any other key may be data, such as a name.
        if !is_neutral && !self.pointer.is_empty() {
            return false;
        }
        if !shape.kinds.has(Kinds::OBJECT) {
            let lists = schema.variants(id).filter(|list| list.items != ANYTHING || list.unions.is_empty());
            let mut items = lists.filter(|list| list.kinds.has(Kinds::LIST)).map(|list| list.items);
            let may_be_item = |item: ShapeId| {
                schema.shapes[item].kinds.has(Kinds::OBJECT)
                    && schema.names(item, outer).map_or(!is_neutral, |named| named > 0)
            };
            return shape.kinds.has(Kinds::LIST) && inner.as_list().is_some() && !items.any(may_be_item);
        }
        let is_open_map = shape.others.is_some_and(|others| others != ANYTHING) || !shape.patterns.is_empty();
        schema.names(id, outer) == Some(0)
            && !is_open_map
            && (is_named_object()
                || inner.as_object().is_some_and(|inner| inner.len() == 1) && self.is_wrapper(inner, id))
            && (is_neutral
                || shape.properties.values().any(|property| property.required)
                || !schema.is_valid_for(id, node))
    }

    /// Parses a string that holds the JSON for this place.
    pub(super) fn decode(&mut self, node: &mut Node<'_>, id: ShapeId) {
        let kinds = self.schema.shapes[id].kinds;
        let wants_container = kinds.has(Kinds::OBJECT) || kinds.has(Kinds::LIST);
        let Some(text) = node.as_str().map(str::trim) else { return };
        if !self.allowed.has(Coercion::Encoded)
            || !wants_container
            || kinds.has(Kinds::STRING)
            || !text.starts_with(['{', '[', '"'])
        {
            return;
        }
        let limits = Limits { depth: self.limits.depth.saturating_sub(self.depth), ..*self.limits };
        let context = Context {
            schema: self.schema,
            vocabulary: self.vocabulary,
            limits: &limits,
            ending: Ending::Finished,
        };
        let Some(mut parsed) =
            json::parse(text, 0, &context).ok().filter(|parsed| parsed.span.end == text.len())
        else {
            return;
        };
        let mut found = parsed.notes.into_findings(&parsed.root);
        found.changes.iter_mut().for_each(|change| change.pointer.insert_str(0, &self.pointer));
        let as_written = parsed.root.to_value();
        // Spellings are known only while the inner text is at hand, so the inside is repaired now.
        found.append(self.aside(text, |inner| inner.visit(&mut parsed.root, id, AlreadyTried::default())));
        if found.problems.is_empty()
            && kinds.has(Kinds::of(&parsed.root))
            && parsed.root.find_style(Style::Unrepresentable).is_empty()
        {
            self.record(Code::EncodedJson, Action::Replace, node.to_value(), as_written);
            self.findings.changes.append(&mut found.changes);
            for (warning, _) in found.warnings.iter() {
                let Place { pointer, at } = self.place(node);
                self.findings.warnings.push((Problem { pointer, ..warning.clone() }, at));
            }
            let origin = node.origin.settled();
            let data: Data<'static> = parsed.root.detached(origin).data;
            *node = Node { data, origin };
        }
    }
}
