//! Reading files as people save them. The name `-` stands for stdin.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::pack::files::FileSystem;
use crate::report::Error;
use crate::support::MIB;
use crate::support::text::{cause, decode, decode_with, tidy};

pub(crate) const STDIN: &str = "-";
/// For files that have no limit of their own.
const LARGEST_FILE: usize = 64 * MIB;

/// Decides on a text's line ends.
pub(crate) type Tidy = fn(&str) -> Cow<'_, str>;

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}

pub(crate) fn name_of(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

pub(crate) fn cannot(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::Input(format!("cannot {verb} {}: {}", name_of(path), cause(error)))
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Read + Send>, Error> {
    Ok(if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|error| cannot("read", path, &error))?)
    })
}

/// `None` if there are more bytes than a text of `most` bytes can be saved as.
fn bytes_in(source: impl Read, most: usize) -> io::Result<Option<Vec<u8>>> {
    // UTF-16 with CRLF takes up to four bytes for each of ours.
    let (mut bytes, most_saved) = (Vec::new(), most.saturating_mul(4).saturating_add(4));
    let length = source.take(most_saved as u64).read_to_end(&mut bytes)?;
    Ok((length < most_saved).then_some(bytes))
}

fn text_in(source: impl Read, most: usize, tidy: Tidy) -> io::Result<Option<String>> {
    let text = bytes_in(source, most)?.map(|bytes| decode_with(bytes, tidy).map_err(io::Error::other));
    Ok(text.transpose()?.filter(|text| text.len() <= most))
}

fn whole_text_in(source: impl Read) -> io::Result<String> {
    text_in(source, LARGEST_FILE, tidy)?.ok_or_else(|| io::Error::other("it is larger than 64 MiB"))
}

/// The bytes as they were saved, or `None` if their text must be longer than `most` bytes.
pub(crate) fn read_bytes(path: &Path, most: usize) -> Result<Option<Vec<u8>>, Error> {
    bytes_in(open(path)?, most).map_err(|error| cannot("read", path, &error))
}

/// `None` if the text is longer than `most` bytes.
pub(crate) fn read(path: &Path, most: usize) -> Result<Option<String>, Error> {
    read_with(path, most, tidy)
}

pub(crate) fn read_with(path: &Path, most: usize, tidy: Tidy) -> Result<Option<String>, Error> {
    text_in(open(path)?, most, tidy).map_err(|error| cannot("read", path, &error))
}

pub(crate) fn read_whole(path: &Path) -> Result<String, Error> {
    whole_text_in(open(path)?).map_err(|error| cannot("read", path, &error))
}

/// With its own line ends, so that offsets in the text hold for the file.
#[cfg(feature = "cli")]
pub(crate) fn read_untidied(path: &Path) -> Result<String, Error> {
    let text = read_with(path, LARGEST_FILE, |text| text.trim_start_matches('\u{feff}').into())?;
    text.ok_or_else(|| cannot("read", path, &io::Error::other("it is larger than 64 MiB")))
}

/// The end of a capture. A crash can print anything, so what is not text is replaced, not refused.
pub(crate) fn read_tail(path: &Path, most: usize) -> Result<String, Error> {
    let (mut source, mut tail, mut mark) = (open(path)?, Vec::new(), None);
    let (keep, unreadable) = (most.saturating_mul(2), |error| cannot("read", path, &error));
    while source.by_ref().take(MIB as u64).read_to_end(&mut tail).map_err(unreadable)? > 0 {
        // UTF-16's byte-order mark stays at the start, and no pair of bytes is split.
        let start =
            *mark.get_or_insert(if matches!(tail[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) { 2 } else { 0 });
        tail.drain(start..(tail.len().saturating_sub(keep) & !1).max(start));
    }
    Ok(decode(tail.clone()).unwrap_or_else(|_| String::from_utf8_lossy(&tail).into_owned()))
}

/// The files below `folder`, relative to it, in order. Hidden files and editors' backups are left out.
#[cfg(feature = "cli")]
pub(crate) fn files_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_kept = |name: &str| !name.starts_with(['.', '#']) && !name.ends_with('~');
    let (mut files, entries) = (Vec::new(), walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name());
    for entry in entries.into_iter().filter_entry(|entry| is_kept(&entry.file_name().to_string_lossy())) {
        let path = entry.map_err(|error| cannot("read", folder, &error.into()))?.into_path();
        files.extend(path.strip_prefix(folder).ok().filter(|_| path.is_file()).map(Into::into));
    }
    Ok(files)
}

pub(crate) struct Disk;

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> Result<String, String> {
        File::open(path).and_then(whole_text_in).map_err(|error| cause(&error))
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        Some(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect())
    }

    fn working_directory(&self) -> PathBuf {
        std::env::current_dir().unwrap_or_default()
    }
}
