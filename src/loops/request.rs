//! What a model is asked, and whether its server read all of that.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::message::{Message, as_text};
use crate::provider::Usage;
use crate::report::{Code, Problem};

/// No server cuts a prompt to fewer tokens, so a lower count is of another kind, such as one without its cached part.
const SHORTEST_CUT_PROMPT: u64 = 1000;

/// One call to a model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The whole chat, since the model has no memory.
    pub messages: Vec<Message>,
    /// The same as one text, for a model that takes no chat.
    pub prompt: String,
    /// The JSON Schema of the answer, for a provider's structured output. Code and tool calls have none.
    pub schema: Option<Arc<Value>>,
    /// How long to wait before the call.
    pub delay: Duration,
}

impl Request {
    pub(crate) fn of_chat(messages: Vec<Message>, delay: Duration) -> Self {
        Self { prompt: as_text(&messages).trim_end().into(), messages, schema: None, delay }
    }
}

impl From<&str> for Request {
    /// A chat of one message from the user.
    fn from(prompt: &str) -> Self {
        let messages = vec![Message::new("user", prompt)];
        Self { messages, prompt: prompt.into(), schema: None, delay: Duration::ZERO }
    }
}

impl Usage {
    /// A doubt if the server read fewer tokens than `prompt` can have. It read `known` for a part of it before.
    pub(crate) fn cut_of(self, prompt: &str, known: u64) -> Option<Problem> {
        let (read, least) = (self.input_tokens, least_tokens(prompt));
        let is_cut = (SHORTEST_CUT_PROMPT..least).contains(&read)
            || known.min(least) > SHORTEST_CUT_PROMPT && (1..known).contains(&read);
        let message = format!(
            "the server read {read} tokens of a prompt that has at least {}, so it was cut short; \
             raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama)",
            least.max(known),
        );
        is_cut.then(|| Problem::warning(Code::PromptCut, "", message))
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
