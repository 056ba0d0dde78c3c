//! `query`.

use std::path::PathBuf;

use crate::Policy;
use crate::api::authoring::{Match, Queried, query};
use crate::cli::config::Settings;
use crate::cli::report_text::dead_ends;
use crate::cli::{Exit, Stop, io, style};
use crate::host::files;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// A JSONPath query, or one that starts with a selector of the pack
    path: String,
    /// A document or a reply [default: stdin]
    #[arg(default_value = files::STDIN, hide_default_value = true)]
    file: PathBuf,
    /// The JSON Schema that documents must meet. No rules apply, unless you also give --pack
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Query the document as the pack's repairs leave it, not as it is written
    #[arg(long)]
    repaired: bool,
    /// Print a JSON list of {pointer, value}
    #[arg(long)]
    json: bool,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let parser = settings.parser(args.schema.as_deref(), Policy::default())?;
    let limits = parser.pack().limits();
    let text = files::read(&args.file, limits.reply_bytes)?.ok_or_else(|| limits.reply_message())?;
    let Queried { matches, misses } = query(&parser, &args.path, &text, args.repaired)?;
    if args.json {
        io::print_json(&matches, true)?;
    } else {
        let line = |Match { pointer, value }: &Match| {
            format!("{}: {}\n", style::bold(style::place(pointer)), style::harmless(value))
        };
        io::show(matches.iter().map(line).collect::<String>())?;
    }
    if matches.is_empty() {
        io::note(
            misses.iter().map(|(query, outcome)| dead_ends(query, outcome)).collect::<String>().trim_end(),
        );
    }
    Ok(Exit::usable_if(!matches.is_empty()))
}
