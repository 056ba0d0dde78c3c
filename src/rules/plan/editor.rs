//! Makes the edits that a rule planned, and lists them.
//!
//! A node that is moved or removed leaves a gap until the rule is done, so the paths of later edits stay valid.

use std::borrow::Cow;

use serde_json::Value;

use crate::report::{Action, Change, Findings, Grade, Offset, Place};
use crate::tree::{Clash, Data, Member, Node, Object, push_index, push_token};

/// One step towards the place where a value is put. With no steps, it is merged into the object there.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::rules) enum Step {
    Key(String),
    Append,
}

/// What to do to one node.
pub(in crate::rules) enum Edit<'r> {
    Replace(Node<'static>),
    Rename(&'r str),
    Remove,
    Add(&'r str, Node<'static>),
    /// `steps` start at the ancestor whose path is `base` long.
    Move {
        base: usize,
        steps: Cow<'r, [Step]>,
    },
    Wrap(&'r [Step]),
    /// Turns a list into an object or an object into a list, and puts each child at its own steps.
    Regroup(Vec<&'r [Step]>),
}

impl Edit<'_> {
    /// Whether the limit `depth` must be checked after it is made at `path`.
    pub fn may_deepen(&self, path: &[u32]) -> bool {
        match self {
            Self::Replace(value) => value.is_container(),
            Self::Move { base, steps } => base + steps.len() > path.len(),
            Self::Regroup(targets) => targets.iter().any(|steps| steps.len() > 1),
            other => matches!(other, Self::Wrap(_)),
        }
    }
}

pub(in crate::rules) struct Editor<'e, 'a> {
    pub document: &'e mut Node<'a>,
    pub rule_id: &'e str,
    pub grade: Grade,
    pub findings: &'e mut Findings,
}

impl<'a> Editor<'_, 'a> {
    pub fn apply(mut self, edits: Vec<(Vec<u32>, Edit<'_>)>) {
        let prune = edits.iter().any(|(_, edit)| matches!(edit, Edit::Move { .. }));
        let leaves_gaps =
            prune || edits.iter().any(|(_, edit)| matches!(edit, Edit::Remove | Edit::Rename(_)));
        for (path, edit) in edits {
            self.make(&path, edit);
        }
        if leaves_gaps {
            self.document.sweep(prune);
        }
    }

    fn record(&mut self, action: Action, Place { pointer, at }: Place, before: Value, after: Value) {
        let (rule, grade) = (self.rule_id.into(), self.grade);
        self.findings.changes.push(Change { rule, action, pointer, before, after, grade, at: Offset(at) });
    }

    fn take(&mut self, path: &[u32]) -> Option<Node<'a>> {
        self.document.descend_mut(path).map(std::mem::take).filter(|node| !node.is_gone())
    }

    fn make(&mut self, path: &[u32], edit: Edit<'_>) -> Option<()> {
        match edit {
            Edit::Replace(value) => {
                let after = value.to_value();
                let before = std::mem::replace(self.document.descend_mut(path)?, value).to_value();
                self.record(Action::Replace, self.document.place(path), before, after);
            }
            Edit::Rename(key) => {
                let (position, parent) = path.split_last()?;
                let mut place = self.document.place(parent);
                let object = self.document.descend_mut(parent)?.as_object_mut()?;
                let (before, at) =
                    object.at(*position as usize).map(|member| (member.key().into(), member.at))?;
                match object.rename(*position as usize, key) {
                    Ok(()) => {
                        push_token(&mut place.pointer, key);
                        self.record(
                            Action::Rename,
                            Place { at: at.or(place.at), ..place },
                            before,
                            key.into(),
                        );
                    }
                    Err(clash) => clash.report(Some(self.rule_id), place, self.findings),
                }
            }
            Edit::Remove => {
                let (place, before) = (self.document.place(path), self.take(path)?.to_value());
                self.record(Action::Remove, place, before, Value::Null);
            }
            Edit::Add(key, value) => {
                let after = value.to_value();
                let pointer = self.put(path, &[Step::Key(key.into())], value, None)?;
                self.record(Action::Add, Place { pointer, ..self.document.place(path) }, Value::Null, after);
            }
            Edit::Move { base, steps } => {
                let from = self.document.place(path);
                let node = self.take(path)?;
                self.relocate(node, from, &path[..base], &steps);
            }
            Edit::Wrap(steps) => {
                let from = self.document.place(path);
                let slot = self.document.descend_mut(path)?;
                let node = std::mem::replace(slot, Node { data: Data::Null, origin: slot.origin.settled() });
                self.relocate(node, from, path, steps);
            }
            Edit::Regroup(targets) => self.regroup(path, &targets)?,
        }
        Some(())
    }

    fn regroup(&mut self, path: &[u32], targets: &[&[Step]]) -> Option<()> {
        let places: Vec<_> =
            (0..targets.len() as u32).map(|index| self.document.place(&[path, &[index]].concat())).collect();
        let container = self.document.descend_mut(path)?;
        let other_kind = empty_container(container.as_list().is_none());
        let mut old = Node::from(std::mem::replace(&mut container.data, other_kind));
        if targets.is_empty() {
            let after = container.to_value();
            self.record(Action::Replace, self.document.place(path), old.to_value(), after);
        }
        for (index, (from, steps)) in places.into_iter().zip(targets).enumerate() {
            self.relocate(std::mem::take(old.child_mut(index)?), from, path, steps);
        }
        Some(())
    }

    fn relocate(&mut self, node: Node<'a>, from: Place, base: &[u32], steps: &[Step]) {
        if let Some(pointer) = self.put(base, steps, node, from.at) {
            self.record(
                Action::Move,
                Place { pointer: pointer.clone(), at: from.at },
                from.pointer.into(),
                pointer.into(),
            );
        }
    }

    /// Puts `node` at `steps` from `base` and returns its pointer, or else records the conflict.
    fn put(&mut self, base: &[u32], steps: &[Step], node: Node<'a>, at: Option<u32>) -> Option<String> {
        let mut place = self.document.place(base);
        let outcome = put(self.document.descend_mut(base)?, steps, node, at, &mut place.pointer);
        let Err(clash) = outcome else { return Some(place.pointer) };
        clash.report(Some(self.rule_id), place, self.findings);
        None
    }
}

fn empty_container<'a>(is_list: bool) -> Data<'a> {
    if is_list { Data::List(Vec::new()) } else { Data::Object(Object::default()) }
}

/// Makes the containers along `steps`, and appends each step that it takes to `pointer`.
fn put<'a>(
    target: &mut Node<'a>,
    steps: &[Step],
    node: Node<'a>,
    at: Option<u32>,
    pointer: &mut String,
) -> Result<(), Clash> {
    if target.is_null() {
        target.data = empty_container(steps.first() == Some(&Step::Append));
    }
    let placeholder = Node { data: Data::Null, origin: node.origin.settled() };
    match (steps, &mut target.data) {
        ([], Data::Object(object)) if node.as_object().is_some() => {
            let Data::Object(members) = node.data else { return Ok(()) };
            // Go on past a clash, so that the other members are not also reported as missing.
            members.into_iter().map(|member| object.merge(member)).fold(Ok(()), Result::and)
        }
        ([Step::Key(key)], Data::Object(object)) => {
            object.merge(Member::new(key.clone(), node).written_at(at))?;
            push_token(pointer, key);
            Ok(())
        }
        ([Step::Key(key), rest @ ..], Data::Object(object)) => {
            let position = object.position(key).unwrap_or_else(|| {
                object.push(Member::new(key.clone(), placeholder).written_at(at));
                object.len() - 1
            });
            push_token(pointer, key);
            object.value_mut(position).map_or(Ok(()), |child| put(child, rest, node, at, pointer))
        }
        ([Step::Append, rest @ ..], Data::List(items)) => {
            push_index(pointer, items.len());
            if rest.is_empty() {
                items.push(node);
                return Ok(());
            }
            put(items.push_mut(placeholder), rest, node, at, pointer)
        }
        _ => Err(Clash::new(target, &node, at)),
    }
}

/// Reads a place such as `limits.daily` or `items[].text`, where `[]` is a new last item.
pub(in crate::rules) fn parse_steps(place: &str) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    for (index, part) in place.split('.').enumerate() {
        let key = part.trim_end_matches("[]");
        if key.contains(['[', ']', '*', '$']) || key.is_empty() && (index > 0 || part.is_empty()) {
            return Err(format!(
                "`{place}` is not a place; write keys joined by `.`, and `[]` for a new last item"
            ));
        }
        steps.extend((!key.is_empty()).then(|| Step::Key(key.into())));
        steps.extend(std::iter::repeat_n(Step::Append, (part.len() - key.len()) / 2));
    }
    if steps.len() > 16 { Err("a place has at most 16 steps".into()) } else { Ok(steps) }
}
