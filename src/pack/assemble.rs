//! Hands each part its sections of a pack's files, and collects every fault on the way.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::files::{FileSystem, Files, Location};
use super::format::FileSpec;
use super::lint::{PromptFile, check_plain_text, check_prompts};
use super::load::{check_disabled, entries, gather, sections};
use super::toml_file::File;
use super::{Parts, Recipe, SchemaSource, has_entries, schema_files};
use crate::code::{self, CodePack, CodeSpec};
use crate::document::grounding::Exemptions;
use crate::document::phases::Phases;
use crate::document::prompts::DocumentPrompts;
use crate::document::{self, DocumentPack};
use crate::report::Error;
use crate::rules::{EngineSpec, Lints};
use crate::schema::{Bundle, Schema};
use crate::support::prompts::Prompts;
use crate::support::{Faults, Limits, MIB};
use crate::vocabulary::Vocabulary;

struct Assembler<'c> {
    sources: &'c [File],
    files: Files<'c>,
    faults: Faults,
}

/// With `lints`, what is suspect but does not stop the pack from working is a fault too.
pub(crate) fn assemble(recipe: Recipe, system: &dyn FileSystem, lints: bool) -> Result<Parts, Error> {
    static PACKS: AtomicU64 = AtomicU64::new(0);
    let (mut files, mut faults) = (Files::new(system), Faults::default());
    let sources = recipe.manifest.as_ref().map(|manifest| gather(manifest, &mut files, &mut faults));
    let mut sources = sources.unwrap_or_default();
    if let Some(rules) = recipe.more_rules.clone() {
        sources.push(File::parse(&files, Location::File(PathBuf::new()), rules, 0, false, &mut faults));
    }
    // A rule may be gone from a later release of the pack that is extended, and this one must still load.
    if lints {
        check_disabled(&sources, &mut faults);
    }
    let mut assembler = Assembler { sources: &sources, files, faults };
    let limits = assembler.limits(&recipe);
    let source = assembler.schema_source(recipe.schema.as_ref());
    let schema_file = source.as_ref().and_then(|(file, _)| file.clone());
    let bundle =
        source.map(|(file, schema)| schema_files::bundle(schema, file.as_ref(), &mut assembler.files));
    let build_schema = || bundle.clone().map(|bundle| Schema::new(bundle?));
    let mut build_rest = |schema: Option<&Schema>| {
        (assembler.phases(limits, lints.then_some(Lints { schema })), assembler.prompts(limits))
    };
    let (built, (mut phases, (prompts, prompt_files))) = if lints || sources.is_empty() {
        let built = build_schema();
        let rest = build_rest(built.as_ref().and_then(|built| built.as_ref().ok()));
        (built, rest)
    } else {
        side_by_side(build_schema, || build_rest(None))
    };
    let has_schema = built.is_some();
    let prompts = Arc::new(prompts);
    let vocabulary = assembler.vocabulary();
    let code = Arc::new(assembler.code(Arc::clone(&prompts), Arc::clone(&vocabulary), limits));
    if lints {
        check_prompts(&prompt_files, &code, &mut assembler.faults);
        let own = sources.iter().filter(|file| file.source.generation == 0);
        own.for_each(|file| check_plain_text(file, &mut assembler.faults));
    }
    let default = match has_entries(&code) && !phases.has_rules() {
        true => json!({"not": {"description": "any document, since this pack is for code"}}),
        false => json!({"type": ["object", "array"]}),
    };
    let default = || Schema::new(Bundle::gather(default, None)?);
    let schema = match (built, schema_file.map(|file| assembler.files.name(&file))) {
        (Some(Err(why)), Some(file)) => {
            assembler.faults.add_unplaced(&file, format!("{file} is not a valid JSON Schema: {why}"));
            default()
        }
        (built, _) => built.unwrap_or_else(default),
    };
    let mut schema = schema.map_err(Error::Schema)?;
    schema.words = Arc::clone(&vocabulary.fields);
    if recipe.schema.is_some() && phases.has_rules() {
        phases.engine.own_schema = assembler.replaced_schema();
    }
    let exemptions =
        Exemptions::compile(&sections(&sources, |spec| Some(&spec.grounding)), &mut assembler.faults);
    let example = assembler.named_file("example", |spec| &spec.example);
    let example = example.filter(|_| recipe.schema.is_none()).map(|(_, text)| text);
    let Assembler { files, faults: Faults(mut faults), .. } = assembler;
    if !faults.is_empty() {
        let order = |file: &String| files.read.opened.iter().position(|opened| files.name(opened) == *file);
        faults.sort_by_cached_key(|fault| (order(&fault.file), fault.line));
        return Err(Error::Pack(faults));
    }
    let (prompts, examples) = (DocumentPrompts { templates: prompts, example }, OnceLock::new());
    let documents =
        DocumentPack { limits, schema, has_schema, vocabulary, phases, prompts, exemptions, examples };
    let documents = Arc::new(documents);
    tracing::debug!(pack = recipe.name(), rules = documents.phases.engine.rules().count(), "loaded a pack");
    Ok(Parts { id: PACKS.fetch_add(1, Ordering::Relaxed), recipe, files: files.read, documents, code })
}

/// The schema and the rules each take a good part of a cold start. Without threads, they take turns.
fn side_by_side<A: Send, B>(aside: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(8 * MIB).spawn_scoped(scope, &aside);
        let done_here = here();
        (thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&aside), done_here)
    })
}

impl<'c> Assembler<'c> {
    fn limits(&mut self, recipe: &Recipe) -> Limits {
        let (mut limits, faults) = (Limits::default(), &mut self.faults);
        for File { source, spec, .. } in self.sources {
            for (name, value) in &spec.limits {
                limits.set(name, *value).unwrap_or_else(|why| faults.add_in(source, &["limits", name], why));
            }
        }
        for (name, value) in &recipe.limits {
            limits.set(name, *value).unwrap_or_else(|why| faults.add_unplaced(&"", why));
        }
        limits
    }

    /// The file that the latest manifest names under `key`.
    fn named_file(
        &mut self,
        key: &str,
        path: fn(&FileSpec) -> &Option<PathBuf>,
    ) -> Option<(Location, String)> {
        let (file, path) =
            self.sources.iter().rev().find_map(|file| Some((file, path(&file.spec).as_ref()?)))?;
        let location = file.location.sibling(path);
        let text =
            self.files.text(&location).map_err(|why| self.faults.add_in(&file.source, &[key], why)).ok()?;
        Some((location, text))
    }

    /// The schema as JSON, and its file if it has one.
    fn schema_source(&mut self, given: Option<&SchemaSource>) -> Option<(Option<Location>, Value)> {
        let (location, text) = match given {
            Some(SchemaSource::Value(schema)) => return Some((None, schema.clone())),
            Some(SchemaSource::File(location)) => {
                let name = self.files.name(location);
                let text = self.files.text(location).map_err(|why| self.faults.add_unplaced(&name, why));
                (location.clone(), text.ok()?)
            }
            None => self.named_file("schema", |spec| &spec.schema)?,
        };
        let report = |(line, why)| {
            let message = format!("the schema does not parse: {why}");
            self.faults.add_on_line(&self.files.name(&location), &text, line, &message);
        };
        let schema = schema_files::parse(location.path(), &text).map_err(report).ok()?;
        Some((Some(location), schema))
    }

    /// The pack works without it, so its faults do not count.
    fn replaced_schema(&mut self) -> Option<Schema> {
        let known_faults = self.faults.0.len();
        let source = self.schema_source(None);
        self.faults.0.truncate(known_faults);
        let (file, schema) = source?;
        Schema::new(schema_files::bundle(schema, file.as_ref(), &mut self.files).ok()?).ok()
    }

    fn phases(&mut self, limits: Limits, lints: Option<Lints<'_>>) -> Phases {
        let files = self.sources;
        let rules = EngineSpec {
            tables: sections(files, |spec| Some(&spec.tables)),
            selectors: sections(files, |spec| Some(&spec.selectors)),
            grammars: sections(files, |spec| Some(&spec.grammars)),
            default_phase: sections(files, |spec| spec.default_phase.as_ref()).pop(),
            rules: entries(files, ("rule", |spec| &spec.rule), |rule| Some(&rule.id), &mut self.faults),
        };
        let listed = sections(files, |spec| Some(&spec.phase).filter(|phases| !phases.is_empty())).pop();
        Phases::compile(listed, &rules, limits, lints, &mut self.faults)
    }

    fn vocabulary(&mut self) -> Arc<Vocabulary> {
        let (files, faults) = (self.sources, &mut self.faults);
        let own = entries(files, ("vocabulary", |spec| &spec.vocabulary), |entry| Some(&entry.id), faults);
        let disabled: Vec<_> = files.iter().flat_map(|file| &file.spec.disable).map(String::as_str).collect();
        Vocabulary::compile(&own, &disabled, faults)
    }

    fn code(&mut self, prompts: Arc<Prompts>, vocabulary: Arc<Vocabulary>, limits: Limits) -> CodePack {
        let (files, faults) = (self.sources, &mut self.faults);
        let spec = CodeSpec {
            errors: entries(files, ("error", |spec| &spec.error), |error| error.id.as_deref(), faults),
            fixes: entries(files, ("fix", |spec| &spec.fix), |fix| Some(&fix.id), faults),
            guides: entries(files, ("guide", |spec| &spec.guide), |entry| Some(&entry.id), faults),
            policies: sections(files, |spec| Some(&spec.policy)),
            vocabulary,
        };
        spec.compile(prompts, limits, faults)
    }

    fn prompts(&mut self, limits: Limits) -> (Prompts, Vec<PromptFile<'c>>) {
        let named_in =
            |file: &'c File| file.spec.prompts.iter().map(move |(name, path)| (name, (file, path)));
        let mut files = Vec::new();
        for (name, (manifest, path)) in IndexMap::<_, _>::from_iter(self.sources.iter().flat_map(named_in)) {
            let location = manifest.location.sibling(path);
            match self.files.text(&location) {
                Ok(text) => files.push(PromptFile { name, manifest, file: self.files.name(&location), text }),
                Err(why) => self.faults.add_in(&manifest.source, &["prompts", name], why),
            }
        }
        let mut prompts = Prompts::new(limits.fuel);
        for PromptFile { name, file, text, .. } in &files {
            if let Err(fault) = prompts.add(name, text, &prompt_variables(name, self.sources)) {
                self.faults.add_on_line(file, text, fault.line.unwrap_or(1), &fault.message);
            }
        }
        (prompts, files)
    }
}

/// A name that no part has is that of a template which another includes, and so may read any variable.
fn prompt_variables(name: &str, sources: &[File]) -> Vec<&'static str> {
    let guides =
        sources.iter().flat_map(|file| file.spec.error.iter().filter_map(|error| error.guide.as_deref()));
    let is_for_code = guides.chain(["analysis", "patch"]).any(|known| name.starts_with(known));
    let of_documents =
        document::prompts::NAMES.into_iter().filter_map(document::prompts::variables).flatten();
    let any = code::prompts::VARIABLES.iter().chain(of_documents.filter(|_| !is_for_code)).copied().unique();
    document::prompts::variables(name).map_or_else(|| any.collect(), Into::into)
}
