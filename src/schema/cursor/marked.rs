//! Finds the values of a document that the schema marks: secrets, decimals, and the like.

use crate::report::findings::ProblemList;
use crate::schema::Schema;
use crate::schema::repair::numerals;
use crate::schema::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::syntax::number::{self, Numeral};
use crate::tree::{Data, Node};

impl Schema {
    /// The outermost values that `is_marked` takes, given every shape that may apply to them.
    fn marked<'n>(
        &self,
        root: &'n Node<'n>,
        id: ShapeId,
        is_marked: impl Fn(&Node<'_>, &[&Shape]) -> bool,
    ) -> Vec<&'n Node<'n>> {
        let (mut found, mut pending) = (Vec::new(), vec![(root, vec![id])]);
        while let Some((node, ids)) = pending.pop() {
            let shapes: Vec<_> = ids.iter().flat_map(|id| self.variants(*id)).collect();
            if is_marked(node, &shapes) {
                found.push(node);
                continue;
            }
            for (index, (key, child)) in node.children().enumerate() {
                let inside = |shape: &&Shape| {
                    key.map_or(shape.item(index), |key| {
                        shape.member(shape.key_spellings.of(key).unwrap_or(key))
                    })
                };
                let mut ids: Vec<ShapeId> = shapes.iter().map(inside).filter(|id| *id != ANYTHING).collect();
                ids.sort_unstable();
                ids.dedup();
                pending.extend((!ids.is_empty()).then_some((child, ids)));
            }
        }
        found
    }

    pub fn has_secrets(&self) -> bool {
        self.has_secrets
    }

    pub fn secrets_in<'n>(&self, document: &'n Node<'n>) -> Vec<&'n Node<'n>> {
        self.marked(document, self.root, |_, shapes| shapes.iter().any(|shape| shape.notes.is_secret))
    }

    pub fn is_all_secret(&self) -> bool {
        self.holds_secret(self.root)
    }

    /// The keys that hold a secret, or a list or a map of secrets, anywhere.
    pub fn secret_keys(&self) -> impl Iterator<Item = &str> {
        let properties = self.shapes.iter().flat_map(|shape| &shape.properties);
        properties.filter(|(_, property)| self.holds_secret(property.shape)).map(|(key, _)| key.as_str())
    }

    fn holds_secret(&self, id: ShapeId) -> bool {
        let inside = self.variants(id).flat_map(|shape| [shape.items, shape.others.unwrap_or(ANYTHING)]);
        inside.chain([id]).flat_map(|id| self.variants(id)).any(|shape| shape.notes.is_secret)
    }

    /// The values that the user's own code sees before their type is checked.
    pub fn preprocessed_in<'n>(&self, document: &'n Node<'n>) -> Vec<&'n Node<'n>> {
        self.marked(document, self.root, |_, shapes| shapes.iter().any(|shape| shape.notes.keeps_type))
    }

    /// The numbers that are wanted digit for digit, with the digits that `reply` has for them.
    pub fn decimals_in<'n>(&self, document: &'n Node<'n>, reply: &str) -> Vec<(&'n Node<'n>, String)> {
        self.decimals_under(document, self.root, reply)
    }

    /// Turns the decimals of a value that was read from `text` into strings, since that text will not be kept.
    pub(in crate::schema) fn keep_digits(
        &self,
        value: &mut Node<'_>,
        id: ShapeId,
        text: &str,
        warnings: &mut ProblemList,
    ) {
        let decimals = self
            .decimals_under(value, id, text)
            .into_iter()
            .map(|(node, digits)| (node.origin.start, digits));
        let decimals: Vec<_> = decimals.collect();
        let mut path = Vec::new();
        for (start, digits) in decimals {
            value.follow_offset(start, &mut path);
            if let Some(node) =
                value.descend_mut(&path).filter(|node| node.origin.start == start && !node.is_container())
            {
                node.data = Data::String(digits.into());
                warnings.retain(|warning, at| !warning.is_rounding() || at != Some(start));
            }
        }
    }

    fn decimals_under<'n>(
        &self,
        document: &'n Node<'n>,
        id: ShapeId,
        reply: &str,
    ) -> Vec<(&'n Node<'n>, String)> {
        if !self.has_decimals {
            return Vec::new();
        }
        let found = self.marked(document, id, |node, shapes| {
            let Some((_, is_rounded)) = digits_of(node, reply) else { return false };
            let is_wanted = |shape: &&Shape| shape.notes.decimal.is_some_and(|always| always || is_rounded);
            let mut takers = shapes
                .iter()
                .filter(|shape| shape.unions.is_empty() && shape.kinds.has(Kinds::FRACTION))
                .peekable();
            takers.peek().is_some() && takers.all(is_wanted)
        });
        found.into_iter().filter_map(|node| Some((node, digits_of(node, reply)?.0))).collect()
    }
}

/// A float's digits as they were written, unless a rule has changed its value since, and whether it lacks some.
fn digits_of(node: &Node<'_>, reply: &str) -> Option<(String, bool)> {
    let Data::Number(float) = &node.data else {
        return node.as_str().filter(|_| number::is_oversized(node)).map(|digits| (digits.into(), true));
    };
    let written = node.origin.written(reply).filter(|_| float.is_f64())?;
    let bare = written.trim_matches(|edge: char| !edge.is_ascii_digit() && !matches!(edge, '-' | '.'));
    let digits = numerals::plain(bare, true).replace('_', "");
    let is_rounded = number::rounding(&digits, float).is_some();
    (number::parse(&digits)? == Numeral::Exact(float.clone())).then_some((digits, is_rounded))
}
