//! An answer that is one value, and no object or list.

use super::{Scanner, Wrapping};
use crate::syntax::{json, yaml};
use crate::vocabulary::Phrase;

/// Unquoted text of more words than this is prose.
const MOST_WORDS: usize = 6;

impl Scanner<'_, '_> {
    /// An answer that is one JSON string (often an encoded document), or one word where a scalar is wanted.
    pub(super) fn lone_scalar(&mut self, start: usize) -> Option<usize> {
        let span = start..self.text.trim_ascii_end().len().max(start);
        if self.text[start..].starts_with('"') {
            let whole =
                json::parse(self.text, start, self.context).ok().filter(|parsed| parsed.span == span)?;
            self.push(Ok(whole), span.clone(), Wrapping::Bracketed);
        } else if self.is_bare_value(&self.text[span.clone()]) {
            let (first, read) =
                (self.found.candidates.len(), yaml::parse(self.text, span.clone(), self.context));
            self.push_yaml(read, span.clone(), Wrapping::Unfenced);
            self.leave_open(first);
        } else {
            return None;
        }
        Some(span.end)
    }

    /// Whether unquoted `text` is the whole answer. Where any string would do, `Oslo` is and `Sorry, no.` is not.
    pub(super) fn is_bare_value(&self, text: &str) -> bool {
        let (schema, phrases) = (self.context.schema, &self.context.vocabulary.phrases);
        let is_name = || {
            text.len() <= 200
                && text.starts_with(char::is_alphanumeric)
                && !text.ends_with(['.', '!', '?', ':', '…', '。', '！', '？', '：'])
                && !["\n", ": ", " #", "`", "\"", "{", "[", "<", " is ", " are "]
                    .iter()
                    .any(|mark| text.contains(mark))
                && text.split_whitespace().count() <= MOST_WORDS
                && ![Phrase::Refusal, Phrase::Talk, Phrase::Lack, Phrase::Placeholder]
                    .into_iter()
                    .any(|phrase| phrases.has(phrase, text))
        };
        schema.root_takes_word(text) || schema.root_is_text() && is_name()
    }
}
