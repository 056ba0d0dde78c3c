//! `stats`.

use std::fmt::Write;
use std::path::PathBuf;

use super::replies::ReplyArgs;
use crate::Status;
use crate::api::authoring::stats::{Altered, ProblemGroup, Stats, Tally, Times};
use crate::api::text::clip;
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};

const ROWS_SHOWN: usize = 12;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    replies: ReplyArgs,
    /// Also list the replies whose outcome differs under this pack
    #[arg(long, value_name = "OTHER_PACK")]
    against: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let parser = args.replies.parser(settings)?;
    let other =
        args.against.as_deref().map(|other| settings.open(Some(other), args.replies.schema.as_deref()));
    let mut tally = Tally::new(&parser, other.transpose()?);
    args.replies.each(&parser, |reply| tally.add(reply))?;
    let stats = tally.finish();
    if args.json { io::print_json(&stats, true) } else { io::show(table(&stats)) }.map(|()| Exit::Usable)
}

fn table(stats: &Stats) -> String {
    let bar = |count: usize, label: &str| {
        let filled = (20 * count).div_ceil(stats.replies);
        let bar = "█".repeat(filled) + &style::faint("·".repeat(20 - filled));
        format!("  {bar} {:>15}  {}\n", style::share(count, stats.replies), style::harmless(label))
    };
    let heading = |text: &str| format!("\n{}\n", style::bold(text));
    let Times { median, p99 } = stats.microseconds_per_reply;
    let replies = style::bold(style::count(stats.replies, "reply"));
    let mut text = format!("{replies}, {median:.0} µs each (median; 99% within {p99:.0} µs)\n");
    text += &bar(stats.valid_as_written, "valid as written");
    text += &bar(stats.valid_after_repair, "valid after repair");
    text.extend((!stats.rules.is_empty()).then(|| heading("Most used rules")));
    text.extend(stats.rules.iter().take(ROWS_SHOWN).map(|row| bar(row.replies, &row.rule)));
    text.extend((!stats.problems.is_empty()).then(|| heading("Commonest problems")));
    for ProblemGroup { path, code, replies, example } in stats.problems.iter().take(ROWS_SHOWN) {
        text +=
            &bar(*replies, &format!("{} [{code}]", if path.is_empty() { "the whole reply" } else { path }));
        _ = writeln!(text, "{:40}{}", "", style::faint(clip(example, 70)));
    }
    if let Some(altered) = &stats.altered {
        let replies = style::count(altered.len(), "reply");
        text += &heading(&format!("{replies} with another outcome (the other pack -> this one)"));
        for Altered { id, against, status, .. } in altered {
            let change =
                if against == status { "another document".into() } else { format!("{against} -> {status}") };
            let change = if *against == Status::Rejected { style::good(change) } else { style::bad(change) };
            _ = writeln!(text, "  {}: {change}", style::harmless(id));
        }
    }
    text
}
