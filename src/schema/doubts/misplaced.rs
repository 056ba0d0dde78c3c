//! Data in the wrong place, which an open schema lets by and nothing reads.

use crate::report::Code;
use crate::report::findings::Findings;
use crate::schema::Schema;
use crate::schema::cursor::lacks_key;
use crate::schema::shape::Shape;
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
    fn vacancy(&self, key: &str) -> Option<&'l str> {
        let field = self.shapes.iter().find_map(|shape| shape.key_spellings.of(key))?;
        self.object.get(field).is_none_or(Node::is_null).then_some(field)
    }

    /// The fields that a class would leave at their defaults, if it drops the keys that it does not name.
    fn defaulted(&self) -> Vec<&'l str> {
        let of_class = |shape: &&'l Shape| {
            let absent: Vec<_> =
                shape.properties.keys().filter(|key| self.object.get(key).is_none()).collect();
            let by_alias =
                shape.notes.aliases.iter().filter(|alias| self.object.get(alias).is_some()).count();
            (shape.notes.drops_other_keys && !shape.notes.takes_any_key && absent.len() > by_alias)
                .then_some(absent)
        };
        self.shapes.iter().find_map(of_class).into_iter().flatten().map(String::as_str).collect()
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
        search.visit(document, self.variants(self.root).collect());
    }
}

impl<'s> Search<'s> {
    fn visit(&mut self, node: &'s Node<'s>, mut shapes: Vec<&'s Shape>) {
        if shapes.is_empty() || shapes.iter().any(|shape| shape.notes.is_preprocessed()) {
            return;
        }
        let depth = self.levels.len();
        if let Some(object) = node.as_object() {
            // A branch that lacks a required key is not the one that was meant.
            let is_met = |shape: &&Shape| {
                !shape.is_choice
                    || shape.required <= object.iter().filter(|member| shape.reads(member.key())).count()
            };
            shapes.retain(is_met);
            self.levels.push(Level { object, shapes: shapes.clone() });
            self.check_members(node);
        }
        for (index, (key, child)) in
            node.children().enumerate().filter(|(_, (_, child))| child.is_container())
        {
            self.path.push(index as u32);
            let inside = |shape: &Shape| key.map_or(shape.item(index), |key| shape.member(key));
            self.visit(child, self.schema.children(shapes.clone(), inside));
            self.path.pop();
        }
        self.levels.truncate(depth);
    }

    fn check_members(&mut self, node: &Node<'_>) {
        let Some(level) = self.levels.last() else { return };
        let is_call = self.levels.len() == 1 && has_form_of_call(node, self.vocabulary);
        let defaulted = std::cell::LazyCell::new(|| clip(&level.defaulted().join(", "), 120).into_owned());
        let members = level.object.iter().enumerate();
        for (index, member) in
            members.filter(|(_, member)| !member.value.is_null() && lacks_key(&level.shapes, member.key()))
        {
            let holds_arguments = || {
                member.value.as_object().is_some()
                    || member.value.as_str().is_some_and(|text| text.starts_with('{'))
            };
            let (code, message) = if is_call && holds_arguments() {
                (
                    Code::MisplacedKey,
                    "this is a tool call, but a document is wanted; give the fields alone".into(),
                )
            } else if let Some(advice) = self.home_of(member, level) {
                (Code::MisplacedKey, format!("nothing reads this key here; {advice}"))
            } else if !defaulted.is_empty() {
                let advice = format!(
                    "move its value to the field that it belongs in ({}), or leave it out",
                    *defaulted
                );
                (Code::DroppedKey, format!("nothing reads this key; {advice}"))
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

    /// Where the data of an unread `member` belongs.
    fn home_of(&self, member: &Member<'_>, level: &Level<'s>) -> Option<String> {
        let (key, outer) = (member.key(), &self.levels[..self.levels.len() - 1]);
        if let Some(depth) = outer.iter().rposition(|outer| outer.vacancy(key).is_some()) {
            return Some(if depth == 0 { "it belongs at the top" } else { "it belongs further out" }.into());
        }
        // An item that is nothing but one unknown key may be a kind of its own.
        let may_wrap = outer.is_empty() || level.object.len() > 1;
        let mut inner =
            member.value.children().filter(|_| may_wrap).filter_map(|(key, _)| level.vacancy(key?));
        if let Some(field) = inner.next() {
            return Some(format!("its `{field}` belongs one level up"));
        }
        let is_lacking = |field: &&String| {
            level.object.get(field).and_then(|inner| inner.get(key)).is_none_or(Node::is_null)
        };
        // Few keys get this far, since the search is long in a wide schema.
        let fields = level
            .shapes
            .iter()
            .filter(|_| self.schema.all_keys.contains(key))
            .flat_map(|shape| &shape.properties);
        let homes = fields.filter(|(_, field)| self.schema.keys_of(field.shape).contains(key));
        homes.map(|(name, _)| name).find(is_lacking).map(|field| format!("it belongs under `{field}`"))
    }
}
