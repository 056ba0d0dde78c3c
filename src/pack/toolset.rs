//! Tools, each with a compiled schema.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Pack, Recipe};
use crate::document::calls::{ToolStream, Tools};
use crate::document::{DocumentPack, Options};
use crate::provider;
use crate::report::calls::ToolReport;
use crate::report::error::Error;
use crate::syntax::calls::{Names, Signature};

/// Reads the tool calls in replies. It is `Send + Sync`, and clones are cheap.
///
/// ```
/// use serde_json::json;
/// let tools = json!([{"name": "dim", "input_schema": {"properties": {"level": {"type": "integer"}}}}]);
/// let read = rulemend::Toolset::new(&tools)?.normalize("[dim(level='40')]");
/// assert_eq!(read.calls[0].arguments, Some(json!({"level": 40})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone)]
pub struct Toolset(pub(crate) Arc<Tools>);

impl Toolset {
    /// Takes a list of tools in any provider's form. [`Pack::toolset`] adds a pack to them.
    ///
    /// # Errors
    /// [`Error::Tools`] if the list or a schema in it has a fault.
    pub fn new(tools: &Value) -> Result<Self, Error> {
        Recipe::default().load()?.toolset(tools)
    }

    pub(super) fn of(pack: &Pack, tools: &Value) -> Result<Self, Error> {
        let vocabulary = pack.current().for_documents()?.vocabulary.clone();
        let compile =
            |schema| Ok::<Arc<DocumentPack>, Error>(pack.with_schema(schema)?.current().documents.clone());
        let (mut signatures, mut packs) = (Vec::new(), Vec::new());
        for provider::tools::Tool { name, namespace, schema } in
            provider::tools::read(tools, &vocabulary.providers).map_err(Error::Tools)?
        {
            let own = compile(schema).map_err(|error| match error {
                Error::Schema(why) => Error::Tools(format!("the schema of `{name}`: {why}")),
                other => other,
            })?;
            let parameters = own.schema.keys_at(&[]).into_iter().map(Into::into).collect();
            signatures.push(Signature { name, namespace, parameters });
            packs.push(own);
        }
        let keys = signatures.iter().flat_map(|tool| &tool.parameters);
        let properties: Map<_, _> = keys.map(|key| (key.clone(), true.into())).collect();
        let reading = compile(json!({"type": "object", "properties": properties}))?;
        Ok(Self(Arc::new(Tools { names: Names::new(signatures), packs, reading })))
    }

    /// Finds the calls in a model's text, and repairs their arguments, or says why none may be run.
    pub fn normalize(&self, reply: &str) -> ToolReport {
        self.normalize_with(reply, &Options::default())
    }

    /// [`normalize`](Self::normalize), with options.
    pub fn normalize_with(&self, reply: &str, options: &Options) -> ToolReport {
        self.0.normalize(reply, options, &[])
    }

    /// The same for what a provider has parsed: a response, a message, its blocks, or its list of calls.
    pub fn normalize_value(&self, reply: &Value, options: &Options) -> ToolReport {
        self.0.normalize_value(reply, options, &[])
    }

    /// For one reply that arrives in pieces.
    pub fn stream(&self) -> ToolStream {
        ToolStream::new(Arc::clone(&self.0))
    }
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Toolset")
            .field(&self.0.names.all.iter().map(|tool| &tool.name).collect::<Vec<_>>())
            .finish()
    }
}
