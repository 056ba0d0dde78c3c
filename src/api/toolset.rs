//! Tools, each with a compiled schema, that turn replies into calls.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::reply::{Body, Reply};
use super::{Pack, ToolDialogue, cache};
use crate::document::calls::{ToolStream, Tools};
use crate::document::validator::Validator;
use crate::document::{DocumentPack, Options, ParserOptions, Policy, ReplyOptions};
use crate::loops::Message;
use crate::pack::Recipe;
use crate::provider::tools::{self, Tool, ToolList};
use crate::report::{Error, Problem, Status, ToolCall, ToolReport};
use crate::support::Limits;
use crate::syntax::calls::{Names, Signature};

/// Reads the tool calls in replies, and never runs a tool. It is `Send + Sync`, and clones are cheap.
///
/// ```
/// use serde_json::json;
/// let tools = json!([{"name": "dim", "input_schema": {"properties": {"level": {"type": "integer"}}}}]);
/// let calls = rulemend::Toolset::new(&tools)?.parse("[dim(level='40')]")?;
/// assert_eq!(calls[0].arguments, Some(json!({"level": 40})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("Toolset({:?})", Vec::from_iter(tools.names.all.iter().map(|tool| &tool.name)))]
pub struct Toolset {
    pub(super) tools: Arc<Tools>,
    options: ParserOptions,
}

fn compile(pack: &Pack, list: &Value) -> Result<Tools, Error> {
    let vocabulary = pack.current().for_documents()?.vocabulary.clone();
    let with_schema =
        |schema| Ok::<Arc<DocumentPack>, Error>(pack.with_schema(schema)?.current().documents.clone());
    let (mut signatures, mut packs) = (Vec::new(), Vec::new());
    let ToolList { tools, has_hosted } = tools::read(list, &vocabulary.providers).map_err(Error::Tools)?;
    for Tool { name, namespace, schema, is_free_text } in tools {
        let own = with_schema(schema).map_err(|error| match error {
            Error::Schema(why) => Error::Tools(format!("the schema of `{name}`: {why}")),
            other => other,
        })?;
        let parameters = own.schema.keys_at(&[]).into_iter().map(Into::into).collect();
        signatures.push(Signature { name, namespace, parameters, is_free_text });
        packs.push(own);
    }
    let keys = signatures.iter().flat_map(|tool| &tool.parameters);
    let properties: Map<_, _> = keys.map(|key| (key.clone(), true.into())).collect();
    let reading = with_schema(json!({"type": "object", "properties": properties}))?;
    Ok(Tools { names: Names::new(signatures), packs, reading, has_hosted })
}

impl Toolset {
    /// Takes a list of tools in any provider's form. [`Pack::toolset`] adds a pack to them.
    ///
    /// # Errors
    /// [`Error::Tools`] if the list or a schema in it has a fault.
    pub fn new(tools: &Value) -> Result<Self, Error> {
        Pack::of(&Recipe::default())?.toolset(tools)
    }

    pub(super) fn of(pack: &Pack, list: &Value) -> Result<Self, Error> {
        let parts = pack.current();
        let tools = cache::tools(&parts, list, || compile(&Pack::new(Arc::clone(&parts)), list))?;
        match (tools.packs.is_empty(), tools.has_hosted) {
            (true, true) => Err(Error::Tools("the list has only tools that the provider runs".into())),
            (true, false) => Err(Error::Tools("the list is empty".into())),
            (false, _) => Ok(Self { tools, options: ParserOptions::default() }),
        }
    }

    /// For the list in a request, which is parsed only if it is new. `None` if the client runs none of its tools.
    #[cfg(feature = "serve")]
    pub(super) fn of_request(
        base: &super::Parser,
        list: &serde_json::value::RawValue,
    ) -> Result<Option<Self>, Error> {
        let parts = base.pack.current();
        let tools = cache::tools(&parts, list, || {
            let list = serde_json::from_str(list.get()).map_err(|error| Error::Tools(error.to_string()))?;
            compile(&Pack::new(Arc::clone(&parts)), &list)
        })?;
        Ok((!tools.packs.is_empty()).then(|| Self { tools, options: base.options.clone() }))
    }

    /// Sets what is accepted.
    ///
    /// # Errors
    /// [`Error::Input`] if it allows a code that is no doubt's.
    pub fn policy(mut self, policy: Policy) -> Result<Self, Error> {
        self.tools.reading.check_allowed(&policy.allow)?;
        self.options.policy = policy;
        Ok(self)
    }

    /// Adds your own check of each call that its schema accepts. It is given the tool's name and the
    /// arguments, and its problems reject the reply.
    #[must_use]
    pub fn check(mut self, check: impl Fn(&str, &Value) -> Vec<Problem> + Send + Sync + 'static) -> Self {
        self.options.add_check(check);
        self
    }

    /// Finds the calls in a reply and repairs their arguments, or says why none may be run.
    pub fn try_parse<'r>(&self, reply: impl Into<Reply<'r>>) -> ToolReport {
        self.try_parse_validated(reply.into(), &[])
    }

    /// The calls to run.
    ///
    /// # Errors
    /// [`Error::Rejected`] if there are none. That is so for a final answer too.
    pub fn parse<'r>(&self, reply: impl Into<Reply<'r>>) -> Result<Vec<ToolCall>, Error> {
        let ToolReport { report, calls, .. } = self.try_parse(reply);
        report.log_warnings();
        if report.status == Status::Rejected { Err(Error::Rejected(Box::new(report))) } else { Ok(calls) }
    }

    /// Starts to read a reply that arrives in pieces.
    pub fn stream(&self) -> ToolStream {
        ToolStream::new(Arc::clone(&self.tools), self.options.clone())
    }

    /// Starts to ask a model for its next turn in a chat, until that is valid calls or a final answer.
    pub fn dialogue(&self, messages: impl IntoIterator<Item = Message>) -> ToolDialogue {
        ToolDialogue::new(self.clone(), messages.into_iter().collect())
    }

    /// Short for [`try_parse`](Self::try_parse) of a text.
    pub fn normalize(&self, reply: &str) -> ToolReport {
        self.try_parse(reply)
    }

    /// The same, with a policy and facts for this one reply.
    pub fn normalize_with(&self, reply: &str, options: &Options) -> ToolReport {
        self.with(options).try_parse(Reply::from(reply).or(options))
    }

    /// The same for what a provider has parsed: a response, a message, its blocks, or its list of calls.
    pub fn normalize_value(&self, reply: &Value, options: &Options) -> ToolReport {
        self.with(options).try_parse(Reply::from(reply).or(options))
    }

    /// There is a place in `validators` for each tool, in the order of [`names`](Self::names), or none at all.
    pub(crate) fn try_parse_validated(
        &self,
        reply: Reply<'_>,
        validators: &[Option<&dyn Validator>],
    ) -> ToolReport {
        let options = ReplyOptions { tool_validators: validators, ..reply.options(&self.options) };
        match reply.body {
            Body::Text(text) => self.tools.normalize(text, options),
            Body::Value(value) | Body::Message(value) => self.tools.normalize_value(value, options),
            Body::Unreadable(problem) => self.tools.refusal(problem.clone()),
        }
    }

    /// With the switches of `options` turned on too.
    pub(crate) fn with(&self, options: &Options) -> Self {
        Self { tools: Arc::clone(&self.tools), options: self.options.with(options) }
    }

    #[cfg(any(feature = "js", feature = "python"))]
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.tools.names.all.iter().map(|tool| &*tool.name)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.tools.reading.limits
    }

    pub(crate) fn has_secrets(&self) -> bool {
        self.tools.packs.iter().any(|pack| pack.schema.has_secrets())
    }
}
