//! New texts for some of a project's files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Project, SourceFile, is_python};
use crate::code::source::Source;
use crate::support::diff::{for_git, unified};

/// From the path of each file that changes or is new, to its text with `\n` at the end of each line.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Patch {
    pub files: BTreeMap<String, Source>,
}

impl Patch {
    pub fn of_texts(texts: impl Iterator<Item = (String, String)>) -> Self {
        Self { files: texts.map(|(path, text)| (path, Source::new(text))).collect() }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether the two differ at most in the layout and the comments of Python files.
    pub fn has_same_code(&self, other: &Self) -> bool {
        let is_same = |((path, ours), theirs): ((&String, &Source), &Source)| {
            ours == theirs || is_python(path) && ours.has_same_code(theirs)
        };
        self.files.keys().eq(other.files.keys()) && self.files.iter().zip(other.files.values()).all(is_same)
    }
}

/// A project as a patch leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Version<'v> {
    pub project: &'v Project,
    pub patch: &'v Patch,
}

impl<'v> Version<'v> {
    pub fn source(self, path: &str) -> Option<&'v Source> {
        self.patch.files.get(path).or_else(|| self.project.source(path))
    }

    pub fn has(self, path: &str) -> bool {
        self.patch.has(path) || self.project.has(path)
    }

    pub fn paths(self) -> impl Iterator<Item = &'v str> {
        let added = self.patch.files.keys().filter(move |path| !self.project.has(path));
        self.project.paths().chain(added.map(String::as_str))
    }

    /// This patch with more changes. A file that is as it was in the project is no part of it.
    pub fn with(self, changes: impl IntoIterator<Item = (String, Source)>) -> Patch {
        let mut patch = self.patch.clone();
        patch.files.extend(changes);
        patch.files.retain(|path, text| self.project.source(path) != Some(&*text));
        patch
    }

    /// Each file of the patch: its path, what it was (empty if it is new), and its new text.
    pub fn changes(self) -> impl Iterator<Item = (&'v str, &'v SourceFile, &'v Source)> {
        static NEW: LazyLock<SourceFile> = LazyLock::new(SourceFile::default);
        let was = move |path| self.project.file(path).and_then(Result::ok).unwrap_or(&NEW);
        self.patch.files.iter().map(move |(path, text)| (&**path, was(path), text))
    }

    /// The new texts, with the marks and line ends that their files had.
    pub fn exact_texts(self) -> BTreeMap<String, String> {
        self.changes().map(|(path, was, text)| (path.into(), was.exact_form_of(text))).collect()
    }

    /// What each file of the patch is saved as. The error is the reason for the next prompt.
    pub fn bytes(self) -> Result<Vec<(&'v str, Vec<u8>)>, String> {
        let encode = |(path, was, text): (&'v str, &SourceFile, &Source)| {
            let bytes = was.encode(&was.exact_form_of(text));
            Ok((path, bytes.map_err(|why| format!("`{path}` cannot be written: {why}"))?))
        };
        self.changes().map(encode).collect()
    }

    /// For people and for the history.
    pub fn diff(self) -> String {
        let of_file = |(path, was, text): (&str, &SourceFile, &Source)| {
            let old = if self.project.has(path) { format!("a/{path}") } else { "/dev/null".into() };
            unified((&old, &was.source), (&format!("b/{path}"), text))
        };
        self.changes().map(of_file).collect()
    }

    /// Byte for byte, so that `git apply` takes it.
    pub fn git_diff(self) -> Result<Vec<u8>, String> {
        let mut files = self.bytes()?;
        // An empty file has a header of another kind, which would claim the file after it.
        files.sort_by_key(|(_, bytes)| bytes.is_empty());
        let saved = |path| self.project.file(path).and_then(Result::ok).map(|was| &was.saved[..]);
        Ok(files.iter().flat_map(|(path, bytes)| for_git(path, saved(path), bytes)).collect())
    }
}
