//! One reply, with what is known about it.

use serde_json::Value;

use crate::document::{DocumentPack, Options, ParserOptions, ReplyOptions};
use crate::report::{Problem, Report};

/// What a model answered, and what else is known about that one answer.
///
/// It is made from text, or from a [`Value`]: a parsed document, or a provider's response, message or blocks.
///
/// ```
/// use rulemend::{Parser, Reply};
/// let parser = Parser::new(serde_json::json!({"type": "object"}))?;
/// let report = parser.try_parse(Reply::from("a: 1").finish_reason("length"));
/// assert_eq!(report.problems[0].code, "cut-off");
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone, Copy, derive_more::Debug)]
// The texts may hold a secret.
#[debug("Reply {{ finish_reason: {finish_reason:?}, .. }}")]
#[must_use]
pub struct Reply<'r> {
    pub(super) body: Body<'r>,
    finish_reason: Option<&'r str>,
    source: Option<&'r str>,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'r> {
    Text(&'r str),
    Value(&'r Value),
    Message(&'r Value),
    Unreadable(&'r Problem),
}

impl Body<'_> {
    pub fn read(self, pack: &DocumentPack, options: ReplyOptions<'_>) -> Report {
        match self {
            Self::Text(text) => pack.normalize(text, options),
            Self::Value(value) => pack.normalize_value(value, options),
            Self::Message(message) => pack.with_root(message, |root| pack.normalize_message(root, options)),
            Self::Unreadable(problem) => pack.refusal(problem.clone()),
        }
    }
}

impl<'r> Reply<'r> {
    fn new(body: Body<'r>) -> Self {
        Self { body, finish_reason: None, source: None }
    }

    /// What is known to be a provider's response or message, even if the schema has the same keys.
    pub fn message(message: &'r Value) -> Self {
        Self::new(Body::Message(message))
    }

    /// What a front end could not convert. It is rejected with this problem.
    pub(crate) fn unreadable(problem: &'r Problem) -> Self {
        Self::new(Body::Unreadable(problem))
    }

    /// Why the model stopped, as its server said: `stop`, `length`, `content_filter`.
    pub fn finish_reason(self, finish_reason: impl Into<Option<&'r str>>) -> Self {
        Self { finish_reason: finish_reason.into(), ..self }
    }

    /// The text that the document was drawn from. If the two differ, the reply is rejected as
    /// `ungrounded` or `unused-fact`.
    pub fn source(self, source: impl Into<Option<&'r str>>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Takes the facts that it lacks from `options`.
    pub(crate) fn or(self, options: &'r Options) -> Self {
        self.finish_reason(self.finish_reason.or(options.finish_reason.as_deref()))
            .source(self.source.or(options.source.as_deref()))
    }

    pub(super) fn options(&self, parser: &'r ParserOptions) -> ReplyOptions<'r> {
        parser.for_reply(self.finish_reason, self.source)
    }
}

impl<'r> From<&'r str> for Reply<'r> {
    fn from(text: &'r str) -> Self {
        Self::new(Body::Text(text))
    }
}

impl<'r> From<&'r String> for Reply<'r> {
    fn from(text: &'r String) -> Self {
        Self::new(Body::Text(text))
    }
}

impl<'r> From<&'r Value> for Reply<'r> {
    fn from(value: &'r Value) -> Self {
        Self::new(Body::Value(value))
    }
}
