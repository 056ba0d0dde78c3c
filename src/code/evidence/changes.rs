//! The definitions that a patch changes, adds and removes.

use foldhash::{HashMap, HashSet};

use super::FileChange;
use crate::code::project::{Entry, Kind, entries_of};

pub(crate) struct Change<'c> {
    pub path: &'c str,
    pub name: String,
    /// The first line of a function whose body is new, which some test must run.
    pub line: Option<usize>,
    /// The lines that a function had, if it is gone though other code did not stop using it.
    pub removed: Option<[usize; 2]>,
    /// The strings in it and in the constants that it names, where those read the environment.
    pub variables: Vec<String>,
}

pub(crate) struct Changes<'c>(pub Vec<Change<'c>>);

impl<'c> Changes<'c> {
    pub fn of(files: &[FileChange<'c>]) -> Self {
        let versions: Vec<_> =
            files.iter().map(|file| (file, entries_of(file.original), entries_of(file.patched))).collect();
        let defined: HashSet<_> =
            versions.iter().flat_map(|(_, _, new)| new).map(|entry| &entry.name).collect();
        let mut changes = Vec::new();
        for (file, old, new) in &versions {
            let texts = |text: &'c str, entries: &[Entry]| {
                HashSet::from_iter(
                    entries.iter().map(|entry| (entry.name.clone(), text[entry.text.clone()].trim_end())),
                )
            };
            let (before, after) = (texts(file.original, old), texts(file.patched, new));
            let bodies: HashSet<_> = old.iter().map(|entry| (&entry.name, entry.body)).collect();
            // Of a part that did not parse, it is not known what was changed.
            let unparsed: HashSet<_> = old
                .iter()
                .filter(|entry| entry.kind == Kind::Statement)
                .flat_map(|entry| &entry.binds)
                .map(String::as_str)
                .collect();
            let settings: HashMap<_, _> = new
                .iter()
                .filter(|entry| entry.kind == Kind::Statement)
                .map(|entry| (&entry.name, entry))
                .collect();
            for entry in new.iter().filter(|entry| {
                !before.contains(&(entry.name.clone(), file.patched[entry.text.clone()].trim_end()))
            }) {
                let is_new_body =
                    entry.kind == Kind::Function && !bodies.contains(&(&entry.name, entry.body));
                let was_unparsed = entry.name.split('.').next().is_some_and(|top| unparsed.contains(top));
                let used = entry.mentions.iter().filter_map(|name| settings.get(name).copied());
                let variables = used.chain([entry]).flat_map(Entry::variables).cloned().collect();
                let line = (is_new_body && !was_unparsed && entry.body != 0).then_some(entry.lines[0]);
                changes.push(Change {
                    path: file.path,
                    name: entry.name.clone(),
                    line,
                    removed: None,
                    variables,
                });
            }
            let [used_before, used_after] = [old, new]
                .map(|entries| HashSet::from_iter(entries.iter().flat_map(|entry| &entry.mentions)));
            let names: HashSet<_> = after.iter().map(|(name, _)| name).collect();
            for entry in old.iter().filter(|entry| !names.contains(&entry.name)) {
                let is_replaced = defined.contains(&entry.name)
                    || entry
                        .binds
                        .iter()
                        .any(|name| used_before.contains(name) && !used_after.contains(name));
                let removed = (entry.kind == Kind::Function && entry.class.is_some() && !is_replaced)
                    .then_some(entry.lines);
                changes.push(Change {
                    path: file.path,
                    name: entry.name.clone(),
                    line: None,
                    removed,
                    variables: Vec::new(),
                });
            }
        }
        Self(changes)
    }

    /// The first change among `reached`. A statement with no name may bear on anything in its file.
    pub fn first_among(&self, reached: &[(&str, &Entry)]) -> Option<&Change<'c>> {
        let names: HashSet<_> =
            reached.iter().flat_map(|(path, entry)| [(*path, &*entry.name), (*path, "")]).collect();
        self.0.iter().find(|change| names.contains(&(change.path, &*change.name)))
    }
}
