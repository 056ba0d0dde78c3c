//! The folder that one run has to itself.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

const START_UP: [(&str, &str); 3] = [
    ("sitecustomize.py", include_str!("startup/sitecustomize.py")),
    ("_rulemend_refusals.py", include_str!("startup/_rulemend_refusals.py")),
    ("_rulemend_stand_ins.py", include_str!("startup/_rulemend_stand_ins.py")),
];

/// It is deleted when this is dropped.
pub(super) struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
    /// The working directory.
    pub work: PathBuf,
    /// Has the modules that Python imports as it starts.
    pub start_up: PathBuf,
}

impl Scratch {
    /// A project's copy has the project's name, by which it may be imported.
    pub fn new(project: Option<&Path>) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("rulemend-").tempdir()?;
        let root = folder.path().canonicalize()?;
        let (mut work, start_up) = (root.join("work"), root.join("start"));
        work.extend(project.and_then(Path::file_name));
        fs::create_dir_all(&work).and(fs::create_dir(&start_up))?;
        START_UP.iter().try_for_each(|(name, text)| fs::write(start_up.join(name), text))?;
        Ok(Self { _folder: folder, root, work, start_up })
    }

    /// `text` without the folder's random path, which would make every prompt differ.
    pub fn without_own_path(&self, text: &str) -> String {
        let prefix = |folder: &Path| format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
        text.replace(&prefix(&self.work), "").replace(&prefix(&self.root), "")
    }
}
