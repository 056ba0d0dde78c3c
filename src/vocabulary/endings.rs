//! What a provider's `finish_reason` says about a reply.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::VocabularySpec;

/// How a reply ended. If a reason has several parts, as `stop: SAFETY` does, the worst counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    #[serde(skip)]
    NotGiven,
    /// The vocabulary lacks this reason, so the reply may not have finished.
    #[serde(skip)]
    Unknown,
    /// The model ended the reply itself.
    Finished,
    /// A limit ended it.
    CutOff,
    /// The server broke off.
    Failed,
    /// The model or a filter refused.
    Refused,
}

pub(crate) struct Endings(HashMap<String, Ending>);

fn folded(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of `FinishReason.STOP` or `content_filter: RECITATION`.
fn parts(reason: &str) -> impl Iterator<Item = String> {
    reason.split(['.', ':', '(', ',', ';', '=', '/']).map(folded).filter(|part| !part.is_empty())
}

pub(super) fn fault_of(reason: &str) -> Option<String> {
    (parts(reason).count() != 1)
        .then(|| "give one word, such as `max_tokens`, with no prefix or suffix".into())
}

impl Endings {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let lists = specs.iter().flat_map(|spec| &spec.finish_reasons);
        Self(lists.flat_map(|(ending, words)| words.iter().map(|word| (folded(word), *ending))).collect())
    }

    pub fn meaning(&self, reason: Option<&str>) -> Ending {
        let meaning = |part: String| match self.0.get(&part) {
            Some(ending) => *ending,
            // A missing reason that was turned into text on its way here.
            None if part == "none" || part == "null" => Ending::NotGiven,
            None => self.of_joined(&part).unwrap_or(Ending::Unknown),
        };
        reason.and_then(|reason| parts(reason).map(meaning).max()).unwrap_or(Ending::NotGiven)
    }

    /// A client that adds up a stream's chunks makes `lengthlength` of a reason that came twice.
    fn of_joined(&self, mut rest: &str) -> Option<Ending> {
        let mut worst = None;
        while !rest.is_empty() {
            let starts = self.0.iter().filter(|(word, _)| rest.starts_with(*word));
            let (word, ending) = starts.max_by_key(|(word, _)| word.len())?;
            (worst, rest) = (worst.max(Some(*ending)), &rest[word.len()..]);
        }
        worst
    }

    /// Of the reasons that several layers of a reply give, the worst: `length` over `stop`.
    pub fn worst<'r>(&self, reasons: impl IntoIterator<Item = &'r str>) -> Option<&'r str> {
        reasons.into_iter().max_by_key(|reason| {
            let ending = self.meaning(Some(reason));
            (!matches!(ending, Ending::NotGiven | Ending::Finished), ending)
        })
    }
}
