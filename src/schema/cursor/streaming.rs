//! What the schema shows, while a value is still arriving, of how it will stand in the final document.

use crate::schema::Schema;
use crate::schema::repair::{AlreadyTried, Coercer};
use crate::schema::shape::symbols;
use crate::schema::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::tree::Node;

/// The shapes that may apply at one place: one for each branch of the unions above it.
#[derive(Clone)]
pub(crate) struct Outlook(Vec<ShapeId>);

/// How a member's key will stand.
pub(crate) enum KeyOutlook<'k> {
    Named(&'k str),
    /// As it is, unless it turns out to be a wrapper.
    Unnamed,
    Unknown,
}

impl Schema {
    pub fn outlook(&self) -> Outlook {
        Outlook(vec![self.root])
    }
}

impl Outlook {
    fn variants<'s>(&self, schema: &'s Schema) -> impl Iterator<Item = &'s Shape> {
        self.0.iter().flat_map(|id| schema.variants(*id))
    }

    /// Those that are no mere choice among others.
    fn ends<'s>(&self, schema: &'s Schema, kind: Kinds) -> impl Iterator<Item = &'s Shape> {
        let is_end = |shape: &Shape| shape.unions.is_empty() || !shape.properties.is_empty();
        self.variants(schema).filter(move |shape| is_end(shape) && shape.kinds.has(kind))
    }

    fn child(&self, schema: &Schema, kind: Kinds, child: impl Fn(&Shape) -> ShapeId) -> Self {
        let children =
            |shape: &Shape| [child(shape)].into_iter().chain(shape.notes.has_unevaluated.then_some(ANYTHING));
        let mut ids: Vec<_> = self.ends(schema, kind).flat_map(children).collect();
        ids.sort_unstable();
        ids.dedup();
        Self(if ids.is_empty() { vec![ANYTHING] } else { ids })
    }

    pub fn member(&self, schema: &Schema, key: &str) -> Self {
        self.child(schema, Kinds::OBJECT, |shape| shape.member(key))
    }

    pub fn item(&self, schema: &Schema, index: usize) -> Self {
        self.child(schema, Kinds::LIST, |shape| shape.item(index))
    }

    pub fn is_secret(&self, schema: &Schema) -> bool {
        self.variants(schema).any(|shape| shape.notes.is_secret)
    }

    /// Whether the schema says that rules leave a valid value here alone.
    pub fn is_settled(&self, schema: &Schema) -> bool {
        self.0.iter().any(|id| schema.shapes[*id].notes.is_settled)
    }

    /// Whether a list, or else an object, stays one here.
    pub fn keeps_container(&self, schema: &Schema, is_list: bool) -> bool {
        let (own, other) = if is_list { (Kinds::LIST, Kinds::OBJECT) } else { (Kinds::OBJECT, Kinds::LIST) };
        self.0.iter().all(|id| schema.shapes[*id].kinds.has(own))
            && self.variants(schema).all(|shape| shape.kinds.has(own) || !shape.kinds.has(other))
    }

    pub fn key<'k>(&self, schema: &'k Schema, key: &'k str) -> KeyOutlook<'k> {
        let objects: Vec<_> = self.ends(schema, Kinds::OBJECT).collect();
        let is_misspelled = |shape: &&Shape| !shape.reads(key) && shape.key_spellings.contains(key);
        match objects[..] {
            [only] if is_misspelled(&only) => {
                // A key that the document can do without may keep its spelling.
                let must_go = |proper: &&str| {
                    (only.others.is_none()
                        || only.properties.get(*proper).is_some_and(|field| field.required))
                        && only.notes.other_keys.is_empty()
                        && !(schema.has_class && only.notes.takes_any_key)
                        && symbols::grade(key, proper, false).is_some()
                };
                only.key_spellings.of(key).filter(must_go).map_or(KeyOutlook::Unknown, KeyOutlook::Named)
            }
            _ if objects.iter().any(is_misspelled) => KeyOutlook::Unknown,
            _ if objects.iter().any(|shape| shape.reads(key)) => KeyOutlook::Named(key),
            _ if objects.iter().any(|shape| shape.others.is_none() || shape.notes.drops_other_keys) => {
                KeyOutlook::Unknown
            }
            _ if objects.iter().all(|shape| shape.properties.is_empty()) => KeyOutlook::Named(key),
            _ => KeyOutlook::Unnamed,
        }
    }

    /// Whether every string stays as it is here.
    pub fn keeps_text(&self, schema: &Schema) -> bool {
        self.0.iter().all(|id| schema.shapes[*id].kinds.has(Kinds::STRING))
            && self.variants(schema).all(|shape| shape.kinds == Kinds::NULL || takes_any_text(shape))
    }

    pub fn may_be_text(&self, schema: &Schema) -> bool {
        self.ends(schema, Kinds::STRING).any(|shape| shape.options.is_none())
    }

    /// Whether a scalar stays as it is here.
    pub fn keeps(&self, schema: &Schema, node: &Node<'_>) -> bool {
        let is_respelled = |shape: &Shape| {
            shape.notes.temporal.zip(node.as_str()).is_some_and(|(kind, text)| !kind.holds(text))
        };
        let takes = |id: &ShapeId| match &schema.shapes[*id] {
            shape if shape.unions.is_empty() => schema.variants(*id).all(|shape| shape.fits(node)),
            _ => schema.is_valid_for(*id, node),
        };
        // As the tag of another branch is.
        let is_ruled_out = |id: &ShapeId| {
            let shape = &schema.shapes[*id];
            shape.options.is_some() && node.as_str().is_some_and(|text| !shape.has_option_like(text))
        };
        !self.variants(schema).any(is_respelled)
            && self.0.iter().any(takes)
            && self.0.iter().all(|id| takes(id) || is_ruled_out(id))
    }
}

fn takes_any_text(shape: &Shape) -> bool {
    shape.kinds.has(Kinds::STRING) && shape.options.is_none() && shape.notes.temporal.is_none()
}

impl Coercer<'_> {
    /// Repairs a member's scalar, if what stands around it can have no say in that.
    pub fn foresee(mut self, node: &mut Node<'_>, outlook: &Outlook) {
        if let [only] = outlook.0[..] {
            self.pointer.push('/');
            self.visit(node, only, AlreadyTried { is_item: true, ..AlreadyTried::default() });
        }
    }
}
