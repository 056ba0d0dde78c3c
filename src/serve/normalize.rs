//! `POST /rulemend/normalize`: one reply in, and its report out.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Reply;
use crate::api::proxy::{Failure, Mender};

/// An unknown key may be a misspelled `finish_reason`, without which a cut reply could pass.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `text`, and `schema` or `tools`")]
struct Request<'r> {
    text: String,
    schema: Option<Value>,
    #[serde(borrow)]
    tools: Option<&'r RawValue>,
    /// A record that is not a string counts as its JSON text.
    source: Option<Value>,
    finish_reason: Option<String>,
}

pub(super) fn report(mender: &Mender, body: &[u8]) -> Result<Vec<u8>, Failure> {
    let Request { text, schema, tools, source, finish_reason } =
        serde_json::from_slice(body).map_err(Failure::unreadable)?;
    let source = source.map(|source| source.as_str().map_or_else(|| source.to_string(), Into::into));
    let reply = Reply::from(&text).finish_reason(finish_reason.as_deref()).source(source.as_deref());
    let report = match (schema, tools) {
        (Some(_), Some(_)) => return Err(Failure::bad_request("give `schema` or `tools`, but not both")),
        (None, Some(list)) => {
            let tools = mender
                .toolset(list)?
                .ok_or_else(|| Failure::bad_request("`tools` has no tool for you to run"))?;
            serde_json::to_vec(&tools.try_parse(reply))
        }
        (schema, None) => serde_json::to_vec(&mender.parser(schema)?.try_parse(reply)),
    };
    report.map_err(|_| Failure::internal())
}
