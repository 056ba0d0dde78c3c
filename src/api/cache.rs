//! Keeps what was compiled, since servers build the same parser or toolset again for each request.

use std::any::Any;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use quick_cache::Weighter;
use quick_cache::unsync::Cache;
use serde::Serialize;

use crate::document::calls::Tools;
use crate::host::files::Disk;
use crate::pack::{Parts, Recipe, assemble};
use crate::report::Error;

/// In bytes of the text that was compiled. The compiled form is some tens of times as large.
const CAPACITY: u64 = 2 << 20;
/// What even an empty schema costs, in the same measure.
const LEAST_WEIGHT: usize = 2048;
/// What one more tool of a list costs. Its schema has an entry of its own too.
const TOOL_WEIGHT: usize = 512;

#[derive(Clone)]
struct Entry {
    compiled: Arc<dyn Any + Send + Sync>,
    /// The size of the files that it was compiled from.
    file_bytes: usize,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Vec<u8>, Entry> for BySize {
    fn weight(&self, key: &Vec<u8>, entry: &Entry) -> u64 {
        (key.len() + entry.file_bytes + LEAST_WEIGHT) as u64
    }
}

static CACHE: LazyLock<Mutex<Cache<Vec<u8>, Entry, BySize>>> =
    LazyLock::new(|| Mutex::new(Cache::with_weighter(CAPACITY, BySize)));

/// The key is compared as JSON text, so the order of a schema's keys counts, as it does in prompts.
fn cached<T: Any + Send + Sync>(
    key: &impl Serialize,
    is_current: impl FnOnce(&T) -> bool,
    compile: impl FnOnce() -> Result<T, Error>,
    file_bytes: impl FnOnce(&T) -> usize,
) -> Result<Arc<T>, Error> {
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    // A path that is not UTF-8 has no JSON text.
    let key = serde_json::to_vec(key).ok();
    let known = key.as_ref().and_then(|key| cache().get(key)?.compiled.clone().downcast().ok());
    if let Some(known) = known.filter(|known: &Arc<T>| is_current(known)) {
        return Ok(known);
    }
    let compiled = Arc::new(compile()?);
    if let Some(key) = key {
        cache().insert(key, Entry { compiled: compiled.clone(), file_bytes: file_bytes(&compiled) });
    }
    Ok(compiled)
}

/// The files are read at each call, and compiled again only if they have changed.
pub(super) fn from_disk(recipe: &Recipe) -> Result<Arc<Parts>, Error> {
    let is_current = |parts: &Parts| parts.files.are_same_in(&Disk);
    let compile = || assemble(recipe.clone(), &Disk, false);
    cached(&("disk", recipe), is_current, compile, |parts| parts.files.bytes)
}

/// Another pack from the files that `base` has read.
pub(super) fn variant_of(base: &Parts, recipe: &Recipe) -> Result<Arc<Parts>, Error> {
    let compile = || assemble(recipe.clone(), &base.files.texts, false);
    cached(&("variant", base.id, recipe), |_| true, compile, |parts| parts.files.bytes)
}

pub(super) fn tools(
    base: &Parts,
    list: &(impl Serialize + ?Sized),
    compile: impl FnOnce() -> Result<Tools, Error>,
) -> Result<Arc<Tools>, Error> {
    let file_bytes = |tools: &Tools| tools.packs.len() * (base.files.bytes + TOOL_WEIGHT);
    cached(&("tools", base.id, list), |_| true, compile, file_bytes)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::{Pack, Toolset};

    #[test]
    fn what_is_asked_for_again_is_not_compiled_again() {
        let (pack, schema) = (|| Pack::load("strategy").unwrap(), || json!({"required": ["compiled once"]}));
        let [first, second] = [(); 2].map(|()| pack().with_schema(schema()).unwrap().current());
        assert!(Arc::ptr_eq(&first, &second));

        let tools = |name| Toolset::new(&json!([{"name": name, "parameters": schema()}])).unwrap().tools;
        let [first, same, renamed] = ["a", "a", "b"].map(tools);
        assert!(Arc::ptr_eq(&first, &same) && !Arc::ptr_eq(&first, &renamed));
        assert!(Arc::ptr_eq(&first.packs[0], &renamed.packs[0]));
    }
}
