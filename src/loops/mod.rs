//! The loops that ask a model until its answer is accepted.

mod broken_off;
pub(crate) mod generate;
mod message;
pub(crate) mod model;
#[cfg(feature = "refine")]
pub(crate) mod refine;
mod request;
pub(crate) mod retry;

pub use message::Message;
pub use request::Request;
