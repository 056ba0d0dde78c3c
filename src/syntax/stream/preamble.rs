//! Follows the text before the answer, and decides where the answer starts.
//!
//! What a stream has shown cannot be taken back, so this needs more evidence than the reader of whole replies.

use std::ops::Range;

use super::yaml;
use crate::syntax::Context;
use crate::syntax::fence::{Fence, Language, is_comment};
use crate::syntax::yaml::line::Line;
use crate::vocabulary::Phrase;

/// A longer preamble is likely to be reasoning, unless a mark has already ended that.
const LONGEST_INTRODUCTION: usize = 400;
/// After this much prose, nothing is shown.
const LONGEST_PREAMBLE: usize = 4000;

pub(super) enum Start {
    NotYet,
    Never,
    /// At the latest character.
    Json,
    Yaml(yaml::Reader),
}

pub(super) struct Preamble {
    start: usize,
    line_start: usize,
    follows_reasoning: bool,
    /// The offset and the language of the open fence. It is `Other` once the fence holds anything but data.
    fence: Option<(usize, Language)>,
    /// The prose has had a bracket, so a later one outside a fence may be nested in it.
    has_brackets: bool,
}

/// The fence on the line at `line_start`. With more than blanks between its label and `end`, it holds no data.
fn fence_on_line(text: &str, line_start: usize, end: usize) -> Option<(usize, Language)> {
    let line = &text[line_start..];
    let at = line_start + line.find("```").or_else(|| line.find("~~~"))?;
    let fence = Fence::at(text, at)?;
    Some((at, if text[fence.label_end..end].trim().is_empty() { fence.language() } else { Language::Other }))
}

impl Preamble {
    pub fn new(start: usize, follows_reasoning: bool) -> Self {
        Self { start, line_start: start, follows_reasoning, fence: None, has_brackets: false }
    }

    pub fn pass_mark(&mut self, text: &str, mark: Range<usize>) {
        if text[self.start..mark.start].trim().is_empty() && self.fence.is_none() {
            self.start = mark.end;
        }
        self.line_start = mark.end;
    }

    /// Takes one more `letter`, with which `text` ends.
    pub fn push(&mut self, text: &str, letter: char, context: &Context<'_>) -> Start {
        let at = text.len() - letter.len_utf8();
        let line = &text[self.line_start..at];
        let start = match letter {
            _ if at - self.start > LONGEST_PREAMBLE => Start::Never,
            _ if self.fence.is_some_and(|(_, language)| !language.may_hold_json()) => Start::NotYet,
            '{' | '[' => self.at_bracket(text, at, context),
            ' ' | '\n' if line.ends_with(':') || line.trim_start() == "-" => self.at_entry(text, context),
            _ => Start::NotYet,
        };
        if letter == '\n' && matches!(start, Start::NotYet) {
            let (line, entry) = (line.trim(), Line::new(line));
            self.fence = match (self.fence, fence_on_line(text, self.line_start, text.len())) {
                (Some(_), Some(_)) => None,
                (open @ Some(_), None) if line.is_empty() || line == "---" || is_comment(line) => open,
                (Some((at, _)), None) => Some((at, Language::Other)),
                // In "mark: three of ```", the backticks may be part of the value.
                (None, Some((at, _))) if entry.key.is_some() && !entry.value.starts_with(['`', '~']) => {
                    Some((at, Language::Other))
                }
                (None, opened) => opened,
            };
            self.line_start = text.len();
        }
        start
    }

    /// Whether the prose before `end` neither announces an example nor reads like reasoning.
    fn may_lead_to_answer(&self, text: &str, end: usize, context: &Context<'_>) -> bool {
        let (prose, phrases) = (text[self.start..end].trim(), &context.vocabulary.phrases);
        let is_like_reasoning = || prose.len() > LONGEST_INTRODUCTION || phrases.has(Phrase::Musing, prose);
        !phrases.has(Phrase::Example, prose) && (self.follows_reasoning || !is_like_reasoning())
    }

    fn at_bracket(&mut self, text: &str, at: usize, context: &Context<'_>) -> Start {
        let line = text[self.line_start..at].trim_matches([' ', '\t', '\r']);
        let fence =
            self.fence.filter(|_| line.is_empty()).or_else(|| fence_on_line(text, self.line_start, at));
        let is_first_bracket = !std::mem::replace(&mut self.has_brackets, true);
        let start = match fence {
            // In flow YAML, quotes and line breaks have other meanings.
            Some((_, Language::Yaml)) => return Start::Never,
            Some((start, language)) if language.may_hold_yaml() => start,
            // A line of code may well start with a list.
            Some((start, language)) if language.may_hold_json() && text[at..].starts_with('{') => start,
            _ if self.fence.is_none() && is_first_bracket && self.is_announced(text, line, at, context) => at,
            _ => return Start::NotYet,
        };
        if self.may_lead_to_answer(text, start, context) { Start::Json } else { Start::Never }
    }

    /// Whether the `line` before the bracket at `at`, outside any fence, shows that the answer starts there.
    fn is_announced(&self, text: &str, line: &str, at: usize, context: &Context<'_>) -> bool {
        let (schema, is_object) = (context.schema, text[at..].starts_with('{'));
        let has = |phrase| context.vocabulary.phrases.has(phrase, line);
        let may_be_link = !is_object && !schema.root_is_only_list();
        // Then it may be the value of the line above.
        let is_indented = at > self.line_start && text[..self.line_start].ends_with('\n');
        // Under a schema that names no keys, the words before a colon may be a key.
        let ends_sentence =
            line.ends_with(['!', '.']) || line.ends_with([':', '：']) && schema.names_any_at_root();
        match () {
            _ if line.is_empty() => text[self.start..at].trim().is_empty() || !may_be_link && !is_indented,
            // `<answer>{`
            _ if line.starts_with('<') && line.ends_with('>') => true,
            // `Here it is: {`
            _ => is_object && ends_sentence && (has(Phrase::Talk) || has(Phrase::Label)),
        }
    }

    fn at_entry(&self, text: &str, context: &Context<'_>) -> Start {
        let (schema, line) = (context.schema, Line::new(&text[self.line_start..]));
        let prose = &text[self.start..self.fence.map_or(self.line_start, |(at, _)| at)];
        let is_first = matches!(prose.trim(), "" | "---");
        let starts_answer = match line.key {
            _ if let Some((_, language)) = self.fence => language.may_hold_yaml() && line.is_entry(),
            _ if line.indent > 0 && !is_first || self.has_brackets => false,
            _ if line.is_item() => is_first && schema.root_is_only_list(),
            Some(key) if schema.names_any_at_root() => schema.names_exactly_at_root(key),
            key => is_first && key.is_some_and(yaml::is_like_data),
        };
        match starts_answer {
            true if self.may_lead_to_answer(text, self.start + prose.len(), context) => {
                Start::Yaml(yaml::Reader::new(self.line_start, self.fence.is_some(), prose.contains('<')))
            }
            true => Start::Never,
            false => Start::NotYet,
        }
    }
}
