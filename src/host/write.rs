//! Writing that loses nothing: a file, or a set of files, is written whole or not at all.

use std::fs;
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use super::files::{cannot, name_of};
use crate::report::Error;
use crate::support::text::{cause, encode_like};

/// Replaces a file all at once: whatever happens, it holds either the old text or the new.
/// It keeps its encoding and its line ends.
pub(crate) fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let saved =
        if path.is_file() { fs::read(path).map_err(|error| unwritten(path, &error))? } else { Vec::new() };
    Staged::new(path, &encode_like(text, &saved))?.commit()
}

fn unwritten(path: &Path, error: &io::Error) -> Error {
    let why = cause(error);
    Error::Input(format!("cannot write {}: {}", name_of(path), why.split(" at path").next().unwrap_or(&why)))
}

/// A file's new contents, on disk beside it. They are deleted if this is dropped.
struct Staged {
    new: tempfile::NamedTempFile,
    target: PathBuf,
}

impl Staged {
    fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let stage = || {
            // Through a link to its target, so that the link stays one.
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let old = fs::metadata(&target).ok();
            if old.as_ref().is_some_and(|old| old.permissions().readonly() || !old.is_file()) {
                return Err(io::Error::other("it is read-only, or not a plain file"));
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(PermissionsExt::from_mode(if old.is_some() { 0o600 } else { 0o666 }));
            let mut new = builder.prefix(".rulemend-").tempfile_in(target.parent().unwrap_or(&target))?;
            new.as_file_mut().write_all(bytes)?;
            if let Some(old) = old {
                // Only root may give a file away; anyone else's copy is their own.
                #[cfg(unix)]
                fchown(new.as_file(), Some(old.uid()), Some(old.gid())).ok();
                new.as_file().set_permissions(old.permissions())?;
            }
            new.as_file().sync_all()?;
            Ok(Self { new, target })
        };
        stage().map_err(|error| unwritten(path, &error))
    }

    fn commit(self) -> Result<(), Error> {
        self.new.persist(&self.target).map(drop).map_err(|error| unwritten(&self.target, &error.error))
    }
}

pub(crate) struct NewFile<'n> {
    pub path: PathBuf,
    /// What the patch was made for; `None` if there was no file.
    pub old: Option<&'n [u8]>,
    pub new: Vec<u8>,
}

/// With `root`, which is canonical, no link may lead a file out of that folder.
pub(crate) fn all_or_none(files: &[NewFile<'_>], root: Option<&Path>) -> Result<(), Error> {
    let mut made = Vec::new();
    let written = stage(files, root, &mut made).and_then(|staged| commit(files, staged));
    if written.is_err() {
        made.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
    written
}

fn stage(files: &[NewFile<'_>], root: Option<&Path>, made: &mut Vec<PathBuf>) -> Result<Vec<Staged>, Error> {
    let mut staged = Vec::new();
    for NewFile { path, old, new } in files {
        let present = path.ancestors().find(|above| above.symlink_metadata().is_ok());
        let is_moved = root.is_some()
            && present.is_none_or(|present| present.canonicalize().ok().as_deref() != Some(present));
        if is_moved || fs::read(path).ok().as_deref() != *old {
            let message = format!("{} changed while the loop ran, so nothing was written", path.display());
            return Err(Error::Input(message));
        }
        let missing: Vec<_> =
            path.ancestors().skip(1).take_while(|above| old.is_none() && !above.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder).map_err(|error| cannot("make", folder, &error))?;
            made.push(folder.into());
        }
        staged.push(Staged::new(path, new)?);
    }
    Ok(staged)
}

fn commit(files: &[NewFile<'_>], staged: Vec<Staged>) -> Result<(), Error> {
    for (count, file) in staged.into_iter().enumerate() {
        if let Err(error) = file.commit() {
            for NewFile { path, old, .. } in &files[..count] {
                match old {
                    Some(old) => Staged::new(path, old)?.commit()?,
                    None => remove(path)?,
                }
            }
            return Err(error);
        }
    }
    Ok(())
}

pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    fs::remove_file(path).map_err(|error| cannot("remove", path, &error))
}

pub(crate) fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(|error| cannot("make", path, &error))
}

/// Makes new files inside `folder`. Half of them would block the next try, so a failure takes them back.
pub(crate) fn create_all(folder: &Path, plan: &[(PathBuf, Vec<u8>)]) -> Result<(), Error> {
    let mut written = Vec::new();
    let outcome = plan.iter().try_for_each(|(path, contents)| {
        let path = folder.join(path);
        let file =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::File::create_new(&path));
        file.inspect(|_| written.push(path.clone()))
            .and_then(|mut file| file.write_all(contents))
            .map_err(|error| cannot("write", &path, &error))
    });
    outcome.inspect_err(|_| written.iter().for_each(|path| _ = fs::remove_file(path)))
}
