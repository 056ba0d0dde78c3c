//! A reply that is still arriving.

mod partial;

use std::sync::Arc;

use serde_json::Value;

use super::{DocumentPack, Options, ParserOptions};
use crate::report::Report;
use crate::syntax::stream::{Follower, Viewer};
use crate::vocabulary::Ending;
use partial::Partial;

/// Shows a document while its reply arrives. Only [`finish`](Self::finish) gives a result.
///
/// ```
/// use serde_json::json;
/// let mut stream = rulemend::Pack::from_schema(json!({"type": "object"}))?.stream()?;
/// stream.feed(r#"{"title": "Low ti"#);
/// assert_eq!(stream.partial(), Some(&json!({"title": "Low ti"})));
/// stream.feed(r#"de", "pages": 12}"#);
/// assert_eq!(stream.finish(&Default::default()).document, Some(json!({"title": "Low tide", "pages": 12})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("Stream {{ bytes: {}, .. }}", reply.len())]
pub struct Stream {
    pack: Arc<DocumentPack>,
    options: ParserOptions,
    reply: String,
    follower: Follower,
    partial: Partial,
}

impl Stream {
    /// With `has_validator`, a validator decides which values are repaired, so those that may be are not shown.
    pub(crate) fn new(pack: Arc<DocumentPack>, options: ParserOptions, has_validator: bool) -> Self {
        let partial = Partial::new(Arc::clone(&pack), has_validator);
        Self { pack, options, reply: String::new(), follower: Follower::new(false), partial }
    }

    /// For a model whose prompt has opened its reasoning: nothing is shown before a mark ends that.
    #[must_use]
    pub fn in_reasoning(mut self) -> Self {
        let reply = std::mem::take(&mut self.reply);
        (self.follower, self.partial) = (Follower::new(true), self.partial.emptied());
        self.feed(&reply);
        self
    }

    /// Takes the next piece of the reply, in time that is linear in that piece.
    pub fn feed(&mut self, delta: &str) {
        let context = &self.pack.context(Ending::Finished);
        // One byte past the limit is enough for the rejection.
        let room = (context.limits.reply_bytes + 1).saturating_sub(self.reply.len());
        let delta = &delta[..delta.ceil_char_boundary(room)];
        self.reply.push_str(delta);
        let mut viewer = Viewer { context, on_event: &mut |event| self.partial.see(event) };
        self.pack.with_room(|| self.follower.feed(delta, &mut viewer));
    }

    /// What is certain of the document so far, for display. It is not validated.
    pub fn partial(&self) -> Option<&Value> {
        self.partial.shown.as_ref()
    }

    /// While this stays the same, the partial changes only by growing at its end.
    #[cfg(feature = "python")]
    pub(crate) fn withdrawals(&self) -> usize {
        self.partial.withdrawals
    }

    /// The reply so far. It stops growing just past the limit `reply_bytes`, for which it is rejected.
    pub fn text(&self) -> &str {
        &self.reply
    }

    /// Short for [`Parser::try_parse`](crate::Parser::try_parse) of the [`text`](Self::text).
    pub fn finish(&self, options: &Options) -> Report {
        self.options.read_with(options, |options| self.pack.normalize(&self.reply, options))
    }
}
