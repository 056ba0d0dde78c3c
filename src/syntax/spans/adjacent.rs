//! The lines that touch YAML with no fence. Each is prose only if something shows that it is.

use super::block::Block;
use super::{Scanner, SpanKind};
use crate::support::text::{line_end, line_start};
use crate::syntax::parsed::Unreadable;
use crate::syntax::yaml;
use crate::syntax::yaml::line::Line;
use crate::vocabulary::Phrase;

/// A longer paragraph is prose, and its nearest lines stand for it.
const MOST_LINES: usize = 8;

#[derive(PartialEq)]
enum Edge {
    Prose,
    Either,
    /// It has the marks of an entry, but does not read as one.
    Damaged,
}

fn is_name(key: &str) -> bool {
    key.starts_with(char::is_lowercase) && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

/// `size:3` or `"size" = 3`.
fn is_pair(line: &str) -> bool {
    line.split_once([':', '=', '：']).is_some_and(|(key, value)| {
        is_name(key.trim_end().trim_matches(['"', '\'']))
            && !value.trim().is_empty()
            && !value.starts_with("//")
    })
}

/// An item with a bullet of any kind.
fn is_item(line: &str) -> bool {
    matches!(line.as_bytes(), [b'-'] | [b'-', b' ' | b'0'..=b'9' | b'A'..=b'z', ..] | [b'*' | b'+', b' ', ..])
        || line.starts_with(['•', '–', '—', '·', '●'])
}

fn reads_as_sentence(line: &str) -> bool {
    !line.is_ascii()
        || line.ends_with(['.', '!', '?', ':', ')', '*', '_'])
        || line.split(' ').nth(3).is_some()
}

impl Block {
    fn refuse(&mut self, at: usize) {
        let message = "invalid YAML: this line is neither `key: value` nor clearly apart from the document";
        self.fault.get_or_insert(Unreadable::syntax(at, message));
    }
}

impl Scanner<'_, '_> {
    fn edge(&self, line: &str) -> Edge {
        let (has, schema) = (|phrase| self.context.vocabulary.phrases.has(phrase, line), self.context.schema);
        let starts_with_key = line.split(' ').next().is_some_and(|word| schema.names_exactly_at_root(word));
        let is_parent = line.strip_suffix(':').is_some_and(|key| is_name(key) && !has(Phrase::Label));
        if is_pair(line) || is_parent || is_item(line) {
            Edge::Damaged
        } else if line.starts_with(['{', '[', '<', '#', '`', '~']) && !line.contains(':')
            || line.trim_end_matches('*').ends_with([':', '：'])
                && !line.starts_with(['"', '\''])
                && !line.contains(": ")
            || line.chars().all(|c| "-=*_.".contains(c))
            || line.starts_with("**")
            || line.starts_with("> ")
            || has(Phrase::Talk)
            || line.split(' ').nth(2).is_none() && has(Phrase::Label)
        {
            Edge::Prose
        } else if starts_with_key {
            Edge::Damaged
        } else {
            Edge::Either
        }
    }

    /// Judges lines, nearest first, up to the first that is blank or surely prose.
    fn judge_paragraph(&self, block: &mut Block, starts: impl Iterator<Item = usize>) {
        for at in starts.take(MOST_LINES) {
            let line = self.text[at..line_end(self.text, at)].trim();
            match self.edge(line) {
                Edge::Prose => return,
                Edge::Either => block.doubt(at, line),
                Edge::Damaged => return block.refuse(at),
            }
        }
    }

    /// Whether nothing before `start` may be the head of the data there.
    pub(super) fn follows_only_prose(&self, start: usize) -> bool {
        let mut above = Block::default();
        self.judge_above(&mut above, self.text[..start].trim_end_matches([' ', '\t']).len());
        self.found.candidates.is_empty() && above.fault.is_none() && above.doubts.is_empty()
    }

    pub(super) fn judge_above(&self, block: &mut Block, mut start: usize) {
        // Items may have blank lines between them.
        if let Some(above) =
            self.text[..start].strip_suffix("\n\n").filter(|_| self.text[start..].starts_with("- "))
        {
            start -= usize::from(is_item(above[line_start(above, above.len())..].trim_start()));
        }
        // The lines of other data count, since they may be the head of this document.
        let marks = self
            .found
            .spans
            .iter()
            .rev()
            .take(2)
            .find(|span| span.kind != SpanKind::Data || !self.text[..span.range.end].ends_with('\n'));
        let claimed = marks
            .map_or(0, |span| if span.kind == SpanKind::Prose { span.range.start } else { span.range.end });
        let above =
            |at: &usize| self.text[..*at].strip_suffix('\n').map(|above| line_start(above, above.len()));
        self.judge_paragraph(
            block,
            std::iter::successors(above(&start), above).take_while(|at| *at >= claimed),
        );
    }

    /// Judges the line at `at`, which is no YAML. `last` is the block's last line, or `None` for one of a text.
    pub(super) fn judge_below(&self, block: &mut Block, at: usize, last: Option<Line<'_>>, after_gap: bool) {
        let stray = self.text[at..line_end(self.text, at)].trim();
        let is_word =
            stray.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':' | '=' | '.'));
        let is_lower_case = stray.starts_with(|first: char| first.is_lowercase() || first.is_ascii_digit());
        let is_markup = stray.starts_with(['{', '<']) || stray.starts_with("**");
        let may_be_value = match last {
            Some(last) if last.opens_text() => true,
            _ if after_gap || is_markup => false,
            Some(last) if last.value.ends_with(['"', '\'', ']', '}']) || yaml::is_typed(last.value) => {
                is_lower_case || is_word
            }
            // Words of prose may as well be the next sentence of a text, but not the rest of a name.
            Some(last) if (1..3).contains(&last.value.split_whitespace().count()) => {
                self.edge(stray) != Edge::Prose
            }
            _ => true,
        };
        if may_be_value || is_pair(stray) || is_lower_case && is_word {
            block.refuse(at);
        } else if last.is_none() && !is_markup {
            block.doubt(at, stray);
        } else if !after_gap
            || !is_markup && !reads_as_sentence(stray)
            || is_item(stray) && last.is_some_and(|last| last.is_item())
        {
            let below =
                |at: &usize| Some(line_end(self.text, *at) + 1).filter(|next| *next < self.text.len());
            self.judge_paragraph(block, std::iter::successors(Some(at), below));
        }
    }
}
