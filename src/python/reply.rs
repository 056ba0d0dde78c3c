//! A Python object as a reply, and keywords as options.

use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::Value;

use super::convert::{NOT_TEXT, deserialized, to_json};
use crate::api::Code;
use crate::{Limits, Options, Problem, Reply};

/// Holds what a [`Reply`] borrows.
pub(super) enum Given<'r> {
    Text(&'r str),
    Parsed(Value),
    Unreadable(Box<Problem>),
}

impl<'r> Given<'r> {
    pub fn of(
        object: &'r Bound<'_, PyAny>,
        limits: impl FnOnce() -> Limits,
        as_json: Option<&Bound<'_, PyAny>>,
    ) -> Self {
        match object.cast::<PyString>().map(|text| text.to_str()) {
            Ok(Ok(text)) => Self::Text(text),
            Ok(Err(_)) => Self::Unreadable(Problem::new(Code::Binary, "", NOT_TEXT).into()),
            Err(_) => to_json(object, &limits(), as_json).map_or_else(Self::Unreadable, Self::Parsed),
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

pub(super) fn options_of(keywords: &Bound<'_, PyAny>) -> PyResult<Options> {
    if keywords.is_empty()? { Ok(Options::default()) } else { deserialized(keywords) }
}
