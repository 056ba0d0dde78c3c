//! A whole response, and the edits that mend it. All that an edit does not name stays.

use serde_json::{Map, Value, json};

use super::verbatim::{Unquoted, quote};
use super::{Api, set_text, text_of};
use crate::provider::events::Assembler;
use crate::provider::keys::in_value;
use crate::support::subschemas::items;
use crate::vocabulary::{Ending, Vocabulary};

const INPUTS: &[&str] = &["content", "*", "input"];
const ARGUMENTS: &[&str] = &["choices", "*", "message", "tool_calls", "*", "function", "arguments"];

/// In its body the arguments of every call are text, even where the API has an object.
pub(crate) struct Response {
    api: Api,
    body: Value,
    /// Its calls are not in the form that a client expects, so they must be written again.
    pub is_irregular: bool,
}

/// One reply of the model. A response has several if the request asks for them.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'r> {
    api: Api,
    /// The message with its finish reason.
    pub whole: &'r Value,
    message: &'r Value,
}

/// What the client gets in place of a choice's own text and calls.
#[derive(Default)]
pub(crate) struct Edit {
    /// `None` leaves the text as it is.
    pub text: Option<String>,
    /// In a stream, the blocks from this index on follow `text` as they are.
    pub kept_from: Option<u64>,
    /// Made by [`Choice::write_call`].
    pub calls: Vec<Value>,
    /// `None` leaves the finish reason as it is.
    pub finish_reason: Option<&'static str>,
}

impl Response {
    /// `None` if it is no response of this API.
    pub fn parse(api: Api, text: &[u8]) -> Option<Self> {
        let mut response = Self::new(api, serde_json::from_slice(text).ok()?, false)?;
        let calls = response.choices().into_iter().flat_map(Choice::calls);
        let are_texts: Vec<_> = calls.filter_map(|call| Some(arguments_of(call)?.is_string())).collect();
        response.is_irregular = are_texts.contains(&(api == Api::Messages));
        if are_texts.contains(&false) || api == Api::Messages {
            let path = if api == Api::Messages { INPUTS } else { ARGUMENTS };
            quote(&mut response.body, serde_json::from_slice(text).ok()?, path);
        }
        Some(response)
    }

    /// `None` if the events do not add up to a response of this API.
    pub fn assembled(api: Api, events: Assembler) -> Option<Self> {
        let (is_irregular, mut body) = (events.is_irregular, events.finish());
        // Arguments that went to another block would leave their call with none.
        if items(&body["content"]).any(|block| block.get("input").is_some() && block.get("name").is_none()) {
            return None;
        }
        let blocks = body.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
        for input in blocks.filter_map(|block| block.get_mut("input")) {
            // A stream has no delta for a call that has no arguments.
            match input.as_str() {
                Some("") => *input = "{}".into(),
                Some(_) => {}
                None => *input = input.to_string().into(),
            }
        }
        Self::new(api, body, is_irregular)
    }

    fn new(api: Api, body: Value, is_irregular: bool) -> Option<Self> {
        let response = Self { api, body, is_irregular };
        let (choices, has_blocks) = (response.choices(), response.body["content"].is_array());
        let is_sound = !choices.is_empty() && choices.iter().all(|choice| choice.message.is_object());
        (is_sound && (api != Api::Messages || has_blocks)).then_some(response)
    }

    pub fn choices(&self) -> Vec<Choice<'_>> {
        let Self { api, ref body, .. } = *self;
        match api {
            Api::Messages => vec![Choice { api, whole: body, message: body }],
            _ => items(&body["choices"]).map(|whole| Choice { api, ..Choice::of_chat(whole) }).collect(),
        }
    }

    pub fn usage(&self) -> &Value {
        &self.body["usage"]
    }

    /// The body with an edit, or none, for each choice.
    pub fn edited(mut self, edits: Vec<Option<Edit>>, usage: &Value) -> serde_json::Result<Vec<u8>> {
        if usage.is_object() {
            self.body["usage"] = usage.clone();
        }
        for (index, edit) in edits.into_iter().enumerate() {
            match (edit, self.api) {
                (None, _) => {}
                (Some(edit), Api::Messages) => edit_blocks(&mut self.body, edit),
                (Some(edit), api) => edit_choice(api, &mut self.body["choices"][index], edit),
            }
        }
        serde_json::to_vec(&Unquoted(&self.body, if self.api == Api::Messages { INPUTS } else { &["*"] }))
    }
}

fn edit_choice(api: Api, choice: &mut Value, Edit { text, calls, finish_reason, .. }: Edit) {
    finish_reason.into_iter().for_each(|reason| choice["finish_reason"] = reason.into());
    let Some(message) = choice["message"].as_object_mut() else { return };
    text.into_iter().for_each(|text| set_text(message.entry("content").or_insert(Value::Null), text));
    set_calls(api, message, calls);
}

/// In a message or a delta of the chat API.
pub(super) fn set_calls(api: Api, message: &mut Map<String, Value>, mut calls: Vec<Value>) {
    message.retain(|key, _| key != "tool_calls" && key != "function_call");
    match calls.first_mut() {
        Some(call) if api == Api::Functions => {
            _ = message.insert("function_call".into(), call["function"].take())
        }
        Some(_) => _ = message.insert("tool_calls".into(), calls.into()),
        None => {}
    }
}

fn edit_blocks(body: &mut Value, Edit { text, calls, finish_reason, .. }: Edit) {
    finish_reason.into_iter().for_each(|reason| set_stop_reason(body, reason));
    text.into_iter().for_each(|text| set_text(&mut body["content"], text));
    let (Some(blocks), mut calls) = (body["content"].as_array_mut(), calls.into_iter()) else { return };
    blocks
        .retain_mut(|block| block["type"] != "tool_use" || calls.next().map(|call| *block = call).is_some());
    blocks.extend(calls);
}

/// In a message, or in the delta of one.
pub(super) fn set_stop_reason(message: &mut Value, reason: &str) {
    message["stop_reason"] = reason.into();
    message.get_mut("stop_sequence").map(Value::take);
}

fn function_of(call: &Value) -> &Value {
    ["function", "custom"]
        .iter()
        .find_map(|key| call.get(key).filter(|inner| inner.is_object()))
        .unwrap_or(call)
}

fn arguments_of(call: &Value) -> Option<&Value> {
    function_of(call).get("arguments").or(function_of(call).get("input"))
}

impl<'r> Choice<'r> {
    pub fn of_chat(whole: &'r Value) -> Self {
        Self { api: Api::Chat, whole, message: &whole["message"] }
    }

    pub fn text(self) -> String {
        text_of(&self.message["content"])
    }

    /// The text after the last use of a tool that the provider runs. What came before only led up to that.
    pub fn last_text(self) -> String {
        let Some(parts) = self.message["content"].as_array() else { return self.text() };
        let is_result = |part: &Value| part.get("tool_use_id").is_some();
        parts
            .rsplit(is_result)
            .next()
            .into_iter()
            .flatten()
            .filter_map(|part| part["text"].as_str())
            .collect()
    }

    /// Leaves the blocks that follow a leaked call out of a stream's `edit`, since they may have citations.
    pub fn keep_last_blocks(self, edit: &mut Edit) {
        let Some(text) = edit.text.as_mut().filter(|_| !edit.calls.is_empty()) else { return };
        let blocks = self.message["content"].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate();
        for (index, own) in blocks.rev().filter_map(|(index, block)| Some((index, block["text"].as_str()?))) {
            let Some(before) = text.strip_suffix(own).filter(|_| !own.trim().is_empty()) else { break };
            text.truncate(before.len());
            edit.kept_from = Some(index as u64);
        }
    }

    /// Those that the server has parsed.
    pub fn calls(self) -> Vec<&'r Value> {
        match (self.api, Vec::from_iter(items(&self.message["tool_calls"]))) {
            (Api::Messages, _) => {
                items(&self.message["content"]).filter(|block| block["type"] == "tool_use").collect()
            }
            (_, calls) if calls.is_empty() => {
                self.message.get("function_call").into_iter().filter(|call| call.is_object()).collect()
            }
            (_, calls) => calls,
        }
    }

    pub fn finish_reason(self) -> Option<&'r str> {
        self.whole[if self.api == Api::Messages { "stop_reason" } else { "finish_reason" }].as_str()
    }

    /// Whether it tells the client by itself that it is no answer, since it was cut off or refused.
    pub fn is_unfinished(self, vocabulary: &Vocabulary) -> bool {
        matches!(vocabulary.endings.meaning(self.finish_reason()), Ending::CutOff | Ending::Refused)
            || self.message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty())
    }

    pub fn has_media(self, vocabulary: &Vocabulary) -> bool {
        in_value(&vocabulary.providers.media_keys, self.message).any(|media| *media != json!([]))
    }

    /// The message as a later request has it.
    pub fn as_turn(self) -> Value {
        let mut message = match self.api {
            Api::Messages => serde_json::to_value(Unquoted(self.message, INPUTS)).unwrap_or_default(),
            _ => self.message.clone(),
        };
        // Only a stream numbers its calls, and a server may refuse the key.
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        calls.filter_map(Value::as_object_mut).for_each(|call| _ = call.shift_remove("index"));
        message
    }

    /// The finish reason of a reply that is complete.
    pub fn finished(self, has_calls: bool) -> &'static str {
        match (self.api, has_calls) {
            (Api::Chat, true) => "tool_calls",
            (Api::Functions, true) => "function_call",
            (Api::Messages, true) => "tool_use",
            (Api::Messages, false) => "end_turn",
            (_, false) => "stop",
        }
    }

    /// A call that a client reads as `name` with `arguments`. It is the server's `own`, wherever that is right.
    pub fn write_call(self, own: Option<&Value>, name: &str, arguments: &Value, is_free_text: bool) -> Value {
        let inner_key = if is_free_text { "custom" } else { "function" };
        let mut call = match own.filter(|own| own.is_object()) {
            Some(own) if self.api == Api::Messages || own[inner_key].is_object() => own.clone(),
            _ if self.api == Api::Messages => json!({"type": "tool_use"}),
            Some(own) if own.get("name").is_some() => json!({inner_key: own}),
            own => json!({"id": own.map(|own| &own["id"]), inner_key: {}}),
        };
        if self.api != Api::Functions && call["id"].as_str().is_none_or(str::is_empty) {
            let prefix = if self.api == Api::Messages { "toolu_" } else { "call_" };
            call["id"] = prefix
                .chars()
                .chain(std::iter::repeat_with(fastrand::alphanumeric).take(24))
                .collect::<String>()
                .into();
        }
        if self.api == Api::Chat {
            call["type"] = inner_key.into();
        }
        let key = if self.api == Api::Messages || is_free_text { "input" } else { "arguments" };
        let function = if self.api == Api::Messages { &mut call } else { &mut call[inner_key] };
        function["name"] = name.into();
        if is_free_text && self.api != Api::Messages {
            function[key] = arguments["input"].clone();
        } else if !function[key].as_str().is_some_and(|text| Self::reads_as(text, arguments)) {
            function[key] = arguments.to_string().into();
        }
        call
    }

    /// Whether these are the server's own calls.
    pub fn has_calls(self, calls: &[Value]) -> bool {
        match self.api {
            Api::Functions => self.calls().into_iter().map(function_of).eq(calls.iter().map(function_of)),
            _ => self.calls().into_iter().eq(calls),
        }
    }

    /// Whether a client's JSON parser gets `value` from `text`.
    pub fn reads_as(text: &str, value: &Value) -> bool {
        serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value)
    }
}

/// Adds each count in `more` to the one in the same place of `total`.
pub(crate) fn add_usage(total: &mut Value, more: &Value) {
    match (&mut *total, more) {
        (Value::Object(total), Value::Object(more)) => {
            more.iter().for_each(|(name, count)| add_usage(total.entry(name).or_insert(Value::Null), count))
        }
        (Value::Number(own), Value::Number(more)) => {
            *total = match own.as_u64().zip(more.as_u64()) {
                Some((own, more)) => own.saturating_add(more).into(),
                None => own.as_f64().zip(more.as_f64()).map(|(own, more)| own + more).into(),
            }
        }
        (_, Value::Null) => {}
        _ => *total = more.clone(),
    }
}
