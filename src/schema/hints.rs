//! Answers what the readers ask about the document that is wanted.

use super::Schema;
use super::shape::{ANYTHING, Kinds, Shape};
use crate::syntax::{SchemaHints, number};
use crate::tree::{Data, Node};

impl SchemaHints for Schema {
    fn declares(&self, path: &[Option<&str>], key: &str) -> bool {
        let is_map = |shape: &Shape| {
            shape.properties.is_empty() && shape.others.is_some_and(|others| others != ANYTHING)
        };
        let names = |path: &[Option<&str>]| {
            self.shapes_at(path).iter().any(|shape| shape.key_spellings.contains(key) || is_map(shape))
        };
        names(path)
            || matches!(path, [Some(wrapper), inside @ ..] if !self.names_at_root(wrapper) && names(inside))
    }

    fn names_at_root(&self, key: &str) -> bool {
        self.root_keys.as_ref().is_some_and(|keys| keys.contains(key))
    }

    fn names_exactly_at_root(&self, key: &str) -> bool {
        self.root_keys.as_ref().is_some_and(|keys| keys.of(key) == Some(key))
    }

    fn names_any_at_root(&self) -> bool {
        self.root_keys.is_some()
    }

    fn names_anywhere(&self, key: &str) -> bool {
        self.all_keys.contains(key)
    }

    fn root_is_list(&self) -> bool {
        let kinds = self.shapes[self.root].kinds;
        kinds.has(Kinds::LIST) && (kinds != Kinds::ALL || !self.names_any_at_root())
    }

    fn root_is_only_list(&self) -> bool {
        self.root_is_list() && !self.shapes[self.root].kinds.has(Kinds::OBJECT)
    }

    fn admits_at_root(&self, key: &str) -> bool {
        let root = &self.shapes[self.root];
        root.kinds.has(Kinds::OBJECT) && (root.others.is_some() || self.declares_at_root(key))
    }

    fn root_takes_word(&self, text: &str) -> bool {
        let kinds = self.shapes[self.root].kinds;
        if text.len() > 200 || kinds == Kinds::OBJECT || kinds == Kinds::LIST || text.contains('\n') {
            return false;
        }
        let is_one_of = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        // Where only a scalar will do, one of the wrong type is still the answer, to be repaired or refused.
        let takes = |kind| kinds.has(kind) || !kinds.has(Kinds::OBJECT) && !kinds.has(Kinds::LIST);
        takes(Kinds::NUMBER) && number::parse(text).is_some()
            || takes(Kinds::BOOLEAN) && is_one_of(&["true", "false"])
            || kinds.has(Kinds::BOOLEAN) && kinds != Kinds::ALL && is_one_of(&["yes", "no"])
            || takes(Kinds::NULL) && text == "null"
            || self.variants(self.root).any(|shape| shape.has_option_like(text))
    }

    fn root_is_text(&self) -> bool {
        let kinds = self.shapes[self.root].kinds;
        let is_free = |shape: &Shape| {
            shape.kinds.has(Kinds::STRING) && shape.options.is_none() && shape.unions.is_empty()
        };
        !kinds.has(Kinds::OBJECT) && !kinds.has(Kinds::LIST) && self.variants(self.root).any(is_free)
    }

    fn field_takes(&self, key: &str, node: &Node<'_>) -> bool {
        let shapes = self.shapes_at(&[Some(key)]);
        let takes = |shape: &&Shape| match &shape.options {
            Some(options) => {
                options.values.iter().any(|option| Kinds::of(&Node::borrowing(option)) == Kinds::of(node))
            }
            None => shape.unions.is_empty() && shape.kinds.has(Kinds::of(node)),
        };
        shapes.is_empty() || shapes.iter().any(takes)
    }

    fn recognises(&self, node: &Node<'_>) -> bool {
        match &node.data {
            _ if !self.names_any_at_root() => {
                self.shapes[self.root].kinds.has(Kinds::of(node)) || node.child_count() == 1
            }
            Data::Object(object) => {
                object.iter().any(|member| self.names_at_root(member.key()))
                    || object.len() == 1
                        && object
                            .iter()
                            .any(|only| only.value.child_count() > 0 && self.recognises(&only.value))
            }
            Data::List(items) => {
                items.is_empty() && self.root_is_list()
                    || items.iter().any(|item| item.child_count() > 0 && self.recognises(item))
            }
            _ => false,
        }
    }
}
