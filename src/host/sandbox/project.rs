//! Lists the files of a project, and copies them into a scratch folder.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::code::project::Project;
use crate::support::text::cause;

const MOST_BYTES: u64 = 1 << 30;
const MOST_FILES: usize = 100_000;
const SKIPPED_NAMES: &[&str] = &[".git", ".hg", ".svn", ".tox", ".nox", "__pycache__", "node_modules"];
/// What environments and caches have in them, whatever their names.
const SKIPPED_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/// Larger files are not read as text.
const LARGEST_TEXT: u64 = 64 << 20;

fn is_skipped(entry: &DirEntry) -> bool {
    SKIPPED_NAMES.iter().any(|name| entry.file_name() == *name)
        || entry.file_type().is_dir() && SKIPPED_MARKS.iter().any(|mark| entry.path().join(mark).exists())
}

fn too_large(root: &Path) -> String {
    format!("the project {} has more than 1 GiB or {MOST_FILES} files; name a smaller root", root.display())
}

/// The plain files that a copy has.
pub(super) fn list(root: PathBuf) -> Result<Project, String> {
    let (mut files, mut closed, mut entries) =
        (Vec::new(), Vec::new(), WalkDir::new(&root).min_depth(1).into_iter());
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| format!("cannot read the project: {error}"))?;
        let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path());
        let path = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        match (entry.file_type(), is_skipped(&entry)) {
            _ if files.len() >= MOST_FILES => return Err(too_large(&root)),
            (kind, false) if kind.is_file() => files.push(path),
            (kind, false) if kind.is_dir() => {}
            (kind, _) => {
                closed.push(path);
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
            }
        }
    }
    Ok(Project::listing(files, closed, move |path| match fs::metadata(root.join(path)) {
        Ok(facts) if facts.len() > LARGEST_TEXT => Err("it is larger than 64 MiB".into()),
        _ => fs::read(root.join(path)).map_err(|error| cause(&error)),
    }))
}

/// `root` is canonical. It may hold `scratch`, which holds `copy`.
pub(super) fn copy(root: &Path, scratch: &Path, copy: &Path) -> Result<(), String> {
    let is_wanted = |entry: &DirEntry| !is_skipped(entry) && entry.path() != scratch;
    let mut bytes = 0;
    for (count, entry) in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_wanted).enumerate() {
        let entry = entry.map_err(|error| format!("cannot copy the project: {error}"))?;
        let moved = |path: &Path| path.strip_prefix(root).map_or(path.into(), |inside| copy.join(inside));
        let (from, kind) = (entry.path(), entry.file_type());
        let mut copy_one = || {
            if kind.is_dir() {
                fs::create_dir(moved(from))?;
            } else if kind.is_file() {
                // Not `fs::copy`, which would keep a file read-only.
                let mut file = fs::File::open(from)?;
                let (facts, mut new) = (file.metadata()?, fs::File::options());
                bytes += facts.len();
                #[cfg(unix)]
                new.mode(facts.mode() | 0o600);
                if bytes <= MOST_BYTES {
                    std::io::copy(&mut file, &mut new.write(true).create_new(true).open(moved(from))?)?;
                }
            }
            // A link into the project must lead into the copy.
            #[cfg(unix)]
            if let Some(Ok(target)) = kind.is_symlink().then(|| from.canonicalize()) {
                std::os::unix::fs::symlink(moved(&target), moved(from))?;
            }
            Ok(())
        };
        copy_one().map_err(|error| format!("cannot copy {}: {}", from.display(), cause(&error)))?;
        if bytes > MOST_BYTES || count >= MOST_FILES {
            return Err(too_large(root));
        }
    }
    Ok(())
}
