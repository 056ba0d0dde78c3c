//! What an unquoted scalar means: the YAML 1.2 core schema, so `no` and `12:30` are strings.

use std::borrow::Cow;

use crate::syntax::number::{self, Numeral};
use crate::tree::{Data, Node, Origin, Style};

pub(super) fn resolve(text: Cow<'_, str>, start: usize, end: usize) -> Node<'_> {
    let (data, style) = match &*text {
        "" | "~" | "null" | "Null" | "NULL" => (Data::Null, Style::Settled),
        "true" | "True" | "TRUE" => (Data::Bool(true), Style::Plain),
        "false" | "False" | "FALSE" => (Data::Bool(false), Style::Plain),
        word => match numeral(word) {
            Some(numeral) => return numeral.into_node(text, start, end),
            None => (Data::String(text), Style::Plain),
        },
    };
    Node { data, origin: Origin::new(start, end, style) }
}

fn numeral(word: &str) -> Option<Numeral> {
    if !matches!(word.as_bytes(), [b'0'..=b'9' | b'-' | b'+' | b'.', ..]) {
        return None;
    }
    let in_radix = |digits: &str, radix| {
        let is_number = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        let number = is_number.then(|| u64::from_str_radix(digits, radix))?;
        Some(number.map_or(Numeral::Unrepresentable, |number| Numeral::Exact(number.into())))
    };
    match word.trim_start_matches(['-', '+']) {
        ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN" => Some(Numeral::Unrepresentable),
        _ if let Some(digits) = word.strip_prefix("0x") => in_radix(digits, 16),
        _ if let Some(digits) = word.strip_prefix("0o") => in_radix(digits, 8),
        _ => number::parse(word),
    }
}

/// `- Step one: mix` parses as a mapping. Marks it as plain, so that its text can be taken where a string is wanted.
pub(super) fn as_item<'a>(mut item: Node<'a>, reply: &str) -> Node<'a> {
    let only = item.as_object().filter(|object| object.len() == 1).and_then(|object| object.at(0));
    let is_line = |key: &str| {
        item.origin.written(reply).is_some_and(|text| text.starts_with(key) && !text.contains('\n'))
    };
    if only.is_some_and(|only| !only.value.is_container() && is_line(only.key())) {
        item.origin.style = Style::Plain;
    }
    item
}
