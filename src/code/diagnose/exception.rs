//! An exception as data: read from a traceback, reported by the probe, or made by `refine` itself.

use serde::Deserialize;

/// It displays as the last line of a traceback.
#[derive(Clone, Default, Deserialize, derive_more::Display)]
#[display("{class}{}{message}", if message.is_empty() { "" } else { ": " })]
#[serde(default)]
pub(crate) struct Exception {
    /// Without its module.
    pub class: String,
    pub message: String,
    /// Of the innermost frame in the user's code.
    pub line: Option<usize>,
    /// The innermost frame is a `raise` in the user's code.
    pub is_explicit: bool,
    /// For a group: the exceptions in it and in its inner groups.
    pub members: Vec<Exception>,
}

impl Exception {
    pub fn new(class: &str, message: &str) -> Self {
        Self { class: class.into(), message: message.trim().into(), ..Self::default() }
    }

    /// For a failure that names no exception.
    pub fn unknown(message: &str) -> Self {
        Self::new("UnknownError", message)
    }

    /// The message as a diagnosis has it.
    pub fn shown_message(&self) -> std::borrow::Cow<'_, str> {
        crate::support::text::clip(self.message.trim(), 4000)
    }

    pub fn is_unknown(&self) -> bool {
        self.class == "UnknownError"
    }
}
