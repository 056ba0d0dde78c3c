//! Tools, each with a compiled schema.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Pack, Recipe, tool_list};
use crate::document::calls::{Tool, Tools};
use crate::document::{DocumentPack, Options};
use crate::report::calls::ToolReport;
use crate::report::error::Error;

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
    /// Takes a list of tools in OpenAI's or Anthropic's form. [`Pack::toolset`] adds a pack to them.
    ///
    /// # Errors
    /// [`Error::Tools`] if the list or a schema in it has a fault.
    pub fn new(tools: &Value) -> Result<Self, Error> {
        Recipe::default().load()?.toolset(tools)
    }

    pub(super) fn of(pack: &Pack, tools: &Value) -> Result<Self, Error> {
        pack.current().for_documents()?;
        let compile =
            |schema| Ok::<Arc<DocumentPack>, Error>(pack.with_schema(schema)?.current().documents.clone());
        let tool = |(name, schema): (String, Value)| match compile(schema) {
            Ok(pack) => Ok(Tool { name, pack }),
            Err(Error::Schema(why)) => Err(Error::Tools(format!("the schema of `{name}`: {why}"))),
            Err(other) => Err(other),
        };
        let all: Vec<_> =
            tool_list::read(tools).map_err(Error::Tools)?.into_iter().map(tool).collect::<Result<_, _>>()?;
        let keys = all.iter().flat_map(|tool| tool.pack.schema.keys_at(&[]));
        let properties: Map<_, _> = keys.map(|key| (key.into(), true.into())).collect();
        Ok(Self(Arc::new(Tools {
            reading: compile(json!({"type": "object", "properties": properties}))?,
            all,
        })))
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
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Toolset").field(&self.0.all.iter().map(|tool| &tool.name).collect::<Vec<_>>()).finish()
    }
}
