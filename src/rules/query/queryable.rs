//! Lets jsonpath-rust run on our tree, with the functions that `prepare` calls in place of its own.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;

use foldhash::HashMap;
use jsonpath_rust::query::queryable::Queryable;
use serde_json::Number;

use super::pattern::Pattern;
use crate::tree::{Data, Node, compare_numbers};

pub(super) const COUNT: &str = "count";
pub(super) const MATCH: &str = "match";
pub(super) const SEARCH: &str = "search";
pub(super) const EQUAL: &str = "==";
pub(super) const LESS: &str = "<";
pub(super) const LESS_OR_EQUAL: &str = "<=";
/// A step that stays at its node. Unicode keeps these characters for a program's own use.
pub(super) const ITSELF: &str = "\u{fdd0}itself\u{fdd1}";

impl Queryable for Node<'_> {
    fn get(&self, key: &str) -> Option<&Self> {
        if key == ITSELF { Some(self) } else { Node::get(self, key) }
    }

    fn as_array(&self) -> Option<&Vec<Self>> {
        if let Data::List(items) = &self.data { Some(items) } else { None }
    }

    fn as_object(&self) -> Option<Vec<(&str, &Self)>> {
        Some(Node::as_object(self)?.iter().map(|member| (member.key(), &member.value)).collect())
    }

    fn as_str(&self) -> Option<&str> {
        Node::as_str(self)
    }

    fn as_i64(&self) -> Option<i64> {
        if let Data::Number(number) = &self.data { number.as_i64() } else { None }
    }

    fn as_f64(&self) -> Option<f64> {
        if let Data::Number(number) = &self.data { number.as_f64() } else { None }
    }

    fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(flag) = self.data { Some(flag) } else { None }
    }

    fn null() -> Self {
        Data::Null.into()
    }

    /// A query that finds nothing is left out of `arguments`.
    fn extension_custom(name: &str, arguments: Vec<Cow<'_, Self>>) -> Self {
        if name == COUNT {
            return Data::Number(arguments.len().into()).into();
        }
        compare(name, arguments.first().map(|node| &**node), arguments.get(1).map(|node| &**node)).into()
    }
}

/// Calls one of the functions of two arguments. `None` stands for a query that found nothing.
pub(super) fn compare<'a>(name: &str, left: Option<&Node<'a>>, right: Option<&Node<'a>>) -> bool {
    match (name, left.map(|node| &node.data), right.map(|node| &node.data)) {
        (EQUAL | LESS_OR_EQUAL, ..) if left == right => true,
        (LESS | LESS_OR_EQUAL, Some(Data::String(left)), Some(Data::String(right))) => left < right,
        (LESS | LESS_OR_EQUAL, Some(Data::Number(left)), Some(Data::Number(right))) => {
            compare_numbers(left, right) == Some(Ordering::Less)
        }
        (MATCH | SEARCH, Some(Data::String(text)), Some(Data::String(source))) => {
            is_match(text, source, name == MATCH)
        }
        _ => false,
    }
}

/// In an RFC 9485 pattern, `.` matches neither `\n` nor `\r`.
pub(super) fn pattern(source: &str, is_whole: bool) -> Result<Pattern, String> {
    Pattern::new(&if is_whole { format!(r"(?R)\A(?:{source})\z") } else { format!("(?R){source}") })
}

fn is_match(text: &str, source: &str, is_whole: bool) -> bool {
    /// A pattern may come from the document, so they cannot all be kept.
    const MOST_KEPT: usize = 64;
    thread_local!(static COMPILED: RefCell<[HashMap<String, Option<Pattern>>; 2]> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        let compiled = &mut compiled[usize::from(is_whole)];
        let is_match =
            |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|pattern| pattern.is_match(text));
        if let Some(known) = compiled.get(source) {
            return is_match(known);
        }
        if compiled.len() == MOST_KEPT {
            compiled.clear();
        }
        is_match(compiled.entry(source.into()).or_insert(pattern(source, is_whole).ok()))
    })
}

macro_rules! node_from {
    ($($value:ident: $kind:ty => $data:expr,)*) => {$(
        impl From<$kind> for Node<'_> {
            fn from($value: $kind) -> Self {
                $data.into()
            }
        }
    )*};
}

node_from! {
    flag: bool => Data::Bool(flag),
    integer: i64 => Data::Number(integer.into()),
    float: f64 => Number::from_f64(float).map_or(Data::Null, Data::Number),
    text: &str => Data::String(text.to_owned().into()),
    text: String => Data::String(text.into()),
    items: Vec<Self> => Data::List(items),
}
