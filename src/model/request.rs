//! What a model is asked, and what its answer cost.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::{Code, Problem};

/// No server cuts a prompt to fewer tokens, so a lower count is of another kind, such as one without its cached part.
const SHORTEST_CUT_PROMPT: u64 = 1000;

/// One turn of a chat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Such as `system`, `user` or `assistant`.
    pub role: String,
    /// The text.
    pub content: String,
}

impl Message {
    /// A turn of `role`.
    pub fn new(role: impl Into<String>, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into() }
    }
}

/// One call to a model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The whole chat, since the model has no memory.
    pub messages: Vec<Message>,
    /// The same as one text, for a model that takes no chat.
    pub prompt: String,
    /// The JSON Schema of the answer, for a provider's structured output.
    pub schema: Arc<Value>,
    /// How long to wait before the call.
    pub delay: Duration,
}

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
    /// Reads the `usage` of a chat completion, of a response, or of a message of Anthropic's.
    #[cfg(any(feature = "model", feature = "python"))]
    pub(crate) fn read(usage: &Value) -> Self {
        let sum =
            |keys: &[&str]| keys.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
        let input = sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
        Self {
            input_tokens: usage["prompt_tokens"].as_u64().unwrap_or(input),
            output_tokens: usage["completion_tokens"].as_u64().unwrap_or(sum(&["output_tokens"])),
        }
    }

    /// A doubt if the server read fewer tokens than `prompt` can have. It read `known` for a part of it before.
    pub(crate) fn cut_of(self, prompt: &str, known: u64) -> Option<Problem> {
        let least = least_tokens(prompt);
        let is_cut = (SHORTEST_CUT_PROMPT..least).contains(&self.input_tokens)
            || known > SHORTEST_CUT_PROMPT
                && least > SHORTEST_CUT_PROMPT
                && (1..known).contains(&self.input_tokens);
        let message = || {
            format!(
                "the server read {} tokens of a prompt that has at least {}, so it was cut short; \
                 raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama)",
                self.input_tokens,
                least.max(known),
            )
        };
        is_cut.then(|| Problem::warning(Code::PromptCut, "", message()))
    }
}

/// Tokenizers do not join words, or more than three digits, or more than a few signs of an unspaced script.
fn least_tokens(text: &str) -> u64 {
    let of_word = |word: &str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let signs = word.chars().filter(|c| *c >= '\u{2e80}').count();
        (digits.div_ceil(3) + signs / 2).max(1)
    };
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    // Some do join `it` and `'s`.
    (words.map(of_word).sum::<usize>() * 9 / 10) as u64
}
