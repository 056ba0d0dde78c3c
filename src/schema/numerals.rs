//! Numbers in strings, where a comma or a point may have more than one meaning.

use serde_json::Number;

use crate::report::Grade;
use crate::syntax::number::{self, Numeral};

/// Whether the point of `12.500` may group thousands, as it does in much of the world.
pub(super) fn point_may_group(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.trim_start_matches(['-', '+']).split_once('.').is_some_and(|(first, group)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && group.len() == 3
            && is_digits(first)
            && is_digits(group)
    })
}

/// How sure it is that `text` is the one number that it reads as; `None` if it is as likely a list.
pub(super) fn grade(text: &str, may_be_list: bool) -> Option<Grade> {
    // No item of a list starts with a zero, as a group of `100,000` does.
    let has_items = text.contains(',') && !text.contains(",0");
    match text.split(',').all(|item| item.len() == 3) {
        _ if has_items && may_be_list => None,
        are_alike if has_items && are_alike || point_may_group(text) => Some(Grade::Assumed),
        _ => Some(Grade::Safe),
    }
}

pub(super) fn read(text: &str, whole: bool) -> Option<Number> {
    // `07` is 7 in any base; `010` is 8 to YAML 1.1, and `02134` is a postcode.
    let text =
        text.strip_prefix('0').filter(|digit| matches!(digit.as_bytes(), [b'0'..=b'9'])).unwrap_or(text);
    let plain = without_thousands(text, whole);
    let Numeral::Exact(number) = number::parse_underscored(plain.as_deref().unwrap_or(text))? else {
        return None;
    };
    const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
    match number.as_f64().filter(|_| number.is_f64() && whole) {
        Some(float) if float.fract() == 0.0 && float.abs() < EXACT_INTEGERS => {
            // `1.000` is a thousand in much of the world.
            let may_be_grouped = text.split_once('.').is_some_and(|(_, decimals)| decimals == "000");
            (!may_be_grouped && number::rounding(text, &number).is_none()).then(|| (float as i64).into())
        }
        Some(_) => None,
        None => Some(number),
    }
}

/// `1,234.50` has one reading. `1,234` has two, unless only a whole number will do.
fn without_thousands(text: &str, whole: bool) -> Option<String> {
    let (integer, decimals) = text.split_once('.').unwrap_or((text, ""));
    let (first, rest) = integer.trim_start_matches('-').split_once(',')?;
    let is_grouped = (1..=3).contains(&first.len())
        && rest.split(',').all(|group| group.len() == 3)
        && !decimals.contains(',');
    (is_grouped && (whole || rest.len() > 3 || !decimals.is_empty())).then(|| text.replace(',', ""))
}
