//! Walks a document beside its schema and makes the repairs that have one reading.

use serde_json::Value;

use super::Schema;
use super::shape::{ANYTHING, Kinds, Shape, ShapeId, Test};
use crate::report::findings::{Findings, Place};
use crate::report::{Action, Code};
use crate::support::limits::Limits;
use crate::syntax::Vocabulary;
use crate::tree::{Data, Node, Object, Sections, Style, push_index, push_token};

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
}

#[derive(Debug, Clone, Copy, PartialEq)]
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

    pub(super) fn without(self, kind: Coercion) -> Self {
        Self(self.0 & !(1 << kind as u8))
    }
}

pub(crate) struct Coercer<'c> {
    pub(super) schema: &'c Schema,
    pub(super) reply: &'c str,
    pub(super) vocabulary: &'c Vocabulary,
    pub(super) limits: &'c Limits,
    pub(super) allowed: Coercions,
    pub(super) findings: &'c mut Findings,
    pub(super) pointer: String,
    pub(super) depth: usize,
    /// How much copying the trial of union branches may still do.
    pub(super) effort: usize,
    warns_of_near_misses: bool,
    sections: Sections,
}

/// What the walk has tried on the node that it is at, which limits what more it may try there.
#[derive(Clone, Copy, Default)]
pub(super) struct AlreadyTried {
    /// Unions and conditions entered without moving to a child.
    pub branches: u8,
    /// The node was just made the only item of a list.
    pub is_wrapped: bool,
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
        let effort = reply.len() * 50 + 1_000_000;
        Self {
            schema,
            reply,
            vocabulary,
            limits,
            allowed,
            findings,
            pointer: String::with_capacity(128),
            depth: 0,
            effort,
            warns_of_near_misses: false,
            sections: Sections::ALL,
        }
    }

    /// Also warns of an unknown key that is nearly an absent one. Not for packs whose rules may yet rename it.
    pub fn warning_of_near_misses(self, warns_of_near_misses: bool) -> Self {
        Self { warns_of_near_misses, ..self }
    }

    /// Of the root's members, those outside `sections` are as an earlier run left them.
    pub fn run(mut self, document: &mut Node<'_>, sections: Sections) {
        let root = &self.schema.shapes[self.schema.root];
        if root.unions.is_empty() && root.conditions.is_empty() {
            self.sections = sections;
        }
        self.visit(document, self.schema.root, AlreadyTried::default());
    }

    /// Runs `work` with findings of its own, on text that may be another than the reply.
    pub(super) fn aside(&mut self, reply: &str, work: impl FnOnce(&mut Coercer<'_>)) -> Findings {
        let mut findings = Findings::default();
        let mut inner = Coercer { reply, findings: &mut findings, pointer: self.pointer.clone(), ..*self };
        work(&mut inner);
        self.effort = inner.effort;
        findings
    }

    pub(super) fn place(&self, node: &Node<'_>) -> Place {
        Place { pointer: self.pointer.clone(), at: node.origin.at() }
    }

    pub(super) fn record(&mut self, code: Code, action: Action, before: Value, after: Value) {
        self.findings.repaired(code, action, self.pointer.clone(), before, after);
        if self.pointer.is_empty() {
            self.sections = Sections::ALL;
        }
    }

    pub(super) fn visit(&mut self, node: &mut Node<'_>, id: ShapeId, tried: AlreadyTried) {
        // A schema can refer to itself without ever moving to a child.
        if id == ANYTHING || tried.branches > 8 {
            return;
        }
        let shape = &self.schema.shapes[id];
        if tried.branches == 0 {
            self.decode(node, id);
            self.unwrap(node, id);
        }
        let fits = shape.fits(node) && node.origin.style != Style::Unrepresentable;
        if !fits && (shape.unions.is_empty() || shape.options.is_some()) {
            self.convert(node, shape, tried);
        }
        self.depth += 1;
        match &mut node.data {
            Data::Object(object) => self.visit_members(object, shape),
            Data::List(items) if fits || shape.kinds.has(Kinds::LIST) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let parent = self.pointer.len();
                    if self.needs_visit(item, shape.item(index)) {
                        push_index(&mut self.pointer, index);
                        self.visit(item, shape.item(index), AlreadyTried { branches: 0, is_wrapped: !fits });
                        self.pointer.truncate(parent);
                    }
                }
            }
            _ => {}
        }
        self.depth -= 1;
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
    }

    fn needs_visit(&self, node: &Node<'_>, id: ShapeId) -> bool {
        let shape = &self.schema.shapes[id];
        let is_simple = !node.is_container() && shape.unions.is_empty() && shape.conditions.is_empty();
        !is_simple || !shape.fits(node) || node.origin.style == Style::Unrepresentable
    }

    fn visit_members(&mut self, object: &mut Object<'_>, shape: &Shape) {
        let named = shape.named_members(object);
        if named.is_none() && self.allowed.has(Coercion::Keys) && !shape.properties.is_empty() {
            self.respell_keys(object, shape);
        }
        let (parent, mut removed) = (self.pointer.len(), false);
        for position in 0..object.len() {
            let Some(member) = object.at(position) else { break };
            if parent == 0 && member.value.is_container() && !self.sections.has(member) {
                continue;
            }
            let id = named.as_ref().map_or_else(|| shape.member(member.key()), |ids| ids[position]);
            if member.value.is_null() && self.allowed.has(Coercion::Nulls) {
                self.refuse_lost_indentation(member, object.at(position + 1), shape);
            }
            self.refuse_swallowed_key(member, object, shape);
            if !self.needs_visit(&member.value, id) {
                continue;
            }
            push_token(&mut self.pointer, member.key());
            let may_go = member.value.is_null()
                && shape.properties.get(member.key()).is_some_and(|property| !property.required);
            let Some(value) = object.value_mut(position) else { break };
            self.visit(value, id, AlreadyTried::default());
            if may_go
                && value.is_null()
                && self.allowed.has(Coercion::Nulls)
                && !self.schema.shapes[id].kinds.has(Kinds::NULL)
            {
                self.record(Code::NullForOptional, Action::Remove, Value::Null, Value::Null);
                (value.data, removed) = (Data::Gone, true);
            }
            self.pointer.truncate(parent);
        }
        if removed {
            object.retain(|value| !value.is_gone());
        }
    }

    fn respell_keys(&mut self, object: &mut Object<'_>, shape: &Shape) {
        let mut renamed = false;
        for position in 0..object.len() {
            let Some(member) = object.at(position) else { break };
            let key = member.key();
            if shape.properties.contains_key(key)
                || shape.patterns.iter().any(|(pattern, _)| pattern.is_match(key))
            {
                continue;
            }
            let Some(proper) = shape.key_spellings.of(key) else {
                if self.warns_of_near_misses
                    && shape.others == Some(ANYTHING)
                    && !self.findings.warnings.is_full()
                {
                    self.warn_of_near_miss(key, member.at, object, shape);
                }
                continue;
            };
            let (mut pointer, before, at) = (self.pointer.clone(), Value::from(key), member.at);
            renamed = true;
            match object.rename(position, proper) {
                Ok(()) => {
                    push_token(&mut pointer, proper);
                    self.findings.repaired(Code::KeySpelling, Action::Rename, pointer, before, proper.into());
                }
                Err(clash) => clash.report(None, Place { pointer, at }, self.findings),
            }
        }
        if renamed {
            self.sections = Sections::ALL;
            object.retain(|value| !value.is_gone());
        }
    }
}
