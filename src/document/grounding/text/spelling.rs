//! A text's letters and digits alone, in which another is found whatever its case, spacing and punctuation.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use unicode_normalization::UnicodeNormalization;

use crate::vocabulary::facts::tokens::{Kind, Token};

pub(in crate::document::grounding) struct Spelling {
    pub letters: String,
    /// Where each token starts in `letters`, and where the last one ends.
    starts: Vec<usize>,
}

/// Latin accents, which capitals and scans often lack, and the selectors of emoji.
fn is_ornament(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' | '-')
}

impl Spelling {
    pub fn of(tokens: &[Token<'_>]) -> Self {
        let (mut letters, mut starts) = (String::new(), Vec::with_capacity(tokens.len() + 1));
        for Token { text, kind, .. } in tokens {
            starts.push(letters.len());
            match kind {
                Kind::Mark if !text.starts_with(char::is_alphanumeric) => {}
                _ if text.is_ascii() => letters.extend(text.split('-')),
                // By way of capitals, `ß` is `ss`.
                _ => letters.extend(
                    text.nfkd()
                        .filter(|c| !is_ornament(*c))
                        .flat_map(char::to_uppercase)
                        .flat_map(char::to_lowercase),
                ),
            }
        }
        starts.push(letters.len());
        Self { letters, starts }
    }

    pub fn of_tokens(&self, tokens: Range<usize>) -> &str {
        &self.letters[self.starts[tokens.start]..self.starts[tokens.end]]
    }

    /// For each of `keys`, the runs of whole tokens that spell it. A script without spaces has no whole words.
    pub fn find(&self, keys: &[&str], tokens: &[Token<'_>]) -> Vec<Vec<Range<usize>>> {
        let mut found = vec![Vec::new(); keys.len()];
        // It is used once, so a DFA would cost more to build than it saves.
        let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(keys);
        // It fails only beyond billions of letters, and then nothing is found.
        let Some(searcher) = built.ok().filter(|_| !keys.is_empty()) else { return found };
        let mut token_at = Vec::with_capacity(self.letters.len());
        self.starts.iter().skip(1).enumerate().for_each(|(at, end)| token_at.resize(*end, at as u32));
        for hit in searcher.find_overlapping_iter(&self.letters).filter(|hit| !hit.is_empty()) {
            let (first, last) = (token_at[hit.start()] as usize, token_at[hit.end() - 1] as usize);
            if (self.starts[first] == hit.start() || tokens[first].kind == Kind::Unspaced)
                && (self.starts[last + 1] == hit.end() || tokens[last].kind == Kind::Unspaced)
            {
                found[hit.pattern()].push(first..last + 1);
            }
        }
        found
    }
}
