//! Decides whether a line `words: more words`, outside any fence, is a YAML entry or prose.
//!
//! [`Features`] has what is known of the line. Each of its tables is a `match` whose first true row decides.

use LineKind::{Ambiguous, DoubtfulEntry, DoubtfulProse, Entry, Prose};
use Position::{Alone, Apart, Touching};

use crate::syntax::yaml::line::Line;
use crate::syntax::{Context, SchemaHints};
use crate::vocabulary::{Phrase, Phrases};

/// How far to look for the next line of the same level.
const MOST_LINES_AHEAD: usize = 200;
const SENTENCE_ENDS: [char; 4] = ['.', '!', '?', '。'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LineKind {
    Entry,
    Prose,
    /// A doubt. If the caller allows it, the line is kept.
    DoubtfulEntry,
    /// A doubt. If the caller allows it, the line is left out.
    DoubtfulProse,
    /// Always a rejection, since neither guess is the likelier.
    Ambiguous,
}

/// Where a line stands towards the other entries of its level.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// There are none.
    Alone,
    /// A blank line or a comment sets it off.
    Apart,
    Touching,
}

/// The lines that a line is judged by.
pub(super) struct Neighbours<'l> {
    /// Another entry of the same level, which shows how the document writes its keys.
    pub sibling: Option<Line<'l>>,
    /// A blank line stands between the two.
    pub has_gap: bool,
    /// All the text below the line.
    pub rest: &'l str,
}

fn lines(rest: &str) -> impl Iterator<Item = Line<'_>> {
    rest.lines().take(MOST_LINES_AHEAD).map(Line::new)
}

impl<'l> Neighbours<'l> {
    /// Of a line that may start a document, whose sibling is the next entry of its level.
    pub fn of_first(line: &Line<'_>, rest: &'l str) -> Self {
        let mut has_gap = false;
        let next = lines(rest).find(|next| {
            let is_same_level = !next.is_blank_or_comment() && next.indent <= line.indent && !next.is_item();
            has_gap = if is_same_level { has_gap } else { next.value.is_empty() && !next.is_entry() };
            is_same_level
        });
        Self { sibling: next.filter(|next| next.key.is_some() || next.is_explicit()), has_gap, rest }
    }
}

/// Whether `key` is capitalised as prose is: `Total`, `2. Total` or `总计`, but not `total` or `TOTAL_COST`.
pub(crate) fn reads_as_heading(key: &str) -> bool {
    let after_digits = key.trim_start_matches(|c: char| c.is_ascii_digit());
    let unnumbered = after_digits.strip_prefix(". ").or(after_digits.strip_prefix(") "));
    let key = unnumbered.map_or(key, |rest| rest.trim_start_matches([' ', '*']));
    key.starts_with(|first: char| first.is_uppercase() || !first.is_ascii() && !first.is_lowercase())
        && !key.contains('_')
}

/// The `neighbours` are looked up only for a key that is not quoted and not spelled as the schema spells it.
pub(super) fn classify<'l>(
    line: &Line<'l>,
    neighbours: impl FnOnce() -> Neighbours<'l>,
    context: &Context<'_>,
) -> LineKind {
    let Some(key) = line.key.filter(|_| !line.is_item() && !line.is_marked) else { return Entry };
    if context.schema.names_exactly_at_root(key) && !line.value.starts_with("```") {
        return Entry;
    }
    let Neighbours { sibling, has_gap, rest } = neighbours();
    let below = lines(rest).find(|next| !next.is_blank_or_comment());
    let has_value = !line.has_no_value();
    let unindented_value = below.filter(|below| !below.is_entry()).map_or("", |below| below.value);
    let features = Features {
        schema: context.schema,
        phrases: &context.vocabulary.phrases,
        key,
        value: if has_value { line.value } else { unindented_value },
        below,
        position: sibling.map_or(Alone, |_| if has_gap { Apart } else { Touching }),
        has_value,
        has_block: !has_value && below.is_some_and(|below| below.indent > line.indent || below.is_item()),
        is_field: context.schema.names_at_root(key),
        is_capitalised: reads_as_heading(key),
        has_like_sibling: sibling
            .is_some_and(|other| other.key.is_some_and(reads_as_heading) && !other.is_item()),
    };
    features.kind()
}

struct Features<'f> {
    schema: &'f dyn SchemaHints,
    phrases: &'f Phrases,
    key: &'f str,
    /// What follows the colon; if nothing does, the next line, unless that is an entry.
    value: &'f str,
    /// The next line that is not blank.
    below: Option<Line<'f>>,
    position: Position,
    /// Something follows the colon on the same line.
    has_value: bool,
    /// Indented lines or `- ` items follow in the place of a value.
    has_block: bool,
    /// The schema names the key, in another spelling.
    is_field: bool,
    is_capitalised: bool,
    /// Its sibling's key is capitalised, so a capital is no sign of prose here.
    has_like_sibling: bool,
}

impl Features<'_> {
    fn kind(&self) -> LineKind {
        let Self { key, value, .. } = *self;
        let is_in_parentheses = key.starts_with('(') && !key.contains(')') && value.contains(')');
        let is_closing_remark =
            self.is_capitalised && self.is_set_off() && self.has_value && value.ends_with(SENTENCE_ENDS);
        let is_address = || (self.is_capitalised || key.contains(' ')) && self.key_has(Phrase::Talk);
        match () {
            // `(Source: page 3)`
            _ if is_in_parentheses || value.starts_with("```") => Prose,
            // `Output: {"a": 1}`
            _ if value.starts_with(['{', '[']) && self.announces_json() => Prose,
            // `Note: Ask if you need more.` after a blank line, where the schema has `note`.
            _ if self.is_field && is_closing_remark => Ambiguous,
            _ if self.is_field => Entry,
            _ if is_address() => self.address_to_reader(),
            _ if !self.is_capitalised => Entry,
            _ if self.has_value => self.capitalised_with_value(),
            _ => self.heading(),
        }
    }

    /// Whether the key only introduces the brackets after it.
    fn announces_json(&self) -> bool {
        let Self { schema, value, position, is_capitalised, .. } = *self;
        let is_json = value[1..].trim_start().chars().next().is_none_or(|first| matches!(first, '"' | '{'));
        let is_object = is_json && value.starts_with('{');
        let stands_alone = position == Alone || position == Apart && is_json;
        let is_key_unwanted = schema.names_any_at_root() || schema.root_is_only_list();
        let may_be_answer = is_object || value.starts_with('[') && schema.root_is_list();
        let is_label = self.key_has(Phrase::Label);
        match () {
            // `Result: {"result": 4}`
            _ if self.is_field => is_object && is_label,
            // The brackets start the next line, and are not indented under the key.
            _ if !self.has_value && !self.has_block => true,
            _ if is_key_unwanted && stands_alone => is_capitalised || is_label,
            _ if is_key_unwanted => is_capitalised && is_label && is_json,
            // `Here it is: {"a": 1}`
            _ if stands_alone && is_capitalised && self.key_has(Phrase::Talk) => true,
            // Any key may be data, so every sign is needed.
            _ => stands_alone && is_capitalised && is_label && may_be_answer && !self.has_like_sibling,
        }
    }

    /// A key such as `Here is the file` or `Based on`.
    fn address_to_reader(&self) -> LineKind {
        let Self { schema, position, has_value, has_like_sibling, .. } = *self;
        let holds_data = has_value || self.has_block && has_like_sibling && !schema.names_any_at_root();
        let may_hold_entry = has_value && (!has_like_sibling || self.value.contains(": "));
        match () {
            // `Here it is: name: Tern` may hold the first entry.
            _ if may_hold_entry && position == Touching => Ambiguous,
            _ if position == Alone || !holds_data || !schema.admits_at_root(self.key) => Prose,
            _ if has_like_sibling || !self.is_sentence() => DoubtfulEntry,
            _ => DoubtfulProse,
        }
    }

    /// A capitalised key with nothing after its colon.
    fn heading(&self) -> LineKind {
        let Self { schema, below, position, has_block, .. } = *self;
        let (is_touching, is_long) = (position == Touching, self.has_long_key());
        let heads_text = below.is_some_and(|below| !below.is_entry());
        let heads_plain_key = below.and_then(|below| below.key).is_some_and(|key| !reads_as_heading(key));
        let heads_field = below.and_then(|below| below.key).is_some_and(|key| schema.names_at_root(key));
        let heads_whole_list = position == Alone && below.is_some_and(|below| below.is_item());
        let is_label = || self.key_has(Phrase::Label);
        let is_no_key = || !is_touching || is_long || schema.names_any_at_root() || is_label();
        let wants_list = || schema.root_is_only_list() || schema.root_is_list() && is_label();
        match () {
            // `Summary:` above a paragraph, or `The record that I found:` above a blank line.
            _ if !has_block && !is_touching && (heads_text || is_long && below.is_some()) => Prose,
            // `Record:` above `name: Tern`.
            _ if !has_block && heads_plain_key && is_no_key() => Prose,
            // `Result:` above `- 4`, where a list is wanted.
            _ if heads_whole_list && wants_list() => Prose,
            // `The record that I found:` above the whole document, indented.
            _ if has_block && position == Alone && is_long && heads_field => Prose,
            // `Explanation:` above bullets, after the document.
            _ if has_block && self.is_remark_on_answer() => Prose,
            _ if (is_long || !is_touching || !has_block) && self.stands_out() => DoubtfulEntry,
            _ => Entry,
        }
    }

    fn capitalised_with_value(&self) -> LineKind {
        let Self { schema, key, value, position, .. } = *self;
        let is_sentence = self.is_sentence();
        let quotes_json = self.has_plain_value() && value.contains("{\"") && value.contains("\": ");
        let is_remark = is_sentence && self.is_remark_on_answer();
        let may_be_field = || schema.admits_at_root(key) && !quotes_json && !self.value_has(Phrase::Talk);
        let is_no_data = || schema.names_any_at_root() || self.value_has(Phrase::Refusal);
        let is_labelled_json = || value.starts_with("{\"") && self.key_has(Phrase::Label);
        let is_among_free_keys = position == Touching && !schema.names_any_at_root();
        match () {
            // `Analysis: the hull is sound.` after the document.
            _ if is_remark && self.key_has(Phrase::Remark) && may_be_field() => DoubtfulProse,
            // `Note: I assumed euros.` after the document, or `Step 2: so it is {"a": 1}`.
            _ if is_remark || quotes_json && position != Touching => Prose,
            // `Step 1: Find the name.` or `Error: I cannot help with that.`, with no entry beside it.
            _ if is_sentence && position == Alone && is_no_data() => Prose,
            // `Result: {"a": 1}` beside other entries.
            _ if !is_among_free_keys && is_labelled_json() => DoubtfulEntry,
            // `Warning: the pump is weak.` beside keys in lower case.
            _ if is_sentence && self.stands_out() => DoubtfulEntry,
            _ => Entry,
        }
    }

    fn key_has(&self, phrase: Phrase) -> bool {
        self.phrases.has(phrase, self.key)
    }

    fn value_has(&self, phrase: Phrase) -> bool {
        self.has_sentence_value() && self.phrases.has(phrase, self.value)
    }

    /// Four words or more, or a sentence's punctuation.
    fn has_long_key(&self) -> bool {
        self.key.split_whitespace().nth(3).is_some() || self.key.contains(['!', ',', '，'])
    }

    fn has_plain_value(&self) -> bool {
        !self.value.starts_with(['{', '[', '"', '\'', '|', '>'])
    }

    /// Three words or more, or a full stop.
    fn has_sentence_value(&self) -> bool {
        self.has_value
            && (self.value.split_whitespace().nth(2).is_some() || self.value.ends_with(SENTENCE_ENDS))
    }

    /// Whether the line as a whole reads like one.
    fn is_sentence(&self) -> bool {
        self.has_long_key()
            || self.key.contains(' ') && self.value.starts_with("{\"")
            || self.has_plain_value() && self.has_sentence_value()
    }

    /// Both a blank line and its capital set it off from the document.
    fn is_set_off(&self) -> bool {
        self.position == Apart && !self.has_like_sibling
    }

    fn has_words_of_remark(&self) -> bool {
        self.key_has(Phrase::Remark) || self.value_has(Phrase::Talk) || self.value_has(Phrase::Lack)
    }

    fn is_remark_on_answer(&self) -> bool {
        self.is_set_off() && (!self.schema.admits_at_root(self.key) || self.has_words_of_remark())
    }

    /// Whether it is unlike the entries around it.
    fn stands_out(&self) -> bool {
        let Self { schema, has_like_sibling, .. } = *self;
        match self.position {
            Alone => self.has_long_key() || self.has_value && self.value.starts_with('{'),
            Apart => !has_like_sibling || self.has_words_of_remark(),
            Touching => !has_like_sibling && (schema.names_any_at_root() || self.has_words_of_remark()),
        }
    }
}
