//! Whether two names are one name, spelled in two ways. Looking alike is not enough: `subtotal` is no `total`.

use crate::vocabulary::FieldWords;

const LONGEST: usize = 80;

/// `context` names the place, and its words add nothing: on a customer, `customer_name` is `name`.
pub(super) fn is_same_name(written: &str, proper: &str, context: &[&str], words: &FieldWords) -> bool {
    if written.len().max(proper.len()) > LONGEST || words.are_opposites(written, proper) {
        return false;
    }
    let has_same_stem = |a: &str, b: &str| stem(a, words) == stem(b, words);
    let (mut written, proper) = (words_of(written), words_of(proper));
    let context: Vec<_> = context.iter().flat_map(|name| words_of(name)).collect();
    if written.len() > proper.len() {
        written
            .retain(|word| proper.contains(word) || context.iter().all(|known| !has_same_stem(known, word)));
    }
    let is_initials = |words: &[String], short: &[String]| {
        words.len() > 2 && words.iter().filter_map(|word| word.chars().next()).eq(short.concat().chars())
    };
    let is_word_for_word =
        written.len() == proper.len() && written.iter().zip(&proper).all(|(a, b)| is_same_word(a, b, words));
    !proper.is_empty()
        && (is_word_for_word || is_initials(&written, &proper) || is_initials(&proper, &written))
}

/// The words of a name in lower case, split at separators and at humps.
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((was_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        was_lower = letter.is_lowercase();
    }
    spaced.split([' ', '_', '-', '.']).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn is_same_word(written: &str, proper: &str, words: &FieldWords) -> bool {
    let is_plain = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    written == proper
        || is_plain(written)
            && is_plain(proper)
            && written[..1] == proper[..1]
            && (stem(written, words) == stem(proper, words)
                || is_cut_short(written, proper)
                || lacks_vowels(written, proper)
                || lacks_vowels(proper, written)
                || is_slip(written, proper))
}

fn stem<'w>(word: &'w str, words: &FieldWords) -> &'w str {
    words
        .endings
        .iter()
        .find_map(|ending| word.strip_suffix(ending))
        .filter(|stem| stem.len() > 2 && stem.contains(is_vowel))
        .unwrap_or(word)
}

fn is_vowel(letter: char) -> bool {
    "aeiou".contains(letter)
}

/// `freq` and `addr`. Another start, as `tax`, `time` or `count`, tends to be a word itself.
fn is_cut_short(short: &str, long: &str) -> bool {
    short.len() == 4 && long.len() > short.len() + 1 && long.starts_with(short) && !short.ends_with(is_vowel)
}

/// `qty` and `amt`.
fn lacks_vowels(short: &str, long: &str) -> bool {
    let mut letters = long.chars();
    short.len() > 2
        && long.len() > short.len() + 1
        && !short[1..].contains(is_vowel)
        && short.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

/// Two letters swapped, or one lost or added. In a short word that often makes another word: `county`, `contact`.
fn is_slip(written: &str, proper: &str) -> bool {
    let undoubled = |word: &str| {
        let mut letters = word.replace("iz", "is").replace("our", "or").into_bytes();
        letters.dedup();
        letters
    };
    let shorter = written.len().min(proper.len());
    let is_one_edit = strsim::damerau_levenshtein(written, proper) == 1;
    let is_swap = written.len() == proper.len() && strsim::levenshtein(written, proper) == 2;
    let is_long = written.len() != proper.len() && shorter > 7;
    shorter > 3 && is_one_edit && (is_swap || is_long)
        || shorter > 4 && undoubled(written) == undoubled(proper)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_told_from_names_that_look_alike() {
        let same = [
            "qty quantity",
            "amount amt",
            "desc description",
            "adress address",
            "recieved received",
            "items item",
            "rebalance_freq rebalancing_frequency",
            "stockKeepingUnit sku",
            "nmae name",
            "organisation organization",
            "colour color",
            "customer_name name",
        ];
        let different = [
            "subtotal total",
            "net_total total",
            "total total_tax",
            "start_date end_date",
            "payer payee",
            "county country",
            "contact contract",
            "id issue_date",
            "http https",
            "ms minutes",
            "count country",
            "time timeout",
            "line1 line2",
            "min_size max_size",
            "partly_paid paid",
            "unpaid paid",
            "to_from from_to",
            "vendor total",
            "customer name",
        ];
        for pair in same.iter().chain(&different) {
            let (written, proper) = pair.split_once(' ').unwrap();
            assert_eq!(
                is_same_name(written, proper, &["customers"], &crate::vocabulary::Vocabulary::base().fields),
                same.contains(pair),
                "{pair}"
            );
        }
    }
}
