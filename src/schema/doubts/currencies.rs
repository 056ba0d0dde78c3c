//! After `"$5"` has become 5, checks that the field is in that currency, and not in cents or millions.

use crate::report::{Change, Code, Findings};
use crate::schema::shape::Keyword;
use crate::schema::{Schema, as_words};
use crate::tree::{Node, parse_pointer};
use crate::vocabulary::Vocabulary;

/// A field with a maximum below this is seldom money. It is a share, a score or a count.
const LEAST_MAXIMUM: f64 = 1000.0;

impl Schema {
    pub fn doubt_currencies(&self, document: &Node<'_>, vocabulary: &Vocabulary, findings: &mut Findings) {
        let converted = findings.changes.iter().filter(|change| change.rule == Code::NumberAsString.as_str());
        let codes_of = |change: &Change| Some(vocabulary.currencies.split(change.before.as_str()?.trim())?.1);
        let mut amounts = converted.filter_map(|change| Some((change, codes_of(change)?))).peekable();
        let Some((_, first)) = amounts.peek() else { return };
        let possible = self.currencies_left(first, document, vocabulary);
        let is_odd = |(change, codes): &(&Change, &[String])| {
            !possible.iter().any(|code| codes.contains(code))
                || self.has_other_unit(&change.pointer, codes, vocabulary)
        };
        let Some((odd, _)) = amounts.find(is_odd) else { return };
        let advice = "write a plain number in the field's unit, and any currency in its own field";
        let message = format!("{} may be in another currency or unit than this field; {advice}", odd.before);
        let place = document.place(&document.path_to(&odd.pointer));
        findings.warn(Code::OtherCurrency, place, message);
    }

    /// Those of `codes` that agree with each currency that the document, or a default that it takes, names.
    fn currencies_left(&self, codes: &[String], document: &Node<'_>, vocabulary: &Vocabulary) -> Vec<String> {
        let (mut possible, currencies) = (codes.to_vec(), &vocabulary.currencies);
        let mut narrow = |named: &[String]| possible.retain(|code| named.contains(code));
        self.top().walk(document, |at| {
            at.node.as_str().and_then(|text| currencies.get(text)).into_iter().for_each(&mut narrow);
            let Some(object) = at.node.as_object() else { return true };
            let cursor = at.cursor();
            for field in cursor.empty_fields(object) {
                match cursor.child(Some(field), 0).values_of(Keyword::Default).find_map(|text| text.as_str())
                {
                    Some(default) => currencies.get(default).into_iter().for_each(&mut narrow),
                    // The sign would be lost, though the schema has a field for it.
                    None if vocabulary.fields.is_for_currency(field) => narrow(&[]),
                    None => {}
                }
            }
            true
        });
        possible
    }

    /// Whether the key, the description or the maximum of a field shows that it is not in one of `codes`.
    fn has_other_unit(&self, pointer: &str, codes: &[String], vocabulary: &Vocabulary) -> bool {
        let (mut cursor, mut key) = (self.top(), String::new());
        for token in parse_pointer(pointer) {
            match token.parse() {
                Ok(index) => cursor = cursor.child(None, index),
                Err(_) => (cursor, key) = (cursor.child(Some(&token), 0), as_words(&token)),
            }
        }
        let mut maxima = cursor.values_of(Keyword::Maximum);
        let maximum = maxima.find_map(|most| most.as_f64());
        let is_other_currency = |named: &[String]| !named.iter().any(|code| codes.contains(code));
        let is_other_unit = |word: String| {
            vocabulary.facts.rescales_money(&word)
                || vocabulary.currencies.get(&word).is_some_and(is_other_currency)
        };
        let words =
            cursor.descriptions().chain([&*key]).flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        maximum.is_some_and(|maximum| maximum < LEAST_MAXIMUM)
            || words.map(str::to_lowercase).any(is_other_unit)
    }
}
