//! Tells a code such as `AB-12` from a number with its unit.

use crate::vocabulary::facts::tokens::{Kind, Token};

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
fn is_address(compound: &[Token<'_>]) -> bool {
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

/// A model makes up names such as `mean_20` or `top-5`, so only their numbers must be in the source.
pub(in crate::document::grounding) fn is_identifier(code: &[Token<'_>]) -> bool {
    let has = |mark| code.iter().any(|token| token.is_any_of(mark));
    !has("@") && (has("_") || has("-") && code.iter().all(|token| !token.has_capital))
}
