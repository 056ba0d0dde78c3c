//! Packs: everything that rulemend knows about a domain, loaded from data.

mod compile;
mod file;
pub(crate) mod format;
mod load;
pub(crate) mod source;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::code::diagnose::Diagnosis;
#[cfg(feature = "refine")]
use crate::code::guard::Verdict;
use crate::code::prompts::PromptInput;
use crate::code::{CodePack, Language};
use crate::document::phases::Phases;
#[cfg(feature = "refine")]
use crate::loops::refine::Refine;
use crate::schema::Schema;
use crate::support::fault::Faults;
use crate::support::limits::Limits;
use crate::support::prompts::Prompts;
use source::{Files, Location};

/// Rules, a schema and prompts, compiled once.
///
/// A pack is `Send + Sync`. Clones are cheap and share one compiled pack, so a [`reload`](Self::reload)
/// reaches all of them. It serializes with the contents of its files.
///
/// ```
/// let pack = rulemend::Pack::from_schema(serde_json::json!({"properties": {"age": {"type": "integer"}}}))?;
/// let report = pack.normalize("Sure! {'Age': '36',}");
/// assert_eq!(report.document, Some(serde_json::json!({"age": 36})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone)]
pub struct Pack(Arc<RwLock<Arc<Compiled>>>);

/// How to build a pack.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub manifest: Option<Location>,
    /// In place of the manifest's schema.
    pub schema: Option<SchemaSource>,
    /// Over the manifest's limits.
    pub limits: IndexMap<String, u64>,
    /// A rule file to try on top of the pack.
    pub more_rules: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum SchemaSource {
    Value(Value),
    File(Location),
}

pub(crate) struct Compiled {
    pub recipe: Recipe,
    pub files: Files,
    pub limits: Limits,
    pub schema: Schema,
    /// Without one, `schema` allows any object or list.
    pub has_schema: bool,
    pub phases: Phases,
    pub prompts: Arc<Prompts>,
    pub example: Option<String>,
    pub code: Arc<CodePack>,
}

impl Recipe {
    pub fn of_pack(pack: &Path) -> Result<Self, Error> {
        let manifest = Location::of_pack(pack, None).map_err(|why| {
            let mut faults = Faults::default();
            faults.add_unplaced(&pack.display(), why);
            Error::Pack(faults.0)
        })?;
        Ok(Self { manifest: Some(manifest), ..Self::default() })
    }

    pub fn load(self) -> Result<Pack, Error> {
        compile::compile(self, Files::default(), false).map(Pack::new)
    }

    pub fn lint(self) -> Result<Pack, Error> {
        compile::compile(self, Files::default(), true).map(Pack::new)
    }

    pub fn name(&self) -> String {
        let stem = self.manifest.as_ref().and_then(|manifest| manifest.path().file_stem());
        stem.map_or("schema".into(), |stem| stem.to_string_lossy().into())
    }
}

impl Pack {
    fn new(compiled: Compiled) -> Self {
        tracing::debug!(
            pack = compiled.recipe.name(),
            rules = compiled.phases.engine.rules().count(),
            "loaded a pack"
        );
        Self(Arc::new(RwLock::new(Arc::new(compiled))))
    }

    /// Loads a bundled pack by name (`strategy`, `python-tools`), or a manifest or a pack's folder by path.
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
        compile::compile(recipe, current.files.clone(), false).map(Self::new)
    }

    /// Reads the pack's files again. Calls that are under way finish with the old rules.
    ///
    /// # Errors
    /// [`Error::Pack`]; the pack then stays in service as it was.
    pub fn reload(&self) -> Result<(), Error> {
        let fresh = compile::compile(self.current().recipe.clone(), Files::default(), false);
        let fresh = fresh.inspect_err(|error| tracing::warn!(%error, "kept the old pack"))?;
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(fresh);
        Ok(())
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.current().limits
    }

    /// Classifies what a failed Python program wrote to stderr.
    ///
    /// ```
    /// let diagnosis = rulemend::Pack::load("python-tools")?.diagnose("ModuleNotFoundError: No module named 'scipy'");
    /// assert_eq!(diagnosis.captures["module"], "scipy");
    /// # Ok::<(), rulemend::Error>(())
    /// ```
    pub fn diagnose(&self, stderr: &str) -> Diagnosis {
        self.current().code.diagnose(stderr, Language::English)
    }

    /// The prompt that asks for the root cause of a failure, and for no code.
    ///
    /// # Errors
    /// [`Error::Template`] if the pack's template fails, [`Error::Limit`] if the code is too large.
    pub fn analysis_prompt(&self, input: &PromptInput<'_>) -> Result<String, Error> {
        self.current().code.prompt("analysis", input)
    }

    /// The prompt that asks for the whole file, repaired.
    ///
    /// # Errors
    /// As [`analysis_prompt`](Self::analysis_prompt).
    pub fn patch_prompt(&self, input: &PromptInput<'_>) -> Result<String, Error> {
        self.current().code.prompt("patch", input)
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
        self.current().code.guard(original, patched)
    }

    /// Starts a job that repairs `code`, a Python file meant to do `task`.
    #[cfg(feature = "refine")]
    pub fn refine<'a>(&self, task: &'a str, code: &'a str) -> Refine<'a> {
        Refine::new(Arc::clone(&self.current().code), task, code)
    }

    pub(crate) fn current(&self) -> Arc<Compiled> {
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
        compile::compile(recipe, files, false).map(Self::new).map_err(serde::de::Error::custom)
    }
}
