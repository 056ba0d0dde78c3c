//! Explains a value that no branch of a union takes, by the branch that it was most likely meant for.

use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::Explainer;
use crate::report::Code;
use crate::schema::shape::{Kinds, ShapeId, Union};
use crate::schema::validate::Refusal;
use crate::tree::Node;

/// The errors of at most this many branches are compared.
const MOST_COMPARED: usize = 16;

impl Explainer<'_> {
    /// `guard` is the place of the union, and `union` is what the guard holds.
    pub(super) fn union(&mut self, guard: &str, union: &Value, node: &Node<'_>, path: &[u32]) {
        let (schema, place) = (self.schema, self.document.place(path));
        let keyword = if union.get("oneOf").is_some() { "oneOf" } else { "anyOf" };
        let known = schema.union_at(guard);
        let mut locations: Vec<String> = match known {
            Some((_, union)) => {
                let branches = self.likely_branches(union, node).into_iter();
                branches.flat_map(|id| schema.shapes[id].locations.first().cloned()).collect()
            }
            None => (0..union[keyword].as_array().map_or(0, Vec::len))
                .map(|index| format!("{guard}/if/{keyword}/{index}"))
                .collect(),
        };
        if keyword == "oneOf" && locations.iter().any(|branch| schema.is_valid_at(branch, node)) {
            let wanted = "a value that fits exactly one of the alternatives, but it fits several";
            return self.add(Code::Ambiguous, place, format!("found {}; expected {wanted}", node.describe()));
        }
        if let Some(tags) = known.and_then(|(_, union)| union.tags(&schema.shapes))
            && let Some(position) = node.as_object().and_then(|object| object.position(&tags.key))
            && locations.is_empty()
        {
            let (options, tag) = (&tags.options, [path, &[position as u32]].concat());
            return self.unknown_option(&tag, &options.values, Some(&options.spellings));
        }
        locations.truncate(MOST_COMPARED);
        let mut possible: Vec<_> = locations.iter().map(|branch| schema.refusals_at(branch, node)).collect();
        possible.retain(|all| {
            !all.iter().any(|one| one.pointer().is_empty() && matches!(one.error.kind(), Kind::Type { .. }))
        });
        if possible.is_empty() {
            let summary = known.map(|(shape, _)| schema.summary(shape));
            let expected = summary.unwrap_or_else(|| format!("a value that meets `{keyword}`"));
            return self.add(Code::Type, place, format!("found {}; expected {expected}", node.describe()));
        }
        let tags: Vec<_> = possible.iter().map(|refusals| wrong_tag(refusals)).collect();
        if let Some(Some((pointer, _))) = tags.first().filter(|_| tags.len() > 1)
            && tags.iter().all(|tag| tag.as_ref().is_some_and(|(other, _)| other == pointer))
        {
            let options = tags.iter().flatten().flat_map(|(_, options)| options.iter().take(100)).cloned();
            let tag = [path, &node.path_to(pointer)].concat();
            return self.unknown_option(&tag, &options.collect::<Vec<_>>(), None);
        }
        let lacking: Option<Vec<_>> = possible.iter().map(|refusals| lacking_key(refusals)).collect();
        let mut keys = lacking.unwrap_or_default();
        keys.dedup();
        if keys.len() > 1 {
            let message =
                format!("found {}; expected at least one of {}, not empty", node.describe(), keys.join(", "));
            return self.add(Code::Required, place, message);
        }
        // A branch that takes the value's own keys, and fails only further in, is the closer.
        let distance = |(refusals, tag): &(&Vec<Refusal<'_>>, &Option<_>)| {
            let at_top = refusals.iter().filter(|refusal| refusal.pointer().is_empty()).count();
            (tag.is_some(), at_top, refusals.len())
        };
        if let Some((refusals, _)) = possible.iter().zip(&tags).min_by_key(distance) {
            refusals.iter().for_each(|refusal| self.explain(refusal, node, path));
        }
    }

    /// The branches for the value's type and tag. Of many, those that name most of its keys come first.
    fn likely_branches(&self, union: &Union, node: &Node<'_>) -> Vec<ShapeId> {
        let (shapes, kind) = (&self.schema.shapes, Kinds::of(node));
        let mut branches = union.candidates(node, shapes).into_owned();
        branches.retain(|id| shapes[*id].kinds.has(kind) || shapes[*id].options.is_some());
        if let Some(object) = node.as_object().filter(|_| branches.len() > MOST_COMPARED) {
            branches.sort_by_cached_key(|id| std::cmp::Reverse(self.schema.count_named(*id, object)));
        }
        branches
    }
}

/// The place and the options of a branch's tag, if the value or one of its members has another.
fn wrong_tag<'r>(refusals: &'r [Refusal<'_>]) -> Option<(&'r str, &'r [Value])> {
    refusals.iter().find_map(|refusal| {
        let options = match refusal.error.kind() {
            Kind::Constant { expected_value } => std::slice::from_ref(&**expected_value),
            Kind::Enum { options } => options.as_array()?,
            _ => return None,
        };
        let levels_down = refusal.pointer().matches('/').count();
        (levels_down == 0 || levels_down == 1 && options.len() == 1).then(|| (refusal.pointer(), options))
    })
}

/// The key whose absence, or emptiness, is all that is wrong in a branch.
fn lacking_key<'r>(refusals: &'r [Refusal<'_>]) -> Option<&'r str> {
    let [refusal] = refusals else { return None };
    match refusal.error.kind() {
        Kind::Required { property } if refusal.pointer().is_empty() => property.as_str(),
        Kind::MinItems { limit: 1 } => refusal.pointer().strip_prefix('/'),
        _ => None,
    }
}
