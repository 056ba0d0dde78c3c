//! Gives each value the places that would support it, or its kind if it has none.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::claims::Claim;
use super::labels::is_named_after;
use super::record::{Demand, Value};
use super::search::{Source, Spot, Spots};
use super::text::{Text, currency_at, whole};
use super::wording::{self, Wording};
use crate::report::EvidenceKind::{self, Converted, Offered, Unchecked, Unsupported};
use crate::support::text::clip;
use crate::vocabulary::facts::Topic;
use crate::vocabulary::facts::tokens::Kind;

/// How many places are kept for a value that does not share them with its equals.
const MOST_KEPT: usize = 64;

pub(super) struct Support<'a, 's> {
    pub source: &'s Source<'a>,
    /// The places of each option, unit and currency that was looked for.
    pub names: HashMap<String, Spots>,
}

/// Whether it is one number, date or time, or a date with a time, and says nothing else.
pub(super) fn is_quantity(value: &Value<'_>) -> bool {
    let Some(text) = &value.text else { return !value.claims.is_empty() };
    let is_covered = |at: usize| {
        !text.facts_in(at..at + 1).is_empty()
            || text.tokens[at]
                .means(|word| word.is_date_filler || word.is_utc || word.is_minus || word.weekday.is_some())
            || currency_at(&text.tokens, at, text.vocabulary).is_some()
    };
    // An option such as `double` or `none` is a word.
    if !value.options.is_empty() && text.tokens.iter().all(|token| token.kind != Kind::Digits) {
        return false;
    }
    let is_single =
        text.facts.len() == 1 || text.facts.len() == 2 && text.facts.iter().all(|fact| fact.is_moment());
    is_single && text.facts.iter().all(|fact| fact.code.is_none()) && text.words().all(is_covered)
}

impl<'a> Support<'a, '_> {
    /// A value with places has its kind from the one that is chosen later.
    pub fn find(&mut self, value: &mut Value<'a>) {
        let (is_quantity, is_opinion) = (is_quantity(value), value.at.field.topic == Some(Topic::Opinion));
        let stated = value.claims.iter().map(|claim| self.source.stating(&claim.wanted)).collect_vec();
        let spelled = value.text.as_ref().map(|text| self.source.spelling(text, &value.claims, is_quantity));
        // A summary may count things in words by itself.
        let is_needed = |claim: &Claim<'_>| {
            let is_in_words = !claim.written.contains(|c: char| c.is_ascii_digit() || c == '@');
            let is_optional =
                claim.is_hint && (value.claims.len() > 1 || !is_quantity) || is_in_words && is_opinion;
            !is_optional && !claim.is_offered_by(&value.at.field)
        };
        let lacks = |(claim, spots): (&Claim<'_>, &Spots)| spots.is_empty() && is_needed(claim);
        let lacking = value.claims.iter().zip(&stated).positions(lacks).next_back();
        // An option such as `AND` stands in any text.
        let is_found = |spots: &Spots| {
            let is_stop_word = |spot: &Spot| self.source.text.tokens[spot.tokens.start].is_stop_word();
            spots.first().is_some_and(|first| {
                value.demand != Demand::Option || first.tokens.len() > 1 || !is_stop_word(first)
            })
        };
        let (spots, kind) = match (spelled.filter(is_found), &value.text) {
            (Some(spots), _) => (spots, Unsupported),
            _ if is_quantity && lacking.is_some() => (Spots::default(), Unsupported),
            _ if is_quantity => {
                let is_offered = value.claims.iter().any(|claim| claim.is_offered_by(&value.at.field));
                (self.of_quantity(value, &stated[0]), if is_offered { Offered } else { Unsupported })
            }
            (_, Some(text)) => self.of_text(value, text, lacking.is_some()),
            (_, None) => (Spots::default(), Unchecked),
        };
        value.fault =
            (kind == Unsupported && spots.is_empty()).then(|| self.fault_in(value, lacking)).flatten();
        value.kind = match value.demand {
            Demand::None => Unchecked,
            Demand::Offered => Offered,
            Demand::Option if !is_quantity || is_opinion => Offered,
            Demand::Usual if is_quantity && is_opinion && kind == Unsupported => Unchecked,
            _ => kind,
        };
        value.spots = if value.demand == Demand::None { Spots::default() } else { spots };
    }

    /// The part of a text that is wrong, if it is only a part. `lacking` is its last claim that the source lacks.
    fn fault_in(&self, value: &Value<'_>, lacking: Option<usize>) -> Option<String> {
        let (text, source) = (value.text.as_ref()?, self.source.text);
        if let Some((ours, theirs)) = wording::misquoted(text, source).filter(|_| !is_quantity(value)) {
            let quote = source.quote(theirs..theirs + 1);
            return Some(format!("found {}, where the given text has {quote}", text.tokens[ours].text));
        }
        let part = &value.claims[lacking.filter(|at| *at > 0 || !is_quantity(value))?].written;
        (part != text.text).then(|| format!("found {}, which the given text does not state", clip(part, 80)))
    }

    /// `a` is 1 in "a room" for `rooms`, and for the count of an item; not for any field that the text leaves open.
    fn of_quantity(&self, value: &Value<'_>, stated: &Spots) -> Spots {
        let source = self.source.text;
        let is_article = |spot: &Spot| {
            spot.tokens.len() <= 2 && source.tokens[spot.tokens.start].means(|word| word.is_article)
        };
        let is_small = value.claims[0]
            .wanted
            .readings
            .first()
            .is_some_and(|reading| [0, 1].map(whole).contains(reading));
        if value.at.item.is_some() || !is_small || !stated.iter().any(is_article) {
            return Rc::clone(stated);
        }
        let counts = |spot: &&Spot| {
            !is_article(spot)
                || spot.tokens.len() > 1
                || is_named_after(source, spot.tokens.end, &value.at.field)
        };
        stated.iter().filter(counts).take(MOST_KEPT).cloned().collect()
    }

    fn of_text(&mut self, value: &Value<'_>, text: &Text<'_>, lacks_fact: bool) -> (Spots, EvidenceKind) {
        let none = |kind| (Spots::default(), kind);
        let named = self.named(text);
        if !named.is_empty() {
            return (named, Unchecked);
        } else if text.vocabulary.facts.comparison(text.text).is_some() {
            // It is compared with the words beside its number.
            return none(Unchecked);
        } else if text.words().next().is_none() {
            let is_name =
                matches!(value.at.field.topic, Some(Topic::Name | Topic::Code)) && !text.tokens.is_empty();
            return none(if is_name && !self.source.text.text.contains(text.text) {
                Unsupported
            } else {
                Unchecked
            });
        }
        let is_whole_code = |claim: &Claim<'_>| {
            claim.wanted.code.is_some() && claim.wanted.items.is_empty() && claim.written == text.text
        };
        let is_code = value.claims.iter().any(is_whole_code);
        if value.at.field.topic == Some(Topic::Opinion) && is_code && value.demand != Demand::Stated {
            return none(Unchecked);
        } else if lacks_fact || wording::misquoted(text, self.source.text).is_some() {
            return none(Unsupported);
        }
        match wording::judge(value, text, self.source) {
            Wording::Gathered(tokens) => {
                (self.source.held_spots(vec![Spot { tokens, kind: Converted, is_weak: true }]), Unchecked)
            }
            Wording::Own => none(Unchecked),
            // Its words are those of its facts, as in `3 to 5 May`, and the source has the facts.
            Wording::Missing if !is_code && !value.claims.is_empty() && is_all_facts(text) => none(Unchecked),
            Wording::Missing => none(Unsupported),
        }
    }

    /// The places of an option's synonyms, of a currency's signs, and of a unit's other names.
    fn named(&mut self, text: &Text<'_>) -> Spots {
        let source = self.source;
        let unit = text
            .tokens
            .first()
            .and_then(|token| token.meaning)
            .filter(|word| text.tokens.len() == 1 && !word.sizes.is_empty());
        let is_currency = text.vocabulary.currencies.get(text.text).is_some();
        if unit.is_none() && !is_currency && text.vocabulary.facts.synonyms(text.text).is_empty() {
            return Spots::default();
        }
        Rc::clone(self.names.entry(text.text.into()).or_insert_with(|| {
            let mut all = source.naming(text.text);
            if let Some(unit) = unit.filter(|_| !is_currency) {
                let same =
                    source.text.tokens.iter().positions(|token| token.means(|word| word.sizes == unit.sizes));
                all.extend(same.map(|at| Spot { tokens: at..at + 1, kind: Converted, is_weak: true }));
            }
            source.held_spots(all)
        }))
    }
}

/// Several numbers with no word among them, such as a phone number, are one code.
fn is_all_facts(text: &Text<'_>) -> bool {
    let is_link =
        |at: usize| text.tokens[at].means(|word| word.is_stop_word || word.is_range || word.is_date_filler);
    let has_word = text.tokens.iter().any(|token| token.kind == Kind::Word);
    (has_word || text.facts.iter().all(|fact| fact.is_moment()))
        && text.words().all(|at| is_link(at) || !text.facts_in(at..at + 1).is_empty())
}
