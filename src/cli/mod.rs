//! The `rulemend` command. It is in the library for the binary and the repo's own tests, and is no API.

mod args;
mod author;
mod code;
mod config;
mod generate;
mod history;
mod interrupt;
mod io;
mod jsonl;
mod normalize;
mod refine;
mod report_text;
mod style;

use std::process::ExitCode;

use clap::FromArgMatches;

use args::{Cli, Command};
pub use author::{editor_schemas, run_cases};
use config::Settings;

/// Why a command could not do its job: exit code 2.
#[derive(Debug)]
enum Stop {
    Message(String),
    Library(crate::report::error::Error),
}

impl<M: Into<String>> From<M> for Stop {
    fn from(message: M) -> Self {
        Self::Message(message.into())
    }
}

impl From<crate::report::error::Error> for Stop {
    fn from(error: crate::report::error::Error) -> Self {
        Self::Library(error)
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Message(message) => f.write_str(message),
            Self::Library(error) => error.fmt(f),
        }
    }
}

impl Stop {
    fn report(&self) -> Exit {
        match self {
            Self::Library(faults @ crate::report::error::Error::Pack(_)) => io::note(faults),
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

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&args::command().get_matches()).unwrap_or_else(|error| error.exit());
    ExitCode::from(run(cli).unwrap_or_else(|stop| stop.report()) as u8)
}

fn run(Cli { command, shared }: Cli) -> Result<Exit, Stop> {
    let settings = Settings::read(shared)?;
    match command {
        Command::Normalize(args) => normalize::run(&args, &settings),
        Command::Diagnose(args) => code::diagnose(&args, &settings),
        Command::Prompt(args) => code::prompt(&args, &settings),
        Command::Guard(args) => code::guard(&args, &settings),
        Command::Refine(args) => refine::run(&args, &settings),
        Command::Generate(args) => generate::run(&args, &settings),
        Command::Init(args) => author::init::run(&args, &settings),
        Command::Lint => author::lint(&settings),
        Command::Test(args) => author::test::run(&args, &settings),
        Command::Review(args) => author::review::run(&args, &settings),
        Command::Stats(args) => author::stats::run(&args, &settings),
        Command::Suggest(args) => author::suggest::run(&args, &settings),
        Command::History(args) => history::run(&args, &settings),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), "rulemend", &mut script);
            io::print(String::from_utf8_lossy(&script)).map(|()| Exit::Usable)
        }
    }
}
