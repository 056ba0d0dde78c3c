//! `suggest`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::replies::ReplyArgs;
use crate::api::authoring::{Suggestions, Workspace, replies_in_history, suggest};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};

const NOTES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    replies: ReplyArgs,
    /// Learn from the retries that `generate` or `serve` recorded in this file
    #[arg(long, value_name = "FILE")]
    history_db: Option<PathBuf>,
    /// Suggest a rule only for a mistake that is in this many replies
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_count: usize,
    /// Add the rules to the pack, each with a case whose snapshot waits for `review`
    #[arg(long, conflicts_with = "schema")]
    write: bool,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let parser = args.replies.parser(settings)?;
    let workspace = args.write.then(|| Workspace::writable(parser.pack())).transpose()?;
    let mut replies = args.history_db.as_deref().map(replies_in_history).transpose()?.unwrap_or_default();
    if args.history_db.is_none() || args.replies.are_named() {
        args.replies.each(&parser, |reply| replies.push(reply))?;
    }
    let look =
        ProgressStyle::with_template("{bar:30} {pos}/{len} replies").map_err(|error| error.to_string())?;
    let bar = ProgressBar::new(replies.len() as u64).with_style(look);
    let found = suggest(&parser, &replies, args.min_count, &|done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let found = found?;
    io::print(found.to_toml())?;
    if found.rules.is_empty() && replies.iter().all(|reply| reply.corrected.is_none()) {
        io::note("no reply came with `corrected`, so only the spelling of names was compared");
    }
    io::note(summary(&found, replies.len()));
    if let Some(workspace) = workspace.filter(|_| !found.rules.is_empty()) {
        let (manifest, pending) = workspace.adopt(&found)?;
        let (rules, pending) =
            (style::count(found.rules.len(), "rule"), style::count(pending, "pending snapshot"));
        io::note(format_args!(
            "added {rules} to {}, with {pending}; run `rulemend review`",
            manifest.display()
        ));
    }
    Ok(Exit::Usable)
}

fn summary(
    Suggestions { rules, withheld, unusable, rejected, saved_by_all }: &Suggestions,
    all: usize,
) -> String {
    let unusable = unusable.iter().map(|(id, why)| format!("the pack rejects the correction of {id}: {why}"));
    let mut text = notes("not used:", unusable.collect()) + &notes("no rule:", withheld.clone());
    text += &match rules.len() {
        0 => format!("nothing to suggest for {} of {all}", style::count(*rejected, "rejected reply")),
        count => format!(
            "{}; together they would have saved {saved_by_all} of {rejected} calls.\n\
             Valid is not the same as right: keep a rule only if both forms mean the same.",
            style::count(count, "proposal"),
        ),
    };
    text
}

fn notes(label: &str, notes: Vec<String>) -> String {
    let more =
        notes.len().checked_sub(NOTES_SHOWN).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let shown = notes.into_iter().take(NOTES_SHOWN).chain(more);
    shown.map(|note| format!("{} {}\n", style::doubtful(label), style::harmless(note))).collect()
}
