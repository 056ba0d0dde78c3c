//! Clients for models: an OpenAI-compatible endpoint, or a shell command.

mod command;
mod http;
mod secrets;
mod transport;

pub use command::CommandModel;
pub use http::HttpModel;

/// The most that a client reads of one answer.
const LARGEST_ANSWER: usize = 16 << 20;
