//! YAML: parsed as written, and mended line by line only if that fails.

mod aliases;
mod build;
mod indent;
pub(super) mod line;
mod mend;
mod scalar;
mod value;

use std::ops::Range;

use super::Context;
use super::parsed::{Notes, Parsed, Unreadable};

/// Reads the documents in `reply[range]`; empty ones are left out.
pub(super) fn parse<'a>(
    reply: &'a str,
    range: Range<usize>,
    context: &Context<'_>,
) -> Result<Vec<Parsed<'a>>, Unreadable> {
    let as_written =
        |doubting| build::documents(reply, range.clone(), None, doubting, Notes::default(), context.limits);
    let fault = match as_written(true) {
        Err(fault) if matches!(fault.code, "syntax" | build::DOUBTFUL) => fault,
        outcome => return outcome,
    };
    match mend::mend(reply, range.clone(), context) {
        Some((mended, notes)) => build::documents(reply, range, Some(&mended), false, notes, context.limits),
        None if fault.code == build::DOUBTFUL => as_written(false),
        None => Err(fault),
    }
}
