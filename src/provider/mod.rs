//! Providers' replies, tool lists and requests. Nothing else knows their forms, and their keys are in the vocabulary.

#[cfg(feature = "python")]
pub(crate) mod anthropic;
mod error;
#[cfg(any(feature = "js", feature = "serve", test))]
pub(crate) mod events;
pub(crate) mod gemini;
mod keys;
mod reply;
#[cfg(feature = "model")]
pub(crate) mod request;
#[cfg(feature = "model")]
pub(crate) mod structured;
pub(crate) mod tools;
pub(crate) mod turns;
mod usage;
#[cfg(any(feature = "js", feature = "serve"))]
#[cfg_attr(not(feature = "serve"), allow(unused_imports))]
pub(crate) mod wire;

pub(crate) use error::ProviderError;
pub(crate) use reply::{Reply, is_error, signs_of};
pub use usage::Usage;

use crate::tree::Node;
use crate::vocabulary::Vocabulary;

/// Whether `body` is a provider's response, message, blocks or error.
pub(crate) fn is_providers(body: &serde_json::Value) -> bool {
    let (root, words) = (Node::borrowing(body), &Vocabulary::base().providers);
    !signs_of(&root, words).is_empty() || is_error(&root, words)
}
