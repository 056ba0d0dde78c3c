//! Reads a number in digits or in words, with every value that it may stand for.

use rust_decimal::Decimal;

use super::numerals::{self, Numeral};
use super::tokens::{Gap, Kind, Token};
use super::{FactWord, FactWords};

/// In tokens.
const LONGEST_NUMERAL: usize = 15;
/// In bytes: of a number word within a compound.
const LONGEST_PART: usize = 11;

#[derive(Default)]
pub(crate) struct Amount {
    /// How many tokens it takes.
    pub length: usize,
    /// Its readings, without a sign.
    pub values: Vec<Decimal>,
    /// Its reading as a list, if it has one: 3 and 250 for `3,250`.
    pub items: Vec<Decimal>,
    /// The factor of a word such as `million` after its digits.
    pub scale: Option<Decimal>,
    /// It is a word such as `a` or `second`, which is often no number at all.
    pub is_hint: bool,
}

/// A number as JSON writes it, without its sign.
pub(crate) fn decimal(text: &str) -> Option<Decimal> {
    let read = if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { text.parse() };
    read.ok().map(|number: Decimal| number.abs())
}

/// The digits at the start of `tokens` with the separators among them, and how many tokens each prefix takes.
fn digit_groups(tokens: &[Token<'_>]) -> Vec<(usize, String)> {
    let mut prefixes = vec![(1, tokens[0].text.to_string())];
    while let Some((length, text)) = prefixes.last().filter(|(length, _)| *length < LONGEST_NUMERAL) {
        let (more, separator, digits) = match &tokens[*length..] {
            [mark, digits, ..] if mark.joins(digits, ".,'’_") => (2, &*mark.text, digits),
            [digits, ..] if digits.kind == Kind::Digits && digits.gap == Gap::OneSpace => (1, " ", digits),
            _ => break,
        };
        prefixes.push((length + more, format!("{text}{separator}{}", digits.text)));
    }
    prefixes
}

/// The values of digits in running text. `1,250` is not also 1.25, or any thousand would match a small number.
fn values_of(text: &str) -> Vec<Decimal> {
    let is_likely = |numeral: &Numeral<'_>| numeral.point != Some(',') || !numerals::is_ambiguous(text);
    numerals::readings(text).filter(is_likely).filter_map(|numeral| decimal(&numeral.plain())).collect()
}

fn in_digits(tokens: &[Token<'_>]) -> Option<Amount> {
    if let [point, digits, ..] = tokens
        && point.is_any_of(".")
    {
        let is_fraction = !point.is_attached() && digits.kind == Kind::Digits && digits.is_attached();
        let value = decimal(&format!("0.{}", digits.text)).filter(|_| is_fraction)?;
        return Some(Amount { length: 2, values: vec![value], ..Amount::default() });
    }
    tokens.first().filter(|first| first.kind == Kind::Digits)?;
    let prefixes = digit_groups(tokens);
    // A comma that is one of several, as in `1,2,3`, is no decimal point.
    let is_list = prefixes.get(2).is_some_and(|(_, text)| text.matches(',').count() == 2);
    let candidates = prefixes.iter().filter(|prefix| !is_list || **prefix != prefixes[1]);
    let mut readings = candidates.map(|(length, text)| (*length, text, values_of(text)));
    let (mut length, text, mut values) = readings.rfind(|(.., values)| !values.is_empty())?;
    let items: Vec<_> = text.split([',', ' ']).collect();
    let has_items = items.len() > 1 && items.iter().all(|item| *item == "0" || !item.starts_with("00"));
    let items = items.into_iter().filter(|_| has_items).filter_map(decimal).collect();
    // An exponent, as in `1.5e-3`.
    let attached: Vec<_> = tokens[length..].iter().take(4).take_while(|token| token.is_attached()).collect();
    if let [e, rest @ ..] = &attached[..]
        && e.text == "e"
        && let Some(last) = rest.iter().position(|token| !token.is_any_of("+-"))
        && rest.get(last + 1).is_none_or(|after| after.kind != Kind::Word)
        && let Some(value) =
            decimal(&attached[..last + 2].iter().fold(text.clone(), |text, token| text + &token.text))
    {
        (length, values) = (length + last + 2, vec![value]);
    }
    Some(Amount { length, values, items, ..Amount::default() })
}

/// Whether `part` fills the empty places of `whole`, as five does after twenty.
fn fits_below(part: Decimal, whole: Decimal) -> bool {
    let mut places = std::iter::successors(Some(Decimal::ONE), |place| place.checked_mul(Decimal::TEN));
    let place = places.find(|place| *place > part);
    !whole.is_zero() && place.is_some_and(|place| place <= whole && (whole % place).is_zero())
}

/// Reads on from `first`, which takes `length` tokens, through scales and number words: "2 million five hundred".
/// Returns the new length and the total.
fn with_words(tokens: &[Token<'_>], first: Option<Decimal>, mut length: usize) -> Option<(usize, Decimal)> {
    let sum = |parts: &[Decimal]| parts.iter().try_fold(Decimal::ZERO, |sum, part| sum.checked_add(*part));
    let mut parts = Vec::from_iter(first);
    let mut before_last_number = (length, parts.clone());
    while length < 2 * LONGEST_NUMERAL {
        let is_link = |token: &&Token<'_>| {
            token.means(|word| word.is_filler || word.is_joiner)
                && token.kind == Kind::Word
                && !token.is_attached()
                || token.is_any_of("-") && token.is_attached()
        };
        let links = tokens[length..].iter().take(2).take_while(is_link).count();
        let next = tokens.get(length + links);
        let Some(next) = next.filter(|next| length == 0 || next.gap < Gap::Spaces) else { break };
        let (last, before) = (parts.last().copied(), tokens.get(length.wrapping_sub(1)));
        let follows_scale = before.is_some_and(|token| token.means(|word| word.scale.is_some()));
        let follows_digits = before.is_some_and(|token| token.kind == Kind::Digits);
        let is_joined =
            links == 1 && (tokens[length].kind == Kind::Mark || tokens[length].means(|word| word.is_joiner));
        let number = match next.kind {
            Kind::Digits if follows_scale && next.is_attached() && links == 0 => decimal(&next.text),
            _ => next.meaning.and_then(|word| word.number),
        };
        match (next.meaning.and_then(|word| word.scale), number) {
            (Some(scale), _) if links == 0 || last < Some(Decimal::ONE) => {
                let kept = parts.iter().take_while(|part| **part >= scale);
                let kept = kept.count().min(parts.len().saturating_sub(1));
                let scaled =
                    if parts.is_empty() { scale } else { sum(&parts[kept..])?.checked_mul(scale)? };
                if kept > 0 && !fits_below(scaled, parts[kept - 1]) {
                    (length, parts) = before_last_number;
                    break;
                }
                parts.splice(kept.., [scaled]);
            }
            (None, Some(number)) if last.is_some_and(|last| fits_below(number, last)) => {
                let continues = match (number.is_integer(), number.is_zero()) {
                    // "Two and a half", but not "twice a quarter".
                    (false, _) => next.kind != Kind::Word || links == 2,
                    // Only Chinese writes a zero inside a number: 一百零五.
                    (_, true) if next.kind != Kind::Unspaced => false,
                    _ => follows_scale || !follows_digits && (links == 0 || is_joined),
                };
                if !continues {
                    break;
                }
                before_last_number = (length, parts.clone());
                parts.extend((!number.is_zero()).then_some(number));
            }
            _ => break,
        }
        length += links + 1;
    }
    sum(&parts).filter(|_| !parts.is_empty()).map(|total| (length, total))
}

/// The number that `tokens` start with.
pub(crate) fn amount(tokens: &[Token<'_>]) -> Option<Amount> {
    if let Some(digits) = in_digits(tokens) {
        let read = digits.values.iter().filter_map(|value| with_words(tokens, Some(*value), digits.length));
        let (lengths, values): (Vec<_>, Vec<_>) = read.unzip();
        let Some(&length) = lengths.first().filter(|end| **end > digits.length) else { return Some(digits) };
        let scale = tokens[digits.length].meaning.and_then(|word| word.scale);
        return Some(Amount { length, values, scale, ..Amount::default() });
    }
    let word = tokens.first()?.meaning.filter(|word| word.number.or(word.scale).is_some())?;
    let (length, value) = with_words(tokens, word.number, usize::from(word.number.is_some()))?;
    let scale = tokens[length - 1].meaning.and_then(|word| word.scale);
    let is_hint = length == 1 && (word.is_hint || word.scale.is_some());
    Some(Amount { length, values: vec![value], scale, is_hint, ..Amount::default() })
}

/// The number that one word spells in several parts, as `einundzwanzig` and `duecento` do.
pub(crate) fn compound(mut word: &str, words: &FactWords) -> Option<Decimal> {
    let (mut total, mut group, mut parts) = (Decimal::ZERO, Decimal::ZERO, 0);
    while !word.is_empty() && parts < LONGEST_NUMERAL {
        let part_at = |end: usize| {
            let known = words.get(word.get(..end)?)?;
            let part = known.homonym.as_ref().map_or(known, |(_, meaning)| meaning);
            let is_number =
                end > 2 && part.number.or(part.scale).is_some_and(|number| number >= Decimal::ONE);
            (is_number || part.is_joiner && parts > 0 && end < word.len()).then_some((end, part))
        };
        let (end, part) = (2..=word.len().min(LONGEST_PART)).rev().find_map(part_at)?;
        group = match part.scale {
            Some(scale) => group.max(Decimal::ONE).checked_mul(scale)?,
            None => group.checked_add(part.number.unwrap_or_default())?,
        };
        if part.scale >= Some(Decimal::ONE_THOUSAND) {
            total = total.checked_add(std::mem::take(&mut group))?;
        }
        (word, parts) = (&word[end..], parts + 1);
    }
    total.checked_add(group).filter(|_| parts > 1 && word.is_empty())
}

/// The unit that `tokens` start with, and how many tokens it takes.
pub(crate) fn unit<'v>(tokens: &[Token<'v>], words: &'v FactWords) -> Option<(usize, &'v FactWord)> {
    let hyphen = usize::from(tokens.first()?.is_any_of("-"));
    let first = tokens.get(hyphen).filter(|first| first.gap < Gap::Line)?;
    let pair =
        tokens.get(hyphen + 1).and_then(|second| words.get(&format!("{} {}", first.text, second.text)));
    [(2, pair), (1, first.meaning)].into_iter().find_map(|(length, word)| {
        Some((hyphen + length, word.filter(|word| !word.factors.is_empty() || !word.sizes.is_empty())?))
    })
}
