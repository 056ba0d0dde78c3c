//! Clients for models: an OpenAI-compatible endpoint, or a shell command.

mod command;
mod http;
mod secrets;
mod transport;

pub use command::CommandModel;
pub use http::HttpModel;

#[cfg(feature = "cli")]
pub(crate) use crate::provider::request::RESERVED_FIELDS;

/// The most that a client reads of one answer.
const LARGEST_ANSWER: usize = 16 << 20;
