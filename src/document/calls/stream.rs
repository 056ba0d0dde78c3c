//! A reply that may call tools, while it is still arriving.

use std::sync::Arc;

use super::Tools;
use crate::document::{Options, ParserOptions, ReplyOptions};
use crate::report::ToolReport;
use crate::support::stack;
use crate::syntax::calls::Follower;

/// Passes a reply's text on as it arrives, without its calls and its reasoning. Only [`finish`](Self::finish)
/// gives the calls.
///
/// ```
/// let tools = rulemend::Toolset::new(&serde_json::json!([{"name": "ring"}]))?;
/// let mut stream = tools.stream();
/// assert_eq!(stream.feed("One moment. <tool_"), "One moment.");
/// assert_eq!(stream.feed("call>ring</tool_call>"), "");
/// assert_eq!(stream.flush(), "");
/// assert_eq!(stream.finish(&Default::default()).calls[0].name, "ring");
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("ToolStream {{ bytes: {}, .. }}", reply.len())]
pub struct ToolStream {
    tools: Arc<Tools>,
    options: ParserOptions,
    reply: String,
    follower: Follower,
    is_flushed: bool,
}

impl ToolStream {
    pub(crate) fn new(tools: Arc<Tools>, options: ParserOptions) -> Self {
        Self { tools, options, reply: String::new(), follower: Follower::default(), is_flushed: false }
    }

    /// For a model whose prompt has opened its reasoning: nothing is passed on before a mark ends that.
    #[must_use]
    pub fn in_reasoning(self) -> Self {
        Self { follower: Follower::in_reasoning(), ..self }
    }

    /// Takes the next piece of the reply, and gives the text that can now be shown.
    pub fn feed(&mut self, delta: &str) -> &str {
        // One byte past the limit is enough for the rejection.
        let room = (self.tools.reading.limits.reply_bytes + 1).saturating_sub(self.reply.len());
        self.reply.push_str(&delta[..delta.ceil_char_boundary(room)]);
        if self.is_flushed {
            return "";
        }
        let context = self.tools.context(ReplyOptions::default());
        let (follower, reply) = (&mut self.follower, self.reply.trim_start_matches('\u{feff}'));
        stack::with_room(context.limits.depth, || follower.follow(reply, &context, &self.tools.names))
    }

    /// How much of the [`text`](Self::text), with its reasoning, surely comes before any call.
    pub(crate) fn clear(&self) -> usize {
        self.reply.len() - self.reply.trim_start_matches('\u{feff}').len() + self.follower.clear()
    }

    /// At the end of the reply, gives the text that was held back and has turned out to be no call.
    pub fn flush(&mut self) -> String {
        if std::mem::replace(&mut self.is_flushed, true) {
            return String::new();
        }
        let (tools, reply) = (&self.tools, self.reply.trim_start_matches('\u{feff}'));
        let context = tools.context(ReplyOptions::default());
        let text = stack::with_room(context.limits.depth, || tools.in_text(reply, None, &[], &context).text);
        self.follower.rest(&text, reply, &context).into()
    }

    /// The reply so far. It stops growing just past the limit `reply_bytes`, for which it is rejected.
    pub fn text(&self) -> &str {
        &self.reply
    }

    /// Short for [`Toolset::try_parse`](crate::Toolset::try_parse) of the [`text`](Self::text).
    pub fn finish(&self, options: &Options) -> ToolReport {
        self.options.read_with(options, |options| self.tools.normalize(&self.reply, options))
    }
}
