//! Data under the wrong parent. An open schema accepts it there, and nothing reads it.

use super::undeclared::is_undeclared;
use crate::report::{Code, Findings};
use crate::schema::cursor::Step;
use crate::schema::shape::Shape;
use crate::schema::{Cursor, Schema};
use crate::support::text::clip;
use crate::syntax::calls::has_form_of_call;
use crate::tree::{Member, Node, Object};
use crate::vocabulary::Vocabulary;

/// An object, and the shapes that it may have been written for.
struct Level<'l> {
    object: &'l Object<'l>,
    shapes: Vec<&'l Shape>,
}

impl<'l> Level<'l> {
    /// The field that `key` spells, if the object does not fill it.
    fn empty_field(&self, key: &str) -> Option<&'l str> {
        let field = self.shapes.iter().find_map(|shape| shape.key_spellings.of(key))?;
        self.object.get(field).is_none_or(Node::is_null).then_some(field)
    }

    /// The fields that a class would leave at their defaults, if it drops the keys that it does not name.
    fn defaulted(&self) -> Option<String> {
        self.shapes.iter().find_map(|shape| {
            let absent: Vec<_> = shape.fields().filter(|key| self.object.get(key).is_none()).collect();
            let by_alias = shape.notes.aliases.iter().filter_map(|alias| self.object.get(alias)).count();
            (shape.notes.drops_other_keys && !shape.notes.takes_any_key && absent.len() > by_alias)
                .then(|| clip(&absent.join(", "), 120).into_owned())
        })
    }
}

struct Search<'s> {
    schema: &'s Schema,
    vocabulary: &'s Vocabulary,
    document: &'s Node<'s>,
    findings: &'s mut Findings,
    path: Vec<u32>,
    /// The objects around the place, outermost first.
    levels: Vec<Level<'s>>,
}

impl Schema {
    pub fn doubt_misplaced(&self, document: &Node<'_>, vocabulary: &Vocabulary, findings: &mut Findings) {
        let mut search =
            Search { schema: self, vocabulary, document, findings, path: Vec::new(), levels: Vec::new() };
        search.visit(document, &self.top());
    }
}

impl<'s> Search<'s> {
    fn visit(&mut self, node: &'s Node<'s>, cursor: &Cursor<'s>) {
        if cursor.is_empty() || cursor.shapes().any(|shape| shape.notes.is_preprocessed()) {
            return;
        }
        let (depth, object) = (self.levels.len(), node.as_object());
        // A branch that lacks a required key is not the one that was meant.
        let may_be_meant = |shape: &&Shape| {
            let read = |object: &Object<'_>| object.iter().filter(|member| shape.reads(member.key())).count();
            !shape.is_choice || object.is_none_or(|object| shape.required <= read(object))
        };
        let shapes: Vec<_> = cursor.shapes().filter(may_be_meant).collect();
        if let Some(object) = object {
            self.levels.push(Level { object, shapes: shapes.clone() });
            self.check_members(node);
        }
        for (index, (key, child)) in node.children().enumerate() {
            if child.is_container() {
                self.path.push(index as u32);
                self.visit(child, &cursor.step_from(&shapes, Step::to(key, index)));
                self.path.pop();
            }
        }
        self.levels.truncate(depth);
    }

    fn check_members(&mut self, node: &Node<'_>) {
        let Some(level) = self.levels.last() else { return };
        let is_call = self.levels.len() == 1 && has_form_of_call(node, self.vocabulary);
        let defaulted = std::cell::LazyCell::new(|| level.defaulted());
        for (index, member) in level.object.iter().enumerate() {
            if member.value.is_null() || !is_undeclared(level.shapes.iter().copied(), member.key()) {
                continue;
            }
            let is_encoded = || member.value.as_str().is_some_and(|text| text.starts_with('{'));
            let (code, message) = if is_call && (member.value.as_object().is_some() || is_encoded()) {
                let message = "this is a tool call, but a document is wanted; give the fields alone";
                (Code::MisplacedKey, message.into())
            } else if let Some(advice) = self.advice_for(member, level) {
                (Code::MisplacedKey, format!("nothing reads this key here; {advice}"))
            } else if let Some(fields) = &*defaulted {
                let advice = format!("move its value to the field that it belongs in ({fields})");
                (Code::DroppedKey, format!("nothing reads this key; {advice}, or leave it out"))
            } else {
                continue;
            };
            let place = self.document.place(&[&self.path[..], &[index as u32]].concat());
            // A near miss says more.
            if !self.findings.warnings.has_at(Code::NearMiss, &place.pointer) {
                self.findings.warn(code, place, message);
            }
        }
    }

    /// Says where the data of an unread `member` belongs: further out, one level up, or under a sibling.
    fn advice_for(&self, member: &Member<'_>, level: &Level<'s>) -> Option<String> {
        let (key, outer) = (member.key(), &self.levels[..self.levels.len() - 1]);
        if let Some(depth) = outer.iter().rposition(|outer| outer.empty_field(key).is_some()) {
            return Some(if depth == 0 { "it belongs at the top" } else { "it belongs further out" }.into());
        }
        // Below the root, an object with only an unknown key, such as `{"refund": {…}}`, may be another kind of item.
        let may_wrap = outer.is_empty() || level.object.len() > 1;
        let mut inner =
            member.value.children().filter(|_| may_wrap).filter_map(|(key, _)| level.empty_field(key?));
        if let Some(field) = inner.next() {
            return Some(format!("its `{field}` belongs one level up"));
        }
        let is_lacking = |field: &&String| {
            level.object.get(field).and_then(|inner| inner.get(key)).is_none_or(Node::is_null)
        };
        // Few keys get this far, since the search is long in a wide schema.
        let shapes = level.shapes.iter().filter(|_| self.schema.all_keys.contains(key));
        let fields = shapes.flat_map(|shape| &shape.properties);
        let homes = fields.filter(|(_, field)| self.schema.keys_of(field.shape).contains(key));
        homes.map(|(name, _)| name).find(is_lacking).map(|field| format!("it belongs under `{field}`"))
    }
}
