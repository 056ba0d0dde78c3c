//! Clients for models: an OpenAI-compatible endpoint, or a shell command.

mod command;
mod http;
mod transport;

use itertools::Itertools;

pub use command::CommandModel;
pub use http::HttpModel;
#[cfg(feature = "serve")]
pub(crate) use transport::proxy_url;

#[cfg(feature = "cli")]
pub(crate) use crate::provider::request::RESERVED_FIELDS;

/// The most that a client reads of one answer.
const LARGEST_ANSWER: usize = 16 << 20;

/// Hides each key, or header value such as `Bearer KEY`, in an error text, where a server may echo it.
fn hide_keys<'k>(text: &str, keys: impl IntoIterator<Item = &'k String>) -> String {
    let forms = keys.into_iter().flat_map(|key| [key.trim(), key.split_whitespace().last().unwrap_or("")]);
    // Local servers take stand-ins such as `none` or `1`, and errors have those words too.
    let may_be_real = |key: &&str| key.len() >= 8 || key.len() >= 4 && key.contains(char::is_numeric);
    let longest_first = forms.filter(may_be_real).sorted_by_key(|key| key.len()).rev();
    longest_first.fold(text.into(), |text, key| text.replace(key, "[key]"))
}
