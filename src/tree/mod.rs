//! The document while it is being repaired.
//!
//! Unlike a `serde_json::Value`, a node borrows its text from the reply and remembers where it was
//! written. That is how a problem keeps its line, and `1.10` its spelling, after rules have moved them.

mod index;
mod object;
mod patch;
mod path;
mod sections;

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::{Number, Value};

pub(crate) use object::{Clash, Member, Object};
pub(crate) use patch::diff;
pub(crate) use path::{is_within, parse_pointer, push_index, push_token, source_of};
pub(crate) use sections::Sections;

use crate::support::text::clip;

/// Containers that start before this offset keep their spare capacity. Later ones are shrunk, to save memory.
const ROOMY_BYTES: usize = 16 * 1024;

#[derive(Debug, Clone, Default)]
pub(crate) struct Node<'a> {
    pub data: Data<'a>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Data<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Object(Object<'a>),
    /// The gap that a moved or removed node leaves, so that paths stay valid until [`Node::sweep`].
    #[default]
    Gone,
}

/// Where and how a node was written in the reply. `end` is 0 for a node that was not.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Origin {
    pub start: u32,
    pub end: u32,
    pub style: Style,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Style {
    /// Quoted, or made by a repair: its text in the reply is no other reading of it.
    #[default]
    Settled,
    /// Unquoted, so its text can be taken where a string is wanted: `1.10` as "1.10".
    Plain,
    /// An unquoted YAML value that held `: ` and was read whole.
    Recovered,
    /// A number that JSON cannot hold, kept as a string in case the schema wants one.
    Unrepresentable,
}

impl Origin {
    pub fn new(start: usize, end: usize, style: Style) -> Self {
        Self { start: start as u32, end: end as u32, style }
    }

    pub fn at(self) -> Option<u32> {
        (self.end > 0).then_some(self.start)
    }

    /// The same place, for a value that is no longer spelled as it was there.
    pub fn settled(self) -> Self {
        Self { style: Style::Settled, ..self }
    }

    pub fn written(self, reply: &str) -> Option<&str> {
        reply.get(self.start as usize..self.end as usize).filter(|text| !text.is_empty())
    }
}

impl<'a> From<Data<'a>> for Node<'a> {
    fn from(data: Data<'a>) -> Self {
        Self { data, origin: Origin::default() }
    }
}

impl<'a> Node<'a> {
    /// Borrows the strings of `value`, which must have passed [`nests_within`].
    pub fn borrowing(value: &'a Value) -> Self {
        Self::from(match value {
            Value::Null => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Number(number) => Data::Number(number.clone()),
            Value::String(text) => Data::String(Cow::Borrowed(text)),
            Value::Array(items) => Data::List(items.iter().map(Self::borrowing).collect()),
            Value::Object(map) => Data::Object(
                map.iter().map(|(key, value)| Member::new(key.as_str(), Self::borrowing(value))).collect(),
            ),
        })
    }

    /// A copy that borrows nothing, placed at `origin` throughout.
    pub fn detached(&self, origin: Origin) -> Node<'static> {
        self.copy(Some(origin))
    }

    /// A copy that borrows nothing, and keeps its places in the reply.
    pub fn owned(&self) -> Node<'static> {
        self.copy(None)
    }

    fn copy(&self, origin: Option<Origin>) -> Node<'static> {
        let member = |member: &Member<'_>| {
            let at = member.at.filter(|_| origin.is_none());
            Member::new(member.key().to_owned(), member.value.copy(origin)).written_at(at)
        };
        let data = match &self.data {
            Data::Null | Data::Gone => Data::Null,
            Data::Bool(flag) => Data::Bool(*flag),
            Data::Number(number) => Data::Number(number.clone()),
            Data::String(text) => Data::String(Cow::Owned(text.to_string())),
            Data::List(items) => Data::List(items.iter().map(|item| item.copy(origin)).collect()),
            Data::Object(object) => Data::Object(object.iter().map(member).collect()),
        };
        Node { data, origin: origin.unwrap_or(self.origin) }
    }

    pub fn to_value(&self) -> Value {
        match &self.data {
            Data::Null | Data::Gone => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Number(number) => Value::Number(number.clone()),
            Data::String(text) => Value::String(text.to_string()),
            Data::List(items) => Value::Array(items.iter().map(Self::to_value).collect()),
            Data::Object(object) => {
                let mut map = serde_json::Map::with_capacity(object.len());
                for member in object.iter().filter(|member| !member.value.is_gone()) {
                    map.insert(member.key().to_owned(), member.value.to_value());
                }
                Value::Object(map)
            }
        }
    }

    pub fn equals(&self, value: &Value) -> bool {
        match (&self.data, value) {
            (Data::Null, Value::Null) => true,
            (Data::Bool(a), Value::Bool(b)) => a == b,
            (Data::Number(a), Value::Number(b)) => compare_numbers(a, b) == Some(Ordering::Equal),
            (Data::String(a), Value::String(b)) => a == b,
            (Data::List(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equals(b))
            }
            (Data::Object(a), Value::Object(b)) => {
                a.len() == b.len()
                    && a.iter().all(|member| b.get(member.key()).is_some_and(|b| member.value.equals(b)))
            }
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Node<'a>]> {
        if let Data::List(items) = &self.data { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object<'a>> {
        if let Data::Object(object) = &self.data { Some(object) } else { None }
    }

    pub fn as_object_mut(&mut self) -> Option<&mut Object<'a>> {
        if let Data::Object(object) = &mut self.data { Some(object) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.as_object()?.get(key)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.data, Data::Gone)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Object(_))
    }

    pub fn child_count(&self) -> usize {
        match &self.data {
            Data::List(items) => items.len(),
            Data::Object(object) => object.len(),
            _ => 0,
        }
    }

    /// The child at a position, with its key if it has one.
    pub fn child(&self, index: usize) -> Option<(Option<&str>, &Node<'a>)> {
        match &self.data {
            Data::List(items) => items.get(index).map(|item| (None, item)),
            Data::Object(object) => object.at(index).map(|member| (Some(member.key()), &member.value)),
            _ => None,
        }
    }

    pub fn child_mut(&mut self, index: usize) -> Option<&mut Node<'a>> {
        match &mut self.data {
            Data::List(items) => items.get_mut(index),
            Data::Object(object) => object.value_mut(index),
            _ => None,
        }
    }

    pub fn children(&self) -> impl Iterator<Item = (Option<&str>, &Node<'a>)> {
        (0..self.child_count()).filter_map(|index| self.child(index))
    }

    /// Closes the gaps that taken nodes have left; with `prune`, also each container that this leaves empty.
    pub fn sweep(&mut self, prune: bool) {
        let keep = |child: &mut Node<'a>| {
            if child.child_count() == 0 {
                return !child.is_gone();
            }
            child.sweep(prune);
            !prune || child.child_count() > 0
        };
        match &mut self.data {
            Data::List(items) => items.retain_mut(keep),
            Data::Object(object) => object.retain(keep),
            _ => {}
        }
    }

    /// A container or a quoted string, as it was read at `start..end`.
    pub fn read_at(mut data: Data<'a>, start: usize, end: usize) -> Self {
        match &mut data {
            _ if start < ROOMY_BYTES => {}
            Data::List(items) => fit(items),
            Data::Object(object) => object.fit(),
            _ => {}
        }
        Self { data, origin: Origin::new(start, end, Style::Settled) }
    }

    /// A rough size in bytes, for the bounds on growth.
    pub fn weight(&self) -> usize {
        let own = self.as_str().map_or(0, str::len) + 2;
        own + self.children().map(|(key, child)| key.map_or(0, str::len) + child.weight()).sum::<usize>()
    }

    pub fn depth(&self) -> usize {
        usize::from(self.is_container()) + self.children().map(|(_, child)| child.depth()).max().unwrap_or(0)
    }

    /// A few words for a message: a scalar as JSON, a container by its kind.
    pub fn describe(&self) -> String {
        match &self.data {
            Data::String(text) => Value::from(clip(text, 60)).to_string(),
            Data::List(items) if items.len() == 1 => "a list of 1 item".into(),
            Data::List(items) => format!("a list of {} items", items.len()),
            Data::Object(object) if object.len() == 0 => "an empty object".into(),
            Data::Object(object) => {
                let keys: Vec<_> = object.iter().take(4).map(|member| clip(member.key(), 24)).collect();
                format!("an object ({}{})", keys.join(", "), if object.len() > 4 { ", …" } else { "" })
            }
            _ => self.to_value().to_string(),
        }
    }
}

/// JSON equality: key order and the place in the reply do not count, and 2 equals 2.0.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Null, Data::Null) | (Data::Gone, Data::Gone) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => compare_numbers(a, b) == Some(Ordering::Equal),
            (Data::String(a), Data::String(b)) => a == b,
            (Data::List(a), Data::List(b)) => a == b,
            (Data::Object(a), Data::Object(b)) => {
                a.len() == b.len() && a.iter().all(|member| b.get(member.key()) == Some(&member.value))
            }
            _ => false,
        }
    }
}

/// Moves few items to a list of their exact size; an allocator may ignore `shrink_to_fit`.
fn fit<T>(items: &mut Vec<T>) {
    if items.len() < items.capacity().min(1024) {
        let mut exact = Vec::with_capacity(items.len());
        exact.append(items);
        *items = exact;
    }
}

pub(crate) fn compare_numbers(a: &Number, b: &Number) -> Option<Ordering> {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

/// Whether `value` has at most `depth` levels. Never recurses further than that.
pub(crate) fn nests_within(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|item| nests_within(item, depth - 1)),
        Value::Object(map) => depth > 0 && map.values().all(|item| nests_within(item, depth - 1)),
        _ => true,
    }
}
