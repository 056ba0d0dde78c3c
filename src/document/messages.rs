//! Finds the document in a provider's response body, message or content blocks.

use super::{DocumentPack, ReplyOptions};
use crate::provider::{self, Reply};
use crate::report::{Code, Problem, Report};
use crate::support::text::clip;
use crate::syntax::calls::{Names, has_form_of_call};
use crate::syntax::{Notes, SchemaHints};
use crate::tree::Node;
use crate::vocabulary::Key;

impl DocumentPack {
    /// Whether `node` is a provider's reply, such as `{"role": …, "content": …}`. It is not if the schema asks for
    /// just such a document: the schema names those keys, or names no keys and accepts `node`.
    pub fn is_message(&self, node: &Node<'_>) -> bool {
        let (schema, vocabulary) = (&self.schema, &self.vocabulary);
        // The usual case, and quick to see: the schema names every key.
        if node.as_object().is_some()
            && node.children().all(|(key, _)| key.is_some_and(|key| schema.names_exactly_at_root(key)))
        {
            return false;
        }
        let signs = provider::signs_of(node, &vocabulary.providers);
        let names_any = |keys: &[String]| keys.iter().any(|key| schema.names_at_root(key));
        let is_named = |key: &Key| names_any(&key.steps[0]);
        let is_wanted_call = || {
            has_form_of_call(node.as_list().and_then(<[_]>::first).unwrap_or(node), vocabulary)
                && names_any(&vocabulary.calls.name_keys)
                && names_any(&vocabulary.calls.argument_keys)
        };
        !signs.is_empty()
            && !schema.is_preprocessed()
            && match schema.names_any_at_root() {
                true => signs.iter().all(|sign| !sign.iter().all(is_named)) && !is_wanted_call(),
                false => !schema.is_valid(node),
            }
    }

    /// Whether `node` looks like a provider's reply, and is taken for the document only because any keys will do.
    pub(super) fn is_either(&self, node: &Node<'_>) -> bool {
        let is_named = |key: &Key| key.steps[0].iter().any(|key| self.schema.names_anywhere(key));
        !self.schema.names_any_at_root()
            && provider::signs_of(node, &self.vocabulary.providers)
                .iter()
                .any(|sign| !sign.iter().all(is_named))
    }

    /// The report on the document in a reply's text, or in the arguments of its call.
    pub fn normalize_message(&self, root: Node<'_>, options: ReplyOptions<'_>) -> Report {
        let reply = Reply::read(root, &mut Notes::default(), &Names::default(), &self.vocabulary);
        if let Some(problem) = self.fault_of(&reply) {
            return self.refusal(problem);
        }
        let finish_reason = reply.ending_with(options.finish_reason, &self.vocabulary);
        let options = ReplyOptions { finish_reason: finish_reason.as_deref(), ..options };
        let mut report = self.with_outcome(&reply.answer(), options, None, |outcome, text| {
            self.report(outcome, text, options)
        });
        report.move_marks(None);
        report
    }

    /// The problem that rejects `reply` before its text is read, such as a server's error.
    pub(super) fn fault_of(&self, reply: &Reply<'_>) -> Option<Problem> {
        let (code, message) = match (&reply.error, reply.fault) {
            (Some(error), _) if error.is_filtered => (Code::Refusal, "the content filter refused".into()),
            (Some(error), _) => {
                (Code::ModelFailed, format!("the server sent an error: {}", clip(&error.message, 300)))
            }
            (None, Some(fault)) => (Code::Ambiguous, fault.into()),
            (None, None) => return self.unreadable(&reply.text),
        };
        Some(Problem::new(code, "", message))
    }
}
