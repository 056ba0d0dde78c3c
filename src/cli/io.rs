//! Reading and writing that loses nothing and never panics.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::Stop;
use crate::support::limits::MIB;
use crate::support::text::{cause, decode, decode_with, encode_like, tidy};

pub(super) const STDIN: &str = "-";

pub(super) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}

pub(super) fn name_of(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

pub(super) fn cannot(verb: &str, path: &Path, error: &io::Error) -> Stop {
    format!("cannot {verb} {}: {}", name_of(path), cause(error)).into()
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Read + Send>, Stop> {
    Ok(if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|error| cannot("read", path, &error))?)
    })
}

/// `None` if the text is longer than `most` bytes.
pub(super) fn read(path: &Path, most: usize) -> Result<Option<String>, Stop> {
    read_with(path, most, tidy)
}

/// The same, where `tidy` decides on the line ends.
pub(super) fn read_with(
    path: &Path,
    most: usize,
    tidy: fn(&str) -> Cow<'_, str>,
) -> Result<Option<String>, Stop> {
    // UTF-16 with CRLF takes up to four bytes for each of ours.
    let (mut bytes, most_saved) = (Vec::new(), most.saturating_mul(4).saturating_add(4));
    open(path)?
        .take(most_saved as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot("read", path, &error))?;
    if bytes.len() == most_saved {
        return Ok(None);
    }
    let text = decode_with(bytes, tidy).map_err(|why| format!("cannot read {}: {why}", name_of(path)))?;
    Ok(Some(text).filter(|text| text.len() <= most))
}

/// For files that have no limit of their own.
pub(super) fn read_whole(path: &Path) -> Result<String, Stop> {
    read(path, 64 * MIB)?
        .ok_or_else(|| format!("cannot read {}: it is larger than 64 MiB", name_of(path)).into())
}

/// The end of a capture. A crash can print anything, so what is not text is replaced, not refused.
pub(super) fn read_tail(path: &Path, most: usize) -> Result<String, Stop> {
    let (mut source, mut tail, mut mark) = (open(path)?, Vec::new(), None);
    let keep = most.saturating_mul(2);
    while source
        .by_ref()
        .take(MIB as u64)
        .read_to_end(&mut tail)
        .map_err(|error| cannot("read", path, &error))?
        > 0
    {
        let start = mark.get_or_insert_with(|| {
            tail.first_chunk::<2>()
                .filter(|mark| matches!(mark, [0xFF, 0xFE] | [0xFE, 0xFF]))
                .map_or(0, |_| 2)
        });
        tail.drain(*start..(tail.len().saturating_sub(keep) & !1).max(*start));
    }
    Ok(decode(tail.clone()).unwrap_or_else(|_| String::from_utf8_lossy(&tail).into_owned()))
}

fn unwritable(error: &io::Error) -> Stop {
    format!("cannot write to stdout: {}", cause(error)).into()
}

/// Part of a stream of results. Once nobody is reading, there is nothing left to do or to say.
pub(super) fn stream(bytes: &[u8]) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        other => other.map_err(|error| unwritable(&error)),
    }
}

/// If nobody reads a result, the work still goes on: files may be left to write, and the exit code counts.
fn offer(mut stdout: impl Write, bytes: &[u8]) -> Result<(), Stop> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(|error| unwritable(&error)),
    }
}

/// A result, exactly as it is.
pub(super) fn print(text: impl Display) -> Result<(), Stop> {
    print_bytes(text.to_string().as_bytes())
}

pub(super) fn print_bytes(bytes: &[u8]) -> Result<(), Stop> {
    offer(io::stdout().lock(), bytes)
}

pub(super) fn print_json(value: &impl serde::Serialize, is_pretty: bool) -> Result<(), Stop> {
    let json = if is_pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    print(json.map_err(|error| error.to_string())? + "\n")
}

/// A result for people: its colours stay only on a terminal.
pub(super) fn show(text: impl Display) -> Result<(), Stop> {
    offer(anstream::stdout().lock(), text.to_string().as_bytes())
}

/// A message. There is nowhere to report that it could not be written.
pub(super) fn note(text: impl Display) {
    _ = anstream::stderr().lock().write_all(format!("{text}\n").as_bytes());
}

/// Replaces a file all at once: whatever happens, it holds either the old text or the new.
/// It keeps its encoding and its line ends.
pub(super) fn write_atomically(path: &Path, text: &str) -> Result<(), Stop> {
    let saved =
        if path.is_file() { fs::read(path).map_err(|error| unwritten(path, &error))? } else { Vec::new() };
    Staged::new(path, &encode_like(text, &saved))?.commit()
}

fn unwritten(path: &Path, error: &io::Error) -> Stop {
    format!("cannot write {}: {}", name_of(path), cause(error).split(" at path").next().unwrap_or_default())
        .into()
}

/// A file's new contents, on disk beside it. They are deleted if this is dropped.
pub(super) struct Staged {
    new: tempfile::NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self, Stop> {
        let stage = || {
            // Through a link to its target, so that the link stays one.
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let old = fs::metadata(&target).ok();
            if old.as_ref().is_some_and(|old| old.permissions().readonly() || !old.is_file()) {
                return Err(io::Error::other("it is read-only, or not a plain file"));
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if old.is_some() {
                0o600
            } else {
                0o666
            }));
            let mut new = builder.prefix(".rulemend-").tempfile_in(target.parent().unwrap_or(&target))?;
            new.as_file_mut().write_all(bytes)?;
            if let Some(old) = old {
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    // Only root may give a file away; anyone else's copy is their own.
                    _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
                }
                new.as_file().set_permissions(old.permissions())?;
            }
            new.as_file().sync_all()?;
            Ok(Self { new, target })
        };
        stage().map_err(|error| unwritten(path, &error))
    }

    pub fn commit(self) -> Result<(), Stop> {
        self.new.persist(&self.target).map(drop).map_err(|error| unwritten(&self.target, &error.error))
    }
}
