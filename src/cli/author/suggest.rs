//! `suggest`.

use super::replies::ReplyArgs;
use crate::api::authoring::{Suggestion, suggest};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    replies: ReplyArgs,
    /// In how many replies a fault must occur
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_count: usize,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let (parser, mut replies) = (args.replies.parser(settings)?, Vec::new());
    args.replies.each(&parser, |reply| replies.push(reply))?;
    let found = suggest(&parser, &replies, args.min_count);
    let (rejected, all) = (found.rejected, replies.len());
    for Suggestion { toml, with_fault, rescued, altered } in &found.rules {
        let harm = match altered {
            0 => String::new(),
            _ => format!("; it also alters {} that passed", style::count(*altered, "reply")),
        };
        io::print(format_args!(
            "# rescues {rescued} of {rejected} rejected (the fault is in {with_fault}){harm}\n{toml}\n"
        ))?;
    }
    io::note(match found.rules.len() {
        0 => format!("nothing to suggest for {} of {all}", style::count(rejected, "rejected reply")),
        count => format!(
            "{}; together they rescue {} of {rejected} rejected.\n\
             Valid is not the same as right: paste a rule only if both names mean the same.",
            style::count(count, "proposal"),
            found.rescued_by_all,
        ),
    });
    Ok(Exit::Usable)
}
