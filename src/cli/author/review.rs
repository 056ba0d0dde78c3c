//! `review`.

use std::io::{BufRead, IsTerminal};

use super::workspaces;
use crate::api::authoring::{CaseResult, snapshot};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Accept every pending change without asking
    #[arg(long, conflicts_with = "reject_all")]
    accept_all: bool,
    /// Reject every pending change without asking
    #[arg(long)]
    reject_all: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Decision {
    Accept,
    Reject,
    Skip,
    Quit,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let (workspaces, mut pending) = (workspaces(settings)?, Vec::new());
    for workspace in &workspaces {
        pending.extend(workspace.pending()?.into_iter().map(|case| (workspace, case)));
    }
    if pending.is_empty() {
        return io::show("nothing to review; `rulemend test` finds the changes\n").map(|()| Exit::Usable);
    }
    let (mut accepted, mut rejected) = (0, 0);
    for (index, (workspace, case)) in pending.iter().enumerate() {
        let decision = match (args.accept_all, args.reject_all) {
            (true, _) => Decision::Accept,
            (_, true) => Decision::Reject,
            _ => {
                let title = format!("[{}/{}] {}", index + 1, pending.len(), case.name.replace("__", "/"));
                io::show(format_args!("\n{}\n{}", style::bold(title), change(case)))?;
                ask()?
            }
        };
        match decision {
            Decision::Accept => workspace.accept(case).map(|()| accepted += 1)?,
            Decision::Reject => workspace.reject(case).map(|()| rejected += 1)?,
            Decision::Skip => {}
            Decision::Quit => break,
        }
    }
    let left = pending.len() - accepted - rejected;
    io::show(format_args!("{accepted} accepted, {rejected} rejected, {left} still pending\n"))?;
    Ok(Exit::usable_if(left == 0))
}

fn change(CaseResult { old, new, .. }: &CaseResult) -> String {
    let (label, old) = old.as_deref().map_or(("no snapshot yet", ""), |old| ("snapshot", old));
    let mut text = style::diff((label, old), ("now", new));
    let (before, after) = (snapshot::fired_in(old), snapshot::fired_in(new));
    for (label, rules) in
        [(style::good("now fires:"), &after - &before), (style::bad("no longer fires:"), &before - &after)]
    {
        if !rules.is_empty() {
            text.extend([&label, " ", &style::harmless(Vec::from_iter(rules).join(", ")), "\n"]);
        }
    }
    text
}

fn ask() -> Result<Decision, Stop> {
    let [accept, reject, skip, quit] = ["a", "r", "s", "q"].map(style::bold);
    loop {
        io::show(format_args!("{accept} accept, {reject} reject, {skip} skip or {quit} quit, then Enter: "))?;
        let mut answer = Vec::new();
        let length = std::io::stdin().lock().read_until(b'\n', &mut answer).unwrap_or(0);
        if length == 0 || !std::io::stdin().is_terminal() {
            io::show("\n")?;
        }
        return Ok(match answer.trim_ascii().to_ascii_lowercase().as_slice() {
            b"a" | b"accept" => Decision::Accept,
            b"r" | b"reject" => Decision::Reject,
            b"s" | b"skip" => Decision::Skip,
            b"q" | b"quit" => Decision::Quit,
            _ if length == 0 => Decision::Quit,
            _ => continue,
        });
    }
}
