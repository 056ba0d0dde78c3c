//! Another try for only the doubtful fields of a document. The rest is kept.

use itertools::Itertools;
use serde_json::Value;

use crate::document::{DocumentPack, ReplyOptions};
use crate::report::{Action, Change, Code, Grade, PatchOperation, Problem, Report, Status};
use crate::tree::{parse_pointer, push_token};

/// With more, a form of the fields is no shorter than the document.
const MOST_FIELDS: usize = 16;

#[derive(Clone, PartialEq)]
pub(super) struct Refill {
    /// The keys that lead to each field that is asked for.
    pub paths: Vec<Vec<String>>,
    /// The document without them.
    pub kept: Value,
}

impl Refill {
    /// `None` if a field is in a list, where a reply could not say which item it means.
    pub fn new(mut kept: Value, pointers: &[String]) -> Option<Self> {
        let paths: Vec<Vec<String>> = pointers
            .iter()
            .unique()
            .map(|pointer| parse_pointer(pointer).map(Into::into).collect())
            .collect();
        let is_in_list =
            paths.iter().any(|path| path.is_empty() || path.iter().any(|key| key.parse::<usize>().is_ok()));
        if is_in_list || !(1..=MOST_FIELDS).contains(&paths.len()) {
            return None;
        }
        paths.iter().for_each(|path| remove(&mut kept, path));
        Some(Self { paths, kept })
    }

    /// Whether the kept values are beyond the faults of `report`.
    pub fn is_beyond(&self, report: &Report) -> bool {
        let was_read = report.evidence.as_ref().is_some_and(|evidence| !evidence.is_empty());
        let is_on_kept =
            |problem: &Problem| self.kept.pointer(&problem.pointer).is_some_and(|value| !value.is_object());
        !was_read && !report.problems.iter().any(is_on_kept)
    }

    /// The report on the document that `reply` completes.
    pub fn read(&self, pack: &DocumentPack, reply: &str, options: ReplyOptions<'_>) -> Report {
        let part = ReplyOptions { is_fragment: true, source: None, check: None, validator: None, ..options };
        let mut part = pack.normalize(reply, part);
        let Some(answer) = part.document.take() else { return part };
        let (mut document, mut kept) = (answer, Vec::new());
        restore(&mut document, &self.kept, "", &mut kept);
        let mut whole = pack.normalize_value(&document, options);
        let step = |Change { action, pointer, after, .. }: &Change| match action {
            Action::Add => PatchOperation::Add { path: pointer.clone(), value: after.clone() },
            _ => PatchOperation::Replace { path: pointer.clone(), value: after.clone() },
        };
        whole.patch.splice(
            ..0,
            part.patch.into_iter().chain(kept.iter().map(step)).filter(|_| whole.document.is_some()),
        );
        whole.changes.splice(..0, part.changes.into_iter().chain(kept));
        whole.warnings.splice(..0, part.warnings);
        if whole.status != Status::Rejected && !whole.changes.is_empty() {
            whole.status = Status::Repaired;
        }
        whole
    }
}

/// An object that this empties goes too.
fn remove(value: &mut Value, path: &[String]) {
    let (Some(object), [key, rest @ ..]) = (value.as_object_mut(), path) else { return };
    let Some(child) = object.get_mut(key) else { return };
    remove(child, rest);
    if rest.is_empty() || child.as_object().is_some_and(|child| child.is_empty()) {
        object.shift_remove(key);
    }
}

/// Puts all of `kept` into `answer`, and lists what that changes. The answer may fill what was empty.
fn restore(answer: &mut Value, kept: &Value, pointer: &str, changes: &mut Vec<Change>) {
    let (Value::Object(members), Value::Object(kept)) = (&mut *answer, kept) else { return };
    for (position, (key, value)) in kept.iter().enumerate() {
        let mut pointer = pointer.to_owned();
        push_token(&mut pointer, key);
        let is_empty = value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty);
        let (action, before) = match members.get_mut(key) {
            Some(own) if own.is_object() && value.is_object() => {
                restore(own, value, &pointer, changes);
                continue;
            }
            Some(own) if own == value || is_empty => continue,
            Some(own) => (Action::Replace, std::mem::replace(own, value.clone())),
            None => (
                Action::Add,
                members.shift_insert(position.min(members.len()), key.clone(), value.clone()).into(),
            ),
        };
        changes.push(Change {
            rule: Code::Kept.into(),
            action,
            pointer,
            before,
            after: value.clone(),
            grade: Grade::Safe,
            at: Default::default(),
        });
    }
}
