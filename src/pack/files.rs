//! Where a pack's files come from: the binary, or a file system.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::bundled::bundled;
use crate::support::spelling::hint;
use crate::support::text::tidy;
use crate::vocabulary::BASE_FILE;

pub(crate) const BUNDLED_PACKS: [&str; 3] = ["strategy", "python-tools", "python"];
const NO_SUCH_FILE: &str = "there is no such file";

/// The disk, or texts in memory.
pub(crate) trait FileSystem {
    /// The error says why there is no text.
    fn read(&self, path: &Path) -> Result<String, String>;

    fn is_file(&self, path: &Path) -> bool;

    /// What is directly in `folder`, or `None` if that is no folder.
    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>>;

    /// What paths are relative to.
    fn working_directory(&self) -> PathBuf;
}

/// Texts by their paths.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Memory(pub BTreeMap<PathBuf, String>);

impl Memory {
    fn get(&self, path: &Path) -> Option<&String> {
        self.0.get(path).or_else(|| self.0.get(&shortened(path)))
    }
}

impl FileSystem for Memory {
    fn read(&self, path: &Path) -> Result<String, String> {
        self.get(path).cloned().ok_or_else(|| NO_SUCH_FILE.into())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let short = shortened(folder);
        let inside =
            |path: &PathBuf| Some(folder.join(shortened(path).strip_prefix(&short).ok()?.iter().next()?));
        let entries: Vec<_> = self.0.keys().filter_map(inside).sorted().dedup().collect();
        (!entries.is_empty()).then_some(entries)
    }

    fn working_directory(&self) -> PathBuf {
        PathBuf::new()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Location {
    Bundled(PathBuf),
    /// In the file system.
    File(PathBuf),
}

/// `path` without `.` and `..`, as far as that can be done by its text.
pub(crate) fn shortened(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if short.file_name().is_some() => drop(short.pop()),
            Component::CurDir => {}
            other => short.push(other),
        }
    }
    short
}

impl Location {
    pub fn path(&self) -> &Path {
        let (Self::Bundled(path) | Self::File(path)) = self;
        path
    }

    pub fn sibling(&self, relative: &Path) -> Self {
        let path = self.path().parent().unwrap_or(Path::new("")).join(relative);
        match self {
            Self::Bundled(_) => Self::Bundled(shortened(&path)),
            Self::File(_) => Self::File(path),
        }
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && shortened(self.path()) == shortened(other.path())
    }
}

/// Whether a `base.toml` is a vocabulary. A pack may have that name too.
pub(super) fn is_vocabulary(text: &str) -> bool {
    let is_of_vocabulary = |key: &String| matches!(key.as_str(), "format" | "vocabulary" | "disable");
    text.contains("[[vocabulary]]")
        && text.parse::<toml::Table>().ok().is_none_or(|table| table.keys().all(is_of_vocabulary))
}

/// What a pack was assembled from, so that the same pack can be built again anywhere.
#[derive(Default)]
pub(crate) struct FilesRead {
    /// All but the bundled files.
    pub texts: Memory,
    /// Every file that was asked for, in order, even if it is not there.
    pub opened: Vec<Location>,
    pub bytes: usize,
}

impl FilesRead {
    /// Whether `system` still has what was read, and still lacks what was looked for in vain.
    pub fn are_same_in(&self, system: &dyn FileSystem) -> bool {
        self.opened.iter().all(|file| match file {
            Location::Bundled(_) => true,
            Location::File(path) => system.read(path).ok().as_ref() == self.texts.0.get(path),
        })
    }
}

/// Reads a pack's files, and keeps what it read.
pub(crate) struct Files<'s> {
    pub system: &'s dyn FileSystem,
    pub read: FilesRead,
}

impl<'s> Files<'s> {
    pub fn new(system: &'s dyn FileSystem) -> Self {
        Self { system, read: FilesRead::default() }
    }

    /// The file as messages name it.
    pub fn name(&self, location: &Location) -> String {
        let path = shortened(location.path());
        match location {
            Location::Bundled(_) => format!("{} (bundled)", path.display()),
            Location::File(_) => {
                path.strip_prefix(self.system.working_directory()).unwrap_or(&path).display().to_string()
            }
        }
    }

    pub fn text(&mut self, location: &Location) -> Result<String, String> {
        self.read.opened.push(location.clone());
        let text = match location {
            Location::Bundled(path) => bundled(path).map(|text| tidy(text).into()).ok_or(NO_SUCH_FILE.into()),
            Location::File(path) => {
                self.read.texts.0.get(path).cloned().map_or_else(|| self.system.read(path), Ok)
            }
        };
        let text = text.map_err(|why| format!("cannot read {}: {why}", self.name(location)))?;
        self.read.bytes += text.len();
        if let Location::File(path) = location {
            self.read.texts.0.insert(path.clone(), text.clone());
        }
        Ok(text)
    }

    /// The manifest that a bundled name, a file or a pack's folder stands for.
    pub fn manifest(&self, pack: &Path, named_in: Option<&Location>) -> Result<Location, String> {
        if BUNDLED_PACKS.iter().any(|name| pack.as_os_str() == *name) {
            return Ok(Location::Bundled(Path::new("rules").join(pack).with_extension("toml")));
        }
        // Absolute, so that a reload still finds it after a change of directory.
        let absolute = || Location::File(self.system.working_directory().join(pack));
        let location = named_in.map_or_else(absolute, |file| file.sibling(pack));
        match &location {
            _ if pack.as_os_str().is_empty() => Err("the pack's name is empty".into()),
            Location::File(folder) if self.system.list(folder).is_some() => self.only_manifest(folder),
            Location::File(path) if !self.system.is_file(path) && path.extension().is_none() => {
                let (name, packs) = (pack.to_string_lossy(), BUNDLED_PACKS.join(", "));
                let hint = hint(&name, BUNDLED_PACKS);
                Err(format!("`{name}` is neither a file nor a bundled pack ({packs}){hint}"))
            }
            _ => Ok(location),
        }
    }

    /// The manifests in the `rules/` of a pack's folder.
    pub fn manifests_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut manifests = self.system.list(&folder.join("rules")).unwrap_or_default();
        manifests.retain(|path| {
            path.extension().is_some_and(|kind| kind == "toml")
                && !(path.ends_with(BASE_FILE)
                    && self.system.read(path).is_ok_and(|text| is_vocabulary(&text)))
        });
        manifests.sort();
        manifests
    }

    fn only_manifest(&self, folder: &Path) -> Result<Location, String> {
        let name = |path: &PathBuf| self.name(&Location::File(path.clone()));
        match &self.manifests_in(folder)[..] {
            [] => Err(format!("there is no manifest in {}", name(&folder.join("rules")))),
            [only] => Ok(Location::File(only.clone())),
            several => {
                let names = several.iter().map(name).join(", ");
                Err(format!("this folder holds several packs; name one of {names}"))
            }
        }
    }
}
