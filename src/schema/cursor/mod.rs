//! The one way to step through a schema beside a document: from the shapes of a value to those of its children.

mod keywords;
mod marked;
mod room;
mod streaming;

pub(crate) use streaming::FinalKey;

use super::Schema;
use super::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::tree::Node;

/// From a container to one of its children.
#[derive(Clone, Copy)]
pub(super) enum Step<'k> {
    Key(&'k str),
    /// `dueDate` leads to the field `due_date`.
    KeyInAnySpelling(&'k str),
    Item(usize),
    /// Any item of a list, or any value of a map.
    Any,
}

impl<'k> Step<'k> {
    /// To a child as [`Node::children`] gives it.
    pub fn to(key: Option<&'k str>, index: usize) -> Self {
        key.map_or(Self::Item(index), Self::Key)
    }

    fn child_of(self, shape: &Shape) -> ShapeId {
        match self {
            Self::Key(key) => shape.member(key),
            Self::KeyInAnySpelling(key) => match shape.properties.get(key) {
                Some(property) => property.shape,
                None => shape.member(shape.key_spellings.of(key).unwrap_or(key)),
            },
            Self::Item(index) => shape.item(index),
            Self::Any if shape.items != ANYTHING || !shape.properties.is_empty() => shape.items,
            Self::Any => shape.others.unwrap_or(ANYTHING),
        }
    }
}

/// The shapes that may apply to one value: one for each branch of the unions above it that describes it.
///
/// It borrows nothing, so a stream can keep one between deltas.
#[derive(Clone, Default)]
pub(crate) struct ShapeSet {
    /// The lowest id, or `ANYTHING` if the set is empty. Most sets have only this one, and so allocate nothing.
    first: ShapeId,
    more: Vec<ShapeId>,
    /// Whether some branch allows any value here.
    is_open: bool,
}

impl ShapeSet {
    fn of(id: ShapeId) -> Self {
        Self { first: id, more: Vec::new(), is_open: id == ANYTHING }
    }

    fn below<'s>(parents: impl Iterator<Item = &'s Shape>, step: Step<'_>) -> Self {
        let container = if matches!(step, Step::Item(_)) { Kinds::LIST } else { Kinds::OBJECT };
        let mut set = Self::default();
        for parent in parents {
            let id = step.child_of(parent);
            if id == ANYTHING {
                set.is_open |= parent.kinds.has(container) && !parent.is_bare_union();
            } else if set.first == ANYTHING {
                set.first = id;
            } else if id != set.first {
                set.more.push(set.first.max(id));
                set.first = set.first.min(id);
            }
            set.is_open |= parent.notes.has_unevaluated;
        }
        set.more.sort_unstable();
        set.more.dedup();
        set.is_open |= set.first == ANYTHING;
        set
    }

    fn step(&self, schema: &Schema, step: Step<'_>) -> Self {
        let mut child = Self::below(self.shapes(schema), step);
        child.is_open |= self.is_open;
        child
    }

    fn ids(&self) -> impl Iterator<Item = ShapeId> + Clone {
        (self.first != ANYTHING).then_some(self.first).into_iter().chain(self.more.iter().copied())
    }

    fn shapes<'s>(&self, schema: &'s Schema) -> impl Iterator<Item = &'s Shape> + Clone {
        self.ids().flat_map(|id| schema.variants(id))
    }
}

/// A place in a schema.
#[derive(Clone)]
pub(crate) struct Cursor<'s> {
    schema: &'s Schema,
    set: ShapeSet,
    /// Whether [`child`](Self::child) takes a key in any spelling.
    ignores_spelling: bool,
}

/// A node that [`Cursor::walk`] has come to.
pub(super) struct Visit<'v, 'n, 's> {
    pub node: &'n Node<'n>,
    pub key: Option<&'n str>,
    pub path: &'v mut Vec<u32>,
    /// At the node's container; for the root, at the root.
    pub parent: &'v Cursor<'s>,
}

impl<'n, 's> Visit<'_, 'n, 's> {
    /// At the node itself. Looked up only on demand, since a walk passes over most scalars.
    pub fn cursor(&self) -> Cursor<'s> {
        match self.path.last() {
            Some(index) => self.parent.child(self.key, *index as usize),
            None => self.parent.clone(),
        }
    }

    fn walk(self, visit: &mut impl FnMut(&Visit<'_, 'n, 's>) -> bool) {
        if visit(&self) && self.node.is_container() {
            let cursor = self.cursor();
            for (index, (key, node)) in self.node.children().enumerate() {
                self.path.push(index as u32);
                Visit { node, key, path: self.path, parent: &cursor }.walk(visit);
                self.path.pop();
            }
        }
    }
}

impl Schema {
    pub fn top(&self) -> Cursor<'_> {
        self.cursor(self.root)
    }

    fn cursor(&self, id: ShapeId) -> Cursor<'_> {
        Cursor { schema: self, set: ShapeSet::of(id), ignores_spelling: false }
    }

    /// At a path of keys in any spelling, where `None` stands for any item or member.
    pub(super) fn at_keys(&self, path: &[Option<&str>]) -> Cursor<'_> {
        path.iter().fold(self.top(), |cursor, key| cursor.step(key.map_or(Step::Any, Step::KeyInAnySpelling)))
    }

    /// At the node that `path` leads to from `root`, if there is one.
    fn at_node(&self, root: &Node<'_>, path: &[u32]) -> Option<Cursor<'_>> {
        let end = path.iter().try_fold((root, self.top()), |(node, cursor), index| {
            let (key, child) = node.child(*index as usize)?;
            Some((child, cursor.child(key, *index as usize)))
        });
        Some(end?.1)
    }
}

impl<'s> Cursor<'s> {
    pub fn child(&self, key: Option<&str>, index: usize) -> Self {
        self.step(match key {
            Some(key) if self.ignores_spelling => Step::KeyInAnySpelling(key),
            _ => Step::to(key, index),
        })
    }

    fn step(&self, step: Step<'_>) -> Self {
        Self { set: self.set.step(self.schema, step), ..*self }
    }

    /// Steps from only some of its shapes.
    pub(super) fn step_from(&self, parents: &[&Shape], step: Step<'_>) -> Self {
        Self { set: ShapeSet::below(parents.iter().copied(), step), ..*self }
    }

    /// Every shape that may apply here, with the branches of its unions and conditions.
    pub(super) fn shapes(&self) -> impl Iterator<Item = &'s Shape> + Clone {
        self.set.shapes(self.schema)
    }

    /// Whether the schema says nothing about this place or any below it.
    pub(super) fn is_empty(&self) -> bool {
        self.set.first == ANYTHING
    }

    /// Visits `root` and its descendants in document order. `visit` returns whether to go into the node.
    pub(super) fn walk<'n>(&self, root: &'n Node<'n>, mut visit: impl FnMut(&Visit<'_, 'n, 's>) -> bool) {
        Visit { node: root, key: None, path: &mut Vec::new(), parent: self }.walk(&mut visit);
    }
}
