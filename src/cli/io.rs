//! Results on stdout and messages on stderr.

use std::fmt::Display;
use std::io::{self, Write};

use super::Stop;
use crate::api::text::cause;

/// Returns whether anyone is still reading.
fn write(mut stdout: impl Write, bytes: &[u8]) -> Result<bool, Stop> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(format!("cannot write to stdout: {}", cause(&error)).into()),
    }
}

/// Part of a stream of results. Once nobody is reading, there is nothing left to do or to say.
pub(super) fn stream(bytes: &[u8]) -> Result<(), Stop> {
    if write(io::stdout().lock(), bytes)? { Ok(()) } else { std::process::exit(0) }
}

/// A result, exactly as it is.
pub(super) fn print(text: impl Display) -> Result<(), Stop> {
    print_bytes(text.to_string().as_bytes())
}

/// If nobody reads a result, the work still goes on: files may be left to write, and the exit code counts.
pub(super) fn print_bytes(bytes: &[u8]) -> Result<(), Stop> {
    write(io::stdout().lock(), bytes).map(drop)
}

pub(super) fn print_json(value: &impl serde::Serialize, is_pretty: bool) -> Result<(), Stop> {
    let json = if is_pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    print(json.map_err(|error| error.to_string())? + "\n")
}

/// A result for people: its colours stay only on a terminal.
pub(super) fn show(text: impl Display) -> Result<(), Stop> {
    write(anstream::stdout().lock(), text.to_string().as_bytes()).map(drop)
}

/// A message. There is nowhere to report that it could not be written.
pub(super) fn note(text: impl Display) {
    _ = anstream::stderr().lock().write_all(format!("{text}\n").as_bytes());
}
