//! Repairs of single tokens: operators of other languages, grouped digits, and broken lines.

use ruff_python_ast::token::TokenKind;
use ruff_text_size::{Ranged, TextLen, TextRange};

use super::source::{Edits, Source};
use super::{Grammar, Rejection};

const MOST_GROUPS: usize = 6;
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];
const CONNECTIVES: &[&str] = &["and", "or", "&", "|"];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "//", "**"];

/// A token, or several that spell one operator, as `&&` does.
struct Word<'w> {
    written: &'w str,
    proper: &'w str,
    range: TextRange,
    /// The index of the bracket that it stands in.
    inside: Option<usize>,
}

struct Words<'w>(Vec<Word<'w>>);

pub(super) fn edits(source: &Source<'_>, grammar: &Grammar, is_condition: bool) -> Result<Edits, Rejection> {
    let (words, mut edits) = (Words::of(source, grammar), Vec::new());
    for (index, word) in words.0.iter().enumerate() {
        if word.proper != word.written && !words.is_keyword_argument(index) {
            if let Some(ambiguity) = words.ambiguity(index, is_condition) {
                return source
                    .reject(TextRange::up_to(source.text.text_len()), &format!("in {{}}, {ambiguity}"));
            }
            edits.push((word.range, words.spaced(index)));
        }
        if word.proper == "%" && words.is_percent_sign(index) {
            let percentage = words.0[index - 1].range.cover(word.range);
            return source.reject(percentage, "Python has no percentages such as {}; write a plain number");
        }
        if word.proper == "," && words.groups_digits(index) {
            if !words.is_among_arguments(index) {
                edits.push((word.range, String::new()));
            } else if words.text(index + 1) == "000" {
                let message = "in a call, a comma starts another argument; write numbers without commas";
                return Err(Rejection::new(message));
            }
        }
        let gap = words.0.get(index + 1).map(|next| TextRange::new(word.range.end(), next.range.start()));
        let is_break =
            |gap: &TextRange| source.text[*gap].contains(['\n', '\r']) && source.text[*gap].trim().is_empty();
        let gap = gap.filter(|gap| is_break(gap) && words.continues_on_next_line(index, is_condition));
        edits.extend(gap.map(|gap| (gap, " ".into())));
    }
    Ok(edits)
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'w> Words<'w> {
    fn of(source: &'w Source<'_>, grammar: &'w Grammar) -> Self {
        let (tokens, mut inside) = (source.tokens(), None::<usize>);
        let mut words = Vec::<Word<'_>>::with_capacity(tokens.len());
        for (index, token) in tokens.iter().enumerate() {
            let is_layout = token.kind() != TokenKind::Unknown
                && source.text[token.range()].chars().all(char::is_whitespace);
            let is_part_of_last = words.last().is_some_and(|last| last.range.end() > token.start());
            if is_layout || is_part_of_last || token.range().is_empty() {
                continue;
            }
            let is_attribute = words.last().is_some_and(|last| last.written == ".");
            let mut spans =
                tokens[index..].iter().take(3).rev().map(|last| token.range().cover(last.range()));
            let spelled = spans.find_map(|span| Some((span, grammar.spelling_of(&source.text[span])?)));
            let (range, proper) =
                spelled.filter(|_| !is_attribute).unwrap_or((token.range(), &source.text[token.range()]));
            if matches!(proper, ")" | "]") {
                inside = inside.and_then(|open| words[open].inside);
            }
            words.push(Word { written: &source.text[range], proper, range, inside });
            if matches!(proper, "(" | "[") {
                inside = Some(words.len() - 1);
            }
        }
        Self(words)
    }

    /// Empty outside the text, also for an index that has wrapped.
    fn text(&self, index: usize) -> &str {
        self.0.get(index).map_or("", |word| word.proper)
    }

    fn touches_next(&self, index: usize) -> bool {
        let pair = self.0.get(index).zip(self.0.get(index.wrapping_add(1)));
        pair.is_some_and(|(word, next)| word.range.end() == next.range.start())
    }

    /// The proper spelling, with spaces where a word replaces a sign: `a&&b` becomes `a and b`.
    fn spaced(&self, index: usize) -> String {
        let (word, before) = (&self.0[index], index.wrapping_sub(1));
        let needs_room = is_word(word.proper) && !is_word(word.written);
        let room = |is_tight: bool| if is_tight && needs_room { " " } else { "" };
        let is_tight = self.touches_next(before)
            && self.text(before) != "("
            && self.0[before].proper == self.0[before].written;
        [room(is_tight), word.proper, room(self.touches_next(index))].concat()
    }

    fn is_among_arguments(&self, index: usize) -> bool {
        self.0[index].inside.is_some_and(|open| {
            let before = self.text(open.wrapping_sub(1));
            let is_callee = is_word(before) && !CONNECTIVES.contains(&before) && before != "not";
            self.text(open) == "[" || is_callee || matches!(before, ")" | "]")
        })
    }

    fn is_keyword_argument(&self, index: usize) -> bool {
        self.0[index].written == "="
            && self.is_among_arguments(index)
            && matches!(self.text(index.wrapping_sub(2)), "(" | ",")
    }

    /// The words from `index` on, in either direction, up to the end of its bracket, a comma or a connective.
    fn clause_from(&self, index: usize, step: isize) -> impl Iterator<Item = &Word<'w>> + Clone {
        let inside = self.0[index].inside;
        let indexes = std::iter::successors(Some(index), move |index| index.checked_add_signed(step)).skip(1);
        indexes.map_while(|index| self.0.get(index)).take_while(move |word| {
            word.inside > inside
                || word.inside == inside && word.proper != "," && !CONNECTIVES.contains(&word.proper)
        })
    }

    /// Whether the clause has one of `wanted` in that direction, outside any further brackets.
    fn clause_has(&self, index: usize, step: isize, wanted: &[&str]) -> bool {
        self.clause_from(index, step)
            .any(|word| word.inside == self.0[index].inside && wanted.contains(&word.proper))
    }

    /// Why the proper spelling might not mean what was written.
    fn ambiguity(&self, index: usize, is_condition: bool) -> Option<String> {
        let Word { written, proper, .. } = self.0[index];
        let is_reversed = || self.touches_next(index) && matches!(self.text(index + 1), "<" | ">");
        match proper {
            "==" if written == "=" && !is_reversed() => {
                let is_assignment = index == 1 && !is_condition
                    || self.clause_has(index, -1, COMPARISONS)
                    || self.clause_from(index, 1).any(|word| COMPARISONS.contains(&word.proper));
                is_assignment.then(|| "`=` looks like an assignment; write the expression alone".into())
            }
            // As a sign it binds more tightly than anything, and as a word more loosely than most.
            "not" if !is_word(written) && self.clause_has(index, 1, &[COMPARISONS, ARITHMETIC].concat()) => {
                Some(format!("it is unclear how far `{written}` reaches; write `not`, with brackets"))
            }
            _ => None,
        }
    }

    /// Whether this `%` ends a percentage. Python would run `5% - fee` as a remainder.
    fn is_percent_sign(&self, index: usize) -> bool {
        let before = index.wrapping_sub(1);
        let is_number = self.text(before).starts_with(|first: char| first.is_ascii_digit() || first == '.');
        is_number && self.touches_next(before) && !(self.touches_next(index) && is_word(self.text(index + 1)))
    }

    /// Whether the comma is one of those in a number such as `1,500,000.25`.
    fn groups_digits(&self, comma: usize) -> bool {
        let is_tight = |comma: usize| {
            self.text(comma) == "," && self.touches_next(comma.wrapping_sub(1)) && self.touches_next(comma)
        };
        let (mut first, mut last) = (comma, comma);
        while is_tight(first.wrapping_sub(2)) && comma - first <= 2 * MOST_GROUPS {
            first -= 2;
        }
        while is_tight(last + 2) && last - first <= 2 * MOST_GROUPS {
            last += 2;
        }
        let is_group = |text: &str| text.len() == 3 && is_digits(text);
        let (lead, tail) = (self.text(first.wrapping_sub(1)), self.text(last + 1));
        let (tail, fraction) = tail.split_once('.').unwrap_or((tail, "0"));
        // Between two comparisons, the comma may also separate two conditions.
        let is_between = || self.clause_has(first, -1, COMPARISONS) && self.clause_has(last, 1, COMPARISONS);
        is_tight(comma)
            && last - first < 2 * MOST_GROUPS
            && is_digits(lead)
            && lead.len() <= 3
            && !lead.starts_with('0')
            && (first + 1..last).step_by(2).all(|group| is_group(self.text(group)))
            && is_group(tail)
            && is_digits(fraction)
            && !is_between()
    }

    /// Whether a line that ends with this word plainly goes on in the next. A dash there may start a list item.
    fn continues_on_next_line(&self, index: usize, is_condition: bool) -> bool {
        let is_operator =
            |text| [CONNECTIVES, COMPARISONS, ARITHMETIC].iter().any(|kind| kind.contains(&text));
        let next = self.text(index + 1);
        self.0[index + 1].inside.is_none()
            && (is_operator(self.text(index))
                || is_operator(next) && !(is_condition && ARITHMETIC.contains(&next)))
    }
}
