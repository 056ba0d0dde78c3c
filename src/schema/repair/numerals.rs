//! Numbers in strings, where a comma or a point may have more than one meaning.

use serde_json::Number;

use crate::report::Grade;
use crate::syntax::number::{self, Numeral};
use crate::vocabulary::Vocabulary;

/// What groups thousands, besides a comma or a point.
const OTHER_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_grouped(whole: &str, separator: char) -> bool {
    whole.trim_start_matches(['-', '+']).split_once(separator).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && rest.split(separator).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// Whether the point of `12.500` may group thousands, as it does in much of the world.
pub(crate) fn point_may_group(text: &str) -> bool {
    is_grouped(text, '.') && text.matches('.').count() == 1
}

/// A number as JSON writes it, with how sure that reading is.
pub(super) struct Reading {
    pub digits: String,
    pub grade: Grade,
}

impl Reading {
    /// `is_whole` says that only a whole number will do.
    pub fn of(text: &str, is_whole: bool, may_be_list: bool, vocabulary: &Vocabulary) -> Option<Self> {
        let amount = vocabulary.currencies.split(text).map(|(amount, _)| amount);
        // `$1,250` follows the English custom. After the number, a sign leaves that open.
        let is_english = amount.is_some() && text.ends_with(|last: char| last.is_ascii_digit());
        let (is_money, text) = (amount.is_some(), amount.as_deref().unwrap_or(text));
        let text = &*text.replacen('−', "-", 1);
        // No item of a list starts with a zero, as a group of `100,000` does.
        let has_items = !is_money && text.contains(',') && !text.contains(",0");
        let is_lone_group = is_grouped(text, ',') && text.matches(',').count() == 1;
        if has_items && may_be_list {
            return None;
        }
        let is_doubtful = has_items && is_grouped(text, ',') && text.split(',').all(|item| item.len() == 3)
            || is_lone_group && !is_whole && !is_english
            || point_may_group(text);
        Some(Self {
            digits: plain(text, is_money),
            grade: if is_doubtful { Grade::Assumed } else { Grade::Safe },
        })
    }

    pub fn number(&self, is_whole: bool) -> Option<Number> {
        // `07` is 7 in any base; `010` is 8 to YAML 1.1, and `02134` is a postcode.
        let digit = self.digits.strip_prefix('0').filter(|digit| matches!(digit.as_bytes(), [b'0'..=b'9']));
        let text = digit.unwrap_or(&self.digits);
        let Numeral::Exact(number) = number::parse_underscored(text)? else { return None };
        const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
        match number.as_f64().filter(|_| number.is_f64() && is_whole) {
            Some(float) if float.fract() == 0.0 && float.abs() < EXACT_INTEGERS => {
                // `1.000` is a thousand in much of the world.
                (!text.ends_with(".000") && number::rounding(text, &number).is_none())
                    .then(|| (float as i64).into())
            }
            Some(_) => None,
            None => Some(number),
        }
    }
}

/// `text` with a point for its decimals and nothing between its thousands, or else as it is.
///
/// A comma marks decimals only after grouped thousands, or in money: `3,14` may be two numbers.
pub(crate) fn plain(text: &str, is_money: bool) -> String {
    let splits = [text.rsplit_once('.'), text.rsplit_once(',')].into_iter().flatten();
    let candidates = [(text, "")]
        .into_iter()
        .filter(|_| !point_may_group(text))
        .chain(splits.filter(|(_, decimals)| !decimals.is_empty()));
    let mut readings =
        candidates.filter(|(_, decimals)| is_digits(decimals)).filter_map(|(whole, decimals)| {
            let mark = text[whole.len()..].chars().next();
            let groups = |separator: &char| {
                // `1 250` may be two numbers too.
                Some(*separator) != mark
                    && is_grouped(whole, *separator)
                    && (*separator != ' ' || is_money || mark.is_some())
            };
            let whole = match [',', '.'].into_iter().chain(OTHER_SEPARATORS).find(groups) {
                Some(separator) => whole.replace(separator, ""),
                None if is_money && (1..=2).contains(&decimals.len()) => whole.into(),
                None => return None,
            };
            Some(if decimals.is_empty() { whole } else { format!("{whole}.{decimals}") })
        });
    readings.next().unwrap_or_else(|| text.into())
}
