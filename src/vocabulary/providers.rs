//! The keys and the types with which providers wrap replies and list tools.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::spelling::snake_case;

macro_rules! lists {
    ($($(#[$doc:meta])* $list:ident: $item:ty,)*) => {
        /// The words of providers' APIs. A key may be a path such as `choices.0.message`, and a key in
        /// `camelCase` also stands for its `snake_case`.
        #[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct ProviderWords {
            $($(#[$doc])* pub $list: Vec<$item>,)*
        }

        impl ProviderWords {
            pub(super) fn of(specs: &[&super::VocabularySpec]) -> Self {
                Self { $($list: specs.iter().flat_map(|spec| spec.providers.$list.clone()).collect(),)* }
            }
        }
    };
}

lists! {
    /// JSON that has all the keys of one of these lists is a provider's reply, and not a model's own words.
    /// `role=assistant` also asks for a value.
    signs: Vec<Key>,
    /// The keys under which a reply holds its next layer or its blocks.
    layer_keys: Key,
    /// The keys under which it holds several replies to choose from.
    choice_keys: Key,
    /// The keys of a finish reason.
    finish_keys: Key,
    /// If one of these holds, such as `done=false`, the reply has not ended.
    unfinished_keys: Key,
    /// If one of these holds, a message only says what the model is about to do.
    interim_keys: Key,
    /// The keys that say why a request was refused.
    refusal_keys: Key,
    /// The keys of an error.
    error_keys: Key,
    /// If one of these holds, the body itself is an error.
    error_signs: Key,
    /// In an error, the keys of its HTTP status or its name.
    error_code_keys: Key,
    /// In an error, the keys of the upstream provider's own message.
    error_cause_keys: Key,
    /// The names of errors that stand for the status 429.
    rate_limit_errors: String,
    /// The names of errors that stand for the status 503.
    server_errors: String,
    /// The names of errors that say that a quota is used up.
    quota_errors: String,
    /// The names of errors that say that a content filter refused.
    filter_errors: String,
    /// The keys of the model's text.
    text_keys: Key,
    /// The keys of its reasoning.
    reasoning_keys: Key,
    /// If one of these holds, a block is reasoning whatever its type.
    reasoning_signs: Key,
    /// The keys of the count of tokens.
    usage_keys: Key,
    /// In that count, the first of these lists that has a number adds up to the tokens of the prompt.
    input_tokens: Vec<Key>,
    /// The same for the tokens of the reply.
    output_tokens: Vec<Key>,
    /// The roles of a message that a model wrote.
    roles: String,
    /// The types of a block that holds reasoning.
    reasoning_types: String,
    /// The types of a call for the caller to run.
    call_types: String,
    /// The types of a tool or a call that has free text for its input.
    free_text_types: String,
    /// The types of a block for a tool that the provider runs.
    hosted_types: String,
    /// The types of a block that waits for the caller, but calls none of the caller's tools.
    request_types: String,
    /// The ends of the types of blocks that answer such a request.
    result_types: String,
    /// The keys of the id that a request shares with its result.
    request_id_keys: Key,
    /// The keys under which a stream's event holds the whole reply so far.
    event_body_keys: Key,
    /// The keys under which an event holds a new block.
    event_block_keys: Key,
    /// For each text that a block grows by: its key in the event's `delta`, and then in the block if that differs.
    block_delta_keys: Vec<String>,
    /// The keys of the texts that the message of a chat completion grows by.
    message_delta_keys: String,
    /// The keys of a request's schema for the reply, which `serve` checks the reply against.
    request_schema_keys: Key,
    /// The keys under which a message answers with something other than text.
    media_keys: Key,
    /// The keys under which a tool or a response format holds a schema, or the next layer around one.
    envelope_keys: String,
    /// The keys under which a request, a group or one tool holds the next layer of a list of tools.
    tool_keys: Key,
    /// The keys of a tool's schema.
    schema_keys: Key,
    /// The starts of the types of tools that a provider defines, and the caller runs.
    client_tool_types: String,
}

/// A path of keys and indices, perhaps with the value that it must lead to.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub(crate) struct Key {
    /// Each in its one or two spellings.
    pub steps: Vec<Vec<String>>,
    pub value: Option<String>,
}

impl From<String> for Key {
    fn from(written: String) -> Self {
        let (path, value) = written.split_once('=').unzip();
        let spellings = |step: &str| [step.into(), snake_case(step)].into_iter().dedup().collect();
        let steps = path.unwrap_or(&written).split('.').map(spellings).collect();
        Self { steps, value: value.map(Into::into) }
    }
}
