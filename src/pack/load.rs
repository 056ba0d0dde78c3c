//! Gathers a pack's files: those of the packs that it extends first, its own last.

use indexmap::IndexMap;

use super::files::{Files, Location, is_vocabulary};
use super::format::FileSpec;
use super::toml_file::File;
use crate::support::fault::Faults;
use crate::support::rule_file::{Entry, Section};
use crate::support::spelling::hint;
use crate::vocabulary::{BASE_FILE, Vocabulary};

const MOST_GENERATIONS: usize = 16;

pub(super) fn gather(manifest: &Location, files: &mut Files<'_>, faults: &mut Faults) -> Vec<File> {
    let mut gathered = Vec::<File>::new();
    let mut next = files
        .text(manifest)
        .map(|text| (manifest.clone(), text))
        .map_err(|why| faults.add_unplaced(&files.name(manifest), why))
        .ok();
    for generation in 0.. {
        let Some((location, text)) = next.take() else { break };
        let manifest = File::parse(files, location, text, generation, true, faults);
        let mut family = Vec::<File>::new();
        for (index, path) in manifest.spec.include.iter().enumerate() {
            let location = manifest.location.sibling(path);
            match files.text(&location) {
                Ok(text) => family.push(File::parse(files, location, text, generation, false, faults)),
                Err(why) => faults.add_in(&manifest.source, &["include", &index.to_string()], why),
            }
        }
        if let Some(parent) = &manifest.spec.extend {
            let read = files.manifest(parent, Some(&manifest.location)).and_then(|parent| {
                let is_seen =
                    gathered.iter().chain([&manifest]).any(|file| file.location.is_same_file(&parent));
                if is_seen || generation >= MOST_GENERATIONS {
                    return Err("this pack comes to extend itself".into());
                }
                Ok((parent.clone(), files.text(&parent)?))
            });
            next = read.map_err(|why| faults.add_in(&manifest.source, &["extend"], why)).ok();
        }
        family.push(manifest);
        gathered.splice(0..0, family);
    }
    let base = shared_vocabulary(manifest, &gathered, files, faults);
    base.into_iter().chain(gathered).collect()
}

/// The `base.toml` beside a manifest, which all the packs of that folder inherit.
fn shared_vocabulary(
    manifest: &Location,
    gathered: &[File],
    files: &mut Files<'_>,
    faults: &mut Faults,
) -> Option<File> {
    let location = manifest.sibling(BASE_FILE.as_ref());
    if matches!(location, Location::Bundled(_))
        || gathered.iter().any(|file| file.location.is_same_file(&location))
    {
        return None;
    }
    let text = files.text(&location).ok().filter(|text| is_vocabulary(text))?;
    Some(File::parse(files, location, text, MOST_GENERATIONS + 1, false, faults))
}

/// What each file says under one key, the pack's own manifest last.
pub(super) fn sections<T>(files: &[File], section: fn(&FileSpec) -> Option<&T>) -> Vec<Section<'_, T>> {
    files.iter().filter_map(|file| Some((&file.source, section(&file.spec)?))).collect()
}

/// The items of `list` in all files, after replacing and disabling by id.
pub(super) fn entries<'f, T>(
    files: &'f [File],
    (list, items): (&str, fn(&FileSpec) -> &[T]),
    id_of: fn(&T) -> Option<&str>,
    faults: &mut Faults,
) -> Vec<Entry<'f, T>> {
    let mut entries = IndexMap::<Result<&str, usize>, Entry<'f, T>>::new();
    for (ordinal, (file, index, spec)) in files
        .iter()
        .flat_map(|file| items(&file.spec).iter().enumerate().map(move |(index, spec)| (file, index, spec)))
        .enumerate()
    {
        let (id, index) = (id_of(spec).ok_or(ordinal), index.to_string());
        let replaced = match (entries.get(&id), id) {
            (Some(earlier), Ok(id)) if earlier.file.generation == file.source.generation => {
                faults.add_in(
                    &file.source,
                    &[list, &index, "id"],
                    format!("the id `{id}` is used twice; it is also in {}", earlier.file.name),
                );
                entries.insert(Err(ordinal), Entry { spec, replaced: Vec::new(), file: &file.source, index });
                continue;
            }
            (Some(earlier), _) => [&[earlier.spec], &earlier.replaced[..]].concat(),
            (None, _) => Vec::new(),
        };
        entries.insert(id, Entry { spec, replaced, file: &file.source, index });
    }
    let is_disabled = |id: &str, generation| {
        files
            .iter()
            .any(|file| file.source.generation <= generation && file.spec.disable.iter().any(|off| off == id))
    };
    entries
        .into_iter()
        .filter(|(id, entry)| !id.is_ok_and(|id| is_disabled(id, entry.file.generation)))
        .map(|(_, entry)| entry)
        .collect()
}

pub(super) fn check_disabled(files: &[File], faults: &mut Faults) {
    let ids = || {
        files
            .iter()
            .map(|file| &file.spec)
            .flat_map(|spec| {
                let errors = spec.error.iter().filter_map(|error| error.id.as_deref());
                spec.rule
                    .iter()
                    .map(|rule| rule.id.as_str())
                    .chain(errors)
                    .chain(spec.fix.iter().map(|fix| fix.id.as_str()))
                    .chain(spec.guide.iter().map(|entry| entry.id.as_str()))
                    .chain(spec.vocabulary.iter().map(|entry| entry.id.as_str()))
            })
            .chain(Vocabulary::base_ids().map(|id| id as &str))
    };
    for file in files {
        for (index, id) in
            file.spec.disable.iter().enumerate().filter(|(_, id)| ids().all(|known| known != *id))
        {
            faults.add_in(
                &file.source,
                &["disable", &index.to_string()],
                format!("nothing has the id `{id}`{}", hint(id, ids())),
            );
        }
    }
}
