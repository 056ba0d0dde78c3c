//! Sets aside the candidates that are no attempt at the answer: asides, templates and examples.

use super::prose::Prose;
use crate::document::repair::Repairer;
use crate::report::Code;
use crate::syntax::{Candidate, SchemaHints, Wrapping, reads_as_heading};
use crate::tree::{Data, Node};
use crate::vocabulary::Phrase;

/// Moves out the candidates that are `unwanted`, unless that is all of them.
fn set_aside<T>(all: &mut Vec<T>, unwanted: impl Fn(&T) -> bool) -> Vec<T> {
    let mut aside = all.extract_if(.., |one| unwanted(one)).collect();
    if all.is_empty() {
        std::mem::swap(all, &mut aside);
    }
    aside
}

impl<'a> Repairer<'a> {
    /// Keeps the attempts in `all`, and returns the asides: data that is only part of the prose.
    pub fn keep_attempts(&self, all: &mut Vec<Candidate<'a>>, prose: &Prose<'_>) -> Vec<Candidate<'a>> {
        if all.len() < 2 {
            return Vec::new();
        }
        // One in brackets or in a fence looks like the answer.
        let has_delimited_answer = all.iter().any(|one| {
            one.wrapping != Wrapping::Unfenced
                && one.read.as_ref().is_ok_and(|read| self.schema.recognises(&read.root))
        });
        let asides = set_aside(all, |one| !self.is_attempt(one, has_delimited_answer, prose));
        set_aside(all, |one| self.is_template(one));
        let is_example = |one: &Candidate<'_>| prose.lead_in_has(Phrase::Example, one.span.start);
        // "For example" may well start the real answer, so the other must come first or be called the answer.
        let is_answer = |(index, one): (usize, &Candidate<'_>)| {
            !is_example(one) && (index == 0 || prose.lead_in_has(Phrase::Label, one.span.start))
        };
        if all.iter().enumerate().any(is_answer) {
            set_aside(all, is_example);
        }
        asides
    }

    fn is_attempt(&self, candidate: &Candidate<'_>, has_delimited_answer: bool, prose: &Prose<'_>) -> bool {
        let (schema, written) = (self.schema, &self.reply[candidate.span.clone()]);
        let is_unfenced = candidate.wrapping == Wrapping::Unfenced;
        // Beside JSON or a fence, bullets and `Name: text` are prose; `prose` still compares what they say.
        let is_key = |key: &str| match (is_unfenced && has_delimited_answer, schema.names_any_at_root()) {
            (true, true) => schema.names_exactly_at_root(key),
            (true, false) => !reads_as_heading(key) && !key.starts_with(['-', '*']) && !key.contains(' '),
            (false, true) => schema.names_at_root(key),
            (false, false) => true,
        };
        let is_bullets = is_unfenced && written.trim_start().starts_with("- ");
        let is_announced = |root: &Node<'_>| {
            root.as_object().is_some()
                && candidate.wrapping != Wrapping::Inline
                && prose.lead_in_has(Phrase::Label, candidate.span.start)
        };
        match &candidate.read {
            _ if is_bullets && (has_delimited_answer || !schema.root_is_list()) => false,
            Ok(read) if is_unfenced && has_delimited_answer => {
                read.root.children().any(|(key, _)| key.is_some_and(is_key))
            }
            // An object after `Final answer:` is an attempt, even with the wrong keys.
            Ok(read) => schema.recognises(&read.root) || has_delimited_answer && is_announced(&read.root),
            // JSON that is cut off, or broken under a schema that takes any key.
            Err(fault) if !is_unfenced && (fault.code != Code::Syntax || !schema.names_any_at_root()) => true,
            Err(_) => keys_written_in(written).any(is_key),
        }
    }

    /// Whether it has blanks or names of types for its values: `{"name": "<name>", "age": ...}`.
    fn is_template(&self, candidate: &Candidate<'_>) -> bool {
        let is_blank = |text: &str| {
            self.vocabulary.fields.is_type_name(text)
                || self.vocabulary.phrases.has(Phrase::Placeholder, text)
        };
        match &candidate.read {
            Ok(read) => has_only_blanks(&read.root, &is_blank),
            Err(fault) => {
                let stop = self.reply[fault.at.min(candidate.span.end)..candidate.span.end].trim_start();
                let is_value = self.reply[..fault.at].trim_end().ends_with(':');
                fault.code == Code::Syntax && is_value && stop.starts_with(['<', '.', '…'])
            }
        }
    }
}

/// Whether `node` has a blank, and otherwise only zeros, empty strings, booleans and nulls.
pub(crate) fn has_only_blanks(node: &Node<'_>, is_blank: &dyn Fn(&str) -> bool) -> bool {
    fn count(node: &Node<'_>, is_blank: &dyn Fn(&str) -> bool) -> Option<usize> {
        match &node.data {
            Data::String(text) if !text.is_empty() => {
                (text.len() < 80 && !text.contains('\n') && is_blank(text)).then_some(1)
            }
            Data::Number(number) => (number.as_f64() == Some(0.0)).then_some(0),
            _ => node.children().map(|(_, child)| count(child, is_blank)).sum(),
        }
    }
    count(node, is_blank).is_some_and(|blanks| blanks > 0)
}

/// The word before each colon.
pub(super) fn keys_written_in(text: &str) -> impl Iterator<Item = &str> {
    let before_colons = text.split_inclusive(':').filter_map(|piece| piece.strip_suffix(':'));
    let unquoted = before_colons.map(|piece| piece.trim_end_matches(['"', '\'', '”', ' ']));
    unquoted.filter_map(|piece| piece.rsplit(['"', '\'', '“', '\n', '{', ',']).next()).map(str::trim)
}
