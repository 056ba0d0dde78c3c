//! Operators that say another thing than the source's words beside their number, as `>=` does for "above 4".

use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use crate::document::grounding::claims::Claim;
use crate::document::grounding::record::{Demand, Value};
use crate::document::grounding::search::Source;
use crate::document::grounding::support::is_quantity;
use crate::document::grounding::text::{Sign, Text};
use crate::support::text::clip;
use crate::vocabulary::facts::Comparison;
use crate::vocabulary::facts::tokens::{Kind, Token};

/// In tokens: of a comparison, and between it and its number.
const LONGEST_PHRASE: usize = 6;
const FARTHEST: usize = 2;
/// A number with more places has no one comparison.
const MOST_PLACES: usize = 4;
/// In letters. Codes such as `le` are for documents; in a source they are other words.
const LONGEST_CODE: usize = 2;

/// An operator in the value at `at`, and the number that it compares with.
struct Operator<'o, 'v> {
    at: usize,
    comparison: Comparison,
    number: &'o Claim<'v>,
}

pub(in crate::document::grounding) fn refute_comparisons<'v>(values: &mut [Value<'v>], source: &Source<'v>) {
    let (text, mut agreed, mut faults) = (source.text, HashSet::default(), Vec::new());
    for Operator { at, comparison, number } in operators(values, text) {
        let spots = source.stating(&number.wanted);
        let stated = spots.iter().take(MOST_PLACES + 1).map(|spot| stated_at(text, &spot.tokens, number));
        let stated = stated.collect::<Option<Vec<_>>>().filter(|all| (1..=MOST_PLACES).contains(&all.len()));
        let Some(stated) = stated else { continue };
        let offered = |stated: Comparison| {
            let mut options = values[at].options.iter().filter_map(|option| option.as_str());
            options.find(|option| text.vocabulary.facts.comparison(option) == Some(stated))
        };
        // A schema that has only `gte` means it for "above" too.
        let is_nearest = |stated: Comparison| {
            !values[at].options.is_empty()
                && offered(stated).is_none()
                && direction(stated) == direction(comparison)
        };
        // `rank <= 5` says "the top 5", and so may a filter, whose subject is in another field.
        let may_rank = || {
            values[at].text.iter().any(|own| {
                own.facts.is_empty() || own.words().any(|at| named(own, at..at + 1) == Some(Comparison::Rank))
            })
        };
        let agrees = |stated: &Comparison| match stated {
            Comparison::Rank => may_rank(),
            _ => *stated == comparison || is_nearest(*stated),
        };
        let place = spots[0].tokens.clone();
        if stated.iter().any(agrees) {
            agreed.insert(place);
        } else {
            faults.push((at, place, offered(stated[0]).unwrap_or(symbol(stated[0])).to_owned()));
        }
    }
    // "Crosses above 30" takes both `> 30` and `<= 30`.
    for (at, place, wanted) in faults.into_iter().filter(|(_, place, _)| !agreed.contains(place)) {
        let (found, quote) = (clip(&values[at].written, 80), text.quote(place));
        values[at].refute(format!("found {found}, where the given text means {wanted}, in {quote}"));
    }
}

/// Those within a formula, and those that are a field of their own beside one number.
fn operators<'o, 'v>(values: &'o [Value<'v>], source: &Text<'_>) -> Vec<Operator<'o, 'v>> {
    let checked = values.iter().enumerate().filter(|(_, value)| value.demand != Demand::None);
    let numbers = checked.clone().filter(|(_, value)| is_quantity(value));
    let numbers = numbers.map(|(_, value)| (value.at.parent, &value.claims[0])).into_group_map();
    let mut all = Vec::new();
    for (at, value) in checked {
        let Some(text) = &value.text else { continue };
        if let Some(comparison) = source.vocabulary.facts.comparison(text.text) {
            let number = numbers.get(&value.at.parent).and_then(|all| all.iter().exactly_one().ok());
            all.extend(number.map(|number| Operator { at, comparison, number }));
        }
        for number in value.claims.iter().filter(|claim| claim.wanted.code.is_none()) {
            let end = number.tokens.start
                - usize::from(number.wanted.measure.sign == Sign::Minus).min(number.tokens.start);
            let symbol = ending_at(text, end).filter(|(_, start)| text.tokens[*start].is_any_of("<>≤≥"));
            // In `x > 2 * y`, it is not the 2 that `x` is compared with.
            let is_operand = text.tokens.get(number.tokens.end).is_none_or(|next| !next.is_any_of("*/+-"));
            all.extend(symbol.filter(|_| is_operand).map(|(comparison, _)| Operator {
                at,
                comparison,
                number,
            }));
        }
    }
    all
}

/// How the source compares with the number at `place`, if it says so plainly.
fn stated_at(text: &Text<'_>, place: &Range<usize>, number: &Claim<'_>) -> Option<Comparison> {
    let fact = text.facts_in(place.clone()).first()?;
    let is_code =
        |at: usize| text.tokens[at].kind == Kind::Word && text.tokens[at].text.len() <= LONGEST_CODE;
    // After its number, only one such as "or more" counts, and not if it leads to the next number.
    let after = (fact.tokens.end..=fact.tokens.end + FARTHEST).cartesian_product((1..=LONGEST_PHRASE).rev());
    let after =
        after.filter_map(|(start, length)| Some((named(text, start..start + length)?, start, length)));
    let after = after.filter(|(comparison, start, length)| {
        matches!(comparison, Comparison::AtLeast | Comparison::AtMost)
            && !(*length == 1 && is_code(*start))
            && text.tokens[fact.tokens.end..*start].iter().all(Token::is_word)
            && text.facts_in(fact.tokens.end..start + length + FARTHEST).is_empty()
    });
    // "Over the last 30 days" compares nothing.
    let is_open = |end: &usize| {
        let between = &text.tokens[*end..fact.tokens.start];
        !text.starts_sentence(*end)
            && !between.iter().any(|token| {
                token.kind == Kind::Digits || token.is_any_of(",，") || token.means(|word| word.is_determiner)
            })
    };
    let ends = (fact.tokens.start.saturating_sub(FARTHEST)..=fact.tokens.start).rev().take_while(is_open);
    let before =
        ends.filter_map(|end| ending_at(text, end).filter(|(_, start)| start + 1 < end || !is_code(*start)));
    let (comparison, start) =
        after.map(|(comparison, ..)| (comparison, fact.tokens.start)).chain(before).next()?;

    // One within a comparison, as in "no more than", is read with it.
    let is_exclusion = |at: usize| {
        text.tokens[at].means(|word| word.is_exclusion)
            && (2..=LONGEST_PHRASE).all(|length| named(text, at..at + length).is_none())
    };
    let is_excluded = text.around(start).any(is_exclusion);
    // "Down more than 5" is `< -5`.
    let is_mirrored = number.wanted.measure.sign == Sign::Minus && fact.measure.sign != Sign::Minus;
    (!is_excluded && !is_mirrored).then_some(comparison)
}

/// The longest comparison that ends before the token at `end`, and where it starts.
fn ending_at(text: &Text<'_>, end: usize) -> Option<(Comparison, usize)> {
    (end.saturating_sub(LONGEST_PHRASE)..end).find_map(|start| Some((named(text, start..end)?, start)))
}

fn named(text: &Text<'_>, tokens: Range<usize>) -> Option<Comparison> {
    let phrase: String = text.tokens.get(tokens)?.iter().map(|token| &*token.text).collect();
    text.vocabulary.facts.comparison(&phrase)
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Above => ">",
        Comparison::AtLeast => ">=",
        Comparison::Below => "<",
        Comparison::AtMost => "<=",
        Comparison::Equal => "==",
        Comparison::Rank => "a ranking",
    }
}

fn direction(comparison: Comparison) -> &'static str {
    &symbol(comparison)[..1]
}
