//! Reports what was left out around the answer.

use std::ops::Range;

use crate::report::{Action, Change, Code, Findings, Grade, Offset, Place};
use crate::support::text::clip;
use crate::syntax::{Candidate, SchemaHints, Span, SpanKind, Wrapping, reads_as_heading};

/// One change for each kind of span that was left out.
pub(crate) fn changes(reply: &str, spans: &[Span], answer: &Range<usize>, wrapping: Wrapping) -> Vec<Change> {
    let is_yaml = wrapping == Wrapping::Unfenced;
    let texts = |wanted: &'static [SpanKind]| {
        let others = spans.iter().filter(move |span| wanted.contains(&span.kind) && span.range != *answer);
        others.map(|span| reply[span.range.clone()].trim())
    };
    // Around YAML, its comments and markers need no repair.
    let is_own = |line: &str| is_yaml && (line.starts_with('#') || matches!(line, "---" | "..."));
    let is_said = |line: &&str| !line.is_empty() && !is_own(line);
    let first_line = |wanted| texts(wanted).flat_map(str::lines).map(str::trim).find(is_said);
    let said = &[SpanKind::Prose, SpanKind::Marker, SpanKind::Code, SpanKind::Data, SpanKind::Comment];
    let skipped = [
        (Code::Reasoning, texts(&[SpanKind::Reasoning]).next()),
        (Code::Prose, first_line(said)),
        (Code::Fence, texts(&[SpanKind::Fence]).next_back()),
        (Code::EndToken, texts(&[SpanKind::EndToken]).next()),
    ];
    let change = |(code, text): (Code, Option<&str>)| {
        let (rule, before, after) = (code.into(), clip(text?, 60).into(), "".into());
        let at = Offset(Some((text?.as_ptr().addr() - reply.as_ptr().addr()) as u32));
        Some(Change {
            rule,
            action: Action::Read,
            pointer: String::new(),
            before,
            after,
            grade: Grade::Safe,
            at,
        })
    };
    skipped.into_iter().filter_map(change).collect()
}

/// Raises a doubt for an aside that stands by itself and has a key that the schema allows in the answer.
pub(super) fn warn_of_asides(asides: &[Candidate<'_>], schema: &dyn SchemaHints, findings: &mut Findings) {
    for Candidate { read, span, wrapping, .. } in asides {
        let (Ok(read), false) = (read, *wrapping == Wrapping::Inline) else { continue };
        let is_prose =
            |key: &str| *wrapping == Wrapping::Unfenced && (reads_as_heading(key) || key.contains(' '));
        let may_belong = |key: &str| schema.admits_at_root(key) && !is_prose(key);
        if read.root.children().any(|(key, _)| key.is_some_and(may_belong)) {
            let aside = read.root.describe();
            let message = format!(
                "{aside} stands apart, and may be a part of the answer; give all data in one document"
            );
            findings.warn(Code::SwallowedEntry, Place::in_reply(span.start), message);
        }
    }
}
