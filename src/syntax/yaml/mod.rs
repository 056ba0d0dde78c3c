//! YAML: parsed as written, and mended line by line only if that fails.

mod aliases;
mod build;
mod indent;
pub(super) mod line;
mod mend;
mod offsets;
mod omissions;
mod scalar;
mod value;

use std::ops::Range;

use super::Context;
use super::parsed::{Notes, Parsed, Unreadable};
use crate::report::Code;

/// Reads the documents in `reply[range]`; empty ones are left out.
pub(super) fn parse<'a>(
    reply: &'a str,
    range: Range<usize>,
    context: &Context<'_>,
) -> Result<Vec<Parsed<'a>>, Unreadable> {
    let mut documents = read(reply, range.clone(), context)?;
    omissions::check(reply, range, &mut documents)?;
    Ok(documents)
}

fn read<'a>(
    reply: &'a str,
    range: Range<usize>,
    context: &Context<'_>,
) -> Result<Vec<Parsed<'a>>, Unreadable> {
    let as_written =
        |doubting| build::documents(reply, range.clone(), None, doubting, Notes::default(), context.limits);
    let is_suspect = is_doubtful(&reply[range.clone()]);
    match (!is_suspect).then(|| as_written(true)) {
        Some(Err(Unreadable { code: Code::Syntax, .. })) | None => {}
        Some(outcome) => return outcome,
    }
    match mend::mend(reply, range.clone(), context) {
        Some((mended, notes)) => build::documents(reply, range, Some(&mended), false, notes, context.limits),
        // With nothing to mend, a doubt is dropped, and a real fault is found again.
        None => as_written(false),
    }
}

/// A leading tab or a value such as `>5` may parse, but not as it was meant.
fn is_doubtful(yaml: &str) -> bool {
    memchr::memchr2_iter(b'\t', b'>', yaml.as_bytes()).any(|at| match yaml.as_bytes()[..=at] {
        [.., b'\n', b'\t'] => true,
        [.., b':' | b'-', b' ', b'>'] | [.., b' ', b' ', b'>'] => {
            yaml[at + 1..].starts_with(char::is_numeric)
        }
        _ => false,
    })
}
