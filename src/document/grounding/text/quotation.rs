//! The punctuation that does count, where a source has the letters and digits of a text.

use std::ops::Range;

use super::Text;
use crate::vocabulary::facts::tokens::{Kind, Token};

/// As many digits, such as a phone number has, may be grouped in any way.
const FEWEST_REGROUPED: usize = 7;

/// `place` with the marks that it shares with the ends of `value`, unless a mark or a capital makes it another text.
pub(in crate::document::grounding) fn quotation(
    value: &Text<'_>,
    source: &[Token<'_>],
    place: Range<usize>,
) -> Option<Range<usize>> {
    let words = value.words().next()?..value.words().next_back()? + 1;
    let (ours, theirs, after) =
        (&value.tokens[words.clone()], &source[place.clone()], &value.tokens[words.end..]);
    let is_same = |(a, b): &(&Token<'_>, &Token<'_>)| a.text == b.text;
    let before = source[..place.start].iter().rev().zip(value.tokens[..words.start].iter().rev());
    let (leading, trailing) = (
        before.take_while(is_same).count(),
        source[place.end..].iter().zip(after).take_while(is_same).count(),
    );

    let is_point = |at: usize| match source.get(at.wrapping_sub(1)..at.wrapping_add(2)) {
        Some([whole, point, part]) => whole.kind == Kind::Digits && point.joins(part, "."),
        _ => false,
    };
    let splits_decimal = is_point(place.end) || is_point(place.start.wrapping_sub(1));
    // `A+`, `B-` and `C#`.
    let lacks_sign =
        ours.len() == 1 && trailing == 0 && matches!(after, [mark] | [mark, _] if mark.is_any_of("+-#"));
    // `OR` is a state, and `or` is not.
    let is_small_word = matches!((ours, theirs), ([one], [other]) if one.text.len() <= 2 && one.has_capital && !other.has_capital);
    let is_address = value.text.contains('@') && value.facts.len() == 1;
    let is_other_address =
        is_address && (ours.len() != theirs.len() || !ours.iter().zip(theirs).all(|pair| is_same(&pair)));
    let is_other = splits_decimal || lacks_sign || is_small_word || is_other_address;
    (!is_other && digit_groups(ours).agrees_with(&digit_groups(theirs)))
        .then(|| place.start - leading..place.end + trailing)
}

/// How the digits of a text are grouped.
struct DigitGroups {
    lengths: Vec<usize>,
    /// A mark such as `.` or `/` joins two of them, so that their lengths make the value.
    is_joined: bool,
}

fn digit_groups(tokens: &[Token<'_>]) -> DigitGroups {
    let lengths =
        tokens.iter().filter(|token| token.kind == Kind::Digits).map(|digits| digits.text.len()).collect();
    let is_joined = tokens
        .array_windows()
        .any(|[first, mark, next]| first.kind == Kind::Digits && mark.joins(next, ".,/:"));
    DigitGroups { lengths, is_joined }
}

impl DigitGroups {
    fn agrees_with(&self, other: &Self) -> bool {
        self.lengths == other.lengths
            || self.lengths.iter().sum::<usize>() >= FEWEST_REGROUPED && !self.is_joined && !other.is_joined
    }
}
