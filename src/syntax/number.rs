//! Numbers, as JSON and YAML write them.

use std::borrow::Cow;

use serde_json::Number;

use crate::support::text::clip;
use crate::tree::{Data, Node, Origin, Style};

#[derive(Debug, PartialEq)]
pub(crate) enum Numeral {
    Exact(Number),
    /// An integer past 64 bits, or a magnitude that a float cannot hold.
    Unrepresentable,
}

/// Reads a decimal number. A leading zero makes it something else: a postcode, or octal.
pub(crate) fn parse(text: &str) -> Option<Numeral> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
    let well_started = matches!(digits, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]);
    if !well_started || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    if digits.iter().all(u8::is_ascii_digit) {
        let integer =
            text.parse::<i64>().map(Number::from).or_else(|_| text.parse::<u64>().map(Number::from));
        return Some(integer.map_or(Numeral::Unrepresentable, Numeral::Exact));
    }
    let float: f64 = text.parse().ok()?;
    let mut mantissa = digits.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    let underflowed = float == 0.0 && mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
    Some(Number::from_f64(float).filter(|_| !underflowed).map_or(Numeral::Unrepresentable, Numeral::Exact))
}

/// Reads `1_000`: every underscore stands between two digits.
pub(crate) fn parse_underscored(text: &str) -> Option<Numeral> {
    let digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let grouped = text.match_indices('_').all(|(at, _)| digit_at(at.wrapping_sub(1)) && digit_at(at + 1));
    parse(&text.replace('_', "")).filter(|_| grouped)
}

impl Numeral {
    pub fn into_node(self, written: Cow<'_, str>, start: usize, end: usize) -> Node<'_> {
        let (data, style) = match self {
            Self::Exact(number) => (Data::Number(number), Style::Plain),
            Self::Unrepresentable => (Data::String(written), Style::Unrepresentable),
        };
        Node { data, origin: Origin::new(start, end, style) }
    }
}

/// Whether `node` is a valid JSON number that is too large to keep, such as `1e999` or a 30-digit integer.
pub(crate) fn is_oversized(node: &Node<'_>) -> bool {
    node.origin.style == Style::Unrepresentable
        && node.as_str().is_some_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok())
}

/// Whether the comma that starts `after` may group the thousands of a number that `before` ends with.
pub(super) fn is_split_at_comma(before: &str, after: &str) -> bool {
    let group = after.strip_prefix(',').unwrap_or_default().bytes().take_while(u8::is_ascii_digit);
    before.ends_with(|last: char| last.is_ascii_digit()) && group.count() == 3
}

/// The offset of a comma in a list that may be part of a number, as in `[1,250.00, 3.50]` and `[$1,200]`.
///
/// `[1,250,3]` is not suspect, since compact JSON has no space after any comma.
pub(super) fn split_at_comma(items: &[Node<'_>], reply: &str) -> Option<usize> {
    let is_tight = |a: &Node<'_>, b: &Node<'_>| a.origin.end + 1 == b.origin.start;
    let ends_in_digit = |item: &Node<'_>| {
        reply.as_bytes().get((item.origin.end as usize).wrapping_sub(1)).is_some_and(u8::is_ascii_digit)
    };
    let runs = items.chunk_by(is_tight).filter(|run| run.len() > 1 && ends_in_digit(&run[0]));
    let mut split = runs.filter(|run| {
        let mut parts = run.iter().map(|item| item.origin.written(reply).unwrap_or_default());
        let (head, parts): (_, Vec<_>) = (parts.next().unwrap_or_default(), parts.take(8).collect());
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let is_group = |part: &&str| {
            part.split(['.', ' ']).next().is_some_and(|whole| whole.len() == 3 && is_digits(whole))
        };
        let is_among_spaced = run.len() < items.len();
        let is_grouped = head.bytes().rev().take_while(u8::is_ascii_digit).count() <= 3
            && !head.contains('.')
            && parts.iter().all(is_group);
        // No writer of JSON pads a number with zeros.
        let is_padded = |part: &&str| {
            part.starts_with('0')
                || part.ends_with('0') && part.split_once('.').is_some_and(|(_, cents)| cents.len() == 2)
        };
        let has_decimal_comma = matches!(parts[..], [cents] if is_digits(cents) && cents.len() <= 2);
        is_among_spaced && (is_grouped || has_decimal_comma)
            || parts.first().is_some_and(is_group)
                && (run[0].as_str().is_some() || is_padded(&parts[0]) && !head.contains('.'))
    });
    split.next().map(|run| run[0].origin.end as usize)
}

/// Whether floats of this size are more than a hundredth apart.
pub(super) fn is_coarse(number: &Number) -> bool {
    number.as_f64().is_some_and(|float| float.abs() >= 1e14)
}

/// The message for a decimal with more digits than `number`, its nearest float, has.
pub(crate) fn rounding(written: &str, number: &Number) -> Option<String> {
    let float = number.as_f64().filter(|_| written.len() > 15 && number.is_f64())?;
    let digits = |text: &str| {
        let mantissa = text.chars().take_while(|c| !c.eq_ignore_ascii_case(&'e'));
        mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
    };
    // Two shortest spellings of one float may differ in their last digit.
    let is_kept =
        [format!("{float:e}"), number.to_string()].iter().any(|kept| digits(kept) == digits(written));
    (!is_kept).then(|| {
        format!("`{}` has more digits than a 64-bit float; the nearest is {number}", clip(written, 60))
    })
}
