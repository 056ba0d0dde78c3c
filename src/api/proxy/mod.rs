//! What a proxy decides about a request and the replies to it. It does no I/O: bytes go in, and bytes come out.

mod attempt;
mod exchange;
mod failure;
mod record;
mod relay;
#[cfg(test)]
mod tests;

pub(crate) use exchange::{Exchange, Mender, Step};
pub(crate) use failure::Failure;
pub(crate) use record::Record;
pub(crate) use relay::{LARGEST_REPLY, Relay};

pub(crate) use crate::provider::wire::Api;
