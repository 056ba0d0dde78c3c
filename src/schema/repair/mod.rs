//! Walks a document beside its schema and makes the repairs that have one reading.

mod echo;
pub(super) mod focus;
mod members;
pub(super) mod numerals;
mod scalars;
mod unions;
pub(super) mod wrappers;

use serde_json::Value;

use super::Schema;
use super::shape::{ANYTHING, Kinds, Shape, ShapeId, Test, below};
use crate::report::{Action, Code, Findings, Grade, Place};
use crate::support::Limits;
use crate::tree::{Data, Node, Sections, Style, push_index};
use crate::vocabulary::Vocabulary;
use focus::Focus;
use unions::Trials;

/// A schema can refer to itself without ever moving to a child, so the walk enters at most this many branches at
/// one node.
const MOST_NESTED_BRANCHES: u8 = 8;
const COPIES_PER_BYTE: usize = 50;
const LEAST_BUDGET: usize = 2_000_000;

/// One kind of repair that the schema leads.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Coercion {
    /// `dueDate` for `due_date`.
    Keys,
    /// The whole document under one key.
    Wrappers,
    /// An object or a list sent as a JSON string.
    Encoded,
    /// `In Progress` for `in_progress`.
    Options,
    /// Numbers and booleans as strings, and back.
    Scalars,
    /// One item for a list.
    Lists,
    /// Null for an optional field that cannot be null.
    Nulls,
    /// `3 March 2025` for a date, `2 pm` for a time.
    Dates,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Coercions(u8);

impl Coercions {
    pub const ALL: Self = Self(u8::MAX);

    pub fn of(kinds: &[Coercion]) -> Self {
        Self(kinds.iter().fold(0, |set, kind| set | 1 << *kind as u8))
    }

    pub fn has(self, kind: Coercion) -> bool {
        self.0 & 1 << kind as u8 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, kind: Coercion) -> Self {
        Self(self.0 & !(1 << kind as u8))
    }
}

/// The walk that repairs a document by its schema.
pub(crate) struct Coercer<'c> {
    pub(super) schema: &'c Schema,
    pub(super) reply: &'c str,
    pub(super) vocabulary: &'c Vocabulary,
    limits: &'c Limits,
    pub(super) allowed: Coercions,
    pub(super) findings: &'c mut Findings,
    pub(super) pointer: String,
    depth: usize,
    /// Where repairs are called for, at and below the node that the walk is at.
    pub(super) focus: &'c Focus,
    trials: Trials,
    pub(super) warns_of_near_misses: bool,
    has_unnamed_key: bool,
    sections: Sections,
}

/// What the walk has tried on the node that it is at, which limits what more it may try there.
#[derive(Clone, Copy, Default)]
pub(super) struct AlreadyTried {
    /// Unions and conditions entered without moving to a child.
    pub branches: u8,
    /// The node is an item of a list. A flat list is not a list of rows.
    pub is_item: bool,
    /// Another branch at this place takes a list.
    pub may_be_list: bool,
}

impl AlreadyTried {
    pub const ITEM: Self = Self { branches: 0, is_item: true, may_be_list: false };
}

impl<'c> Coercer<'c> {
    pub fn new(
        schema: &'c Schema,
        reply: &'c str,
        vocabulary: &'c Vocabulary,
        limits: &'c Limits,
        allowed: Coercions,
        findings: &'c mut Findings,
    ) -> Self {
        Self {
            schema,
            reply,
            vocabulary,
            limits,
            allowed,
            findings,
            pointer: String::with_capacity(128),
            depth: 0,
            focus: Focus::EVERYWHERE,
            trials: Trials::default(),
            warns_of_near_misses: false,
            has_unnamed_key: false,
            sections: Sections::ALL,
        }
    }

    /// Also warns of a key such as `urgnet` where `urgent` is absent. Left off while a rule may yet rename it.
    pub fn warning_of_near_misses(self, warns_of_near_misses: bool) -> Self {
        Self { warns_of_near_misses, ..self }
    }

    pub fn with_focus(self, focus: &'c Focus) -> Self {
        Self { focus, ..self }
    }

    /// Skips the root's members outside `sections`, which have not changed since the last run. `size` is in bytes.
    /// Returns whether a key is left that the schema does not name.
    pub fn run(mut self, document: &mut Node<'_>, size: usize, sections: Sections) -> bool {
        self.trials.budget = size.saturating_mul(COPIES_PER_BYTE) + LEAST_BUDGET;
        let root = &self.schema.shapes[self.schema.root];
        if root.unions.is_empty() && root.conditions.is_empty() {
            self.sections = sections;
        }
        self.visit(document, self.schema.root, AlreadyTried::default());
        self.has_unnamed_key
    }

    /// Runs `work` and returns what it found, without recording that. `reply` is the text that its nodes came from.
    fn with_own_findings(&mut self, reply: &str, work: impl FnOnce(&mut Coercer<'_>)) -> Findings {
        let mut findings = Findings::default();
        let trials = std::mem::take(&mut self.trials);
        let mut inner =
            Coercer { reply, trials, findings: &mut findings, pointer: self.pointer.clone(), ..*self };
        work(&mut inner);
        (self.trials, self.has_unnamed_key) = (inner.trials, inner.has_unnamed_key);
        findings
    }

    /// Whether a repair of this kind may be made at the node that the walk is at.
    fn may(&self, kind: Coercion) -> bool {
        self.allowed.has(kind) && self.focus.is_here
    }

    pub(super) fn place(&self, node: &Node<'_>) -> Place {
        Place { pointer: self.pointer.clone(), at: node.origin.at() }
    }

    /// The place of a member of the object that the walk is at.
    pub(super) fn place_of(&self, key: &str, at: Option<u32>) -> Place {
        Place { pointer: below(&self.pointer, &[key]), at }
    }

    fn record(&mut self, code: Code, action: Action, node: &Node<'_>, values: [Value; 2], grade: Grade) {
        self.findings.repaired(code, action, self.place(node), values, grade);
        if self.pointer.is_empty() {
            self.sections = Sections::ALL;
        }
    }

    /// Raises a doubt about the current node. Returns the grade for the change that is in doubt.
    fn doubt(&mut self, code: Code, node: &Node<'_>, message: String) -> Grade {
        self.findings.warn(code, self.place(node), message);
        Grade::Assumed
    }

    pub(super) fn visit(&mut self, node: &mut Node<'_>, id: ShapeId, mut tried: AlreadyTried) {
        if id == ANYTHING || tried.branches > MOST_NESTED_BRANCHES {
            return;
        }
        let (shape, allowed, focus) = (&self.schema.shapes[id], self.allowed, self.focus);
        let warns = self.warns_of_near_misses;
        self.warns_of_near_misses &= !shape.notes.is_preprocessed();
        if shape.notes.keeps_type {
            self.allowed = Coercions(allowed.0 & Coercions::of(&[Coercion::Keys, Coercion::Options]).0);
        }
        if tried.branches == 0 {
            tried.may_be_list = shape.kinds.has(Kinds::LIST);
            self.doubt_grouping(node, shape);
            self.null_for_absent(node, id);
            self.decode(node, id);
            self.unwrap(node, id);
        }
        let fits = shape.fits(node) && node.origin.style != Style::Unrepresentable;
        if !fits && shape.is_concrete() {
            self.convert(node, shape, tried);
        }
        shape.notes.temporal.and_then(|format| self.respell_date(node, format));
        self.depth += 1;
        match &mut node.data {
            Data::Object(object) => self.visit_members(object, shape),
            Data::List(items) if shape.kinds.has(Kinds::LIST) => self.visit_items(items, shape),
            _ => {}
        }
        (self.depth, self.focus) = (self.depth - 1, focus);
        let deeper = AlreadyTried { branches: tried.branches + 1, ..tried };
        for union in &shape.unions {
            self.choose_branch(node, union, deeper);
        }
        for condition in &shape.conditions {
            let holds = match &condition.test {
                Test::Matches(test) => self.schema.is_valid_for(*test, node),
                Test::HasKey(key) => node.get(key).is_some(),
            };
            self.visit(node, if holds { condition.then } else { condition.otherwise }, deeper);
        }
        (self.allowed, self.warns_of_near_misses) = (allowed, warns);
    }

    fn visit_items(&mut self, items: &mut [Node<'_>], list: &Shape) {
        let (parent, focus) = (self.pointer.len(), self.focus);
        for (index, item) in items.iter_mut().enumerate() {
            if self.needs_visit(item, list.item(index), focus) {
                push_index(&mut self.pointer, index);
                self.focus = focus.on_item(index);
                self.visit(item, list.item(index), AlreadyTried::ITEM);
                self.pointer.truncate(parent);
            }
        }
    }

    /// Whether a child may need a repair or raise a doubt. `focus` is its parent's.
    fn needs_visit(&self, child: &Node<'_>, id: ShapeId, focus: &Focus) -> bool {
        if child.is_container() || child.origin.style == Style::Unrepresentable {
            return id != ANYTHING;
        }
        let shape = &self.schema.shapes[id];
        let is_simple =
            || shape.unions.is_empty() && shape.conditions.is_empty() && shape.notes.temporal.is_none();
        // In an accepted container, no scalar is repaired.
        let is_final = focus.is_nowhere() || is_simple() && shape.fits(child);
        !is_final || self.ambiguous_number(child, shape).is_some()
    }
}
