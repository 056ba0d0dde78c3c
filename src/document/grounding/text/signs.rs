//! The sign and the currency that stand around a number.

use std::ops::Range;

use crate::vocabulary::Vocabulary;
use crate::vocabulary::facts::tokens::{Gap, Kind, Token};

/// How many tokens a word such as "loss" may stand before its number, and after it.
const FALL_BEFORE: usize = 5;
const FALL_AFTER: usize = 2;
const DASHES: &str = "-–";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::document::grounding) enum Sign {
    Plus,
    Minus,
    /// As in "a loss of 30" and `(30)`.
    #[default]
    Either,
}

impl Sign {
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self == Self::Either || other == Self::Either
    }
}

/// The codes that the token at `at` may stand for, as a sign, a code or a name of money.
pub(in crate::document::grounding) fn currency_at<'v>(
    tokens: &[Token<'_>],
    at: usize,
    vocabulary: &'v Vocabulary,
) -> Option<&'v [String]> {
    let (token, currencies) = (tokens.get(at)?, &vocabulary.currencies);
    // `US$` is two tokens.
    let country = tokens.get(at.wrapping_sub(1)).filter(|_| token.is_any_of("$") && token.is_attached());
    let whole = country.and_then(|country| currencies.get(&format!("{}$", country.text)));
    let named = token.meaning.and_then(|word| word.currency.as_deref());
    whole.or_else(|| currencies.get(named.unwrap_or(&token.text)))
}

pub(super) fn currency_beside<'v>(
    tokens: &[Token<'_>],
    numeral: Range<usize>,
    vocabulary: &'v Vocabulary,
) -> &'v [String] {
    let is_near = |at: usize| tokens.get(at).is_some_and(|token| token.gap < Gap::Spaces);
    let minus = usize::from(numeral.start > 1 && tokens[numeral.start - 1].is_any_of(DASHES));
    let before = currency_at(tokens, numeral.start.wrapping_sub(1 + minus), vocabulary);
    // In `2 $5`, the sign is the next number's.
    let leads_next =
        tokens.get(numeral.end + 1).is_some_and(|next| next.kind == Kind::Digits && next.is_attached());
    let after = currency_at(tokens, numeral.end, vocabulary).filter(|_| is_near(numeral.end) && !leads_next);
    // `$5 CAD` says more than `$5`.
    let both = before.filter(|_| is_near(numeral.start)).into_iter().chain(after);
    both.min_by_key(|codes| codes.len()).unwrap_or_default()
}

pub(super) fn sign_of(tokens: &[Token<'_>], number: Range<usize>, vocabulary: &Vocabulary) -> Sign {
    let has_prefix = currency_at(tokens, number.start.wrapping_sub(1), vocabulary).is_some();
    let start = number.start - usize::from(has_prefix);
    let back = |steps: usize| tokens.get(start.checked_sub(steps)?);
    let follows_number = back(2).is_some_and(|token| token.kind == Kind::Digits || token.is_any_of("%)"));
    match back(1).filter(|_| tokens[start].gap < Gap::Line) {
        Some(dash) if dash.is_any_of(DASHES) => {
            let joins = |token: &Token<'_>| {
                token.kind == Kind::Word && currency_at(tokens, start - 2, vocabulary).is_none()
            };
            if dash.is_attached() && (follows_number || back(2).is_some_and(joins)) {
                return Sign::Plus;
            }
            // `10 -20`, `+/-5` and `- 5` may be a range, a tolerance and an item of a list.
            let is_unclear = !tokens[start].is_attached()
                || follows_number && dash.gap == Gap::OneSpace
                || dash.is_attached() && back(2).is_some_and(|token| token.is_any_of("/-"));
            return if is_unclear { Sign::Either } else { Sign::Minus };
        }
        Some(word) if word.means(|word| word.is_minus) => {
            return if follows_number { Sign::Either } else { Sign::Minus };
        }
        Some(mark) if mark.is_any_of("+") => return Sign::Plus,
        _ => {}
    }
    let (before, after) = (&tokens[start.saturating_sub(FALL_BEFORE)..start], &tokens[number.end..]);
    let has_dash = after.first().is_some_and(|next| next.is_any_of("-") && next.is_attached())
        && after.get(1).is_none_or(|more| !more.is_attached());
    // Tills and ledgers write `1.00-`. In `5- or 6-day` and `1.50- 2.00`, the dash is no sign.
    let has_cents =
        matches!(&tokens[number], [.., point, cents] if point.joins(cents, ".,") && cents.text.len() == 2);
    let ends_amount = |next: &Token<'_>| next.gap > Gap::OneSpace || next.is_word() && next.text.len() == 1;
    if has_dash && has_cents && after.get(1).is_none_or(ends_amount) {
        return Sign::Minus;
    }
    let is_marked = has_dash
        || after
            .first()
            .zip(back(1))
            .is_some_and(|(close, open)| close.is_any_of(")") && open.is_any_of("("));
    let is_in_clause = |token: &&Token<'_>| token.kind != Kind::Digits && !token.is_any_of(".,;。，");
    let after: Vec<_> = after
        .iter()
        .take(FALL_AFTER + 1)
        .take_while(|token| is_in_clause(token) && token.gap < Gap::Line)
        .collect();
    let near = before
        .iter()
        .rev()
        .take_while(|token| !token.is_any_of(",;。，"))
        .chain(after.iter().copied().take(FALL_AFTER));
    let is_pair = |[first, second]: &[&Token<'_>; 2]| {
        second.meaning.is_some()
            && vocabulary
                .facts
                .get(&format!("{} {}", first.text, second.text))
                .is_some_and(|pair| pair.is_fall)
    };
    let is_fall =
        near.into_iter().any(|token| token.means(|word| word.is_fall)) || after.array_windows().any(is_pair);
    if is_marked || is_fall { Sign::Either } else { Sign::Plus }
}
