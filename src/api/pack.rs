//! Packs: everything that rulemend knows about a domain, loaded from data.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Parser, Reply, Toolset, cache};
use crate::code::Language;
use crate::code::diagnose::Diagnosis;
use crate::code::prompts::PromptInput;
use crate::document::stream::Stream;
use crate::document::{Options, ParserOptions};
use crate::host::clock;
use crate::host::files::Disk;
use crate::loops::Message;
use crate::loops::generate::{Dialogue, Generate};
use crate::pack::files::Memory;
use crate::pack::{Parts, Recipe, SchemaSource, assemble};
use crate::report::{Error, Problem, Report};
use crate::support::Limits;
use crate::support::text::tidy;

/// Rules, a schema and prompts, compiled once.
///
/// A pack is `Send + Sync`. Clones are cheap and share one compiled pack, so a [`reload`](Self::reload)
/// reaches all of them, and their parsers. It serializes with the contents of its files.
///
/// A pack for documents refuses code, and the reverse, with [`Error::WrongPack`].
///
/// ```
/// let parser = rulemend::Pack::load("strategy")?.parser()?;
/// assert_eq!(parser.try_parse("No idea.").status, rulemend::Status::Rejected);
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("Pack({:?})", self.current().recipe.name())]
pub struct Pack(Arc<RwLock<Arc<Parts>>>);

impl Pack {
    pub(super) fn new(parts: Arc<Parts>) -> Self {
        Self(Arc::new(RwLock::new(parts)))
    }

    pub(super) fn of(recipe: &Recipe) -> Result<Self, Error> {
        cache::from_disk(recipe).map(Self::new)
    }

    /// Loads a bundled pack by name (`strategy`, `python-tools`, `python`), or a manifest or a pack's folder by path.
    ///
    /// # Errors
    /// [`Error::Pack`] with every fault in its files.
    pub fn load(pack: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open(Some(pack.as_ref()), None, &IndexMap::new())
    }

    /// A pack, a schema's file in place of the pack's schema, or both.
    pub(crate) fn open(
        pack: Option<&Path>,
        schema: Option<&Path>,
        limits: &IndexMap<String, u64>,
    ) -> Result<Self, Error> {
        Self::of(&Recipe::new(pack, schema, limits, &Disk)?)
    }

    /// Loads a pack from texts in memory, each with its path. `manifest` is one of those paths.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_files(
        manifest: impl AsRef<Path>,
        files: impl IntoIterator<Item = (impl Into<PathBuf>, impl AsRef<str>)>,
    ) -> Result<Self, Error> {
        let files =
            Memory(files.into_iter().map(|(path, text)| (path.into(), tidy(text.as_ref()).into())).collect());
        let recipe = Recipe::new(Some(manifest.as_ref()), None, &IndexMap::new(), &files)?;
        Self::in_memory(Recipe { is_in_memory: true, ..recipe }, &files)
    }

    pub(super) fn in_memory(recipe: Recipe, files: &Memory) -> Result<Self, Error> {
        assemble(recipe, files, false).map(|parts| Self::new(Arc::new(parts)))
    }

    /// A pack with no rules, which makes only the repairs that the schema leads.
    ///
    /// # Errors
    /// As [`Parser::new`].
    pub fn from_schema(schema: Value) -> Result<Self, Error> {
        Self::of(&Recipe { schema: Some(SchemaSource::Value(schema)), ..Recipe::default() })
    }

    /// A new pack with this one's rules and another schema.
    ///
    /// # Errors
    /// As [`Parser::new`].
    pub fn with_schema(&self, schema: Value) -> Result<Self, Error> {
        self.variant(|recipe| recipe.schema = Some(SchemaSource::Value(schema)))
    }

    /// The same with a schema's file. The pack's own files are read again too.
    #[cfg(feature = "python")]
    pub(crate) fn with_schema_file(&self, file: &Path) -> Result<Self, Error> {
        let schema = Some(SchemaSource::File(crate::pack::files::Location::File(file.into())));
        Self::of(&Recipe { schema, ..self.current().recipe.clone() })
    }

    /// A new pack with one of the [`Limits`] changed, such as `reply_bytes`.
    ///
    /// # Errors
    /// [`Error::Pack`] if there is no such limit.
    pub fn with_limit(&self, name: &str, value: u64) -> Result<Self, Error> {
        self.variant(|recipe| _ = recipe.limits.insert(name.into(), value))
    }

    fn variant(&self, change: impl FnOnce(&mut Recipe)) -> Result<Self, Error> {
        let current = self.current();
        let mut recipe = current.recipe.clone();
        change(&mut recipe);
        cache::variant_of(&current, &recipe).map(Self::new)
    }

    /// Reads the pack's files again. Calls that are under way finish with the old rules.
    ///
    /// # Errors
    /// [`Error::Pack`]; the pack then stays in service as it was.
    pub fn reload(&self) -> Result<(), Error> {
        let recipe = &self.current().recipe;
        if !recipe.is_in_memory {
            let fresh =
                cache::from_disk(recipe).inspect_err(|error| tracing::warn!(%error, "kept the old pack"))?;
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = fresh;
        }
        Ok(())
    }

    /// Whether its files have changed since they were read.
    pub(crate) fn is_stale(&self) -> bool {
        !self.current().files.are_same_in(&Disk)
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.current().documents.limits
    }

    /// A [`Parser`] with this pack's rules, schema and prompts.
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for code.
    pub fn parser(&self) -> Result<Parser, Error> {
        self.current().for_documents().map(|_| self.any_parser())
    }

    /// That of a pack for code rejects every document.
    fn any_parser(&self) -> Parser {
        Parser { pack: self.clone(), options: ParserOptions::default() }
    }

    /// A [`Toolset`] with this pack's vocabulary, prompts, limits and rules, as they are now.
    ///
    /// # Errors
    /// As [`Toolset::new`], or [`Error::WrongPack`].
    pub fn toolset(&self, tools: &Value) -> Result<Toolset, Error> {
        Toolset::of(self, tools)
    }

    /// Applies the pack's repair rules alone, with no schema and no checks, so that part of a document will do.
    pub fn rewrite(&self, fragment: &Value) -> Report {
        self.current().documents.rewrite(fragment)
    }

    /// Turns a report into a rejection with a retry prompt, for problems that you found later.
    pub fn reject(&self, report: Report, problems: Vec<Problem>) -> Report {
        self.current().documents.reject(report, problems)
    }

    /// Short for [`Parser::try_parse`] of a text.
    pub fn normalize(&self, reply: &str) -> Report {
        self.any_parser().try_parse(reply)
    }

    /// The same, with a policy and facts for this one reply.
    pub fn normalize_with(&self, reply: &str, options: &Options) -> Report {
        self.any_parser().with(options).try_parse(Reply::from(reply).or(options))
    }

    /// The same for a document that is parsed already.
    pub fn normalize_value(&self, document: &Value, options: &Options) -> Report {
        self.any_parser().with(options).try_parse(Reply::from(document).or(options))
    }

    /// Short for [`Parser::parse`].
    ///
    /// # Errors
    /// As that, or [`Error::WrongPack`].
    pub fn parse<T: DeserializeOwned>(&self, reply: &str) -> Result<T, Error> {
        self.parser()?.parse(reply)
    }

    /// Short for [`Parser::stream`].
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for code.
    pub fn stream(&self) -> Result<Stream, Error> {
        Ok(self.parser()?.stream())
    }

    /// Short for [`Parser::dialogue`].
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for code.
    pub fn dialogue(&self, messages: impl IntoIterator<Item = Message>) -> Result<Dialogue, Error> {
        Ok(self.parser()?.dialogue(messages))
    }

    /// Short for [`Parser::generate`].
    pub fn generate<'a>(&self, task: &str) -> Generate<'a> {
        Generate::new(self.dialogue([Message::new("user", task)]), clock::sleep)
    }

    /// Classifies what a failed Python program wrote to stderr.
    ///
    /// ```
    /// let pack = rulemend::Pack::load("python-tools")?;
    /// assert_eq!(pack.diagnose("ModuleNotFoundError: No module named 'scipy'")?.captures["module"], "scipy");
    /// # Ok::<(), rulemend::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for documents.
    pub fn diagnose(&self, stderr: &str) -> Result<Diagnosis, Error> {
        Ok(self.current().for_code()?.diagnose(stderr, Language::English))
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

    #[cfg(feature = "python")]
    pub(crate) fn name(&self) -> String {
        self.current().recipe.name()
    }

    pub(crate) fn has_secrets(&self) -> bool {
        self.current().documents.schema.has_secrets()
    }

    #[cfg(feature = "python")]
    pub(crate) fn has_rules(&self) -> bool {
        self.current().documents.phases.has_rules()
    }

    /// Refuses a pack that has no schema and no rules.
    pub(crate) fn require_documents(self) -> Result<Self, Error> {
        let parts = self.current();
        if parts.is_for_documents() { Ok(self) } else { Err(parts.not_for_documents()) }
    }

    /// Refuses a pack that has no error table.
    pub(crate) fn require_code(self) -> Result<Self, Error> {
        let parts = self.current();
        if parts.code.errors.is_empty() { Err(parts.not_for_code()) } else { Ok(self) }
    }

    pub(super) fn current(&self) -> Arc<Parts> {
        Arc::clone(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Serialize for Pack {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let current = self.current();
        (&current.recipe, &current.files.texts).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Pack {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (recipe, files) = Deserialize::deserialize(deserializer)?;
        Self::in_memory(recipe, &files).map_err(serde::de::Error::custom)
    }
}
