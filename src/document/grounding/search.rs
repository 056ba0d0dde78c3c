//! Finds the places of a source that spell a text, or state a fact.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::claims::{Claim, Wanted};
use super::record::Record;
use super::text::{Fact, Measure, Reading, Sign, Text, currency_at, quotation};
use crate::report::EvidenceKind;

/// A place that would support a value.
#[derive(Clone)]
pub(super) struct Spot {
    pub tokens: Range<usize>,
    pub kind: EvidenceKind,
    /// It is a word such as `one`, or a part of a date or a code, so any other is likelier.
    pub is_weak: bool,
}

/// In the order of the source. Equal values share them, which keeps the time linear.
pub(super) type Spots = Rc<[Spot]>;

/// A text, the sign of the number that it starts with, and those of its numbers that have a sign or a unit.
type Quoted<'s> = (String, Option<Sign>, Vec<Wanted<'s>>);

/// A source, followed by text that a document may draw on but need not.
pub(super) struct Source<'s> {
    pub text: &'s Text<'s>,
    /// How many of the tokens are the source's own.
    pub own: usize,
    /// For each token, whether it could be the place of one of the document's values.
    held: Vec<Cell<bool>>,
    spelled: HashMap<String, Vec<Range<usize>>>,
    /// The facts that may be read so, and whether that is only as a part of them.
    readings: HashMap<Reading, Vec<(usize, bool)>>,
    of_facts: RefCell<HashMap<Wanted<'s>, Spots>>,
    of_texts: RefCell<HashMap<Quoted<'s>, Spots>>,
}

impl<'s> Source<'s> {
    /// Prepares the search for all that `record` may ask about.
    pub fn new(text: &'s Text<'s>, own: usize, record: &Record<'_>) -> Self {
        let claims = || record.values.iter().flat_map(|value| &value.claims).map(|claim| &claim.wanted);
        let wanted: HashSet<_> =
            claims().flat_map(|claim| claim.readings.iter().chain(&claim.items)).collect();
        let mut readings = HashMap::<_, Vec<_>>::default();
        for (index, fact) in text.facts.iter().enumerate() {
            let mut parts = fact.equivalents();
            parts.retain(|parts| parts.iter().all(|part| wanted.contains(part)));
            let own = fact
                .readings
                .iter()
                .filter(|reading| wanted.contains(reading))
                .map(|reading| (*reading, false));
            for (reading, is_part) in own.chain(parts.into_iter().flatten().map(|part| (part, true))) {
                readings.entry(reading).or_default().push((index, is_part));
            }
        }
        let blanks = record.blanks.iter().flat_map(|blank| blank.cursor.options().unwrap_or_default());
        let options = record.values.iter().flat_map(|value| value.options.iter().copied()).chain(blanks);
        let options = options.filter_map(|option| option.as_str()).unique();
        let names =
            options.flat_map(|option| names_of(option, text)).map(|name| Text::read(name, text.vocabulary));
        let texts = record
            .values
            .iter()
            .filter_map(|value| value.text.as_ref())
            .map(|text| text.spelling.letters.clone());
        let keys = texts
            .chain(claims().filter_map(|claim| claim.code.clone()))
            .chain(names.map(|name| name.spelling.letters));
        let keys =
            keys.filter(|key| (1..=text.spelling.letters.len()).contains(&key.len())).unique().collect_vec();
        let found = text.spelling.find(&keys.iter().map(String::as_str).collect_vec(), &text.tokens);
        let (held, (of_facts, of_texts)) = (vec![Cell::new(false); text.tokens.len()], Default::default());
        Self { text, own, held, spelled: keys.into_iter().zip(found).collect(), readings, of_facts, of_texts }
    }

    pub fn is_held(&self, tokens: Range<usize>) -> bool {
        self.held[tokens].iter().any(Cell::get)
    }

    pub fn hold(&self, tokens: Range<usize>) {
        self.held[tokens].iter().for_each(|held| held.set(true));
    }

    /// Only if the source itself has none do the places after it count.
    pub fn spots(&self, mut all: Vec<Spot>) -> Spots {
        all.sort_by_key(|spot| (spot.tokens.start, spot.is_weak, spot.kind != EvidenceKind::Quoted));
        all.dedup_by_key(|spot| spot.tokens.start);
        if all.first().is_some_and(|first| first.tokens.end <= self.own) {
            all.retain(|spot| spot.tokens.end <= self.own);
        }
        all.into()
    }

    /// The same, for places that the document has a use for.
    pub fn held_spots(&self, all: Vec<Spot>) -> Spots {
        all.iter().for_each(|spot| self.hold(spot.tokens.clone()));
        self.spots(all)
    }

    /// The places that state a number, a date, a time or a code.
    pub fn stating(&self, wanted: &Wanted<'s>) -> Spots {
        if let Some(known) = self.of_facts.borrow().get(wanted) {
            return Rc::clone(known);
        }
        let spelled = wanted.code.iter().filter_map(|code| self.spelled.get(code)).flatten();
        let mut all = spelled
            .map(|at| Spot { tokens: at.clone(), kind: EvidenceKind::Quoted, is_weak: false })
            .collect_vec();
        for reading in wanted.readings.iter().unique() {
            for (index, is_part) in self.readings.get(reading).into_iter().flatten() {
                let fact = &self.text.facts[*index];
                all.extend(wanted.agrees_with(fact, reading).then(|| self.spot_of(fact, wanted, *is_part)));
            }
        }
        if all.is_empty() {
            let items = wanted.items.iter().map(|item| self.stating(&Wanted::new(*item))).collect_vec();
            let first = items.first().filter(|_| items.iter().all(|spots| !spots.is_empty()));
            all.extend(
                first
                    .into_iter()
                    .flat_map(|spots| spots.iter())
                    .map(|spot| Spot { kind: EvidenceKind::Converted, ..spot.clone() }),
            );
        }
        Rc::clone(self.of_facts.borrow_mut().entry(wanted.clone()).or_insert(self.held_spots(all)))
    }

    fn spot_of(&self, fact: &Fact<'_>, wanted: &Wanted<'_>, is_part: bool) -> Spot {
        let (tokens, numeral) = (&self.text.tokens, fact.tokens.start..fact.numeral_end);
        let is_weak =
            is_part || fact.is_hint || fact.code.is_some() || self.text.is_ordinal(fact.numeral_end);
        let is_plain = |at: Range<usize>| {
            let number = self.text.written(at).parse().ok().map(Reading::Number);
            !wanted.is_text && number.is_some() && number.as_ref() == wanted.readings.first()
        };
        let part = numeral.clone().filter(|_| is_part).map(|at| at..at + 1).find(|at| is_plain(at.clone()));
        let (mut tokens_of, mut kind) = match part.or(is_plain(numeral.clone()).then_some(numeral)) {
            Some(plain) => (plain, EvidenceKind::Quoted),
            None => (fact.tokens.clone(), EvidenceKind::Converted),
        };
        if wanted.measure.sign == Sign::Minus {
            match tokens[..tokens_of.start].last() {
                Some(minus) if minus.is_any_of("-–") => tokens_of.start -= 1,
                _ => kind = EvidenceKind::Converted,
            }
        }
        Spot { tokens: tokens_of, kind, is_weak }
    }

    /// The places that spell `value`, where its numbers are the same too.
    pub fn spelling(&self, value: &Text<'_>, claims: &[Claim<'s>], is_quantity: bool) -> Spots {
        let is_marked = |claim: &&Claim<'_>| {
            let Measure { sign, currency, .. } = claim.wanted.measure;
            is_quantity || sign == Sign::Minus || !currency.is_empty()
        };
        let marked = claims.iter().filter(is_marked).map(|claim| claim.wanted.clone()).collect_vec();
        let sign =
            claims.first().filter(|claim| claim.tokens.start == 0).map(|claim| claim.wanted.measure.sign);
        let has_same_numbers = |place: &Range<usize>| {
            let facts = self.text.facts_in(place.clone());
            // Where the two are not read alike, as a year within a date is not, the digits have to do.
            let is_read_alike = !facts.is_empty() && facts.iter().all(|fact| fact.number().is_some());
            let is_stated = |wanted: &Wanted<'_>| {
                facts.iter().any(|fact| wanted.is_stated_by(fact))
                    || facts.len() > claims.len() && wanted.measure.sign != Sign::Minus
            };
            !is_read_alike
                || marked.iter().all(is_stated)
                    && sign.is_none_or(|sign| sign.agrees_with(facts[0].measure.sign))
        };
        let spot = |tokens: Range<usize>| {
            let is_larger = |fact: &Fact<'_>| fact.tokens.len() > tokens.len() && fact.is_moment();
            let is_weak =
                self.text.is_ordinal(tokens.end) || self.text.facts_in(tokens.clone()).iter().any(is_larger);
            Spot { tokens, kind: EvidenceKind::Quoted, is_weak }
        };
        let find =
            || self.held_spots(self.places_spelling(value).filter(has_same_numbers).map(spot).collect());
        Rc::clone(
            self.of_texts.borrow_mut().entry((value.text.into(), sign, marked.clone())).or_insert_with(find),
        )
    }

    fn places_spelling(&self, value: &Text<'_>) -> impl Iterator<Item = Range<usize>> {
        let found = self.spelled.get(&value.spelling.letters).into_iter().flatten();
        found.filter_map(move |place| quotation(value, &self.text.tokens, place.clone()))
    }

    /// The places that name an option: as it is spelled, by a synonym, or as a currency.
    pub fn naming(&self, option: &str) -> Vec<Spot> {
        let mut all = Vec::new();
        for name in names_of(option, self.text) {
            let kind = if name == option { EvidenceKind::Quoted } else { EvidenceKind::Converted };
            let name = Text::read(name, self.text.vocabulary);
            all.extend(self.places_spelling(&name).map(|tokens| Spot { tokens, kind, is_weak: false }));
        }
        if let Some(codes) = self.text.vocabulary.currencies.get(option) {
            let is_meant = |at: &usize| {
                currency_at(&self.text.tokens, *at, self.text.vocabulary)
                    .is_some_and(|own| own.iter().any(|code| codes.contains(code)))
            };
            let signs = (0..self.text.tokens.len()).filter(is_meant);
            all.extend(signs.map(|at| Spot {
                tokens: at..at + 1,
                kind: EvidenceKind::Converted,
                is_weak: true,
            }));
        }
        all
    }
}

fn names_of<'n>(option: &'n str, text: &Text<'n>) -> impl Iterator<Item = &'n str> + use<'n> {
    [option].into_iter().chain(text.vocabulary.facts.synonyms(option).iter().map(String::as_str))
}
