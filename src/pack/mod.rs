//! Packs: everything that rulemend knows about a domain, loaded from data.

mod assemble;
mod file;
pub(crate) mod format;
mod load;
mod parts;
mod recipe;
pub(crate) mod schema_files;
pub(crate) mod source;
mod toolset;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::code::Language;
use crate::code::diagnose::Diagnosis;
#[cfg(feature = "refine")]
use crate::code::guard::Verdict;
use crate::code::prompts::PromptInput;
use crate::document::stream::Stream;
use crate::document::{DocumentPack, Options};
use crate::loops::generate::{Dialogue, Generate};
use crate::loops::model::Message;
#[cfg(feature = "refine")]
use crate::loops::refine::Refine;
use crate::report::error::Error;
use crate::report::{Code, Problem, Report};
use crate::support::limits::Limits;
use assemble::assemble;
use parts::Parts;
pub(crate) use recipe::{Recipe, SchemaSource};
use source::Files;
pub use toolset::Toolset;

/// Rules, a schema and prompts, compiled once.
///
/// A pack is `Send + Sync`. Clones are cheap and share one compiled pack, so a [`reload`](Self::reload)
/// reaches all of them. It serializes with the contents of its files.
///
/// A pack for documents refuses code, and the reverse, with [`Error::WrongPack`]. A method that returns no
/// `Result` gives the problem `wrong-pack` instead, or a diagnosis that is not fixable and says why.
///
/// ```
/// let pack = rulemend::Pack::from_schema(serde_json::json!({"properties": {"age": {"type": "integer"}}}))?;
/// let report = pack.normalize("Sure! {'Age': '36',}");
/// assert_eq!(report.document, Some(serde_json::json!({"age": 36})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone)]
pub struct Pack(Arc<RwLock<Arc<Parts>>>);

impl Pack {
    fn new(parts: Parts) -> Self {
        tracing::debug!(
            pack = parts.recipe.name(),
            rules = parts.documents.phases.engine.rules().count(),
            "loaded a pack"
        );
        Self(Arc::new(RwLock::new(Arc::new(parts))))
    }

    /// Loads a bundled pack by name (`strategy`, `python-tools`, `python`), or a manifest or a pack's folder by path.
    ///
    /// # Errors
    /// [`Error::Pack`] with every fault in its files.
    pub fn load(pack: impl AsRef<Path>) -> Result<Self, Error> {
        Recipe::of_pack(pack.as_ref())?.load()
    }

    /// A pack with no rules, which makes only the repairs that the schema leads.
    ///
    /// # Errors
    /// [`Error::Schema`] if it is not a valid JSON Schema, or refers to another document.
    pub fn from_schema(schema: Value) -> Result<Self, Error> {
        Recipe { schema: Some(SchemaSource::Value(schema)), ..Recipe::default() }.load()
    }

    /// A new pack with this one's rules and another schema.
    ///
    /// # Errors
    /// As [`from_schema`](Self::from_schema).
    pub fn with_schema(&self, schema: Value) -> Result<Self, Error> {
        self.rebuilt(|recipe| recipe.schema = Some(SchemaSource::Value(schema)))
    }

    /// A new pack with one of the [`Limits`] changed, such as `reply_bytes`.
    ///
    /// # Errors
    /// [`Error::Pack`] if there is no such limit.
    pub fn with_limit(&self, name: &str, value: u64) -> Result<Self, Error> {
        self.rebuilt(|recipe| _ = recipe.limits.insert(name.into(), value))
    }

    fn rebuilt(&self, change: impl FnOnce(&mut Recipe)) -> Result<Self, Error> {
        let current = self.current();
        let mut recipe = current.recipe.clone();
        change(&mut recipe);
        assemble(recipe, current.files.clone(), false).map(Self::new)
    }

    /// Reads the pack's files again. Calls that are under way finish with the old rules.
    ///
    /// # Errors
    /// [`Error::Pack`]; the pack then stays in service as it was.
    pub fn reload(&self) -> Result<(), Error> {
        let fresh = assemble(self.current().recipe.clone(), Files::default(), false);
        let fresh = fresh.inspect_err(|error| tracing::warn!(%error, "kept the old pack"))?;
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(fresh);
        Ok(())
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.current().documents.limits
    }

    /// Repairs a model's reply into a valid document, or says why it cannot.
    pub fn normalize(&self, reply: &str) -> Report {
        self.normalize_with(reply, &Options::default())
    }

    /// [`normalize`](Self::normalize), with options.
    pub fn normalize_with(&self, reply: &str, options: &Options) -> Report {
        self.report(|documents| documents.normalize(reply, options, None))
    }

    /// Repairs a document that is parsed already.
    pub fn normalize_value(&self, document: &Value, options: &Options) -> Report {
        self.report(|documents| documents.normalize_value(document, options, None))
    }

    /// Applies the pack's repair rules alone, with no schema and no checks, so that part of a document will do.
    pub fn rewrite(&self, fragment: &Value) -> Report {
        self.report(|documents| documents.rewrite(fragment))
    }

    fn report(&self, work: impl FnOnce(&DocumentPack) -> Report) -> Report {
        let parts = self.current();
        match parts.for_documents() {
            Ok(documents) => work(documents),
            Err(error) => parts.documents.refusal(Code::WrongPack, error.to_string()),
        }
    }

    /// Repairs a reply and deserializes it into the caller's type.
    ///
    /// # Errors
    /// As [`Report::deserialize`], or [`Error::WrongPack`].
    pub fn parse<T: DeserializeOwned>(&self, reply: &str) -> Result<T, Error> {
        self.current().for_documents()?.normalize(reply, &Options::default(), None).deserialize()
    }

    /// Turns a report into a rejection with a retry prompt, for problems that the caller's own checks found.
    pub fn reject(&self, report: Report, problems: Vec<Problem>) -> Report {
        self.current().documents.reject(report, problems)
    }

    /// Starts to read a reply that arrives in pieces.
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for code.
    pub fn stream(&self) -> Result<Stream, Error> {
        Ok(Stream::new(Arc::clone(self.current().for_documents()?), false))
    }

    /// A [`Toolset`] with this pack's vocabulary, prompts, limits and rules, as they are now.
    ///
    /// # Errors
    /// As [`Toolset::new`], or [`Error::WrongPack`].
    pub fn toolset(&self, tools: &Value) -> Result<Toolset, Error> {
        Toolset::of(self, tools)
    }

    /// Starts a job that asks a model for a document that does `task`.
    pub fn generate<'a>(&self, task: &'a str) -> Generate<'a> {
        Generate::new(self.dialogue([Message::new("user", task)]))
    }

    /// Starts the same job, with the calls left to the caller. A last message of the user's is the task.
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for code.
    pub fn dialogue(&self, messages: impl IntoIterator<Item = Message>) -> Result<Dialogue, Error> {
        Ok(Dialogue::new(Arc::clone(self.current().for_documents()?), messages.into_iter().collect()))
    }

    /// Classifies what a failed Python program wrote to stderr.
    ///
    /// ```
    /// let diagnosis = rulemend::Pack::load("python-tools")?.diagnose("ModuleNotFoundError: No module named 'scipy'");
    /// assert_eq!(diagnosis.captures["module"], "scipy");
    /// # Ok::<(), rulemend::Error>(())
    /// ```
    pub fn diagnose(&self, stderr: &str) -> Diagnosis {
        match self.current().for_code() {
            Ok(code) => code.diagnose(stderr, Language::English),
            Err(error) => Diagnosis::refusal(error.to_string()),
        }
    }

    /// The prompt that asks for the root cause of a failure, and for no code.
    ///
    /// # Errors
    /// [`Error::Template`] if the pack's template fails, [`Error::Limit`] if the code is too large,
    /// [`Error::WrongPack`] if the pack is for documents.
    pub fn analysis_prompt(&self, input: &PromptInput<'_>) -> Result<String, Error> {
        self.current().for_code()?.prompt("analysis", input)
    }

    /// The prompt that asks for the whole file, repaired.
    ///
    /// # Errors
    /// As [`analysis_prompt`](Self::analysis_prompt).
    pub fn patch_prompt(&self, input: &PromptInput<'_>) -> Result<String, Error> {
        self.current().for_code()?.prompt("patch", input)
    }

    /// Checks a patch against the original file, without running either.
    ///
    /// ```
    /// let original = "def half(x):\n    return x * 2\n\nif __name__ == '__main__':\n    assert half(8) == 4\n";
    /// let verdict = rulemend::Pack::load("python-tools")?.guard(original, &original.replace("== 4", "== 16"));
    /// assert_eq!(verdict.problems[0].code, "test-changed");
    /// # Ok::<(), rulemend::Error>(())
    /// ```
    #[cfg(feature = "refine")]
    pub fn guard(&self, original: &str, patched: &str) -> Verdict {
        match self.current().for_code() {
            Ok(code) => code.guard(original, patched, crate::code::Brief::default()),
            Err(error) => Verdict::refusal(Code::WrongPack, error.to_string()),
        }
    }

    /// Starts a job that repairs `code`, a Python file meant to do `task`.
    #[cfg(feature = "refine")]
    pub fn refine<'a>(&self, task: &'a str, code: &'a str) -> Refine<'a> {
        let parts = self.current();
        Refine::new(Arc::clone(&parts.code), parts.for_code().err(), task, Some(code))
    }

    /// Starts a job that repairs the runner's [project](crate::Sandbox::project), until pytest passes on `tests`.
    /// Each is a path from the project's root, or a node id.
    #[cfg(feature = "refine")]
    pub fn refine_project<'a>(
        &self,
        task: &'a str,
        tests: impl IntoIterator<Item = impl AsRef<std::path::Path>>,
    ) -> Refine<'a> {
        let parts = self.current();
        Refine::new(Arc::clone(&parts.code), parts.for_code().err(), task, None).tests(tests)
    }

    pub(crate) fn current(&self) -> Arc<Parts> {
        Arc::clone(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pack").field(&self.current().recipe.name()).finish()
    }
}

impl Serialize for Pack {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let current = self.current();
        (&current.recipe, &current.files).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Pack {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (recipe, files) = Deserialize::deserialize(deserializer)?;
        assemble(recipe, files, false).map(Self::new).map_err(serde::de::Error::custom)
    }
}
