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
    let radix = [("0x", 16), ("0o", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((word.strip_prefix(prefix)?, radix)));
    match radix {
        Some((digits, radix)) if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) => {
            Some(
                u64::from_str_radix(digits, radix)
                    .map_or(Numeral::Unrepresentable, |n| Numeral::Exact(n.into())),
            )
        }
        _ if matches!(
            word.trim_start_matches(['-', '+']),
            ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN"
        ) =>
        {
            Some(Numeral::Unrepresentable)
        }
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
