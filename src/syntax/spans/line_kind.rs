//! Whether a line of the form `words: more words`, outside any fence, is an entry or prose.

use crate::syntax::Context;
use crate::syntax::yaml::line::Line;
use crate::vocabulary::Phrase;

/// How far to look for the next line of the same level.
const MOST_LINES_AHEAD: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LineKind {
    Entry,
    /// It cannot be a part of the answer.
    Prose,
    /// It is headed as a remark on the answer, so it is left out, with a doubt.
    DoubtfulProse,
    /// It is valid as an entry, so it is kept, with a doubt.
    DoubtfulEntry,
    /// Keeping it may be as wrong as dropping it.
    Ambiguous,
}

/// What stands around a line.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<'l> {
    below: Option<Line<'l>>,
    /// Another entry of the same level, which shows the document's style.
    peer: Option<Line<'l>>,
    /// A blank line or prose stands between the two.
    is_apart: bool,
}

fn lines(rest: &str) -> impl Iterator<Item = Line<'_>> {
    rest.lines().take(MOST_LINES_AHEAD).map(Line::new)
}

impl<'l> Neighbours<'l> {
    /// Of a line that may start a document. `rest` is the text below it.
    pub fn at_start(line: &Line<'_>, rest: &'l str) -> Self {
        let mut is_apart = false;
        let next = lines(rest).find(|next| {
            let is_peer = !next.is_blank_or_comment() && next.indent <= line.indent && !next.is_item();
            is_apart = if is_peer { is_apart } else { next.value.is_empty() && !next.is_entry() };
            is_peer
        });
        let peer = next.filter(|next| next.key.is_some() || next.is_explicit());
        Self { peer, is_apart: is_apart || peer.is_none(), ..Self::inside(None, false, rest) }
    }

    pub fn inside(peer: Option<Line<'l>>, is_apart: bool, rest: &'l str) -> Self {
        Self { below: lines(rest).find(|next| !next.is_blank_or_comment()), peer, is_apart }
    }
}

/// `Total`, `2. Total` or `总计`, but not `total` or `TOTAL_COST`.
pub(crate) fn reads_as_heading(key: &str) -> bool {
    let unnumbered = key.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    let key = unnumbered
        .filter(|rest| rest.starts_with(' '))
        .map_or(key, |rest| rest.trim_start_matches([' ', '*']));
    key.starts_with(|first: char| first.is_uppercase() || !first.is_ascii() && !first.is_lowercase())
        && !key.contains('_')
}

pub(super) fn classify<'l>(
    line: &Line<'l>,
    setting: impl FnOnce() -> Neighbours<'l>,
    context: &Context<'_>,
) -> LineKind {
    let Some(key) = line.key.filter(|_| !line.is_item() && !line.is_marked) else { return LineKind::Entry };
    if context.schema.names_exactly_at_root(key) && !line.value.starts_with("```") {
        return LineKind::Entry;
    }
    Entry { line, key, setting: setting(), context }.kind()
}

struct Entry<'e, 'l> {
    line: &'e Line<'l>,
    key: &'l str,
    setting: Neighbours<'l>,
    context: &'e Context<'e>,
}

impl Entry<'_, '_> {
    fn key_is(&self, phrase: Phrase) -> bool {
        self.context.vocabulary.phrases.has(phrase, self.key)
    }

    fn value_is(&self, phrase: Phrase) -> bool {
        self.has_sentence() && self.context.vocabulary.phrases.has(phrase, self.line.value)
    }

    fn is_long(&self) -> bool {
        self.key.split_whitespace().nth(3).is_some() || self.key.contains(['!', ',', '，'])
    }

    fn has_block(&self) -> bool {
        let is_under = |below: Line<'_>| below.indent > self.line.indent || below.is_item();
        self.line.has_no_value() && self.setting.below.is_some_and(is_under)
    }

    fn has_sentence(&self) -> bool {
        self.line.value.split_whitespace().nth(2).is_some()
            || self.line.value.ends_with(['.', '!', '?', '。'])
    }

    /// Its neighbour's key is written like a heading too.
    fn is_house_style(&self) -> bool {
        self.setting.peer.is_some_and(|peer| peer.key.is_some_and(reads_as_heading) && !peer.is_item())
    }

    fn kind(&self) -> LineKind {
        let (schema, Neighbours { below, peer, is_apart }) = (self.context.schema, &self.setting);
        let next_line = below.filter(|below| !below.is_entry()).map_or("", |below| below.value);
        let value = if self.line.has_no_value() { next_line } else { self.line.value };
        let is_heading = reads_as_heading(self.key);
        let is_aside = self.key.starts_with('(') && !self.key.contains(')') && value.contains(')');
        if is_aside || value.starts_with("```") || value.starts_with(['{', '[']) && self.labels(value) {
            LineKind::Prose
        } else if schema.names_at_root(self.key) {
            let signs_off = is_heading
                && *is_apart
                && peer.is_some()
                && !self.is_house_style()
                && self.line.value.ends_with(['.', '!', '?', '。']);
            if signs_off && self.has_sentence() { LineKind::Ambiguous } else { LineKind::Entry }
        } else if (is_heading || self.key.contains(' ')) && self.key_is(Phrase::Talk) {
            self.addressed_to_reader()
        } else if !is_heading {
            LineKind::Entry
        } else if self.line.has_no_value() {
            self.heading()
        } else {
            self.remark()
        }
    }

    /// Whether the key only announces the brackets after it, as `Output:` does.
    fn labels(&self, value: &str) -> bool {
        let (schema, is_heading) = (self.context.schema, reads_as_heading(self.key));
        let is_json = value[1..].trim_start().chars().next().is_none_or(|first| matches!(first, '"' | '{'));
        let is_expected = schema.names_any_at_root() || schema.root_is_only_list();
        if schema.names_at_root(self.key) {
            return is_json && value.starts_with('{') && self.key_is(Phrase::Label);
        }
        if self.line.has_no_value() && !self.has_block() {
            return true;
        }
        match (self.setting.peer.is_none() || self.setting.is_apart && is_json, is_expected) {
            (true, true) => is_heading || self.key_is(Phrase::Label),
            (true, false) => {
                let may_be_answer =
                    value.starts_with('{') && is_json || value.starts_with('[') && schema.root_is_list();
                is_heading
                    && (self.key_is(Phrase::Talk)
                        || may_be_answer && !self.is_house_style() && self.key_is(Phrase::Label))
            }
            (false, true) => is_heading && is_json && self.key_is(Phrase::Label),
            (false, false) => false,
        }
    }

    /// `Here is the file:` is prose, unless it holds a value among other entries.
    fn addressed_to_reader(&self) -> LineKind {
        let (schema, has_value) = (self.context.schema, !self.line.has_no_value());
        let may_be_field = self.setting.peer.is_some()
            && schema.admits_at_root(self.key)
            && (has_value || self.has_block() && !schema.names_any_at_root());
        let is_short = self.key.split(' ').nth(2).is_none() && !self.key.contains([',', '!', '\'', '’']);
        if has_value && !self.setting.is_apart && (!self.is_house_style() || self.line.value.contains(": ")) {
            LineKind::Ambiguous
        } else if !may_be_field {
            LineKind::Prose
        } else if self.is_house_style()
            || has_value && is_short && self.key.is_ascii() && !self.value_is(Phrase::Talk)
        {
            LineKind::DoubtfulEntry
        } else if has_value && !schema.names_any_at_root() {
            LineKind::Ambiguous
        } else if has_value {
            LineKind::DoubtfulProse
        } else {
            LineKind::Prose
        }
    }

    /// A capitalised key with nothing after its colon.
    fn heading(&self) -> LineKind {
        let (schema, Neighbours { below, peer, is_apart }) = (self.context.schema, self.setting);
        let announces = || self.is_long() || self.key_is(Phrase::Label);
        let is_prose = match below {
            _ if !self.has_block() => {
                let heads_prose = is_apart && below.is_some_and(|below| !below.is_entry());
                let heads_answer =
                    below.is_some_and(|below| below.key.is_some_and(|key| !reads_as_heading(key)));
                heads_prose
                    || heads_answer && (is_apart || schema.names_any_at_root() || announces())
                    || self.is_long() && is_apart && below.is_some()
            }
            Some(below) if peer.is_none() && below.is_item() => {
                schema.root_is_only_list() || schema.root_is_list() && self.key_is(Phrase::Label)
            }
            Some(below) if peer.is_none() => {
                self.is_long() && below.key.is_some_and(|key| schema.names_at_root(key))
            }
            _ => self.is_foreign_remark(),
        };
        if is_prose { LineKind::Prose } else { self.kept(self.is_long() || is_apart || !self.has_block()) }
    }

    /// A capitalised key with a value.
    fn remark(&self) -> LineKind {
        let value = self.line.value;
        let is_text = !value.starts_with(['{', '[', '"', '\'', '|', '>']);
        let is_prose = self.is_long()
            || self.key.contains(' ') && value.starts_with("{\"")
            || is_text && self.has_sentence();
        let has_json = is_text && value.contains("{\"") && value.contains("\": ");
        let is_alone = self.setting.peer.is_none()
            && (self.context.schema.names_any_at_root()
                || self.is_long() && self.value_is(Phrase::Lack)
                || self.value_is(Phrase::Refusal));
        let is_prose =
            has_json && self.setting.is_apart || is_prose && (is_alone || self.is_foreign_remark());
        let may_be_field = || {
            self.setting.peer.is_some()
                && self.context.schema.admits_at_root(self.key)
                && !has_json
                && !self.value_is(Phrase::Talk)
        };
        match is_prose {
            true if self.key_is(Phrase::Remark) && may_be_field() => LineKind::DoubtfulProse,
            true => LineKind::Prose,
            false if value.starts_with("{\"") && self.key_is(Phrase::Label) && !self.fits_in() => {
                LineKind::DoubtfulEntry
            }
            false => self.kept(is_prose),
        }
    }

    /// Set apart, in another style than the document, and either in the words of a remark or with no place in it.
    fn is_foreign_remark(&self) -> bool {
        self.setting.is_apart
            && self.setting.peer.is_some()
            && !self.is_house_style()
            && (!self.context.schema.admits_at_root(self.key) || self.has_words_of_remark())
    }

    fn has_words_of_remark(&self) -> bool {
        self.key_is(Phrase::Remark) || self.value_is(Phrase::Talk) || self.value_is(Phrase::Lack)
    }

    /// It touches other entries, under a schema that leaves the keys to the writer.
    fn fits_in(&self) -> bool {
        !self.setting.is_apart && self.setting.peer.is_some() && !self.context.schema.names_any_at_root()
    }

    fn kept(&self, is_like_prose: bool) -> LineKind {
        let stands_out = self.setting.peer.is_some() && !self.is_house_style()
            || self.setting.peer.is_none() && (self.is_long() || self.line.value.starts_with('{'));
        let is_remark = || self.setting.is_apart && self.setting.peer.is_some() && self.has_words_of_remark();
        if is_like_prose && (stands_out && (!self.fits_in() || self.has_words_of_remark()) || is_remark()) {
            LineKind::DoubtfulEntry
        } else {
            LineKind::Entry
        }
    }
}
