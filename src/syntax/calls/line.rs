//! The text on each side of a call or a name, on its own line. "It" below is that call or name.

use std::ops::Range;

/// How much of a line is looked at on each side.
const NEAR: usize = 300;
const SENTENCE_ENDS: [char; 7] = ['.', '!', '?', '。', '！', '？', '…'];

pub(crate) struct Line<'t> {
    pub before: &'t str,
    pub after: &'t str,
}

impl<'t> Line<'t> {
    /// Looks no further than `within`.
    pub fn around(text: &'t str, span: &Range<usize>, within: Range<usize>) -> Self {
        let start = text.ceil_char_boundary(span.start.saturating_sub(NEAR)).max(within.start);
        let end = text.floor_char_boundary(span.end + NEAR).min(within.end);
        Self {
            before: text[start..span.start].rsplit('\n').next().unwrap_or_default(),
            after: text[span.end..end].split('\n').next().unwrap_or_default().trim_end(),
        }
    }

    /// Whether words lead up to it with no colon or full stop, as in `You could send …`.
    pub fn runs_into_it(&self) -> bool {
        let before = self.before.trim_end().trim_end_matches([')', '*']);
        !before.is_empty() && !before.ends_with(SENTENCE_ENDS) && !before.ends_with([':', '：'])
    }

    /// Whether the sentence goes on after it, as in `…, which prints one`.
    pub fn goes_on(&self) -> bool {
        self.after.starts_with(['.', ',', '，', '。'])
            || self.after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_lowercase))
    }

    /// Whether a word and a space stand just before it.
    pub(super) fn follows_word(&self) -> bool {
        self.before.strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic))
    }

    /// Whether it follows words with no markup among them, as in `Let me use …`.
    pub fn follows_plain_words(&self) -> bool {
        self.follows_word() && self.before.chars().all(|c| c.is_alphanumeric() || " .,'’!".contains(c))
    }

    /// Whether the line ends as a sentence does.
    pub fn is_sentence(&self) -> bool {
        self.after.trim_end_matches(['"', '*', ')']).ends_with(SENTENCE_ENDS) || self.after.contains(". ")
    }

    /// Whether it stands in quotation marks, in a Markdown quote or in an HTML comment.
    pub fn is_in_quotes(&self) -> bool {
        let opened = self.before.strip_suffix(['"', '\'', '“']);
        self.before.trim() == ">" && self.before.ends_with(' ')
            || self.before.trim_end().ends_with("<!--")
            || opened.is_some_and(|before| !before.ends_with('=')) && self.after.starts_with(['"', '\'', '”'])
    }

    /// Whether the line is a heading, an item of a list or a row of a table.
    pub(super) fn is_listed(&self) -> bool {
        let before = self.before.trim_start();
        let is_bold_label = before.starts_with("**") && before.contains(':');
        !is_bold_label && before.starts_with(|first: char| first.is_ascii_digit() || "-*#|•".contains(first))
    }

    /// Whether code on this line gives a function that name.
    pub(super) fn defines_it(&self, vocabulary: &crate::vocabulary::Vocabulary) -> bool {
        let is_keyword =
            |before: &str| vocabulary.calls.definition_words.iter().any(|word| before.ends_with(word));
        self.before.strip_suffix(' ').is_some_and(is_keyword)
            && self.after.starts_with('(')
            && !self.is_sentence()
    }

    /// Whether a sign that no prose starts with leads the line, as in `/search tides` or `[Calling search on tides]`.
    pub(super) fn is_led_by_sign(&self) -> bool {
        let before = self.before.trim();
        let closes = self.after.split_once(']').is_some_and(|(_, rest)| !rest.starts_with(['(', ':']));
        let is_in_brackets = before.starts_with('[') && !before.contains(']') && closes;
        let is_markdown =
            self.is_listed() || before == ">" || before.ends_with(['[', '(', '"', '\'', '`', '_']);
        let follows_sign =
            !before.is_empty() && !is_markdown && before.chars().all(|sign| sign.is_ascii_punctuation());
        (is_in_brackets || follows_sign) && self.after.contains(char::is_alphanumeric) && !self.is_sentence()
    }

    /// Whether it is a word of a sentence, as in "between <call> and </call> tags".
    pub(super) fn only_mentions_it(&self) -> bool {
        self.follows_word() && self.goes_on()
    }
}
