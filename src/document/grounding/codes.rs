//! Finds codes such as `AB-12`, and finds them again however they are punctuated.

use std::collections::BTreeSet;
use std::ops::Bound;

use foldhash::HashSet;

use crate::vocabulary::facts::tokens::{Gap, Kind, Token};

const LONGEST_KEY: usize = 256;
/// A longer word after a number, as in `28-Day`, is an ordinary one.
const LONGEST_SUFFIX: usize = 3;

fn is_plain(token: &Token<'_>) -> bool {
    matches!(token.kind, Kind::Digits | Kind::Word)
}

/// How many tokens the compound at the start of `tokens` takes, such as `AB-12` or `v1.2_b`.
pub(super) fn compound_length(tokens: &[Token<'_>]) -> usize {
    let mut length = usize::from(tokens.first().is_some_and(is_plain));
    while length > 0 {
        let continues = |token: &Token<'_>| token.is_attached() && is_plain(token);
        length += match &tokens[length..] {
            [next, ..] if continues(next) => 1,
            [mark, next, ..] if mark.is_any_of("-_.@") && mark.is_attached() && continues(next) => 2,
            _ => break,
        };
    }
    length
}

/// An email address.
pub(super) fn is_address(compound: &[Token<'_>]) -> bool {
    compound.iter().skip_while(|token| !token.is_any_of("@")).any(|token| token.is_any_of("."))
        && compound.last().is_some_and(|last| last.kind == Kind::Word)
}

/// Not `28-day` or `10kg`. `number_length` is how many of the tokens read as a number with its unit.
pub(super) fn is_code(compound: &[Token<'_>], number_length: usize) -> bool {
    let has_digits = |tokens: &[Token<'_>]| tokens.iter().any(|token| token.kind == Kind::Digits);
    let rest = compound.get(number_length..).unwrap_or_default();
    let first_word = rest.iter().position(|token| token.kind == Kind::Word);
    match (compound, first_word) {
        _ if is_address(compound) => true,
        // `00417`, or more digits than a number can have.
        ([only], _) => {
            let has_zeros = only.text.len() > 2 && only.text.starts_with('0');
            only.kind == Kind::Digits && (has_zeros || number_length == 0)
        }
        // `AB-12`.
        ([first, ..], _) if first.kind == Kind::Word => has_digits(compound),
        // `12B` or `4-XL`.
        (_, Some(at)) if rest[at].has_capital && rest[at].text.len() <= LONGEST_SUFFIX => true,
        // `3f2b`.
        (_, Some(at)) => at == 0 && rest[0].is_attached() && has_digits(rest),
        // `1.2.3`.
        (_, None) => rest.first().is_some_and(|mark| mark.is_any_of(".")),
    }
}

/// What a token adds to a key. A point or a comma counts only between digits, where it changes a value.
fn piece<'t>(tokens: &'t [Token<'_>], at: usize) -> &'t str {
    let is_digits = |at: usize| tokens.get(at).is_some_and(|token| token.kind == Kind::Digits);
    let is_point = tokens[at].is_any_of(".,") && is_digits(at.wrapping_sub(1)) && is_digits(at + 1);
    if tokens[at].kind != Kind::Mark || is_point { &tokens[at].text } else { "" }
}

/// The letters and digits by which a code is compared: `ab12` for `AB-12`.
pub(super) fn key_of(tokens: &[Token<'_>]) -> String {
    let mut key: String = (0..tokens.len()).map(|at| piece(tokens, at)).collect();
    key.truncate(key.floor_char_boundary(LONGEST_KEY));
    key
}

/// Which of `keys` are spelled by tokens in a row, and which tokens spell one.
pub(super) fn find<'k>(keys: &'k BTreeSet<String>, tokens: &[Token<'_>]) -> (HashSet<&'k str>, Vec<bool>) {
    let (mut found, mut is_used) = (HashSet::default(), vec![false; tokens.len()]);
    let mut spelled = String::new();
    for start in (0..tokens.len()).filter(|start| !keys.is_empty() && is_plain(&tokens[*start])) {
        spelled.clear();
        let on_line = (start..tokens.len()).take_while(|at| *at == start || tokens[*at].gap < Gap::Line);
        for at in on_line.take(LONGEST_KEY) {
            spelled += piece(tokens, at);
            spelled.truncate(spelled.floor_char_boundary(LONGEST_KEY));
            let from = (Bound::Included(spelled.as_str()), Bound::Unbounded);
            let Some(key) = keys.range::<str, _>(from).next().filter(|key| key.starts_with(&spelled)) else {
                break;
            };
            if *key == spelled {
                found.insert(key.as_str());
                is_used[start..=at].fill(true);
            }
        }
    }
    (found, is_used)
}
