//! Gathers calls with no prose between them, which are made or shown together.

use std::ops::Range;

use crate::syntax::calls::{Evidence, Snippet};
use crate::syntax::{Span, SpanKind};

pub(super) struct CallGroup {
    pub snippets: Range<usize>,
    pub span: Range<usize>,
    /// The prose on each side, up to the next call.
    pub before: Range<usize>,
    pub after: Range<usize>,
    /// The prose before it, or before its fence.
    pub lead_in: Range<usize>,
    /// Its fence holds more than calls.
    pub is_among_code: bool,
    /// The model talked on after it had ended its turn, so this may answer a request that it made up.
    pub follows_turn: bool,
}

/// Data with no evidence of its own becomes prose, unless it stands where a call of the same batch would.
fn keep_batches(snippets: &[Snippet<'_>], positions: &[usize], spans: &mut [Span]) {
    let mut start = 0;
    for end in (0..snippets.len()).filter(|index| positions.get(index + 1) != Some(&(positions[*index] + 1)))
    {
        if snippets[start..=end].iter().all(|snippet| snippet.evidence == Evidence::None) {
            positions[start..=end].iter().for_each(|position| spans[*position].kind = SpanKind::Prose);
        }
        start = end + 1;
    }
}

fn are_alike(first: &Snippet<'_>, next: &Snippet<'_>) -> bool {
    let kind = |snippet: &Snippet<'_>| (snippet.is_fenced, snippet.mark.is_some());
    kind(first) == kind(next) && !first.is_attempt && !next.is_attempt
}

pub(super) fn call_groups(snippets: &[Snippet<'_>], spans: &mut [Span], reply: &str) -> Vec<CallGroup> {
    let positions: Vec<_> =
        (0..spans.len()).filter(|position| spans[*position].kind == SpanKind::Data).collect();
    keep_batches(snippets, &positions, spans);
    let (mut call_groups, mut count, mut said) = (Vec::<CallGroup>::new(), 0, 0..0);
    // The prose before the fence that is open, and whether that holds any.
    let mut fence: Option<(Range<usize>, bool)> = None;
    let (mut has_ended, mut follows_turn) = (false, false);
    for (position, Span { kind, range }) in spans.iter().enumerate() {
        count += usize::from(positions.get(count) == Some(&position));
        match (kind, call_groups.last_mut()) {
            (SpanKind::EndToken, _) => has_ended = true,
            (SpanKind::Prose, last) => {
                follows_turn |= has_ended;
                said = if said.is_empty() { range.clone() } else { said.start..range.end };
                let is_code = fence.is_some() && reply[range.clone()].contains(char::is_alphanumeric);
                fence.iter_mut().for_each(|(_, has_code)| *has_code |= is_code);
                if let Some(last) = last {
                    last.is_among_code |= is_code && last.span.end == range.start;
                    last.after = said.clone();
                }
            }
            (SpanKind::Fence, _) => fence = fence.xor(Some((said.clone(), false))),
            (SpanKind::Data, Some(last))
                if said.is_empty() && are_alike(&snippets[last.snippets.start], &snippets[count - 1]) =>
            {
                (last.snippets.end, last.span.end) = (count, range.end);
            }
            (SpanKind::Data, _) => {
                let (snippets, span, before) = (count - 1..count, range.clone(), std::mem::take(&mut said));
                let (lead_in, is_among_code) = fence.clone().unwrap_or((before.clone(), false));
                call_groups.push(CallGroup {
                    snippets,
                    span,
                    before,
                    after: 0..0,
                    lead_in,
                    is_among_code,
                    follows_turn,
                });
            }
            _ => {}
        }
    }
    call_groups
}
