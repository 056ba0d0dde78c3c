//! What a provider's `finish_reason` says about a reply.

use foldhash::HashMap;

use super::VocabularySpec;

/// How a reply ended. Where the parts of a reason differ, the one listed last here counts.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    #[serde(skip)]
    NotGiven,
    /// No entry has the reason, so it is no proof that the reply finished.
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
            None => Ending::Unknown,
        };
        reason.and_then(|reason| parts(reason).map(meaning).max()).unwrap_or(Ending::NotGiven)
    }
}
