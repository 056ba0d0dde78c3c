//! Builds everything that a pack needs at run time, once, and collects every fault on the way.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::file::{Faults, File};
use super::format::{FileSpec, PhaseSpec, Policy};
use super::load::{check_disabled, entries, gather};
use super::source::{Files, Location};
use super::{Compiled, Recipe, SchemaSource};
use crate::Error;
use crate::diagnose::{ErrorTable, GuideEntry};
use crate::limits::{Limits, MIB};
use crate::prompt::Prompts;
use crate::rewrite::{Engine, Phase, Rule, Scope, Table};
use crate::schema::{Coercion, Coercions, Schema};
use crate::spelling::hint;

pub(super) struct Compiler<'c> {
    pub sources: &'c [File],
    pub files: Files,
    pub faults: Faults,
    /// Also look for what is suspect but does not stop the pack from working.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub lints: bool,
}

pub(super) fn compile(recipe: Recipe, mut files: Files, lints: bool) -> Result<Compiled, Error> {
    let mut faults = Faults::default();
    let mut sources = recipe
        .manifest
        .as_ref()
        .map(|manifest| gather(manifest, &mut files, &mut faults))
        .unwrap_or_default();
    sources.extend(
        recipe
            .more_rules
            .clone()
            .map(|rules| File::parse(Location::Disk(PathBuf::new()), rules, 0, false, &mut faults)),
    );
    check_disabled(&sources, &mut faults);
    let mut compiler = Compiler { sources: &sources, files, faults, lints };
    let limits = compiler.limits(&recipe);
    let (schema_file, source) = compiler.schema_source(recipe.schema.as_ref()).unzip();
    let build_schema = || source.clone().map(Schema::new);
    let (built, (engine, coercions)) = if lints || sources.is_empty() {
        let built = build_schema();
        let engine = compiler.engine(limits, built.as_ref().and_then(|built| built.as_ref().ok()));
        (built, engine)
    } else {
        side_by_side(build_schema, || compiler.engine(limits, None))
    };
    let has_schema = built.is_some();
    let any_document = || Schema::new(json!({"type": ["object", "array"]}));
    let schema = match (built, schema_file.flatten()) {
        (Some(Err(why)), Some(file)) => {
            compiler.faults.add_unplaced(&file, format!("{file} is not a valid JSON Schema: {why}"));
            any_document()
        }
        (built, _) => built.unwrap_or_else(any_document),
    };
    let schema = schema.map_err(Error::Schema)?;
    let prompts = compiler.prompts(limits);
    let (errors, guide) = compiler.errors(limits, &prompts);
    let (policy, placeholders) = compiler.policy();
    let example = compiler
        .named_file("example", |spec| &spec.example)
        .filter(|_| recipe.schema.is_none())
        .map(|(_, text)| text);
    let Compiler { files, faults: Faults(mut faults), .. } = compiler;
    if !faults.is_empty() {
        let order = |file: &String| files.opened.iter().position(|opened| opened.to_string() == *file);
        faults.sort_by_cached_key(|fault| (order(&fault.file), fault.line));
        return Err(Error::Pack(faults));
    }
    Ok(Compiled {
        recipe,
        files,
        limits,
        schema,
        has_schema,
        engine,
        coercions,
        prompts,
        example,
        errors,
        guide,
        policy,
        placeholders,
    })
}

/// The schema and the rules each take a good part of a cold start. Without threads, they take turns.
fn side_by_side<A: Send, B>(aside: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(8 * MIB).spawn_scoped(scope, &aside);
        let done_here = here();
        (thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&aside), done_here)
    })
}

impl<'c> Compiler<'c> {
    fn limits(&mut self, recipe: &Recipe) -> Limits {
        let mut limits = Limits::default();
        for file in self.sources {
            for (name, value) in &file.spec.limits {
                limits
                    .set(name, *value)
                    .unwrap_or_else(|why| self.faults.add_in(file, &["limits", name], why));
            }
        }
        for (name, value) in &recipe.limits {
            limits.set(name, *value).unwrap_or_else(|why| self.faults.add_unplaced(&"", why));
        }
        limits.supported()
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
        let text = self.files.read(&location).map_err(|why| self.faults.add_in(file, &[key], why)).ok()?;
        Some((location, text))
    }

    /// The schema as JSON, and its file if it has one.
    fn schema_source(&mut self, given: Option<&SchemaSource>) -> Option<(Option<Location>, Value)> {
        let (location, text) = match given {
            Some(SchemaSource::Value(schema)) => return Some((None, schema.clone())),
            Some(SchemaSource::File(location)) => {
                let text = self.files.read(location).map_err(|why| self.faults.add_unplaced(location, why));
                (location.clone(), text.ok()?)
            }
            None => self.named_file("schema", |spec| &spec.schema)?,
        };
        let is_yaml = location.path().extension().is_some_and(|kind| kind == "yaml" || kind == "yml");
        let parsed = match is_yaml {
            true => crate::reply::emit::from_yaml(&text),
            false => serde_json::from_str::<Value>(&text).map_err(|error| (error.line(), error.to_string())),
        };
        let report = |(line, why)| {
            self.faults.add_on_line(&location, &text, line, &format!("the schema does not parse: {why}"));
        };
        let schema = parsed.map_err(report).ok()?;
        Some((Some(location), schema))
    }

    fn scope(&mut self, limits: Limits) -> Scope {
        let mut tables = IndexMap::<String, Table>::new();
        for file in self.sources {
            for (name, entries) in &file.spec.tables {
                let own = Table::new(entries.clone())
                    .map_err(|fault| self.faults.add_in(file, &["tables", name], fault))
                    .unwrap_or_default();
                tables.entry(name.clone()).or_default().extend(own);
            }
        }
        let mut scope = Scope::new(tables, limits.fuel);
        // A selector that an extending pack redefines keeps its place, so those built on it follow.
        let mut manifests_first: Vec<_> = self.sources.iter().collect();
        manifests_first.sort_by_key(|file| (std::cmp::Reverse(file.generation), !file.is_manifest));
        let selectors: IndexMap<_, _> = manifests_first
            .into_iter()
            .flat_map(|file| file.spec.selectors.iter().map(move |(name, select)| (name, (file, select))))
            .collect();
        for (name, (file, select)) in selectors {
            scope
                .define(name, select)
                .unwrap_or_else(|fault| self.faults.add_in(file, &["selectors", name], fault));
        }
        scope
    }

    fn phases(&mut self, has_rules: bool) -> (Vec<Phase>, Vec<Coercions>) {
        let phase = |name: &str, coercions| (Phase { name: name.into(), ..Phase::default() }, coercions);
        let Some(file) = self.sources.iter().rfind(|file| !file.spec.phase.is_empty()) else {
            let structure =
                phase("structure", Coercions::of(&[Coercion::Keys, Coercion::Wrappers, Coercion::Encoded]));
            return has_rules
                .then_some(structure)
                .into_iter()
                .chain([phase("values", Coercions::ALL)])
                .unzip();
        };
        let specs: &[PhaseSpec] = &file.spec.phase;
        for (index, spec) in specs
            .iter()
            .enumerate()
            .filter(|(index, spec)| specs[..*index].iter().any(|other| other.name == spec.name))
        {
            self.faults.add_in(
                file,
                &["phase", &index.to_string(), "name"],
                format!("the phase `{}` is listed twice", spec.name),
            );
        }
        specs.iter().map(|spec| phase(&spec.name, Coercions::of(&spec.coerce))).unzip()
    }

    /// Only the lints need the schema.
    #[cfg_attr(not(feature = "cli"), expect(unused_variables))]
    fn engine(&mut self, limits: Limits, schema: Option<&Schema>) -> (Engine, Vec<Coercions>) {
        let mut scope = self.scope(limits);
        let rules =
            entries(self.sources, ("rule", |spec| &spec.rule), |rule| Some(&rule.id), &mut self.faults);
        let (mut phases, coercions) = self.phases(!rules.is_empty());
        let names: Vec<_> = phases.iter().map(|phase| phase.name.clone()).collect();
        let position = |name: &str| {
            let unknown = || {
                format!(
                    "no phase is named `{name}`; the phases are {}{}",
                    names.join(", "),
                    hint(name, names.iter().map(String::as_str))
                )
            };
            names.iter().position(|known| known == name).ok_or_else(unknown)
        };
        let default_phase =
            self.sources.iter().rev().find_map(|file| Some((file, file.spec.default_phase.as_ref()?)));
        let default_phase = default_phase.and_then(|(file, name)| {
            position(name).map_err(|why| self.faults.add_in(file, &["default_phase"], why)).ok()
        });
        for entry in rules {
            let (file, keys) = (entry.file, ["rule", &entry.index]);
            let named = [entry.spec].iter().chain(&entry.replaced).find_map(|spec| spec.phase.as_deref());
            let named = named.and_then(|name| {
                position(name).map_err(|why| self.faults.add_in(file, &[keys[0], keys[1], "phase"], why)).ok()
            });
            match Rule::compile(entry.spec, file.generation > 0, &mut scope) {
                Ok(rule) if rule.is_check() => phases[named.unwrap_or(names.len() - 1)].checks.push(rule),
                Ok(rule) => {
                    #[cfg(feature = "cli")]
                    self.lint_mapping(&rule, (file, &keys), schema);
                    phases[named.or(default_phase).unwrap_or(0)].rewrites.push(rule);
                }
                Err(faults) => faults.into_iter().for_each(|fault| self.faults.add_in(file, &keys, fault)),
            }
        }
        #[cfg(feature = "cli")]
        self.lint_tables(&scope);
        (Engine::new(phases, scope, limits), coercions)
    }

    fn prompts(&mut self, limits: Limits) -> Prompts {
        let mut prompts = Prompts::new(limits.fuel);
        let named: IndexMap<_, _> = self
            .sources
            .iter()
            .flat_map(|file| file.spec.prompts.iter().map(move |(name, path)| (name, (file, path))))
            .collect();
        for (name, (file, path)) in named {
            let location = file.location.sibling(path);
            match self.files.read(&location).map(|text| (prompts.add(name, &text), text)) {
                Ok((Ok(()), _)) => {}
                Ok((Err(fault), text)) => {
                    self.faults.add_on_line(&location, &text, fault.line.unwrap_or(1), &fault.message)
                }
                Err(why) => self.faults.add_in(file, &["prompts", name], why),
            }
        }
        prompts
    }

    fn errors(&mut self, limits: Limits, prompts: &Prompts) -> (ErrorTable, Vec<GuideEntry>) {
        let is_guide = |name: &str| {
            prompts
                .has(name)
                .then_some(())
                .ok_or_else(|| format!("no prompt is named `{name}`; add its template under `[prompts]`"))
        };
        let mut table = ErrorTable::new(limits.fuel);
        let mut errors = entries(
            self.sources,
            ("error", |spec| &spec.error),
            |error| error.id.as_deref(),
            &mut self.faults,
        );
        errors.sort_by_key(|entry| (entry.spec.breadth(), entry.file.generation));
        for entry in errors {
            table
                .add(entry.spec)
                .unwrap_or_else(|fault| self.faults.add_in(entry.file, &["error", &entry.index], fault));
            if let Some(Err(why)) = entry.spec.guide.as_deref().map(is_guide) {
                self.faults.add_in(entry.file, &["error", &entry.index, "guide"], why);
            }
        }
        let mut guide = Vec::new();
        for entry in
            entries(self.sources, ("guide", |spec| &spec.guide), |entry| Some(&entry.id), &mut self.faults)
        {
            is_guide(&entry.spec.guide)
                .unwrap_or_else(|why| self.faults.add_in(entry.file, &["guide", &entry.index, "guide"], why));
            guide.extend(
                GuideEntry::compile(entry.spec)
                    .map_err(|fault| self.faults.add_in(entry.file, &["guide", &entry.index], fault)),
            );
        }
        (table, guide)
    }

    fn policy(&mut self) -> (Policy, Vec<regex::Regex>) {
        let (mut all, mut placeholders) = (Policy::default(), Vec::new());
        for (file, own) in self.sources.iter().map(|file| (file, &file.spec.policy)) {
            all.allowed_imports.extend_from_slice(&own.allowed_imports);
            all.forbidden_imports.extend_from_slice(&own.forbidden_imports);
            all.forbidden_names.extend_from_slice(&own.forbidden_names);
            all.forbidden_attributes.extend_from_slice(&own.forbidden_attributes);
            for (index, pattern) in own.placeholders.iter().enumerate() {
                let keys = ["policy", "placeholders", &index.to_string()];
                placeholders.extend(
                    crate::rewrite::regex(pattern).map_err(|why| self.faults.add_in(file, &keys, why)),
                );
            }
        }
        all.forbidden_imports.retain(|module| !all.allowed_imports.contains(module));
        (all, placeholders)
    }
}
