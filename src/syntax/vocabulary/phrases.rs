//! Finds the phrases that show what a model meant by its talk and its comments.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use regex::Regex;

use super::VocabularySpec;
use crate::support::rule_file::regex;

/// What a phrase shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phrase {
    /// The model will not do what was asked.
    Refusal,
    /// After a refusal, it gives something all the same.
    Concession,
    /// Part of the data is left out.
    Omission,
    /// In a comment that has the place of a last entry: more may be left out.
    More,
    /// The model addresses its reader.
    Talk,
    /// What follows is the answer.
    Label,
    /// As a heading: what follows is about the answer.
    Remark,
    /// What follows is made up, to show a form.
    Example,
    /// The model did not find what was asked for.
    Lack,
    /// What precedes is wrong.
    Correction,
    /// What precedes may be wrong.
    Doubt,
    /// As a whole value: a blank that is yet to be filled in.
    Placeholder,
    /// As a whole key: one of a message about the request.
    ErrorKey,
    /// In a string: the `<` or `[` mark that starts another field, up to the end of its name.
    FieldMark,
}

/// Anywhere but between two ASCII letters or digits: Chinese has no spaces between its words.
const WORD_EDGE: &str = r"(?-u:\b{start-half}|\b{end-half})";

pub(crate) struct Phrases(HashMap<Phrase, Patterns>);

#[derive(Default)]
struct Patterns {
    sources: Vec<String>,
    compiled: OnceLock<Vec<Regex>>,
}

fn any_of(patterns: &[String]) -> Result<Regex, String> {
    regex(&format!("(?im){WORD_EDGE}(?:(?:{})){WORD_EDGE}", patterns.join(")|(?:")))
}

pub(super) fn fault_of(pattern: &str) -> Option<String> {
    match regex(pattern).and_then(|_| any_of(&[pattern.into()])) {
        Ok(compiled) => compiled.is_match("").then(|| "this pattern matches empty text".into()),
        Err(why) => Some(why),
    }
}

impl Patterns {
    /// One regex for all is quickest. Patterns that are too large together, or share a group's name, stay apart.
    fn compile(&self) -> Vec<Regex> {
        let apart = |_| self.sources.chunks(1).flat_map(any_of).collect();
        any_of(&self.sources).map_or_else(apart, |joined| vec![joined])
    }
}

impl Phrases {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let mut all = HashMap::<Phrase, Patterns>::default();
        for (phrase, patterns) in
            specs.iter().flat_map(|spec| &spec.phrases).filter(|(_, list)| !list.is_empty())
        {
            all.entry(*phrase).or_default().sources.extend_from_slice(patterns);
        }
        Self(all)
    }

    /// Where `text` has such a phrase.
    pub fn find(&self, phrase: Phrase, text: &str) -> Option<Range<usize>> {
        let patterns = self.0.get(&phrase).filter(|_| !text.trim_ascii().is_empty())?;
        let compiled = patterns.compiled.get_or_init(|| patterns.compile());
        compiled.iter().find_map(|regex| regex.find(text)).map(|found| found.range())
    }

    pub fn has(&self, phrase: Phrase, text: &str) -> bool {
        self.find(phrase, text).is_some()
    }
}
