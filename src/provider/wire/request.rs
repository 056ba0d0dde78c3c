//! What a client's request asks of the reply.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Api, text_of};
use crate::provider::keys::in_value;
use crate::support::subschemas::items;
use crate::vocabulary::ProviderWords;

/// Each field is parsed only when it is asked for, since the messages may be megabytes long.
pub(crate) struct ClientRequest<'r> {
    fields: IndexMap<String, &'r RawValue>,
}

/// Which calls a request allows.
#[derive(serde::Deserialize)]
pub(crate) struct ToolChoice {
    pub is_required: bool,
    /// The only tools that may be called. It is empty for `none`.
    pub only: Option<Vec<String>>,
    pub is_single: bool,
}

impl<'r> ClientRequest<'r> {
    pub fn parse(body: &'r [u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(body).map(|fields| Self { fields })
    }

    pub fn written(&self, name: &str) -> Option<&'r RawValue> {
        self.fields.get(name).copied().filter(|field| field.get() != "null")
    }

    fn field(&self, name: &str) -> serde_json::Result<Value> {
        self.written(name).map_or(Ok(Value::Null), |field| serde_json::from_str(field.get()))
    }

    /// The list of tools, and the form of the `api` that it belongs to.
    pub fn tools(&self, api: Api) -> (Option<&'r RawValue>, Api) {
        match (self.written("tools"), self.written("functions")) {
            (None, functions @ Some(_)) if api == Api::Chat => (functions, Api::Functions),
            (tools, _) => (tools, api),
        }
    }

    pub fn is_stream(&self) -> bool {
        self.written("stream").is_some_and(|stream| stream.get() == "true")
    }

    pub fn has_several_choices(&self) -> bool {
        self.field("n").is_ok_and(|count| count.as_f64() > Some(1.0))
    }

    /// The schema of the reply's content. In JSON mode, that is any object or list.
    pub fn schema(&self, words: &ProviderWords) -> serde_json::Result<Option<Value>> {
        let mut formats = json!({});
        for name in words.request_schema_keys.iter().flat_map(|key| &key.steps[0]) {
            if self.fields.contains_key(name) && formats.get(name).is_none() {
                formats[name] = self.field(name)?;
            }
        }
        let is_json =
            formats["response_format"]["type"].as_str().is_some_and(|kind| kind.starts_with("json"));
        match in_value(&words.request_schema_keys, &formats).next() {
            Some(Value::String(text)) => serde_json::from_str(text).map(Some),
            Some(schema) => Ok(Some(schema.clone())),
            None => Ok(is_json.then(|| json!({"type": ["object", "array"]}))),
        }
    }

    pub fn tool_choice(&self, api: Api) -> serde_json::Result<ToolChoice> {
        let choice = self.field(if api == Api::Functions { "function_call" } else { "tool_choice" })?;
        let name_in = |tool: &Value| {
            [tool, &tool["function"], &tool["custom"]]
                .into_iter()
                .find_map(|at| at["name"].as_str())
                .map(Into::into)
        };
        let (allowed, name) = (&choice["allowed_tools"], name_in(&choice));
        let mode = [&choice, &allowed["mode"], &choice["type"]].into_iter().find_map(Value::as_str);
        Ok(ToolChoice {
            is_required: name.is_some() || matches!(mode, Some("required" | "any")),
            only: match (mode, name) {
                (Some("none"), _) => Some(Vec::new()),
                (_, Some(name)) => Some(vec![name]),
                _ => allowed.get("tools").map(|tools| items(tools).filter_map(name_in).collect()),
            },
            is_single: api == Api::Functions
                || self.field("parallel_tool_calls")? == false
                || choice["disable_parallel_tool_use"] == true,
        })
    }

    /// The text of a last message that is the model's own. Some servers let the reply go on from it.
    pub fn prefill(&self) -> Option<String> {
        let messages: Vec<&RawValue> = serde_json::from_str(self.written("messages")?.get()).ok()?;
        let last: Value = serde_json::from_str(messages.last()?.get()).ok()?;
        (last["role"] == "assistant").then(|| text_of(&last["content"]))
    }

    /// The same request with more `turns` after its messages.
    pub fn with_turns(&self, turns: &[impl Serialize]) -> serde_json::Result<Vec<u8>> {
        let mut messages: Vec<&RawValue> =
            serde_json::from_str(self.written("messages").map_or("[]", RawValue::get))?;
        let turns: Vec<_> = turns.iter().map(to_raw_value).collect::<Result<_, _>>()?;
        messages.extend(turns.iter().map(AsRef::as_ref));
        let (messages, mut fields) = (to_raw_value(&messages)?, self.fields.clone());
        fields.insert("messages".into(), &messages);
        serde_json::to_vec(&fields)
    }
}
