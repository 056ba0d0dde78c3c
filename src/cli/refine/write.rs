//! Writes all the files of a patch, or none of them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::Stop;
use crate::cli::io::{self, Staged};

pub(super) struct NewFile<'n> {
    pub path: PathBuf,
    /// What the patch was made for; `None` if there was no file.
    pub old: Option<&'n [u8]>,
    pub new: Vec<u8>,
}

/// With `root`, which is canonical, no link may lead a file out of that folder.
pub(super) fn all_or_none(files: &[NewFile<'_>], root: Option<&Path>) -> Result<(), Stop> {
    let mut made = Vec::new();
    let written = stage(files, root, &mut made).and_then(|staged| commit(files, staged));
    if written.is_err() {
        made.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
    written
}

fn stage(files: &[NewFile<'_>], root: Option<&Path>, made: &mut Vec<PathBuf>) -> Result<Vec<Staged>, Stop> {
    let mut staged = Vec::new();
    for NewFile { path, old, new } in files {
        let present = path.ancestors().find(|above| above.symlink_metadata().is_ok());
        let is_moved = root.is_some()
            && present.is_none_or(|present| present.canonicalize().ok().as_deref() != Some(present));
        if is_moved || fs::read(path).ok().as_deref() != *old {
            return Err(
                format!("{} changed while the loop ran, so nothing was written", path.display()).into()
            );
        }
        let missing: Vec<_> =
            path.ancestors().skip(1).take_while(|above| old.is_none() && !above.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder).map_err(|error| io::cannot("make", folder, &error))?;
            made.push(folder.into());
        }
        staged.push(Staged::new(path, new)?);
    }
    Ok(staged)
}

fn commit(files: &[NewFile<'_>], staged: Vec<Staged>) -> Result<(), Stop> {
    for (count, file) in staged.into_iter().enumerate() {
        if let Err(stop) = file.commit() {
            for NewFile { path, old, .. } in &files[..count] {
                match old {
                    Some(old) => Staged::new(path, old)?.commit()?,
                    None => fs::remove_file(path).map_err(|error| io::cannot("remove", path, &error))?,
                }
            }
            return Err(stop);
        }
    }
    Ok(())
}
