//! Takes apart what needs no grammar: paths of plain names, and `&&` and `||` outside brackets.
//!
//! The full parser backtracks, and on a pack's queries it was a third of a cold start.

use super::{Filter, Relative, Segment, Selector};

/// Reads what follows `$` or `@`, if it has only `.name`, `.*` and `[*]`.
pub(super) fn segments(mut rest: &str) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        let selector;
        (selector, rest) = match rest.strip_prefix(".*").or_else(|| rest.strip_prefix("[*]")) {
            Some(after) => (Selector::Wildcard, after),
            None => {
                let from_name = rest.strip_prefix('.')?;
                let after = from_name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
                let name = &from_name[..from_name.len() - after.len()];
                (
                    name.starts_with(|first: char| !first.is_ascii_digit())
                        .then(|| Selector::Name(name.into()))?,
                    after,
                )
            }
        };
        segments.push(Segment { descends: false, selectors: vec![selector] });
    }
    Some(segments)
}

/// Reads a filter, and leaves to `parse` each part that is more than a plain path.
pub(super) fn filter(source: &str, levels: u8, parse: fn(&str) -> Option<Filter>) -> Option<Filter> {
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
    let path = source.strip_prefix('!').unwrap_or(source);
    let Some(segments) = path.strip_prefix('@').and_then(segments) else { return parse(source) };
    let is_singular = segments.iter().all(|segment| matches!(segment.selectors[..], [Selector::Name(_)]));
    let exists = Filter::Exists(Relative { from_root: false, segments, is_singular });
    Some(if path.len() < source.len() { Filter::Not(exists.into()) } else { exists })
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
