//! What a schema has room for at one place, with no document at hand.

use foldhash::HashSet;

use super::{Cursor, Step};
use crate::schema::shape::{Kinds, Shape};
use crate::tree::{Data, Node};

impl<'s> Cursor<'s> {
    /// Whether a shape here passes `test`, and so does a branch of it if it is a union.
    fn has_shape(&self, test: impl Fn(&Shape) -> bool) -> bool {
        let passes = |id| {
            let mut branches = self.schema.variants(id).skip(1).filter(|shape| shape.unions.is_empty());
            let own = &self.schema.shapes[id];
            test(own) && (own.unions.is_empty() || branches.any(&test))
        };
        // Beside a shape with a type, one without only adds a constraint, such as `minItems`.
        let is_typed = |id: &usize| self.schema.shapes[*id].kinds != Kinds::ALL;
        let has_type = self.set.ids().any(|id| is_typed(&id));
        self.is_empty() || self.set.ids().filter(|id| !has_type || is_typed(id)).any(passes)
    }

    pub fn takes_object(&self) -> bool {
        self.has_shape(|shape| shape.kinds.has(Kinds::OBJECT))
    }

    pub fn takes_list(&self) -> bool {
        self.has_shape(|shape| shape.kinds.has(Kinds::LIST))
    }

    /// Whether it, or else its items, may be of this type.
    fn holds(&self, kind: Kinds) -> bool {
        let is_list = !self.has_shape(|shape| shape.kinds.has(kind)) && self.takes_list();
        let place = if is_list { &self.child(None, 0) } else { self };
        place.has_shape(|shape| shape.kinds.has(kind))
    }

    pub fn takes_text(&self) -> bool {
        self.holds(Kinds::STRING)
    }

    pub fn takes_number(&self) -> bool {
        self.holds(Kinds::NUMBER)
    }

    pub fn takes_boolean(&self) -> bool {
        !self.takes_text() && self.holds(Kinds::BOOLEAN)
    }

    /// Whether it takes a value of the same JSON type.
    pub fn takes_kind_of(&self, node: &Node<'_>) -> bool {
        let kind = if matches!(node.data, Data::Number(_)) { Kinds::NUMBER } else { Kinds::of(node) };
        self.has_shape(|shape| shape.kinds.has(kind))
    }

    /// Whether the type is right, and the value is an option if there are any.
    pub fn takes(&self, node: &Node<'_>) -> bool {
        self.has_shape(|shape| shape.fits(node))
    }

    /// Whether an object here may have `key`, declared or not.
    pub fn allows_key(&self, key: &str) -> bool {
        self.has_shape(|shape| shape.kinds.has(Kinds::OBJECT) && (shape.others.is_some() || shape.reads(key)))
    }

    /// Whether `key` is a field here, or the key of a map.
    pub fn declares(&self, key: &str) -> bool {
        self.shapes().any(|shape| shape.declares(key))
    }

    pub fn items(&self) -> Vec<Self> {
        let firsts = self.shapes().map(|shape| shape.first_items.len()).max().unwrap_or(0);
        (0..=firsts).filter(|_| self.takes_list()).map(|index| self.step(Step::Item(index))).collect()
    }

    /// The places of all its members and items. One about which the schema says nothing stands for the undeclared.
    pub fn children(&self) -> Vec<Self> {
        let mut children: Vec<_> = self.fields().map(|key| self.step(Step::Key(key))).collect();
        if self.shapes().any(Shape::is_map) || children.is_empty() && self.takes_object() {
            children.push(self.step(Step::Any));
        }
        children.extend(self.items());
        children
    }

    /// These places and all below them, each once.
    pub fn with_descendants(mut places: Vec<Self>) -> Vec<Self> {
        let (mut seen, mut all) = (HashSet::default(), Vec::new());
        while let Some(place) = places.pop() {
            if seen.insert(place.set.ids().collect::<Vec<_>>()) {
                places.extend(place.children());
                all.push(place);
            }
        }
        all
    }
}
