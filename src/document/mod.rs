//! From a reply to a report: find the answer, repair it, validate it, and say what happened.

mod assess;
pub(crate) mod calls;
#[cfg(any(feature = "js", feature = "python"))]
pub(crate) mod deferred;
mod ending;
pub(crate) mod grounding;
mod inspect;
mod messages;
mod omissions;
mod options;
pub(crate) mod phases;
pub(crate) mod prompts;
mod repair;
mod secrets;
pub(super) mod select;
pub(crate) mod stream;
mod validation;
pub(crate) mod validator;

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::report::doubts::{DOUBTS, EVERY_DOUBT};
use crate::report::{Code, Error, Findings, Place, Problem, Report};
use crate::rules::Trace;
use crate::schema::{Coercion, Schema};
use crate::support::spelling::hint;
use crate::support::{Limits, stack, text};
use crate::syntax::{Context, json};
use crate::tree::{Node, nests_within};
use crate::vocabulary::{Ending, Vocabulary};
use grounding::Exemptions;
pub use options::{Options, Policy};
pub(crate) use options::{ParserOptions, ReplyOptions};
use phases::Phases;
use prompts::{Brief, DocumentPrompts};
use repair::{Outcome, Repairer};

/// The part of a pack that repairs documents, as opposed to code.
pub(crate) struct DocumentPack {
    pub limits: Limits,
    pub schema: Schema,
    /// Without one, `schema` allows any object or list.
    pub has_schema: bool,
    pub vocabulary: Arc<Vocabulary>,
    pub phases: Phases,
    pub prompts: DocumentPrompts,
    pub exemptions: Exemptions,
    pub examples: OnceLock<Vec<Value>>,
}

impl DocumentPack {
    pub fn normalize(&self, reply: &str, options: ReplyOptions<'_>) -> Report {
        self.with_outcome(reply, options, None, |outcome, reply| self.conclude(outcome, reply, options))
    }

    /// The report on `outcome`, or on the document inside the reply if that is a provider's message.
    fn conclude(&self, outcome: Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        // A good reply is parsed only once.
        let is_document =
            outcome.is_accepted() && !self.is_message(outcome.parsed.as_ref().unwrap_or(&outcome.document));
        let whole =
            (!is_document).then(|| json::parse_whole(reply, &self.context(Ending::Finished))).flatten();
        match whole.filter(|whole| self.is_message(&whole.root)) {
            Some(message) => self.normalize_message(message.root, options),
            None => self.report(outcome, reply, options),
        }
    }

    fn with_outcome<T>(
        &self,
        reply: &str,
        options: ReplyOptions<'_>,
        trace: Option<&mut Trace>,
        finish: impl FnOnce(Outcome<'_>, &str) -> T,
    ) -> T {
        let ending = self.vocabulary.endings.meaning(options.finish_reason);
        let is_empty = reply.trim_start_matches('\u{feff}').trim_start().is_empty();
        let empty = is_empty.then(|| Problem::new(Code::Empty, "", "the reply is empty"));
        if let Some(problem) = ending::fault(ending, options).or_else(|| self.unreadable(reply)).or(empty) {
            return finish(Findings::from(problem).into(), "");
        }
        let reply = &*text::tidy(reply);
        let mut repairer = Repairer { trace, ..self.repairer(reply, options) };
        self.with_room(|| finish(repairer.choose(ending), reply))
    }

    /// Runs `work` with enough stack for the deepest document under this schema.
    pub fn with_room<T>(&self, work: impl FnOnce() -> T) -> T {
        stack::with_room(
            self.limits.depth * self.schema.longest_chain.div_ceil(stack::SUBSCHEMAS_IN_LEVEL),
            work,
        )
    }

    fn unreadable(&self, reply: &str) -> Option<Problem> {
        if reply.len() > self.limits.reply_bytes {
            return Some(Problem::new(Code::Limit, "", self.limits.reply_message()));
        }
        memchr::memchr(0, reply.as_bytes())
            .map(|_| Problem::new(Code::Binary, "", "the reply is binary data, not text"))
    }

    pub fn normalize_value(&self, document: &Value, options: ReplyOptions<'_>) -> Report {
        let (ending, mut findings) =
            (self.vocabulary.endings.meaning(options.finish_reason), Findings::default());
        if let Some(problem) = ending::fault(ending, options) {
            return self.refusal(problem);
        }
        if ending == Ending::Unknown {
            findings.warn(Code::UnknownEnding, Place::default(), ending::doubt(options));
        }
        self.with_root(document, |root| match self.is_message(&root) {
            true => self.normalize_message(root, options),
            false if self.is_either(&root) => self.refusal(Problem::new(
                Code::Ambiguous,
                "",
                "this may be a provider's response or the document, as the schema names no keys; pass the reply's text",
            )),
            false => self.repair_value(root, options, |repairer, root| repairer.repair(root, findings, None)),
        })
    }

    pub fn rewrite(&self, fragment: &Value) -> Report {
        self.with_root(fragment, |root| self.repair_value(root, ReplyOptions::default(), Repairer::rewrite))
    }

    /// Refuses a value that nests too deeply to be walked.
    pub fn with_root<'a>(&self, value: &'a Value, then: impl FnOnce(Node<'a>) -> Report) -> Report {
        self.with_room(|| match nests_within(value, self.limits.depth) {
            true => then(Node::borrowing(value)),
            false => self.refusal(Problem::new(Code::Limit, "", self.limits.depth_message())),
        })
    }

    fn context(&self, ending: Ending) -> Context<'_> {
        Context { schema: &self.schema, vocabulary: &self.vocabulary, limits: &self.limits, ending }
    }

    fn repairer<'a>(&'a self, reply: &'a str, options: ReplyOptions<'a>) -> Repairer<'a> {
        let Self { schema, vocabulary, phases, limits, .. } = self;
        Repairer { schema, vocabulary, phases, limits, reply, options, trace: None }
    }

    fn repair_value<'a>(
        &'a self,
        root: Node<'a>,
        options: ReplyOptions<'a>,
        repair: impl FnOnce(&mut Repairer<'a>, Node<'a>) -> Outcome<'a>,
    ) -> Report {
        let mut repairer = self.repairer("", options);
        let outcome = match repairer.is_beyond_listing(&root) {
            true => repairer.accept_as_written(root, true),
            false => repair(&mut repairer, root),
        };
        self.report(outcome, "", options)
    }

    pub fn brief<'b>(&'b self, task: &'b str, policy: &Policy, is_grounded: bool) -> Brief<'b> {
        let drops_nulls = self.phases.coercions.iter().any(|allowed| allowed.has(Coercion::Nulls));
        let offers_null = drops_nulls && !policy.strict && !policy.no_normalize;
        Brief { schema: &self.schema, task, offers_null, is_grounded }
    }

    /// Names a code in `allow` that is no doubt of the engine's or of this pack's.
    pub fn check_allowed(&self, allow: &[String]) -> Result<(), Error> {
        let own = self.phases.engine.rules().filter(|rule| rule.may_doubt()).map(|rule| &*rule.id);
        let known = || DOUBTS.iter().map(|code| code.as_str()).chain([EVERY_DOUBT]).chain(own.clone());
        let Some(code) = allow.iter().find(|code| known().all(|doubt| doubt != *code)) else { return Ok(()) };
        Err(Error::Input(format!(
            "`{code}` cannot be allowed: it is not the code of a problem that is marked as a doubt{}",
            hint(code, known())
        )))
    }
}
