//! Follows the text before an answer, for evidence that what starts next is that answer.

use std::ops::Range;

use super::yaml;
use crate::syntax::Context;
use crate::syntax::fence::Fence;
use crate::syntax::yaml::line::Line;
use crate::vocabulary::Phrase;

/// More prose than this, with no mark that ended reasoning, is likelier to be reasoning.
const LONGEST_LEAD_IN: usize = 400;
const LONGEST_PROSE: usize = 4000;

pub(super) enum Start {
    NotYet,
    Never,
    /// At this character.
    Json,
    Yaml(yaml::Reader),
}

pub(super) struct Preamble {
    prose_start: usize,
    line_start: usize,
    follows_reasoning: bool,
    /// Where the open fence starts, and whether it may hold data.
    fence: Option<(usize, bool)>,
    /// Prose has brackets, so others outside a fence may be inside those.
    has_brackets: bool,
}

fn fence_in(text: &str, line_start: usize) -> Option<(usize, Fence<'_>)> {
    let line = &text[line_start..];
    let at = line_start + line.find("```").or_else(|| line.find("~~~"))?;
    Some((at, Fence::at(text, at)?))
}

fn is_for_data(fence: &Fence<'_>) -> bool {
    fence.is_labelled(&["", "json", "yaml", "yml"])
}

impl Preamble {
    pub fn new(start: usize, follows_reasoning: bool) -> Self {
        Self { prose_start: start, line_start: start, follows_reasoning, fence: None, has_brackets: false }
    }

    pub fn pass_mark(&mut self, text: &str, mark: Range<usize>) {
        if text[self.prose_start..mark.start].trim().is_empty() && self.fence.is_none() {
            self.prose_start = mark.end;
        }
        self.line_start = mark.end;
    }

    /// `text` ends with `letter`.
    pub fn push(&mut self, text: &str, letter: char, context: &Context<'_>) -> Start {
        let at = text.len() - letter.len_utf8();
        let line = &text[self.line_start..at];
        if at - self.prose_start > LONGEST_PROSE {
            return Start::Never;
        }
        let start = match letter {
            _ if self.fence.is_some_and(|(_, may_be_data)| !may_be_data) => Start::NotYet,
            '{' | '[' => self.at_bracket(text, at, context),
            ' ' | '\n' if line.ends_with(':') || line.trim_start() == "-" => self.at_entry(text, context),
            _ => Start::NotYet,
        };
        if letter == '\n' && matches!(start, Start::NotYet) {
            let line = line.trim();
            self.fence = match (self.fence, fence_in(text, self.line_start)) {
                (None, opened) => opened.map(|(at, fence)| {
                    // After the first word of an entry's value, the marks may be more of that value.
                    let entry = Line::new(line);
                    let may_be_text = entry.key.is_some() && !entry.value.starts_with(['`', '~']);
                    (at, is_for_data(&fence) && text[fence.label_end..].trim().is_empty() && !may_be_text)
                }),
                (Some(_), Some(_)) => None,
                (Some((at, may_be_data)), None) => {
                    Some((at, may_be_data && (line.is_empty() || line == "---" || line.starts_with('#'))))
                }
            };
            self.line_start = text.len();
        }
        start
    }

    /// Whether the prose before `end` leaves it open that the answer starts there.
    fn allows(&self, text: &str, end: usize, context: &Context<'_>) -> bool {
        let (prose, phrases) = (text[self.prose_start..end].trim(), &context.vocabulary.phrases);
        !phrases.has(Phrase::Example, prose)
            && (self.follows_reasoning
                || prose.len() <= LONGEST_LEAD_IN && !phrases.has(Phrase::Musing, prose))
    }

    fn at_bracket(&mut self, text: &str, at: usize, context: &Context<'_>) -> Start {
        let line = text[self.line_start..at].trim_matches([' ', '\t', '\r']);
        let own_fence = || {
            fence_in(text, self.line_start)
                .filter(|(_, fence)| is_for_data(fence) && text[fence.label_end..at].trim().is_empty())
        };
        let fence = self.fence.map(|(at, _)| at).filter(|_| line.is_empty()).or_else(|| Some(own_fence()?.0));
        let is_announced = || {
            let is_tag = line.starts_with('<') && line.ends_with('>');
            // Under a schema that names no keys, the words before a colon may be one.
            let ends_lead = line.ends_with(['!', '.'])
                || line.ends_with([':', '：']) && context.schema.names_any_at_root();
            let ends_sentence = ends_lead && text[at..].starts_with('{');
            let says_so = || {
                [Phrase::Talk, Phrase::Label]
                    .iter()
                    .any(|phrase| context.vocabulary.phrases.has(*phrase, line))
            };
            // Links start with `[` too, and what is indented may be the value of the line above.
            let may_be_prose = (text[at..].starts_with('[') && !context.schema.root_is_only_list()
                || at > self.line_start && text[..self.line_start].ends_with('\n'))
                && !text[self.prose_start..at].trim().is_empty();
            line.is_empty() && !may_be_prose || is_tag || ends_sentence && says_so()
        };
        let is_placed = fence.is_some() || self.fence.is_none() && !self.has_brackets && is_announced();
        // In YAML's own brackets, quotes and line breaks mean other things.
        let is_yaml =
            fence.and_then(|at| Fence::at(text, at)).is_some_and(|fence| fence.is_labelled(&["yaml", "yml"]));
        self.has_brackets = true;
        match is_placed {
            true if !is_yaml && self.allows(text, fence.unwrap_or(at), context) => Start::Json,
            true => Start::Never,
            false => Start::NotYet,
        }
    }

    fn at_entry(&self, text: &str, context: &Context<'_>) -> Start {
        let (schema, line) = (context.schema, Line::new(&text[self.line_start..]));
        let prose = &text[self.prose_start..self.fence.map_or(self.line_start, |(at, _)| at)];
        let is_first = matches!(prose.trim(), "" | "---");
        let is_placed = match line.key {
            _ if self.fence.is_some() => line.is_entry(),
            _ if line.indent > 0 && !is_first || self.has_brackets => false,
            _ if line.is_item() => is_first && schema.root_is_only_list(),
            Some(key) if schema.names_any_at_root() => schema.names_exactly_at_root(key),
            key => is_first && key.is_some_and(yaml::is_like_data),
        };
        match is_placed {
            true if self.allows(text, self.prose_start + prose.len(), context) => {
                Start::Yaml(yaml::Reader::new(self.line_start, self.fence.is_some(), prose.contains('<')))
            }
            true => Start::Never,
            false => Start::NotYet,
        }
    }
}
