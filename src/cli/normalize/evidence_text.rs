//! A source with the place of each value underlined, for stderr.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;

use crate::cli::style;
use crate::{EvidenceKind, ValueEvidence};

/// In bytes. Of a longer line, only the parts around the values are shown.
const WIDEST: usize = 160;

/// With an empty `source`, it only lists the kinds.
pub(super) fn underlined(source: &str, evidence: &[ValueEvidence]) -> String {
    let bytes = source.char_indices().map(|(at, _)| at).chain([source.len()]).collect_vec();
    let span = |item: &ValueEvidence| Some(*bytes.get(item.start?)?..*bytes.get(item.end?)?);
    let label = |item: &ValueEvidence| {
        style::harmless(format_args!("{}: {}", style::place(&item.pointer), item.kind))
    };
    let mut placed = evidence
        .iter()
        .filter_map(|item| Some((span(item)?, label(item))))
        .sorted_by_key(|(span, _)| span.start)
        .peekable();
    let (mut text, mut counted) = (format!("{}\n", style::bold("the source")), (0, 1));
    while let Some(first) = placed.next() {
        let from = source.floor_char_boundary(first.0.start.saturating_sub(WIDEST / 2));
        let start = source[from..first.0.start].rfind(['\n', '\r']).map_or(from, |at| from + at + 1);
        let to = source.ceil_char_boundary(first.0.end.max(start + WIDEST));
        let line_end = source[first.0.end..to].find(['\n', '\r']).map_or(to, |at| first.0.end + at);
        let spans = [first]
            .into_iter()
            .chain(placed.peeking_take_while(|(span, _)| span.start < line_end))
            .collect_vec();
        let end = spans.iter().map(|(span, _)| span.end).fold(line_end, usize::max);
        counted = (start, counted.1 + source[counted.0.min(start)..start].matches('\n').count());
        let marks = spans.into_iter().map(|(span, label)| {
            AnnotationKind::Primary.span(span.start - start..span.end - start).label(label)
        });
        let snippet =
            Snippet::source(&source[start..end]).line_start(counted.1).fold(false).annotations(marks);
        let shown = Renderer::plain()
            .term_width(4 * WIDEST)
            .render(&[Group::with_level(Level::NOTE).element(snippet)]);
        _ = writeln!(text, "{}", style::harmless(shown.trim_end()));
    }
    for item in evidence.iter().filter(|item| span(item).is_none()) {
        let paint = if item.kind == EvidenceKind::Unsupported { style::bad } else { style::faint };
        _ = writeln!(text, "  {}", paint(label(item)));
    }
    text
}
