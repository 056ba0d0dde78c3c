//! Finds the names in an expression without parsing it: `a.mean(n=3) > b` has `a` and `b`.

use std::ops::Range;

pub(super) fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The words of `text` that stand outside quotes.
pub(super) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let first = text[start..].chars().next()?;
            at += first.len_utf8();
            if is_word_character(first) {
                at = text[at..].find(|c| !is_word_character(c)).map_or(text.len(), |length| at + length);
                return Some(start..at);
            }
            let is_apostrophe = || text[..start].ends_with(is_word_character) && first == '\'';
            if matches!(first, '"' | '\'') && !is_apostrophe() {
                at += text[at..].find(first).map_or(0, |length| length + 1);
            }
        }
    })
}

pub(super) fn is_attribute(text: &str, start: usize) -> bool {
    text[..start]
        .strip_suffix('.')
        .is_some_and(|owner| owner.ends_with(|last| is_word_character(last) || last == ')'))
}

/// The words that refer to something: not numbers, attributes, functions or keyword arguments.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter_map(|word| {
        let (before, name, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
        let is_argument =
            after.starts_with('=') && !after.starts_with("==") && before.trim_end().ends_with(['(', ',']);
        let is_name = !name.starts_with(|first: char| first.is_ascii_digit()) && !before.ends_with('.');
        (is_name && !after.starts_with('(') && !is_argument).then_some(name)
    })
}

/// `name` in lower case with `_` between its words, if it differs from that only in case and separators.
pub(super) fn snake_case(name: &str) -> Option<String> {
    let bytes = name.trim().as_bytes();
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'-');
    let starts_well = bytes.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
    if !starts_well || bytes.last().is_some_and(is_separator) {
        return None;
    }
    let has_separators = bytes.iter().any(|byte| is_separator(byte) || *byte == b'_');
    let mut snake = String::with_capacity(bytes.len() + 2);
    for (index, byte) in bytes.iter().enumerate() {
        let lower_follows = |ahead: usize| bytes.get(index + ahead).is_some_and(u8::is_ascii_lowercase);
        // `YoY` and `MACDs` are one word each; `fastLine`, `fastMA` and `HTTPServer` are two.
        let after_word =
            index > 1 && bytes[index - 1].is_ascii_lowercase() && bytes[index - 2].is_ascii_lowercase();
        let opens_word = index > 0 && lower_follows(1) && lower_follows(2);
        let starts_word = byte.is_ascii_uppercase() && !has_separators && (after_word || opens_word);
        if (starts_word || is_separator(byte)) && !snake.ends_with('_') {
            snake.push('_');
        }
        match byte {
            b' ' | b'-' => {}
            _ if byte.is_ascii_alphanumeric() || *byte == b'_' => {
                snake.push(char::from(byte.to_ascii_lowercase()))
            }
            _ => return None,
        }
    }
    Some(snake)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snake_case_splits_at_separators_and_humps() {
        let cases = [
            ("Max Load", "max_load"),
            ("max-load", "max_load"),
            ("maxLoad", "max_load"),
            ("HTTPServer", "http_server"),
            ("Sales_YoY", "sales_yoy"),
            ("P99", "p99"),
        ];
        for (written, snake) in cases {
            assert_eq!(snake_case(written).as_deref(), Some(snake));
        }
        assert_eq!(["9 lives", "a/b", "grade-", ""].map(snake_case), [None, None, None, None]);
    }

    #[test]
    fn names_leave_out_quotes_numbers_calls_and_attributes() {
        let names: Vec<_> = names_in("a.mean(window=3) > 1e5 and f(b) == 'c d' or e's").collect();
        assert_eq!(names, ["a", "and", "b", "or", "e", "s"]);
    }
}
