//! Between JSON text and the crate's types, with the errors that JavaScript sees.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use crate::api::Code;
use crate::{Error, Fault, Message, Problem, Reply, Request};

/// It is thrown as a string of JSON, which tells it from a crash.
pub struct Thrown(Value);

pub(super) type Result<T> = std::result::Result<T, Thrown>;

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        let faults = match &error {
            Error::Pack(faults) => Some(faults_to_json(faults)),
            Error::WrongPack(_) | Error::Schema(_) | Error::Tools(_) | Error::Template { .. } => {
                Some(json!([]))
            }
            _ => None,
        };
        Self(json!({"message": error.to_string(), "faults": faults}))
    }
}

impl From<serde_json::Error> for Thrown {
    fn from(error: serde_json::Error) -> Self {
        Error::Input(without_position(&error)).into()
    }
}

/// The position is in a text that the caller has never seen.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}

pub(super) fn faults_to_json(faults: &[Fault]) -> Value {
    faults
        .iter()
        .map(|Fault { file, line, message, .. }| json!({"file": file, "line": line, "message": message}))
        .collect()
}

pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json)?)
}

pub(super) fn to_json(value: &impl Serialize) -> Result<String> {
    let mut json = Vec::with_capacity(2048);
    serde_json::to_writer(&mut json, value)?;
    // SAFETY: serde_json writes only UTF-8. Its own `to_string` does the same, but starts with little room.
    Ok(unsafe { String::from_utf8_unchecked(json) })
}

/// Holds what a [`Reply`] borrows.
pub(super) enum Given<'r> {
    Text(&'r str),
    Parsed(Value),
    Unreadable(Box<Problem>),
}

/// What the string that stands for a reply holds.
#[wasm_bindgen::prelude::wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Json,
    /// Why the reply cannot be written as JSON.
    Fault,
}

impl<'r> Given<'r> {
    pub fn new(reply: &'r str, form: Form) -> Self {
        let unreadable = |why: &str| Self::Unreadable(Problem::new(Code::Type, "", why).into());
        match form {
            Form::Text => Self::Text(reply),
            Form::Json => serde_json::from_str(reply)
                .map_or_else(|error| unreadable(&without_position(&error)), Self::Parsed),
            Form::Fault => unreadable(reply),
        }
    }

    pub fn reply(&self) -> Reply<'_> {
        match self {
            Self::Text(text) => (*text).into(),
            Self::Parsed(value) => value.into(),
            Self::Unreadable(problem) => Reply::unreadable(problem),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Chat {
    pub messages: Vec<Message>,
    pub max_attempts: u32,
    pub backoff_ms: u32,
    #[serde(default)]
    pub grounded: bool,
    pub source: Option<String>,
}

impl Chat {
    pub fn backoff(&self) -> Duration {
        Duration::from_millis(self.backoff_ms.into())
    }
}

pub(super) fn request_to_json(request: Option<Request>) -> Result<String> {
    to_json(&request.map(|Request { messages, prompt, schema, delay }| {
        json!({"messages": messages, "prompt": prompt, "schema": schema, "delay": delay.as_secs_f64() * 1000.0})
    }))
}
