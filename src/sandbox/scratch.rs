//! The folder that one run has to itself.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

/// It is deleted when this is dropped.
pub(super) struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
    /// The working directory.
    pub work: PathBuf,
    /// Has the module that Python imports as it starts.
    pub start_up: PathBuf,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("rulemend-").tempdir()?;
        let root = folder.path().canonicalize()?;
        let (work, start_up) = (root.join("work"), root.join("start"));
        fs::create_dir(&work).and(fs::create_dir(&start_up))?;
        fs::write(start_up.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        Ok(Self { _folder: folder, root, work, start_up })
    }

    /// Its path would make every prompt differ.
    pub fn unnamed_in(&self, text: &str) -> String {
        let prefix = |folder: &Path| format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
        text.replace(&prefix(&self.work), "").replace(&prefix(&self.root), "")
    }
}
