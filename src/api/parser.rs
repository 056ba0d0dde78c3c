//! A schema or a pack, and a policy, that turn replies into documents.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Pack;
use super::reply::{Body, Reply};
use crate::document::stream::Stream;
use crate::document::validator::Validator;
use crate::document::{DocumentPack, Options, ParserOptions, Policy, ReplyOptions};
use crate::host::clock;
use crate::loops::Message;
use crate::loops::generate::{Dialogue, Generate};
use crate::report::{Error, Problem, Report};

/// Repairs replies into valid documents. It is `Send + Sync`, and clones are cheap.
///
/// ```
/// let parser = rulemend::Parser::new(serde_json::json!({"properties": {"age": {"type": "integer"}}}))?;
/// let report = parser.try_parse("Sure! {'Age': '36',}");
/// assert_eq!(report.document, Some(serde_json::json!({"age": 36})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Parser {
    pub(super) pack: Pack,
    pub(super) options: ParserOptions,
}

impl Parser {
    /// For the documents of a JSON Schema. [`Pack::parser`] makes one that has rules too.
    ///
    /// # Errors
    /// [`Error::Schema`] if it is not a valid JSON Schema, or refers to another document.
    pub fn new(schema: Value) -> Result<Self, Error> {
        Pack::from_schema(schema)?.parser()
    }

    /// Sets what is accepted.
    ///
    /// # Errors
    /// [`Error::Input`] if it allows a code that is no doubt's.
    pub fn policy(mut self, policy: Policy) -> Result<Self, Error> {
        self.documents().check_allowed(&policy.allow)?;
        self.options.policy = policy;
        Ok(self)
    }

    /// Adds your own check of each document that the schema accepts. Its problems reject the reply, and go
    /// into the retry prompt.
    #[must_use]
    pub fn check(mut self, check: impl Fn(&Value) -> Vec<Problem> + Send + Sync + 'static) -> Self {
        self.options.add_check(move |_, document| check(document));
        self
    }

    /// Repairs a reply into a valid document, or says why it cannot.
    pub fn try_parse<'r>(&self, reply: impl Into<Reply<'r>>) -> Report {
        self.try_parse_with(reply.into(), None)
    }

    pub(super) fn try_parse_with(&self, reply: Reply<'_>, validator: Option<&dyn Validator>) -> Report {
        self.read(reply.body, ReplyOptions { validator, ..reply.options(&self.options) })
    }

    /// Repairs a reply and deserializes it into your type.
    ///
    /// # Errors
    /// As [`Report::deserialize`].
    pub fn parse<'r, T: DeserializeOwned>(&self, reply: impl Into<Reply<'r>>) -> Result<T, Error> {
        self.try_parse(reply).deserialize()
    }

    /// Starts to read a reply that arrives in pieces.
    pub fn stream(&self) -> Stream {
        self.stream_validated(false)
    }

    /// Starts a job that asks a model for a document, with the calls left to you. A last message of the
    /// user's is the task.
    pub fn dialogue(&self, messages: impl IntoIterator<Item = Message>) -> Dialogue {
        Dialogue::new(self.documents(), self.options.clone(), messages.into_iter().collect())
    }

    /// Starts the same job for `task`, to be run with a [`Model`](crate::Model).
    pub fn generate<'a>(&self, task: &str) -> Generate<'a> {
        Generate::new(Ok(self.dialogue([Message::new("user", task)])), clock::sleep)
    }

    /// With a validator, which has the final say; the schema then only leads the repairs. If it `may_defer`, a
    /// document that needed no change may be left out of the report, to be made on demand.
    #[cfg(any(feature = "js", feature = "python"))]
    pub(crate) fn try_parse_validated(
        &self,
        reply: Reply<'_>,
        validator: Option<&dyn Validator>,
        may_defer: bool,
    ) -> (Report, Option<super::DeferredDocument>) {
        let options = ReplyOptions { validator, ..reply.options(&self.options) };
        match reply.body {
            Body::Text(text) if may_defer => {
                super::DeferredDocument::normalize(&self.documents(), text, options)
            }
            body => (self.read(body, options), None),
        }
    }

    pub(crate) fn stream_validated(&self, has_validator: bool) -> Stream {
        Stream::new(self.documents(), self.options.clone(), has_validator)
    }

    /// Makes every repair, but skips the schema's verdict and the checks of the last phase.
    #[cfg(feature = "python")]
    pub(crate) fn try_parse_fragment(&self, reply: Reply<'_>) -> Report {
        self.read(reply.body, ReplyOptions { is_fragment: true, ..reply.options(&self.options) })
    }

    /// Whether `try_parse` would take `value` for a provider's response and not for the document.
    #[cfg(feature = "python")]
    pub(crate) fn is_message(&self, value: &Value) -> bool {
        let pack = self.documents();
        let root = || crate::tree::Node::borrowing(value);
        pack.with_room(|| pack.is_message(&root()))
    }

    pub(crate) fn pack(&self) -> &Pack {
        &self.pack
    }

    /// With the switches of `options` turned on too.
    pub(crate) fn with(&self, options: &Options) -> Self {
        Self { pack: self.pack.clone(), options: self.options.with(options) }
    }

    pub(super) fn documents(&self) -> Arc<DocumentPack> {
        Arc::clone(&self.pack.current().documents)
    }

    fn read(&self, body: Body<'_>, options: ReplyOptions<'_>) -> Report {
        body.read(&self.documents(), options)
    }
}
