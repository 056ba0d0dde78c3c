//! Decides which file each edit of a reply is for: by the name that the reply gives, and by what the files hold.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::Target;
use super::hunks::Miss;
use super::reply::{Edit, Piece};
use crate::code::project::{Kind, LONE_FILE, entries_of, file_name, is_python};

/// What a file or a fence defines, at the top or in a class, and what it imports.
#[derive(Default)]
struct Defined {
    own: HashSet<String>,
    imported: HashSet<String>,
}

impl Defined {
    fn in_text(text: &str, has_members: bool) -> Self {
        let mut defined = Self::default();
        for entry in entries_of(text).into_iter().filter(|entry| has_members || entry.class.is_none()) {
            if entry.kind == Kind::Import { &mut defined.imported } else { &mut defined.own }
                .extend(entry.binds);
        }
        defined
    }
}

pub(super) struct Placer<'p> {
    target: &'p Target<'p>,
    files: RefCell<HashMap<String, Defined>>,
}

impl<'p> Placer<'p> {
    pub fn new(target: &'p Target<'p>) -> Self {
        Self { target, files: RefCell::default() }
    }

    /// The file of each piece. The error is the reason for the next prompt.
    pub fn files_of(&self, pieces: &[Piece]) -> Result<Vec<String>, String> {
        let places: Vec<_> = pieces.iter().map(|piece| self.file_of(piece)).collect::<Result<_, _>>()?;
        // What is all new, such as an import, goes with the rest of the reply, or else where the failure is.
        let others: HashSet<_> = places.iter().flatten().map(String::as_str).collect();
        let shown = &self.target.excerpts.paths;
        let blamed = self.target.blamed.filter(|_| others.is_empty()).map(|(path, _)| path);
        let only = |paths: Vec<&str>| (paths.len() == 1).then(|| paths[0].to_owned());
        let rest = self
            .target
            .roles
            .only
            .map(String::from)
            .or(only(Vec::from_iter(others)))
            .or(blamed.map(String::from))
            .or(only(shown.iter().map(String::as_str).collect()));
        let unplaced =
            "the reply does not say which file its new code is for; write the path above each fence";
        places.iter().map(|place| place.clone().or(rest.clone()).ok_or(unplaced.into())).collect()
    }

    /// The files that a written path may mean.
    fn meant_by(&self, written: &str, is_exact: bool) -> Vec<&'p str> {
        let (version, path) = (self.target.version, self.bare(written));
        let is_end_of =
            |whole: &str, end: &str| whole.strip_suffix(end).is_some_and(|start| start.ends_with('/'));
        match self.target.roles.lone {
            Some(lone) => {
                Vec::from_iter([file_name(lone), LONE_FILE].contains(&file_name(path)).then_some(lone))
            }
            None if version.has(path) || is_exact => version.paths().filter(|known| *known == path).collect(),
            None => version
                .paths()
                .filter(|known| is_end_of(known, path) || path.starts_with('/') && is_end_of(path, known))
                .collect(),
        }
    }

    /// Without what a diff puts before it.
    fn bare<'w>(&self, written: &'w str) -> &'w str {
        let (path, project) =
            (written.trim_matches('"').trim_start_matches("./"), self.target.version.project);
        let is_real = |side: &str, rest: &str| {
            project.has_folder(side)
                && !project.has(rest)
                && !project.has_folder(rest.split('/').next().unwrap_or_default())
        };
        path.split_once('/')
            .filter(|(side, rest)| matches!(*side, "a" | "b") && !is_real(side, rest))
            .map_or(path, |(_, rest)| rest)
    }

    /// How much of the edit has a place in the file.
    fn fit(&self, path: &str, edit: &Edit, names: &HashSet<String>) -> usize {
        let Some(text) = self.target.version.text(path) else { return 0 };
        match edit {
            Edit::Hunk(hunk) => {
                usize::from(!hunk.quotes_nothing() && !matches!(hunk.apply(text), Err(Miss::Nowhere(_))))
            }
            Edit::Code(..) if is_python(path) || self.target.roles.lone.is_some() => {
                let mut files = self.files.borrow_mut();
                let present = names
                    .iter()
                    .filter(|name| files.contains_key(path) || text.contains(*name))
                    .collect::<Vec<_>>();
                present
                    .into_iter()
                    .filter(|name| {
                        files
                            .entry(path.into())
                            .or_insert_with(|| Defined::in_text(text, true))
                            .own
                            .contains(*name)
                    })
                    .count()
            }
            _ => 0,
        }
    }

    /// Those of `paths` that hold most of it. Of equals, those that the prompt showed.
    fn best(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
        edit: &Edit,
        names: &HashSet<String>,
    ) -> Vec<&'p str> {
        let excerpts = self.target.excerpts;
        let shown = |path: &str| {
            let defined = excerpts
                .shown
                .iter()
                .any(|(file, name)| file == path && name.split('.').any(|part| names.contains(part)));
            (defined, excerpts.paths.iter().any(|file| file == path), !self.target.roles.is_test(path))
        };
        let fitting =
            paths.into_iter().map(|path| (self.fit(path, edit, names), path)).filter(|(fit, _)| *fit > 0);
        let scored: Vec<_> = fitting.map(|(fit, path)| ((fit, shown(path)), path)).collect();
        let top = scored.iter().map(|(score, _)| *score).max();
        scored.into_iter().filter(|(score, _)| Some(*score) == top).map(|(_, path)| path).collect()
    }

    /// `None` if nothing tells.
    fn file_of(&self, Piece { names, edit, .. }: &Piece) -> Result<Option<String>, String> {
        let creates = matches!(edit, Edit::Hunk(hunk) if hunk.creates);
        let defined = if let Edit::Code(code, _) = edit {
            Defined::in_text(code, false).own
        } else {
            HashSet::default()
        };
        let named: Vec<_> = names.paths.iter().flat_map(|path| self.meant_by(path, creates)).collect();
        let python =
            self.target.version.paths().filter(|path| is_python(path) || self.target.roles.lone.is_some());
        let (among_named, anywhere) = (
            self.best(named.iter().copied(), edit, &defined),
            std::cell::LazyCell::new(|| self.best(python, edit, &defined)),
        );
        let unclear = |paths: &[&str]| {
            Err(format!(
                "an edit may be for `{}` or for `{}`; write the whole path above each fence",
                paths[0], paths[1]
            ))
        };
        let is_import_there = |path: &str| {
            self.files.borrow().get(path).is_some_and(|file| !file.imported.is_disjoint(&defined))
        };
        let is_whole_text = !matches!(edit, Edit::Hunk(hunk) if !hunk.quotes_nothing());
        match (&among_named[..], &named[..], &names.paths[..]) {
            // A sentence may name a test only to explain.
            ([path], ..) if names.is_heading || !self.target.roles.is_test(path) => Ok(Some((*path).into())),
            ([_, _, ..], ..) => unclear(&among_named),
            (_, [path], _) if names.is_heading && is_import_there(path) && !anywhere.is_empty() => {
                unclear(&[path, anywhere[0]])
            }
            (_, [path], _) if names.is_heading => Ok(Some((*path).into())),
            (_, [_, _, ..], _) if names.is_heading => unclear(&named),
            // No prompt says what a lone file is called.
            (_, [], [path])
                if names.is_heading
                    && (self.target.roles.lone.is_none() || anywhere.is_empty() || creates) =>
            {
                self.new_file(path, is_whole_text)
            }
            _ if anywhere.len() > 1 => unclear(&anywhere),
            _ if anywhere.len() == 1 => Ok(Some(anywhere[0].into())),
            (_, [], [path]) if self.target.roles.lone.is_none() => self.new_file(path, is_whole_text),
            (_, [path], [_]) if !self.target.roles.is_test(path) => Ok(Some((*path).into())),
            _ => Ok(None),
        }
    }

    fn new_file(&self, written: &str, is_whole_text: bool) -> Result<Option<String>, String> {
        let (path, project) = (self.bare(written), self.target.version.project);
        // `shop/tax.py` means `src/shop/tax.py` if that is where `shop` is.
        let top = path.split_once('/').map(|(top, _)| top).filter(|top| !project.has_folder(top));
        let above: HashSet<_> = top
            .iter()
            .flat_map(|top| {
                project.paths().filter_map(move |known| Some(&known[..known.find(&format!("/{top}/"))? + 1]))
            })
            .collect();
        let path = format!("{}{path}", above.iter().next().filter(|_| above.len() == 1).unwrap_or(&""));
        match () {
            () if self.target.roles.lone.is_some() => Err(format!(
                "the reply has code for `{path}`, and only the file that you were shown may change"
            )),
            () if !is_whole_text => {
                Err(format!("the project has no file `{path}`; use a path that you were shown"))
            }
            () if !project.has_room_for(&path) => {
                Err(format!("`{path}` is no place for a file inside the project"))
            }
            () => Ok(Some(path)),
        }
    }
}
