//! Takes a value out of what a model put around it: a key, a list of one, or a JSON string.

use super::focus::Focus;
use super::{AlreadyTried, Coercer, Coercion};
use crate::report::{Action, Code, Grade};
use crate::schema::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::support::Limits;
use crate::support::spelling::alike;
use crate::support::text::clip;
use crate::syntax::{Context, json};
use crate::tree::{Data, Node, Object, Style};
use crate::vocabulary::{Ending, Phrase};

/// In characters. The rest of a key is not read as words.
const LONGEST_KEY: usize = 100;

/// `finalAnswer` as `final Answer`, and `unit_price` as `unit price`.
pub(crate) fn as_words(key: &str) -> String {
    let mut words = String::new();
    for (before, letter) in std::iter::once(' ').chain(key.chars()).zip(key.chars()).take(LONGEST_KEY) {
        words.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        words.push(if matches!(letter, '_' | '-') { ' ' } else { letter });
    }
    words
}

impl Coercer<'_> {
    pub(super) fn unwrap(&mut self, node: &mut Node<'_>, id: ShapeId) {
        let may_be_wrapper = node.child_count() == 1 || self.pointer.is_empty();
        if !may_be_wrapper || !self.allowed.has(Coercion::Wrappers) {
            return;
        }
        // A class that drops unknown keys accepts `{"result": {…}}`, and loses all of it.
        let would_be_dropped = node.as_object().is_some() && self.schema.drops_other_keys_of(id);
        if !self.drop_keywords(node, id) && !self.focus.is_here && !would_be_dropped {
            return;
        }
        while let Some(grade) = self.wrapper_grade(node, id) {
            let key = node.child(0).and_then(|(key, _)| key).unwrap_or("0");
            let from = self.place_of(key, None).pointer;
            if grade == Grade::Assumed {
                let why = "which the schema does not name and which may change its meaning";
                let advice = "give only what was asked for, with no key around it";
                let message = format!("the answer stands under `{}`, {why}; {advice}", clip(key, 40));
                self.doubt(Code::UnknownWrapper, node, message);
            }
            self.record(
                Code::Wrapper,
                Action::Move,
                node,
                [from.into(), self.pointer.as_str().into()],
                grade,
            );
            *node = node.child_mut(0).map(std::mem::take).unwrap_or_default();
        }
    }

    /// How sure it is that `node` only wraps the value for this place; `None` if it does not.
    fn wrapper_grade(&self, node: &Node<'_>, id: ShapeId) -> Option<Grade> {
        let (schema, shape, is_root) = (self.schema, &self.schema.shapes[id], self.pointer.is_empty());
        let (key, inner) = node.child(0).filter(|_| node.child_count() == 1)?;
        let is_scalar_answer =
            is_root && !shape.kinds.has_container() && !inner.is_container() && !inner.is_null();
        let has_fields = || inner.as_object().is_some_and(|inner| schema.count_named(id, inner) > Some(0));
        let (Some(key), Some(outer)) = (key, node.as_object()) else {
            // A list of one item.
            let is_object_answer = is_root && !shape.kinds.has(Kinds::LIST) && has_fields();
            return (is_scalar_answer || is_object_answer).then_some(Grade::Safe);
        };
        match &inner.data {
            _ if shape.reads(key) => None,
            // Any error message is a string, and many have a number, so an unknown key may only hold an option.
            _ if is_scalar_answer => self.key_grade(key, id).filter(|grade| {
                *grade == Grade::Safe || inner.as_str().is_some_and(|text| shape.has_option_like(text))
            }),
            Data::Object(_) if shape.kinds.has(Kinds::OBJECT) && self.has_no_place(key, outer, id) => {
                let holds_value = has_fields() || self.wrapper_grade(inner, id).is_some();
                let grade = holds_value.then(|| self.key_grade(key, id))??;
                let is_plain_wrapper = grade == Grade::Safe && (is_root || schema.drops_other_keys_of(id));
                let is_valid_as_it_is = || shape.required == 0 && schema.is_valid_for(id, node);
                (is_plain_wrapper || !is_valid_as_it_is()).then_some(grade)
            }
            Data::List(_) if shape.kinds.has(Kinds::LIST) && !shape.kinds.has(Kinds::OBJECT) => {
                self.key_grade(key, id).filter(|grade| !self.may_be_item(outer, id, *grade))
            }
            _ => None,
        }
    }

    /// Whether no branch of the shape would read `key`, the only one of `object`.
    fn has_no_place(&self, key: &str, object: &Object<'_>, id: ShapeId) -> bool {
        let is_accepted = !self.focus.is_here;
        let takes_key = |shape: &Shape| shape.reads(key) || is_accepted && shape.notes.takes_any_key;
        self.schema.count_named(id, object) == Some(0)
            && !self.schema.shapes[id].is_map()
            && !self.schema.variants(id).any(takes_key)
    }

    /// Whether `{"key": […]}` may be one item of the list that is wanted. `grade` is that of dropping its key.
    fn may_be_item(&self, object: &Object<'_>, list: ShapeId, grade: Grade) -> bool {
        let schema = self.schema;
        let is_list = |shape: &&Shape| {
            shape.kinds.has(Kinds::LIST) && (shape.items != ANYTHING || shape.unions.is_empty())
        };
        schema.variants(list).filter(is_list).any(|list| {
            schema.shapes[list.items].kinds.has(Kinds::OBJECT)
                && schema.count_named(list.items, object).map_or(grade != Grade::Safe, |named| named > 0)
        })
    }

    /// A key is safe to drop if it is neutral, such as `result`, or repeats the field's name or the schema's title.
    fn key_grade(&self, key: &str, id: ShapeId) -> Option<Grade> {
        let (shapes, phrases, words) = (&self.schema.shapes, &self.vocabulary.phrases, as_words(key));
        let field = self.pointer.rsplit('/').find(|token| token.parse::<usize>().is_err());
        let names =
            [field, shapes[id].notes.title.as_deref(), shapes[shapes[id].items].notes.title.as_deref()];
        let is_key = |name: &str| alike(words.trim_end_matches('s'), name.trim_end_matches('s'));
        let is_name = |name: String| is_key(&name) || name.rsplit(' ').next().is_some_and(is_key);
        if names.into_iter().flatten().map(as_words).any(is_name) || phrases.has(Phrase::NeutralKey, &words) {
            return Some(Grade::Safe);
        }
        // Below the top, any other key may be data, such as a name.
        (self.pointer.is_empty() && !phrases.has(Phrase::DisowningKey, &words)).then_some(Grade::Assumed)
    }

    /// Parses a string that holds the JSON for this place.
    pub(super) fn decode(&mut self, node: &mut Node<'_>, id: ShapeId) {
        let kinds = self.schema.shapes[id].kinds;
        let wants_container = kinds.has_container() && !kinds.has(Kinds::STRING);
        let Some(text) = node.as_str().map(str::trim) else { return };
        if !wants_container || !self.may(Coercion::Encoded) || !text.starts_with(['{', '[', '"']) {
            return;
        }
        let limits = Limits { depth: self.limits.depth.saturating_sub(self.depth), ..*self.limits };
        let Self { schema, vocabulary, .. } = *self;
        let context = Context { schema, vocabulary, limits: &limits, ending: Ending::Finished };
        let parsed = json::parse(text, 0, &context).ok();
        let Some(mut parsed) = parsed.filter(|parsed| parsed.span.end == text.len()) else { return };
        let mut found = parsed.notes.into_findings(&parsed.root);
        found.changes.iter_mut().for_each(|change| change.pointer.insert_str(0, &self.pointer));
        let as_written = parsed.root.to_value();
        // The inside is repaired now, since a repair may need a value's spelling in the inner text.
        found.append(self.with_own_findings(text, |inner| {
            inner.focus = Focus::EVERYWHERE;
            inner.visit(&mut parsed.root, id, AlreadyTried::default());
        }));
        if found.problems.is_empty()
            && kinds.has(Kinds::of(&parsed.root))
            && parsed.root.find_style(Style::Unrepresentable).is_empty()
        {
            self.record(Code::EncodedJson, Action::Replace, node, [node.to_value(), as_written], Grade::Safe);
            found.changes.iter_mut().for_each(|change| change.at.0 = node.origin.at());
            self.findings.changes.append(&mut found.changes);
            self.schema.keep_digits(&mut parsed.root, id, text, &mut found.warnings);
            self.findings.warnings.append(found.warnings.moved_to(&self.place(node)));
            *node = parsed.root.detached(node.origin.settled());
        }
    }
}
