//! Whether letter case may carry meaning in a name, as it does in `mW` and `MW`.

use crate::report::Grade;

/// Symbols and units are no longer than this.
const LONGEST_SYMBOL: usize = 5;

fn letters(name: &str) -> impl Iterator<Item = char> + Clone {
    name.chars().filter(|c| c.is_uppercase() || c.is_lowercase())
}

/// `kW` and `MPa`: not the capitals of a word, nor of an abbreviation.
fn is_irregular(name: &str) -> bool {
    letters(name).skip(1).any(char::is_uppercase) && letters(name).any(char::is_lowercase)
}

/// `m`, `Mb` and `kWh`, but not `Low`, `No`, `USD` or `toDo`.
pub(super) fn is_symbol(name: &str) -> bool {
    let count = letters(name).take(LONGEST_SYMBOL + 1).count();
    let vowels = || letters(name).filter(|c| "aeiouy".contains(*c)).count();
    let is_mixed = || letters(name).any(char::is_uppercase) && letters(name).any(char::is_lowercase);
    count == 1 || count <= LONGEST_SYMBOL && is_mixed() && (vowels() == 0 || is_irregular(name) && count <= 3)
}

/// How sure it is that `written` means `proper`; `None` if it has a case of its own that says otherwise.
pub(super) fn grade(written: &str, proper: &str, is_among_symbols: bool) -> Option<Grade> {
    if letters(proper).nth(LONGEST_SYMBOL).is_some() || letters(written).eq(letters(proper)) {
        return Some(Grade::Safe);
    }
    let both = [written, proper];
    // Only the first letter tells milli from mega, or pico from peta.
    let is_other_prefix = both
        .iter()
        .all(|name| letters(name).skip(1).any(char::is_uppercase) && name.starts_with(['m', 'M', 'p', 'P']))
        && both.iter().any(|name| is_irregular(name) && is_symbol(name))
        && letters(written).next() != letters(proper).next();
    match is_among_symbols && letters(proper).count() <= 3 || both.into_iter().any(is_symbol) {
        _ if is_other_prefix => None,
        true => Some(Grade::Assumed),
        false => Some(Grade::Safe),
    }
}
