//! An amount that lost its currency sign must be in the currency, and at the scale, that its document has.

use crate::report::Code;
use crate::report::findings::Findings;
use crate::schema::repair::wrappers::as_words;
use crate::schema::{Cursor, Schema};
use crate::tree::{Node, parse_pointer};
use crate::vocabulary::Vocabulary;

/// A field with a maximum below this is seldom money. It is a share, a score or a count.
const LEAST_MAXIMUM: f64 = 1000.0;

/// Keeps those of `possible` that agree with each currency that `node`, its keys or its defaults name.
fn narrow(possible: &mut Vec<&String>, node: &Node<'_>, cursor: &Cursor<'_>, vocabulary: &Vocabulary) {
    let defaults = node.as_object().into_iter().flat_map(|object| cursor.vacancies(object));
    let defaults = defaults.filter_map(|vacancy| cursor.child(Some(vacancy.key), 0).default_text());
    for codes in node.as_str().into_iter().chain(defaults).filter_map(|mark| vocabulary.currencies.get(mark))
    {
        possible.retain(|code| codes.contains(code));
    }
    // The sign would be lost, though the schema has a field for it.
    let is_unstated = |key: &str| {
        key.to_lowercase().contains("currency") && cursor.child(Some(key), 0).default_text().is_none()
    };
    if node.as_object().is_some_and(|object| cursor.vacancies(object).any(|vacancy| is_unstated(vacancy.key)))
    {
        possible.clear();
    }
    for (index, (key, child)) in node.children().enumerate() {
        narrow(possible, child, &cursor.child(key, index), vocabulary);
    }
}

impl Schema {
    pub fn doubt_currencies(&self, document: &Node<'_>, vocabulary: &Vocabulary, findings: &mut Findings) {
        let converted = findings.changes.iter().filter(|change| change.rule == Code::NumberAsString.as_str());
        let amounts: Vec<_> = converted
            .filter_map(|change| {
                Some((change, vocabulary.currencies.split(change.before.as_str()?.trim())?.1))
            })
            .collect();
        let Some((_, first)) = amounts.first() else { return };
        let mut possible: Vec<_> = first.iter().collect();
        narrow(&mut possible, document, &self.top(), vocabulary);
        let is_odd = |pointer: &str, codes: &[String], possible: &[&String]| {
            let (mut cursor, mut words) = (self.top(), String::new());
            for token in parse_pointer(pointer) {
                let index = token.parse().ok();
                cursor = cursor.child(Some(&*token).filter(|_| index.is_none()), index.unwrap_or(0));
                words = index.map_or_else(|| as_words(&token), |_| words);
            }
            let said = [words, cursor.descriptions().join(" ")].join(" ").to_lowercase();
            let mut words = said.split(|gap: char| !gap.is_alphanumeric());
            let differs = |named: &[String]| !named.iter().any(|code| codes.contains(code));
            !possible.iter().any(|code| codes.contains(code))
                || cursor.maximum().is_some_and(|maximum| maximum < LEAST_MAXIMUM)
                || words.any(|word| {
                    vocabulary.facts.rescales_money(word)
                        || vocabulary.currencies.get(word).is_some_and(differs)
                })
        };
        let Some((odd, _)) = amounts.iter().find(|(change, codes)| is_odd(&change.pointer, codes, &possible))
        else {
            return;
        };
        let message = format!(
            "{} may be in another currency or unit than this field; write a plain number in the field's unit, \
             and any currency in its own field",
            odd.before
        );
        let place = document.place(&document.path_to(&odd.pointer));
        findings.warn(Code::OtherCurrency, place, message);
    }
}
