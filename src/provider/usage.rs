//! The count of tokens that a reply used.

use serde::{Deserialize, Serialize};

use super::keys;
use crate::tree::Node;
use crate::vocabulary::{Key, ProviderWords};

/// Tokens, as the provider counted them: 0 where it did not say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Those of the prompts, cached or not.
    pub input_tokens: u64,
    /// Those of the replies, with their reasoning.
    pub output_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

impl Usage {
    pub(crate) fn read(usage: &Node<'_>, words: &ProviderWords) -> Self {
        let sum = |terms: &Vec<Key>| {
            keys::all(terms, usage).filter_map(|count| count.to_value().as_u64()).reduce(u64::saturating_add)
        };
        let first = |sums: &[Vec<Key>]| sums.iter().find_map(sum).unwrap_or(0);
        Self { input_tokens: first(&words.input_tokens), output_tokens: first(&words.output_tokens) }
    }
}
