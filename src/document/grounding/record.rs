//! A document as a flat list of its values and of its empty fields.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashSet;
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::Grounding;
use super::claims::Claim;
use super::field::{Field, Fields};
use super::search::Spots;
use super::text::{Text, is_identifier};
use crate::report::EvidenceKind;
use crate::schema::Cursor;
use crate::tree::{Data, Node, push_token};

/// How far the fields of an object that the document lacks are looked at, and how many in all.
const DEEPEST_ABSENT: usize = 2;
const MOST_ABSENT: usize = 1000;

/// What the schema asks of the source for one value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Demand {
    /// Nothing: it is exempt, or a boolean.
    None,
    /// It is a default, a constant or a step of a short scale.
    Offered,
    /// It is one of several options.
    Option,
    /// Its field and its own look decide.
    Usual,
    /// It is marked as not exempt.
    Stated,
}

/// An item of a list, or an entry of a map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub list: usize,
    pub index: usize,
}

/// Where in the document a value or an empty field is.
#[derive(Clone)]
pub(super) struct Position<'a> {
    pub field: Rc<Field<'a>>,
    /// The field that holds its object.
    pub outer: Rc<Field<'a>>,
    /// The number of its container.
    pub parent: usize,
    /// The innermost that it is in.
    pub item: Option<Item>,
    pub is_optional: bool,
}

/// A scalar other than null, or a key of a map.
pub(super) struct Value<'a> {
    pub at: Position<'a>,
    pub path: Vec<u32>,
    pub written: String,
    pub is_key: bool,
    pub demand: Demand,
    pub options: Vec<&'a Json>,
    /// If it is a string.
    pub text: Option<Text<'a>>,
    pub claims: Vec<Claim<'a>>,
    /// The places that would support it.
    pub spots: Spots,
    /// The tokens of the one that was chosen.
    pub place: Option<Range<usize>>,
    pub kind: EvidenceKind,
    /// Why it is unsupported, if the source has it all the same.
    pub fault: Option<String>,
    /// The pointer of the empty field that its label names.
    pub home: Option<String>,
}

impl Value<'_> {
    /// If it is a JSON number.
    pub fn number(&self) -> Option<Decimal> {
        let number = self.written.parse().or_else(|_| Decimal::from_scientific(&self.written));
        number.ok().filter(|_| self.text.is_none())
    }

    pub fn is_supported(&self) -> bool {
        matches!(self.kind, EvidenceKind::Quoted | EvidenceKind::Converted | EvidenceKind::Derived)
    }

    pub fn refute(&mut self, fault: String) {
        (self.kind, self.fault) = (EvidenceKind::Unsupported, Some(fault));
    }
}

/// A field that the schema names, and that has no value, or an empty one.
pub(super) struct Blank<'a> {
    pub at: Position<'a>,
    pub pointer: String,
    pub cursor: Cursor<'a>,
    /// The document lacks its object too.
    pub is_remote: bool,
}

#[derive(Default)]
pub(super) struct Record<'a> {
    pub values: Vec<Value<'a>>,
    pub blanks: Vec<Blank<'a>>,
}

struct Collector<'a, 'c> {
    grounding: &'c Grounding<'a>,
    document: &'a Node<'a>,
    years: &'c HashSet<u16>,
    exempt: HashSet<Vec<u32>>,
    ignored: HashSet<Vec<u32>>,
    /// The texts at those places. A use of such a name is no fact either.
    names: HashSet<&'a str>,
    fields: Fields<'a>,
    path: Vec<u32>,
    containers: usize,
    absent: usize,
    record: Record<'a>,
}

/// What a node takes over from those above it.
#[derive(Clone)]
struct Context<'a> {
    at: Position<'a>,
    descriptions: Vec<&'a str>,
    demand: Demand,
}

impl<'a> Record<'a> {
    /// `years` are those that the source names anywhere.
    pub fn of(document: &'a Node<'a>, grounding: &Grounding<'a>, years: &HashSet<u16>) -> Self {
        let [exempt, ignored] =
            [&grounding.exemptions.exempt, &grounding.exemptions.ignore].map(|paths| paths.matches(document));
        let names = ignored.iter().filter_map(|at| document.descend(at)?.as_str()).collect();
        let (fields, (path, containers, absent, record)) =
            (Fields::new(grounding.vocabulary), Default::default());
        let mut collector = Collector {
            grounding,
            document,
            years,
            exempt,
            ignored,
            names,
            fields,
            path,
            containers,
            absent,
            record,
        };
        let top = collector.fields.get("", &[]);
        let at = Position { field: Rc::clone(&top), outer: top, parent: 0, item: None, is_optional: false };
        let context = Context { at, descriptions: Vec::new(), demand: Demand::Usual };
        collector.collect(document, &grounding.schema.top(), "", context, false);
        collector.record
    }
}

fn is_blank(node: &Node<'_>) -> bool {
    node.is_null() || node.as_str() == Some("") || node.as_list().is_some_and(<[_]>::is_empty)
}

impl<'a> Collector<'a, '_> {
    fn collect(
        &mut self,
        node: &'a Node<'a>,
        cursor: &Cursor<'a>,
        key: &str,
        outer: Context<'a>,
        is_ignored: bool,
    ) {
        let is_ignored = is_ignored || self.ignored.contains(&self.path);
        let demand = match cursor.exemption() {
            _ if is_ignored || self.exempt.contains(&self.path) => Demand::None,
            Some(is_exempt) => {
                if is_exempt {
                    Demand::None
                } else {
                    Demand::Stated
                }
            }
            None if outer.demand == Demand::Usual && cursor.is_default(node) => Demand::Offered,
            None => outer.demand,
        };
        let descriptions: Vec<_> = cursor.descriptions().chain(outer.descriptions).collect();
        let at = Position { field: self.fields.get(key, &descriptions), ..outer.at };
        if !node.is_container() && !node.is_null() {
            return self.add_scalar(node, cursor, at, demand, is_ignored);
        }
        self.containers += 1;
        let inner = Position { outer: Rc::clone(&at.field), parent: self.containers, ..at };
        if node.as_object().is_some() && demand != Demand::None {
            self.add_blanks(Some(node), cursor, &inner, None, 0);
        }
        for (index, (name, child)) in node.children().enumerate() {
            self.path.push(index as u32);
            let mut context = Context { at: inner.clone(), descriptions: descriptions.clone(), demand };
            let field = name.filter(|name| !cursor.is_map_key(name));
            if let Some(field) = field {
                // An object's description counts for the fields that it names.
                context.descriptions.retain(|description| description.contains(field));
                context.at.is_optional = cursor.declares(field) && !cursor.requires(field);
            } else {
                (context.at.item, context.at.is_optional) = (Some(Item { list: inner.parent, index }), false);
                if let Some(name) = name.filter(|_| !is_ignored) {
                    let at = Position { field: self.fields.get("", &[]), ..context.at.clone() };
                    let value = self.value(name.into(), Some(name), at, demand);
                    self.record.values.push(Value { is_key: true, ..value });
                }
            }
            self.collect(child, &cursor.child(name, index), field.unwrap_or(key), context, is_ignored);
            self.path.pop();
        }
    }

    fn add_scalar(
        &mut self,
        node: &'a Node<'a>,
        cursor: &Cursor<'a>,
        at: Position<'a>,
        demand: Demand,
        is_ignored: bool,
    ) {
        let options = cursor.options().unwrap_or_default();
        let (written, text) = match &node.data {
            Data::String(text) => (text.to_string(), Some(&**text)),
            Data::Number(number) => (number.to_string(), None),
            _ => (node.to_value().to_string(), None),
        };
        let demand = match demand {
            _ if matches!(node.data, Data::Bool(_)) => Demand::None,
            Demand::Usual if options.len() > 1 => Demand::Option,
            Demand::Usual if cursor.is_choice(node) => Demand::Offered,
            demand => demand,
        };
        let mut value = Value { options, ..self.value(written, text, at, demand) };
        if is_ignored || text.is_some_and(|text| self.names.contains(text)) {
            (value.text, value.claims, value.demand) = (None, Vec::new(), Demand::None);
        }
        self.record.values.push(value);
    }

    fn value(&self, written: String, text: Option<&'a str>, at: Position<'a>, demand: Demand) -> Value<'a> {
        let text = text.map(|text| Text::read(text, self.grounding.vocabulary));
        let claims = match &text {
            Some(text) => {
                let is_name = |claim: &Claim<'_>| {
                    is_identifier(&text.tokens[claim.tokens.clone()]) && self.names.contains(&*claim.written)
                };
                Claim::all_in(text, &at.field, self.years)
                    .into_iter()
                    .filter(|claim| !is_name(claim))
                    .collect()
            }
            None => Vec::from_iter(Claim::of_number(written.clone(), &at.field)),
        };
        let (path, kind, (options, spots, place, fault, home)) =
            (self.path.clone(), EvidenceKind::Unchecked, Default::default());
        Value {
            at,
            path,
            written,
            is_key: false,
            demand,
            options,
            text,
            claims,
            spots,
            place,
            kind,
            fault,
            home,
        }
    }

    /// The empty fields of `object`; or all the fields at `pointer`, where the document has no object.
    fn add_blanks(
        &mut self,
        object: Option<&Node<'_>>,
        cursor: &Cursor<'a>,
        at: &Position<'a>,
        pointer: Option<&str>,
        depth: usize,
    ) {
        for key in
            cursor.fields().filter(|key| object.and_then(|object| object.get(key)).is_none_or(is_blank))
        {
            let cursor = cursor.child(Some(key), 0);
            if cursor.exemption() == Some(true) || depth > 0 && self.absent >= MOST_ABSENT {
                continue;
            }
            self.absent += usize::from(depth > 0);
            let mut pointer = pointer.map_or_else(|| self.document.place(&self.path).pointer, Into::into);
            push_token(&mut pointer, key);
            let field = self.fields.get(key, &cursor.descriptions().collect::<Vec<_>>());
            let at = Position { field, is_optional: true, ..at.clone() };
            let item = cursor.child(None, 0);
            let has_fields = |cursor: &Cursor<'_>| cursor.fields().next().is_some();
            let below = Position { outer: Rc::clone(&at.field), ..at.clone() };
            if has_fields(&cursor) && depth < DEEPEST_ABSENT {
                self.add_blanks(None, &cursor, &below, Some(&pointer), depth + 1);
            } else if has_fields(&item) && depth < DEEPEST_ABSENT {
                self.add_blanks(None, &item, &below, Some(&format!("{pointer}/0")), depth + 1);
            } else if !has_fields(&cursor) && !has_fields(&item) {
                self.record.blanks.push(Blank { at, pointer, cursor, is_remote: depth > 0 });
            }
        }
    }
}
