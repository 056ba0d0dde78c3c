//! Ordinary words in the keys and values of documents, which decide whether a schema repair is safe.

use schemars::JsonSchema;
use serde::Deserialize;

use super::VocabularySpec;

/// Words in a document's keys and values, in lower case.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FieldWords {
    /// Values that mean "nothing", such as `none`. Such a value is never made the one item of a list.
    pub empty_values: Vec<String>,
    /// Keys such as `name`. Where a string is wanted, `name: Ada Byron` is an object, and not a text with a colon.
    pub common_keys: Vec<String>,
    /// A key with one of these in it is a field for a currency.
    currency_keys: Vec<String>,
}

impl FieldWords {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let all = |list: fn(&Self) -> &[String]| {
            specs.iter().flat_map(|spec| list(&spec.fields)).map(|word| word.to_lowercase()).collect()
        };
        Self {
            empty_values: all(|words| &words.empty_values),
            common_keys: all(|words| &words.common_keys),
            currency_keys: all(|words| &words.currency_keys),
        }
    }

    pub fn is_for_currency(&self, key: &str) -> bool {
        let key = key.to_lowercase();
        self.currency_keys.iter().any(|word| key.contains(word))
    }
}
