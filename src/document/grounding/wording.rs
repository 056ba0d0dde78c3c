//! Judges a text that the source does not spell out. A name must be there all the same, and a summary need not.

use std::ops::Range;

use itertools::Itertools;

use super::record::{Demand, Value};
use super::search::Source;
use super::text::Text;
use crate::vocabulary::facts::Topic;
use crate::vocabulary::facts::tokens::{Kind, Token};

/// In words. A term has at most so many, and a sentence at least so many.
const LONGEST_TERM: usize = 3;
const SHORTEST_SENTENCE: usize = 8;
/// A shorter name with another ending is another name.
const SHORTEST_INFLECTED: usize = 8;
/// A longer text is not looked for in pieces.
const MOST_PIECES: usize = 40;
/// A number with its neighbours, by which a passage is recognised.
const WINDOW: usize = 5;
/// How many places of a word are tried.
const MOST_TRIED: usize = 32;

pub(super) enum Wording {
    /// Its words stand together here, in another order or with others among them.
    Gathered(Range<usize>),
    /// The model's own words.
    Own,
    Missing,
}

pub(super) fn judge(value: &Value<'_>, text: &Text<'_>, source: &Source<'_>) -> Wording {
    let words = text
        .words()
        .filter(|at| !text.tokens[*at].is_stop_word() || text.tokens[*at].has_capital && *at > 0)
        .collect_vec();
    let is_present = |at: &&usize| !source.text.places_of(text.word(**at)).is_empty();
    let present = words.iter().filter(is_present).collect_vec();
    let tokens = || text.words().map(|at| &text.tokens[at]);
    // Two characters of a script without spaces make about a word.
    let length = tokens().map(|token| if token.kind == Kind::Unspaced { 1 } else { 2 }).sum::<usize>() / 2;
    // The `ve` of `I've` starts no word.
    let is_small = |at: usize| {
        let token = &text.tokens[at];
        let is_ending = token.is_attached() && text.tokens[at - 1].is_any_of("'’");
        token.kind == Kind::Word && !token.has_capital && !token.is_stop_word() && !is_ending
    };
    let is_proper = !text.words().any(is_small);
    let ends_sentence = text.tokens.last().is_some_and(|last| last.is_any_of(".!?。")) && !is_proper
        || text.text.contains('。');
    let is_formula =
        text.tokens.iter().any(|token| token.is_any_of("<>=")) || text.text.contains('_') && is_lower(text);
    let is_anchored = present.iter().any(|at| text.word(**at).len() > 2);
    let is_unspaced = tokens().any(|token| token.kind == Kind::Unspaced);
    let is_own = match value.at.field.topic {
        _ if value.demand == Demand::Stated => false,
        Some(Topic::Opinion) => true,
        _ if value.is_key && is_lower(text) => true,
        _ if text.text.contains('@') && !text.text.contains(' ') => false,
        Some(Topic::Heading) if value.at.item.is_none() && (is_anchored || !is_proper) => true,
        Some(Topic::Heading) | None if is_formula || ends_sentence => true,
        Some(Topic::Heading) | None if is_proper && !is_unspaced => false,
        Some(Topic::Heading) | None => {
            let has_number = value.claims.iter().any(|claim| !claim.is_hint && claim.wanted.code.is_none());
            length >= SHORTEST_SENTENCE
                || !is_unspaced && present.len() == words.len()
                || length > LONGEST_TERM && (is_anchored || has_number)
        }
        Some(Topic::Code) => false,
        // A sentence is no name, and a phrase of the source's own words names a thing as a quotation does.
        Some(_) => {
            !is_proper
                && (length > LONGEST_TERM && present.len() == words.len() || length >= SHORTEST_SENTENCE)
        }
    };
    // One word, a code or a row of numbers that the source has in other marks or another order is another one.
    let is_exact = !tokens().any(Token::is_word)
        || text.text.contains('@')
        || words.len() == 1 && text.tokens.iter().any(|token| token.is_any_of("+-#") && token.is_attached());
    match gathered(text, &words, source.text).filter(|_| !is_exact) {
        Some(place) => Wording::Gathered(place),
        None if is_own => {
            let places =
                present.iter().flat_map(|at| source.text.places_of(text.word(**at)).iter().take(MOST_TRIED));
            places.filter(|at| source.text.tokens[**at].is_word()).for_each(|at| source.hold(*at..at + 1));
            Wording::Own
        }
        None => Wording::Missing,
    }
}

fn is_lower(text: &Text<'_>) -> bool {
    text.tokens.iter().all(|token| !token.has_capital)
}

/// The shortest place that has all of `words` and few others.
fn gathered(text: &Text<'_>, words: &[usize], source: &Text<'_>) -> Option<Range<usize>> {
    let places = words.iter().take(MOST_PIECES + 1).map(|at| source.places_of(text.word(*at)));
    let rarest = places.filter(|places| !places.is_empty()).min_by_key(|places| places.len())?;
    let tried = rarest.iter().take(MOST_TRIED).filter(|_| words.len() <= MOST_PIECES);
    tried.filter_map(|anchor| gathered_at(text, words, source, *anchor)).min_by_key(Range::len)
}

fn gathered_at(text: &Text<'_>, words: &[usize], source: &Text<'_>, anchor: usize) -> Option<Range<usize>> {
    let reach = 2 * text.tokens.len() + 2;
    let mut near = (anchor.saturating_sub(reach)..source.tokens.len().min(anchor + reach + 1)).collect_vec();
    near.retain(|at| !source.word(*at).is_empty());
    near.sort_by_key(|at| at.abs_diff(anchor));
    // In an address or the like, one word in four may be abbreviated, or misread by a scanner.
    let (mut taken, mut spare) = (Vec::new(), words.len() / 4);
    for at in words {
        let (word, token) = (text.word(*at), &text.tokens[*at]);
        // `Jon` is not `Jones`, but `hinge` is `hinges`.
        let is_same = |other: &usize| {
            source.word(*other) == word
                || (word.len() >= SHORTEST_INFLECTED
                    || !token.has_capital
                    || !source.tokens[*other].has_capital)
                    && source.stem(source.word(*other)) == source.stem(word)
        };
        let found = near.iter().position(is_same).or_else(|| {
            spare = spare.checked_sub(1).filter(|_| token.kind == Kind::Word)?;
            near.iter().position(|other| {
                source.tokens[*other].kind == Kind::Word && are_akin(word, source.word(*other))
            })
        });
        taken.push(near.remove(found?));
    }
    let (first, last) = taken.iter().copied().minmax().into_option()?;
    let is_other = |at: &&usize| (first..last).contains(*at) && !source.tokens[**at].is_stop_word();
    let others = near.iter().filter(is_other).map(|at| &source.tokens[*at]).collect_vec();
    let is_gathered = match &others[..] {
        [] => true,
        _ if words.len() > LONGEST_TERM => {
            others.len() <= words.len() && !others.iter().any(|other| other.kind == Kind::Unspaced)
        }
        // A middle name.
        [other] => {
            other.kind == Kind::Word
                && source.tokens[first..last]
                    .iter()
                    .all(|token| token.is_any_of(".") || token.is_word() && !token.is_stop_word())
        }
        _ => false,
    };
    is_gathered.then_some(first..last + 1)
}

/// Whether one word is the other with a slip, an abbreviation of it, or a part of it.
fn are_akin(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    let mut letters = long.chars();
    let is_abbreviation = short.len() <= 4
        && short.chars().next() == long.chars().next()
        && short.chars().all(|letter| letters.any(|own| own == letter));
    is_abbreviation
        || short.len() >= 3
            && long.len() <= 40
            && (long.contains(short) || strsim::damerau_levenshtein(short, long) <= 1)
}

/// Where the source has the words around one of the numbers of `text`, and another number among them.
pub(super) fn misquoted(text: &Text<'_>, source: &Text<'_>) -> Option<(usize, usize)> {
    let words = text.words().collect_vec();
    let is_digits = |token: &Token<'_>| token.kind == Kind::Digits;
    (0..words.len()).filter(|index| is_digits(&text.tokens[words[*index]]) && words.len() >= WINDOW).find_map(
        |index| {
            let start = index.saturating_sub(WINDOW / 2).min(words.len() - WINDOW);
            let window = &words[start..start + WINDOW];
            let others = window.iter().enumerate().filter(|(_, at)| **at != words[index]);
            let (offset, places) = others
                .clone()
                .map(|(offset, at)| (offset, source.places_of(text.word(*at))))
                .min_by_key(|(_, places)| places.len())?;
            let numbers = places.iter().take(8 * MOST_TRIED).filter_map(|place| {
                let has_letters = |at: &usize| !source.word(*at).is_empty();
                let first = (0..=*place).rev().filter(has_letters).nth(offset)?;
                let theirs =
                    (first..source.tokens.len()).filter(has_letters).take(window.len()).collect_vec();
                let is_same = theirs.len() == window.len()
                    && others.clone().all(|(offset, at)| source.word(theirs[offset]) == text.word(*at));
                is_same.then(|| theirs[index - start]).filter(|at| is_digits(&source.tokens[*at]))
            });
            let numbers = numbers.collect_vec();
            let is_same = |at: &usize| {
                source.word(*at).trim_start_matches('0') == text.word(words[index]).trim_start_matches('0')
            };
            Some((
                words[index],
                *numbers
                    .first()
                    .filter(|_| places.len() <= 8 * MOST_TRIED && !numbers.iter().any(is_same))?,
            ))
        },
    )
}
