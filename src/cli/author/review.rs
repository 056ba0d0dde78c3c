//! `review`.

use std::io::{BufRead, IsTerminal};

use super::{Workspace, snapshot};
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
    let workspaces = Workspace::find(settings)?;
    let mut pending = Vec::new();
    for workspace in workspaces.iter().filter(|workspace| workspace.root.is_some()) {
        pending.extend(workspace.snapshots(".snap.new")?.into_iter().map(|name| (workspace, name)));
    }
    if pending.is_empty() {
        return io::show("nothing to review; `rulemend test` finds the changes\n").map(|()| Exit::Usable);
    }
    let (mut accepted, mut rejected) = (0, 0);
    for (index, (workspace, name)) in pending.iter().enumerate() {
        let (old_file, new_file) =
            (workspace.on_disk(&snapshot::accepted(name)), workspace.on_disk(&snapshot::pending(name)));
        let new = io::read_whole(&new_file)?;
        let decision = match (args.accept_all, args.reject_all) {
            (true, _) => Decision::Accept,
            (_, true) => Decision::Reject,
            _ => {
                let old = workspace.read(&snapshot::accepted(name))?;
                io::show(format_args!(
                    "\n{}\n{}",
                    style::bold(format_args!(
                        "[{}/{}] {}",
                        index + 1,
                        pending.len(),
                        name.replace("__", "/")
                    )),
                    change(old.as_deref(), &new)
                ))?;
                ask()?
            }
        };
        match decision {
            // The pending file goes only once the snapshot is safe on disk.
            Decision::Accept => {
                io::write_atomically(&old_file, &snapshot::render(&snapshot::text_of(&new), Some(&new)))
                    .map(|()| accepted += 1)?
            }
            Decision::Reject => rejected += 1,
            Decision::Skip => continue,
            Decision::Quit => break,
        }
        std::fs::remove_file(&new_file).map_err(|error| io::cannot("remove", &new_file, &error))?;
    }
    let left = pending.len() - accepted - rejected;
    io::show(format_args!("{accepted} accepted, {rejected} rejected, {left} still pending\n"))?;
    Ok(Exit::usable_if(left == 0))
}

fn change(old_file: Option<&str>, new_file: &str) -> String {
    let (old, new) = (old_file.map(snapshot::text_of).unwrap_or_default(), snapshot::text_of(new_file));
    let mut text =
        style::diff((if old_file.is_some() { "snapshot" } else { "no snapshot yet" }, &old), ("now", &new));
    let (before, after) = (snapshot::fired_in(&old), snapshot::fired_in(&new));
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
    loop {
        io::show(format_args!(
            "{} accept, {} reject, {} skip or {} quit, then Enter: ",
            style::bold("a"),
            style::bold("r"),
            style::bold("s"),
            style::bold("q")
        ))?;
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
