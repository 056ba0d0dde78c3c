//! Finds data in the prose: a field that the answer lacks or gives another value, or more items of its list.

use std::ops::Range;

use super::prose::Prose;
use crate::document::repair::Outcome;
use crate::report::{Code, Findings, Place};
use crate::schema::Schema;
use crate::support::spelling::LooseMap;
use crate::syntax::SchemaHints;
use crate::syntax::number::{self, Numeral};
use crate::tree::{Data, Node};
use crate::vocabulary::Phrase;

const DECORATION: [char; 8] = ['*', '`', '"', '\'', '“', '”', ' ', '$'];
/// More words than this after a key are a sentence about the field, and not its value.
const MOST_WORDS: usize = 3;
/// How many fields are reported.
const MOST_NAMED: usize = 20;

/// The offset of each colon, `=` or end of a tag in `piece`, with the text before and after it on its line.
fn pairs(piece: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    piece.match_indices([':', '：', '=', '>']).map(|(at, colon)| {
        let before = &piece[piece.ceil_char_boundary(at.saturating_sub(60))..at];
        let after = &piece[at + colon.len()..piece.floor_char_boundary(at + 120)];
        let lead = before.rsplit('\n').next().unwrap_or_default().trim_end_matches(DECORATION);
        let line = after.split(['\n', '<']).next().unwrap_or_default();
        let value = line.split(", ").next().unwrap_or_default().trim_matches(DECORATION);
        let is_comparison = colon == ">"
            && !lead.rsplit(' ').next().is_some_and(|tag| tag.contains('<') && !tag.contains('/'));
        let value = if is_comparison { "" } else { value };
        (at, lead, value.trim_end_matches(['.', ',', '。']).trim_matches(DECORATION))
    })
}

/// The last one, two and three words of `lead`.
fn endings(lead: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-');
    let starts = lead.rmatch_indices(is_gap).map(|(at, gap)| at + gap.len()).chain([0]);
    starts.take(MOST_WORDS).map(|start| &lead[start..]).filter(|key| !key.is_empty())
}

fn as_number(text: &str) -> Option<f64> {
    match number::parse(&text.replace(',', ""))? {
        Numeral::Exact(number) => number.as_f64(),
        Numeral::Unrepresentable => None,
    }
}

/// Whether `said` contradicts `value`: another number, the other boolean, or another capitalised name.
fn differs(said: &str, value: &Node<'_>, is_restated: impl Fn() -> bool) -> bool {
    // A script with no capitals shows no names, so there the prose must say that it gives the answer.
    let starts_name =
        |first: char| first.is_uppercase() || first.is_alphabetic() && !first.is_lowercase() && is_restated();
    match (&value.data, as_number(said)) {
        (Data::Number(number), Some(said)) => number.as_f64() != Some(said),
        (Data::String(text), Some(said)) => as_number(text).is_some_and(|number| number != said),
        (Data::Bool(flag), None) => said.eq_ignore_ascii_case(if *flag { "false" } else { "true" }),
        (Data::String(text), None) if text.len() < 100 && said.starts_with(starts_name) => {
            let (said, text) = (said.to_lowercase(), text.to_lowercase().replace('_', " "));
            !said.contains(&text) && !text.contains(&said)
        }
        _ => false,
    }
}

pub(super) fn check(prose: &Prose<'_>, answer: &Range<usize>, schema: &Schema, outcome: &mut Outcome<'_>) {
    let Outcome { document, findings, .. } = outcome;
    if document.as_list().is_some() {
        return check_items(prose, answer.end, findings);
    }
    let Some(object) = document.as_object().filter(|_| !prose.pieces.is_empty()) else { return };
    let members: LooseMap<_> = object.iter().map(|member| (member.key(), &member.value)).collect();
    let is_restated =
        std::cell::LazyCell::new(|| prose.find(Phrase::Label, answer.end..prose.reply.len()).is_some());
    let all = prose.pieces.iter().flat_map(|piece| {
        pairs(&prose.reply[piece.clone()]).map(|(at, lead, said)| (piece.start + at, lead, said))
    });
    let strays = all.filter(|(.., said)| !said.is_empty()).filter_map(|(at, lead, said)| {
        let key = endings(lead).find(|key| members.get(key).is_some() || schema.names_at_root(key))?;
        let is_value = said.split_whitespace().nth(MOST_WORDS).is_none();
        let is_other_tag = |text| text != said && prose.reply[at..].starts_with('>');
        let (code, is_sure) = match members.get(key) {
            // `crew: not mentioned`
            None if prose.vocabulary.phrases.has(Phrase::Lack, said) => return None,
            None => (Code::SwallowedEntry, is_value),
            // `<name>Skua</name>`
            Some(value) if value.as_str().is_some_and(is_other_tag) => (Code::Contradicted, false),
            // Before the answer, another value may be a step on the way to it.
            Some(value) if at < answer.start || !is_value || !differs(said, value, || *is_restated) => {
                return None;
            }
            Some(_) => (Code::Contradicted, as_number(said).is_some() || *is_restated),
        };
        Some((at, prose.quote(at - lead.len().min(key.len() + 1)), code, is_sure))
    });
    for (at, line, code, is_sure) in strays.take(MOST_NAMED) {
        let what = match code {
            Code::Contradicted => "another value than the document has",
            _ => "a field that the document lacks",
        };
        if is_sure {
            let message = format!("{line} gives {what}; put all data in one document");
            findings.problems.add(Code::Ambiguous, Place::in_reply(at), message);
        } else {
            let message = format!("{line} may give {what}; put all data in one document, with no talk");
            findings.warn(code, Place::in_reply(at), message);
        }
    }
}

/// Numbers or strings right after a list may be more of its items: `[4, 9] 16, 25`.
fn check_items(prose: &Prose<'_>, end: usize, findings: &mut Findings) {
    let Some(piece) = prose.pieces.iter().find(|piece| piece.start == end) else { return };
    let text = prose.reply[piece.clone()].trim_start_matches(' ');
    let line = text.strip_prefix('\n').unwrap_or(text).split('\n').next().unwrap_or_default();
    let at = piece.end - text.trim_start().len();
    if line.contains(|c: char| c.is_ascii_digit() || c == '"') {
        let quoted = prose.quote(at);
        let message =
            format!("{quoted} stands outside the list, and may add to it; put every item in the list");
        match line.contains(char::is_alphabetic) {
            true => findings.warn(Code::SwallowedEntry, Place::in_reply(at), message),
            false => findings.problems.add(Code::Ambiguous, Place::in_reply(at), message),
        }
    }
}
