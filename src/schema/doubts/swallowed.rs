//! Strings that took in the next field, which the object therefore lacks.

use crate::report::Code;
use crate::report::findings::Place;
use crate::schema::repair::Coercer;
use crate::schema::shape::Shape;
use crate::tree::{Member, Object, Style, push_token};

const QUOTES: [char; 4] = ['"', '\'', '“', '”'];

/// The word before each colon of `name: Ada, age: 36`.
fn bare_keys(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(':').filter_map(|piece| piece.strip_suffix(':')?.rsplit([' ', ',', ';']).next())
}

/// The key in `Ada", "age": 36`: a string seems to end before it, and no brace of the text's own is open.
fn quoted_keys(text: &str) -> impl Iterator<Item = &str> {
    let mut open = 0_usize;
    text.split_inclusive(':').filter_map(move |piece| {
        open = (open + piece.matches('{').count()).saturating_sub(piece.matches('}').count());

        let (before, key) = piece.strip_suffix(':')?.strip_suffix(QUOTES)?.rsplit_once(QUOTES)?;
        let gap = before.trim_end();
        let is_next = gap.ends_with(',') || before[gap.len()..].contains('\n');
        (open == 0 && is_next).then_some(key)
    })
}

/// The key that starts each line but the first.
fn line_keys(written: &str) -> impl Iterator<Item = &str> {
    written.lines().skip(1).filter_map(|line| Some(line.trim_start().split_once(": ")?.0))
}

impl Coercer<'_> {
    pub(in crate::schema) fn refuse_swallowed_key(
        &mut self,
        member: &Member<'_>,
        object: &Object<'_>,
        shape: &Shape,
    ) {
        let (Some(text), origin) = (member.value.as_str(), member.value.origin) else { return };
        let is_recovered = origin.style == Style::Recovered;
        if !is_recovered && !text.contains([':', '<', '#']) || shape.properties.is_empty() {
            return;
        }
        let is_absent = |key: &&str| object.get(key).is_none();
        let absent = |word: &str| shape.key_spellings.of(word).filter(is_absent);
        let written = origin.written(self.reply).unwrap_or_default();
        let sure = is_recovered
            .then(|| bare_keys(text).find_map(absent))
            .flatten()
            .or_else(|| text.contains(QUOTES).then(|| quoted_keys(text).find_map(absent))?)
            .or_else(|| self.vocabulary.phrases.marked_fields(text).find_map(absent));
        let exact = |word: &str| absent(word).filter(|key| *key == word);
        let Some(key) = sure.or_else(|| line_keys(written).find_map(exact)) else { return };
        let mut pointer = self.pointer.clone();
        push_token(&mut pointer, member.key());
        let place = Place { pointer, at: origin.at() };
        if sure.is_some() {
            let advice = if is_recovered {
                "put it on its own line or quote the value"
            } else {
                "end the value before it"
            };
            let message = format!("this value holds `{key}:`, which may be a key of its own; {advice}");
            self.findings.problems.add(Code::Ambiguous, place, message);
        } else {
            let message = format!(
                "the line with `{key}:` may be a key or part of this text; unindent it, or give the document as JSON"
            );
            self.findings.warn(Code::SwallowedEntry, place, message);
        }
    }
}
