//! YAML: parsed as written, and mended line by line only if that fails.

mod aliases;
mod build;
mod collections;
mod comments;
mod indent;
mod input;
pub(super) mod line;
mod mend;
mod offsets;
mod omissions;
mod scalar;
mod tags;
mod value;

use std::ops::Range;

pub(crate) use comments::doubt_after;
use omissions::refuse_omissions;

use super::Context;
use super::parsed::{Notes, Parsed, Unreadable};
use crate::report::Code;
use crate::support::text::line_end;

type Documents<'a> = Result<Vec<Parsed<'a>>, Unreadable>;

/// Reads the documents in `reply[range]`; empty ones are left out.
pub(super) fn parse<'a>(reply: &'a str, range: Range<usize>, context: &Context<'_>) -> Documents<'a> {
    read(reply, range, context).and_then(refuse_omissions)
}

/// The same, with nothing mended.
pub(super) fn parse_as_written<'a>(
    reply: &'a str,
    range: Range<usize>,
    context: &Context<'_>,
) -> Documents<'a> {
    build::documents(reply, range, None, Notes::default(), context).and_then(refuse_omissions)
}

/// Whether an unquoted value is a number, a boolean or null.
pub(super) fn is_typed(value: &str) -> bool {
    !value.is_empty() && scalar::resolve(line::without_comment(value).into(), 0, 0).as_str().is_none()
}

fn read<'a>(reply: &'a str, range: Range<usize>, context: &Context<'_>) -> Documents<'a> {
    let as_written = || build::documents(reply, range.clone(), None, Notes::default(), context);
    let first = (!may_parse_wrongly(&reply[range.clone()])).then(as_written);
    let first = match first {
        Some(Err(Unreadable { code: Code::Syntax, .. })) | None => first,
        Some(outcome) => return outcome,
    };
    match mend::mend(reply, range.clone(), context) {
        Some((mended, notes)) => build::documents(reply, range, Some(&mended), notes, context),
        None => first.unwrap_or_else(as_written),
    }
}

/// An entry after a tab, or a value such as `>5`, may parse, but not as it was meant.
fn may_parse_wrongly(yaml: &str) -> bool {
    memchr::memchr2_iter(b'\t', b'>', yaml.as_bytes()).any(|at| match yaml.as_bytes()[..=at] {
        [.., b'\n', b'\t'] => line::Line::new(&yaml[at..line_end(yaml, at)]).is_entry(),
        [.., b':' | b'-', b' ', b'>'] | [.., b' ', b' ', b'>'] => {
            yaml[at + 1..].starts_with(char::is_numeric)
        }
        _ => false,
    })
}
