//! A `[[vocabulary]]` entry as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::calls::CallForms;
use super::facts::FactsSpec;
use super::fields::FieldWords;
use super::{Ending, Phrase, ProviderWords, endings, marks, phrases, template};
use crate::support::{Invalid, Strings};

/// Marks and phrases of replies. An entry may have any of the lists, and the lists of all entries add up.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct VocabularySpec {
    /// For replacing or disabling the entry.
    pub id: String,
    /// The marks around a model's reasoning.
    #[serde(default)]
    pub(super) reasoning: Vec<ReasoningSpec>,
    /// Headers and tokens that hold no data. In any mark, one `*` stands for a name.
    #[serde(default)]
    pub(super) markers: Vec<String>,
    /// Tokens with which a model ends its reply.
    #[serde(default)]
    pub(super) end_tokens: Vec<String>,
    /// Regexes, by what they show. They match whole words, in any letter case.
    #[serde(default)]
    pub(super) phrases: IndexMap<Phrase, Vec<String>>,
    /// Words that a backslash before them does not escape, as it would in `\times` and `\frac`.
    #[serde(default)]
    pub(super) latex_commands: Vec<String>,
    /// The signs of money, each with the codes of the currencies that it may stand for.
    #[serde(default)]
    pub(super) currencies: IndexMap<String, Vec<String>>,
    /// Providers' words for how a reply ended. Letter case and separators do not count.
    #[serde(default)]
    pub(super) finish_reasons: IndexMap<Ending, Vec<String>>,
    /// The words of numbers, dates and times.
    #[serde(default)]
    pub(super) facts: FactsSpec,
    /// Words in a document's keys and values.
    #[serde(default)]
    pub(super) fields: FieldWords,
    /// The forms of tool calls.
    #[serde(default)]
    pub(super) calls: CallForms,
    /// The keys and the types in providers' replies and lists of tools.
    #[serde(default)]
    pub(super) providers: ProviderWords,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReasoningSpec {
    /// Left out if only the end is marked.
    pub open: Option<Strings>,
    /// With no opener before it, all that precedes it is reasoning, unless it is also an end token.
    pub close: Strings,
}

impl VocabularySpec {
    pub(super) fn faults(&self) -> Vec<Invalid> {
        let mut faults = Vec::new();
        let mut check = |keys: &[&str], items: &[String], fault: &dyn Fn(&str) -> Option<String>| {
            for (index, item) in items.iter().enumerate() {
                let keys = keys.iter().map(|key| key.to_string()).chain([index.to_string()]);
                faults.extend(
                    fault(item).map(|message| Invalid { keys: keys.collect(), ..Invalid::from(message) }),
                );
            }
        };
        check(&["markers"], &self.markers, &marks::fault_of);
        check(&["end_tokens"], &self.end_tokens, &marks::fault_of);
        check(&["latex_commands"], &self.latex_commands, &|word| {
            let is_word = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
            (!is_word).then(|| "give two or more letters, with no backslash".into())
        });
        for (index, ReasoningSpec { open, close }) in self.reasoning.iter().enumerate() {
            for (key, marks) in [("open", open.as_ref()), ("close", Some(close))] {
                let marks = marks.map_or(&[][..], Strings::all);
                check(&["reasoning", &index.to_string(), key], marks, &marks::fault_of);
            }
        }
        for (sign, codes) in &self.currencies {
            let is_mark = |mark: &str| !mark.is_empty() && !mark.contains(char::is_numeric);
            let why = || "give a sign and codes with no digits in them".into();
            check(&["currencies", sign], codes, &|code| (!is_mark(sign) || !is_mark(code)).then(why));
        }
        for (phrase, patterns) in &self.phrases {
            check(&["phrases", &key_of(phrase)], patterns, &phrases::fault_of);
        }
        for (ending, words) in &self.finish_reasons {
            check(&["finish_reasons", &key_of(ending)], words, &endings::fault_of);
        }
        for (path, marks, needs) in self.calls.marks() {
            let keys: Vec<_> = ["calls"].into_iter().chain(path.split('.')).collect();
            check(&keys, marks, &|mark| template::fault_of(mark, needs));
        }
        faults.extend(self.facts.faults());
        faults
    }
}

/// The TOML key of a variant.
fn key_of(variant: &impl std::fmt::Debug) -> String {
    crate::support::spelling::snake_case(&format!("{variant:?}"))
}
