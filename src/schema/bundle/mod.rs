//! Makes one document of draft 2020-12 out of a schema of any draft and all that it refers to.
//!
//! In it, every reference is `#` or `#/$defs/NAME`. Dynamic references are resolved too: a subschema gets
//! one definition for each set of dynamic anchors under which it is reached.

mod chains;
mod dialect;
mod envelope;
mod guards;
pub(super) mod keywords;
mod resolver;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

pub(super) use guards::{guarded, target_of};
pub(crate) use resolver::ReadFile;
pub(super) use resolver::as_uri_path;
use resolver::{Address, Resolver};

use crate::support::subschemas::{Holds, holds, items, members};
use crate::tree::push_token;

/// Dynamic anchors can multiply definitions without end.
const MOST_SUBSCHEMAS: usize = 2_000_000;

#[derive(Clone)]
pub(crate) struct Bundle {
    /// The schema as it was written, less its envelope; if that needs other files, bundled.
    pub(super) source: Value,
    pub(super) whole: Value,
    /// Where each of the `$defs` was written, by its pointer in `whole`.
    origins: IndexMap<String, String>,
    pub(super) subschemas: usize,
    /// The most subschemas that apply to one value, one through another.
    pub(super) longest_chain: usize,
}

/// What the references in a subschema are resolved against.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Scope {
    resource: usize,
    /// For each name of a dynamic anchor, the outermost resource that has one.
    outermost: BTreeMap<String, usize>,
}

/// A subschema in draft 2020-12, or what is wrong with it.
type Translated = Result<Value, String>;

struct Bundler<'r> {
    resolver: Resolver<'r>,
    /// The name of each place that is referred to. The root is the first.
    names: IndexMap<(Address, Scope), String>,
    used_names: foldhash::HashSet<String>,
    subschemas: usize,
}

impl Bundle {
    /// With the name of the schema's file, references may lead to other files. The error says what is wrong.
    pub fn gather(source: Value, file: Option<(&Path, ReadFile<'_>)>) -> Result<Self, String> {
        resolver::check_depth(&source)?;
        let source = Rc::new(envelope::open(source)?);
        let resolver = Resolver::new(Rc::clone(&source), file)?;
        let mut bundler =
            Bundler { resolver, names: IndexMap::new(), used_names: Default::default(), subschemas: 0 };
        let root = Address::default();
        bundler.reference_to(root.clone(), &Scope::default());
        let mut whole = bundler.define(root, &bundler.entering(0, &Scope::default()))?;
        let (mut definitions, mut origins) = (Map::new(), IndexMap::new());
        while let Some(((address, scope), name)) = bundler.names.get_index(definitions.len() + 1) {
            origins.insert(format!("/$defs/{name}"), bundler.resolver.name(address));
            definitions.insert(name.clone(), bundler.define(address.clone(), &scope.clone())?);
        }
        if !definitions.is_empty() {
            whole["$defs"] = definitions.into();
        }
        let has_other_files = bundler.resolver.documents[1..].iter().any(|document| document.file.is_some());
        let subschemas = bundler.subschemas;
        drop(bundler);
        let source = if has_other_files { whole.clone() } else { Rc::unwrap_or_clone(source) };
        let longest_chain = chains::longest(&whole)?;
        guards::add(&mut whole);
        Ok(Self { source, whole, origins, subschemas, longest_chain })
    }

    /// Where the user wrote what stands at `pointer` in the bundle.
    pub(super) fn origin(&self, pointer: &str) -> String {
        let pointer = &*guards::unguarded(&self.whole, pointer);
        let end = pointer.match_indices('/').nth(2).map_or(pointer.len(), |(at, _)| at);
        let (definition, inside) = pointer.split_at(end);
        self.origins.get(definition).map_or(pointer.into(), |origin| format!("{origin}{inside}"))
    }
}

impl Bundler<'_> {
    fn entering(&self, resource: usize, outer: &Scope) -> Scope {
        let mut outermost = outer.outermost.clone();
        for name in &self.resolver.resources[resource].dynamic_anchors {
            outermost.entry(name.clone()).or_insert(resource);
        }
        Scope { resource, outermost }
    }

    fn reference_to(&mut self, target: Address, scope: &Scope) -> Value {
        let scope = self.entering(self.resolver.resource_around(target.clone()), scope);
        let last_token = target.pointer.rsplit('/').next().unwrap_or_default();
        let mut name: String =
            last_token.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        let entry = self.names.entry((target, scope));
        let index = entry.index();
        let name = entry.or_insert_with(|| {
            if name.is_empty() || !self.used_names.insert(name.clone()) {
                name += &format!("-{index}");
            }
            name
        });
        if index == 0 { "#".into() } else { format!("#/$defs/{name}").into() }
    }

    fn define(&mut self, mut address: Address, scope: &Scope) -> Translated {
        let document = Rc::clone(&self.resolver.documents[address.document].value);
        self.translate(document.pointer(&address.pointer).unwrap_or_default(), &mut address, scope)
    }

    fn translate(&mut self, subschema: &Value, at: &mut Address, scope: &Scope) -> Translated {
        let Some(keywords) = subschema.as_object() else { return Ok(subschema.clone()) };
        if (keywords.contains_key("$id") || keywords.contains_key("id"))
            && let Some(&inner) = self.resolver.by_root.get(at)
            && inner != scope.resource
        {
            return self.translate(subschema, at, &self.entering(inner, scope));
        }
        self.subschemas += 1;
        if self.subschemas > MOST_SUBSCHEMAS {
            return Err(format!("its references expand to more than {MOST_SUBSCHEMAS} subschemas"));
        }
        let (draft, has_ref) = (self.resolver.resources[scope.resource].draft, keywords.contains_key("$ref"));
        let (mut translated, mut references, parent) =
            (Map::with_capacity(keywords.len()), Vec::new(), at.pointer.len());
        for (keyword, value) in keywords {
            if keywords::is_naming(keyword) || !dialect::has_effect(keyword, draft, has_ref) {
                continue;
            }
            push_token(&mut at.pointer, keyword);
            let is_reference = matches!(keyword.as_str(), "$ref" | "$dynamicRef" | "$recursiveRef");
            if let Some(reference) = value.as_str().filter(|_| is_reference) {
                let target = self.target(keyword, reference, scope);
                let target = target.map_err(|why| format!("at {}: {why}", self.resolver.name(at)))?;
                references.push(self.reference_to(target, scope));
            } else {
                let value = self.translate_all(holds(keyword, value), value, at, scope)?;
                translated.insert(keyword.clone(), value);
            }
            at.pointer.truncate(parent);
        }
        translated.extend(references.pop().map(|reference| ("$ref".into(), reference)));
        for reference in references {
            add_to_all_of(&mut translated, json!({"$ref": reference}));
        }
        Ok(dialect::modernize(translated, draft))
    }

    fn translate_all(&mut self, holds: Holds, value: &Value, at: &mut Address, scope: &Scope) -> Translated {
        let parent = at.pointer.len();
        let mut below = |token: Option<&str>, inner: &Value| {
            at.pointer.truncate(parent);
            token.into_iter().for_each(|token| push_token(&mut at.pointer, token));
            self.translate(inner, at, scope)
        };
        match holds {
            Holds::One => below(None, value),
            Holds::List => {
                items(value).enumerate().map(|(at, item)| below(Some(&at.to_string()), item)).collect()
            }
            Holds::Map => members(value).map(|(key, member)| Ok((key, below(Some(key), member)?))).collect(),
            Holds::Nothing => Ok(value.clone()),
        }
    }

    /// A dynamic reference that finds a dynamic anchor goes on to the outermost one of that name.
    fn target(&mut self, keyword: &str, reference: &str, scope: &Scope) -> Result<Address, String> {
        let first = self.resolver.resolve(reference, scope.resource)?;
        let name = reference.split_once('#').map_or("", |(_, name)| name);
        let anchors = &self.resolver.resources[self.resolver.resource_around(first.clone())].dynamic_anchors;
        let is_dynamic = keyword != "$ref" && anchors.iter().any(|anchor| anchor == name);
        let outermost = scope.outermost.get(name).filter(|_| is_dynamic);
        Ok(outermost.and_then(|outer| self.resolver.anchor(*outer, name)).unwrap_or(first))
    }
}

fn add_to_all_of(subschema: &mut Map<String, Value>, part: Value) {
    if let Value::Array(parts) = subschema.entry("allOf").or_insert_with(|| json!([])) {
        parts.push(part);
    }
}
