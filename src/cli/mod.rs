//! The `rulemend` command. It is in the library for the binary, the Python package and the tests, and is no API.

mod author;
mod code;
mod commands;
mod config;
mod flags;
mod generate;
mod history;
mod interrupt;
mod io;
mod jsonl;
mod normalize;
mod refine;
mod report_text;
#[cfg(feature = "serve")]
mod serve;
mod style;

use std::ffi::OsString;

use clap::Parser;

use crate::Error;
pub use crate::api::authoring::{editor_schemas, snapshots_of};

/// Why a command could not do its job: exit code 2.
#[derive(Debug, derive_more::From)]
struct Stop(Error);

impl<M: Into<String>> From<M> for Stop {
    fn from(message: M) -> Self {
        Self(Error::Input(message.into()))
    }
}

impl Stop {
    fn report(&self) -> Exit {
        match &self.0 {
            faults @ Error::Pack(_) => io::note(faults),
            other => io::note(format_args!("{} {other}", style::bad("error:"))),
        }
        Exit::Fault
    }
}

/// In rising order of gravity, so that the worst of several wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Usable,
    Rejected,
    Fault,
}

impl Exit {
    fn usable_if(is_usable: bool) -> Self {
        if is_usable { Self::Usable } else { Self::Rejected }
    }
}

/// Runs a command line and gives its exit code. For `--help` or a wrong flag, it ends the process.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    commands::Cli::parse_from(args).run().unwrap_or_else(|stop| stop.report()) as u8
}
