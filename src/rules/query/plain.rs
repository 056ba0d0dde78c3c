//! Takes apart what needs no grammar: paths of plain names, comparisons of them, `&&` and `||`.
//!
//! The full parser backtracks, so on a pack's queries it would take a third of a cold start.

use super::{Comparison, Filter, Operand, Relative, Segment, Selector};
use crate::tree::Data;

pub(super) const MOST_LEVELS: u8 = 24;

type ParseInFull = fn(&str) -> Option<Filter>;

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn quoted_word(text: &str) -> Option<&str> {
    text.strip_prefix('\'')?.strip_suffix('\'').filter(|word| is_word(word))
}

/// Reads what follows `$` or `@`, if it has only `.name`, `.*`, `[*]` and `['a','b']`.
pub(super) fn segments(mut rest: &str) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        let selectors;
        (selectors, rest) = if let Some(after) = rest.strip_prefix(".*").or(rest.strip_prefix("[*]")) {
            (vec![Selector::Wildcard], after)
        } else if let Some(inside) = rest.strip_prefix('[') {
            let (names, after) = inside.split_once(']')?;
            let names = names.split(',').map(|name| quoted_word(name).map(Selector::name));
            (names.collect::<Option<_>>()?, after)
        } else {
            let from_name = rest.strip_prefix('.')?;
            let (name, after) = from_name.split_at(from_name.find(['.', '[']).unwrap_or(from_name.len()));
            let is_name = is_word(name) && !name.as_bytes()[0].is_ascii_digit();
            (vec![is_name.then(|| Selector::name(name))?], after)
        };
        segments.push(Segment { descends: false, selectors });
    }
    Some(segments)
}

fn path(source: &str) -> Option<Relative> {
    Some(Relative::new(source.starts_with('$'), segments(source.strip_prefix(['@', '$'])?)?))
}

/// A path to one node or its length, a whole number, or a quoted word.
fn operand(source: &str) -> Option<Operand> {
    let value = |source| path(source).filter(|path| path.is_singular).map(Operand::Value);
    if let Some(inside) = source.strip_prefix("length(") {
        return Some(Operand::Length(value(inside.strip_suffix(')')?)?.into()));
    }
    let number = source.parse::<u32>().ok().filter(|number| number.to_string() == source);
    let literal = match number {
        Some(number) => Some(Data::Number(number.into())),
        None => quoted_word(source).map(|word| Data::String(word.to_owned().into())),
    };
    literal.map(|data| Operand::Literal(data.into())).or_else(|| value(source))
}

fn test(source: &str) -> Option<Filter> {
    let Some((left, rest)) = source.split_once(' ') else {
        let exists = Filter::Exists(path(source.strip_prefix('!').unwrap_or(source))?);
        return Some(if source.starts_with('!') { Filter::Not(exists.into()) } else { exists });
    };
    let (operator, right) = rest.split_once(' ')?;
    let (left, right) = (operand(left)?, operand(right)?);
    Some(match operator {
        "==" => Filter::Compare(left, Comparison::Equal, right),
        "!=" => Filter::Not(Filter::Compare(left, Comparison::Equal, right).into()),
        "<" => Filter::Compare(left, Comparison::Less, right),
        ">" => Filter::Compare(right, Comparison::Less, left),
        "<=" => Filter::Compare(left, Comparison::LessOrEqual, right),
        ">=" => Filter::Compare(right, Comparison::LessOrEqual, left),
        _ => return None,
    })
}

/// Reads a plain path that has one filter in it, such as `.items[?@.id].name`.
pub(super) fn segments_with_filter(source: &str, parse: ParseInFull) -> Option<Vec<Segment>> {
    let (before, rest) = source.split_once("[?")?;
    let (inside, after) = rest.split_once(']')?;
    let selectors = vec![Selector::Filter(filter(inside, MOST_LEVELS, parse)?)];
    Some([segments(before)?, vec![Segment { descends: false, selectors }], segments(after)?].concat())
}

/// Reads a filter, and leaves to `parse` each part that is more than a plain test.
pub(super) fn filter(source: &str, levels: u8, parse: ParseInFull) -> Option<Filter> {
    let (source, levels) = (source.trim_matches([' ', '\t', '\n', '\r']), levels.checked_sub(1)?);
    for (operator, join) in [("||", Filter::Any as fn(_) -> _), ("&&", Filter::All)] {
        let parts = split_outside_brackets(source, operator)?;
        if parts.len() > 1 {
            return parts
                .into_iter()
                .map(|part| filter(part, levels, parse))
                .collect::<Option<_>>()
                .map(join);
        }
    }
    if let Some(inside) = source.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        return filter(inside, levels, parse);
    }
    test(source).or_else(|| parse(source))
}

/// `None` if the brackets do not match.
fn split_outside_brackets<'s>(source: &'s str, operator: &str) -> Option<Vec<&'s str>> {
    let (bytes, mut parts) = (source.as_bytes(), Vec::new());
    let (mut depth, mut quote, mut start, mut at) = (0_usize, None, 0, 0);
    while let Some(byte) = bytes.get(at) {
        match (byte, quote) {
            (b'\\', Some(_)) => at += 1,
            (_, Some(open)) => quote = (*byte != open).then_some(open),
            (b'\'' | b'"', _) => quote = Some(*byte),
            (b'(' | b'[', _) => depth += 1,
            (b')' | b']', _) => depth = depth.checked_sub(1)?,
            _ if depth == 0 && bytes[at..].starts_with(operator.as_bytes()) => {
                parts.push(&source[start..at]);
                (start, at) = (at + 2, at + 1);
            }
            _ => {}
        }
        at += 1;
    }
    parts.push(&source[start..]);
    (depth == 0).then_some(parts)
}
