//! Finds a field of the schema whose value stands outside the document, or is the document itself.

use std::ops::Range;

use super::prose::Prose;
use crate::document::repair::Outcome;
use crate::report::{Code, Place};
use crate::schema::Schema;
use crate::support::text::clip;
use crate::syntax::{SchemaHints, Span, SpanKind};
use crate::vocabulary::Phrase;

/// The last word of `text`, which may be in quotes.
fn last_word(text: &str) -> &str {
    let text = text.trim_end_matches(['"', '\'', ' ']);
    text.rsplit(|gap: char| !gap.is_alphanumeric() && !matches!(gap, '_' | '-')).next().unwrap_or_default()
}

/// The key of the YAML entry that ends `text`, if its value is yet to come.
fn open_key(text: &str) -> Option<&str> {
    let text = text.trim_end();
    let lead = text.strip_suffix("```").unwrap_or(text).trim_end().trim_end_matches(['|', '>', '-', ' ']);
    let key = last_word(lead.strip_suffix(':')?);
    let before = lead.strip_suffix(':')?.strip_suffix(key)?.trim_end_matches([' ', '-']);
    (!key.is_empty() && (before.is_empty() || before.ends_with('\n'))).then_some(key)
}

pub(super) fn check(prose: &Prose<'_>, answer: &Range<usize>, schema: &Schema, outcome: &mut Outcome<'_>) {
    let Outcome { document, findings, .. } = outcome;
    let (reply, phrases) = (prose.reply, &prose.vocabulary.phrases);
    let is_lacking = |key: &&str| {
        schema.names_exactly_at_root(key) && document.get(key).is_none() && !phrases.has(Phrase::Label, key)
    };
    // `<parameter name="log">…` in the prose.
    let marked = prose.pieces.iter().find_map(|piece| {
        let key =
            phrases.marked_fields(&reply[piece.clone()]).find(|key| schema.names_exactly_at_root(key))?;
        Some((piece.start, key))
    });
    // `crew = {…}`, where the document is the value of `crew`.
    let assigned = reply[..answer.start].trim_end().strip_suffix(['=', '>']).map(last_word);
    let assigned = assigned.filter(is_lacking).map(|key| (answer.start, key));
    // `script:` above a fence.
    let fenced = |[fence, inside]: &[Span; 2]| {
        let is_block =
            fence.kind == SpanKind::Fence && matches!(inside.kind, SpanKind::Code | SpanKind::Data);
        let key = is_block.then(|| open_key(&reply[..fence.range.start]))??;
        let at = key.as_ptr().addr() - reply.as_ptr().addr();
        (answer.contains(&at) && inside.kind == SpanKind::Code || is_lacking(&key)).then_some((at, key))
    };
    if let Some((at, key)) = marked.or(assigned).or_else(|| prose.spans.array_windows().find_map(fenced)) {
        let message = format!(
            "the value of `{}` stands outside the document; put all data in one document, with no markup",
            clip(key, 40)
        );
        findings.warn(Code::SwallowedEntry, Place::in_reply(at), message);
    }
}
