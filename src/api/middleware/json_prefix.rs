//! Compares the starts of two JSON texts by what they mean.

use serde_json::{Deserializer, Value};

const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// Where `text`, which may be cut or broken, and the valid `json` last agree: after a scalar, or inside a string.
///
/// The first part of `text` followed by the second part of `json` is then JSON that means the same as `json`.
pub(super) fn shared_start(text: &str, json: &str) -> (usize, usize) {
    let (mut rests, mut shared) = ([text, json], [text, json]);
    loop {
        let [own, other] = rests.map(|rest| rest.trim_start_matches(BLANKS));
        let is_mark = |rest: &str| rest.starts_with(['{', '}', '[', ']', ':', ',']);
        if is_mark(own) && own.get(..1) == other.get(..1) {
            rests = [&own[1..], &other[1..]];
            continue;
        }
        match [own, other].map(|rest| if is_mark(rest) { None } else { scalar(rest) }) {
            [Some((a, own)), Some((b, other))] if a == b => rests = [own, other],
            _ => {
                if let Some(length) = shared_in_string(own, other) {
                    shared = [&own[length..], &other[length..]];
                }
                return (text.len() - shared[0].len(), json.len() - shared[1].len());
            }
        }
        shared = rests;
    }
}

/// The scalar that `text` starts with, and what follows it.
fn scalar(text: &str) -> Option<(Value, &str)> {
    let mut values = Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}

/// How many bytes two strings have in common, from their opening quotes, without splitting an escape.
fn shared_in_string(own: &str, other: &str) -> Option<usize> {
    let mut pairs = own.strip_prefix('"')?.char_indices().zip(other.strip_prefix('"')?.chars());
    let mut length = 0;
    while let Some(((at, character), _)) = pairs.next().filter(|((_, a), b)| a == b && *a != '"') {
        length = match character {
            '\\' if pairs.next().is_some_and(|((_, a), b)| a == b && a != 'u') => at + 2,
            '\\' => break,
            _ => at + character.len_utf8(),
        };
    }
    (length > 0).then_some(length + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shared_start_ends_after_a_scalar_or_inside_a_string() {
        for (text, json, start) in [
            ("{ \"a\": 12.50, \"b\": 'x'}", r#"{"a":12.5,"b":"x"}"#, "{ \"a\": 12.50, \"b\""),
            (r#"{"a": ["\u00e9"],}"#, r#"{"a":["é"]}"#, r#"{"a": ["\u00e9""#),
            (r#"{"a": "é\nb\"#, r#"{"a":"é\nb"}"#, r#"{"a": "é\nb"#),
            (r#"{"a": "say "hi" now"}"#, r#"{"a":"say \"hi\" now"}"#, r#"{"a": "say "#),
            (r#"{"a": "40"}"#, r#"{"a":40}"#, r#"{"a""#),
            (r#"[1, 23"#, r#"[1,234]"#, "[1"),
            ("```json\n{\"a\": 1}", r#"{"a":1}"#, ""),
        ] {
            let (in_text, in_json) = shared_start(text, json);
            assert_eq!(&text[..in_text], start);
            let joined = [start, &json[in_json..]].concat();
            assert_eq!(serde_json::from_str::<Value>(&joined).unwrap(), json.parse::<Value>().unwrap());
        }
    }
}
