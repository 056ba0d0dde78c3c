//! Where a pack's files come from: the binary, the disk, or a copy made when the pack was loaded.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::support::bundled::bundled;
use crate::support::limits::MIB;
use crate::support::spelling::hint;
use crate::vocabulary::BASE_FILE;

pub(crate) const BUNDLED_PACKS: [&str; 3] = ["strategy", "python-tools", "python"];
const LARGEST_FILE: usize = 64 * MIB;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Location {
    Bundled(PathBuf),
    Disk(PathBuf),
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
    /// The manifest that a bundled name, a file or a pack's folder stands for.
    pub fn of_pack(pack: &Path, named_in: Option<&Location>) -> Result<Self, String> {
        if BUNDLED_PACKS.iter().any(|name| pack.as_os_str() == *name) {
            return Ok(Self::Bundled(Path::new("rules").join(pack).with_extension("toml")));
        }
        let location = match named_in {
            Some(file) => file.sibling(pack),
            // Absolute, so that a reload still finds it after a change of directory.
            None => Self::Disk(
                std::path::absolute(pack)
                    .map_err(|error| format!("`{}` is not a pack: {error}", pack.display()))?,
            ),
        };
        match &location {
            Self::Disk(folder) if folder.is_dir() => only_manifest(folder).map(Self::Disk),
            Self::Disk(path) if !path.exists() && path.extension().is_none() => {
                let (name, packs) = (pack.to_string_lossy(), BUNDLED_PACKS.join(", "));
                Err(format!(
                    "`{name}` is neither a file nor a bundled pack ({packs}){}",
                    hint(&name, BUNDLED_PACKS)
                ))
            }
            _ => Ok(location),
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Bundled(path) | Self::Disk(path)) = self;
        path
    }

    pub fn sibling(&self, relative: &Path) -> Self {
        let path = self.path().parent().unwrap_or(Path::new("")).join(relative);
        match self {
            Self::Bundled(_) => Self::Bundled(shortened(&path)),
            Self::Disk(_) => Self::Disk(path),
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

pub(crate) fn manifests_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder.join("rules")).into_iter().flatten().flatten();
    let mut manifests: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|kind| kind == "toml"))
        .filter(|path| !(path.ends_with(BASE_FILE) && read_text(path).is_ok_and(|text| is_vocabulary(&text))))
        .collect();
    manifests.sort();
    manifests
}

fn only_manifest(folder: &Path) -> Result<PathBuf, String> {
    let mut manifests = manifests_in(folder);
    let names: Vec<_> = manifests.iter().map(|path| Location::Disk(path.clone()).to_string()).collect();
    match manifests.pop() {
        Some(only) if manifests.is_empty() => Ok(only),
        Some(_) => Err(format!("this folder holds several packs; name one of {}", names.join(", "))),
        None => Err(format!("there is no manifest in {}", Location::Disk(folder.join("rules")))),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, here) = (shortened(self.path()), std::env::current_dir().unwrap_or_default());
        match self {
            Self::Bundled(_) => write!(f, "{} (bundled)", path.display()),
            Self::Disk(_) => path.strip_prefix(here).unwrap_or(&path).display().fmt(f),
        }
    }
}

/// Reads files, and keeps what it read so that the same pack can be built again anywhere.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Files {
    from_disk: BTreeMap<PathBuf, String>,
    /// The manifests that folders and names stood for.
    manifests: Vec<(Location, PathBuf, Location)>,
    #[serde(skip)]
    pub opened: Vec<Location>,
}

impl Files {
    pub fn read(&mut self, location: &Location) -> Result<String, String> {
        self.opened.push(location.clone());
        let text = match location {
            Location::Bundled(path) => bundled(path)
                .map(|text| crate::support::text::tidy(text).into())
                .ok_or_else(|| "there is no such file".into()),
            Location::Disk(path) => match self.from_disk.get(path) {
                Some(known) => Ok(known.clone()),
                None => {
                    read_text(path).inspect(|text| drop(self.from_disk.insert(path.clone(), text.clone())))
                }
            },
        };
        text.map_err(|why| format!("cannot read {location}: {why}"))
    }

    /// Whether the disk still has what was read, and still lacks what was looked for.
    #[cfg(feature = "python")]
    pub fn are_unchanged(&self) -> bool {
        let is_same = |path: &PathBuf| read_text(path).ok().as_ref() == self.from_disk.get(path);
        self.opened.iter().all(|file| {
            matches!(file, Location::Bundled(_)) || matches!(file, Location::Disk(path) if is_same(path))
        })
    }

    pub fn manifest(&mut self, pack: &Path, named_in: &Location) -> Result<Location, String> {
        if let Some((.., known)) =
            self.manifests.iter().find(|(file, name, _)| file == named_in && name == pack)
        {
            return Ok(known.clone());
        }
        let manifest = Location::of_pack(pack, Some(named_in))?;
        self.manifests.push((named_in.clone(), pack.into(), manifest.clone()));
        Ok(manifest)
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| crate::support::text::cause(&error))? > LARGEST_FILE {
        return Err("it is larger than 64 MiB".into());
    }
    crate::support::text::decode(bytes)
}
