//! `test`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::workspaces;
use crate::Pack;
use crate::api::authoring::examples::{ExampleResults, FailedExample};
use crate::api::authoring::{Workspace, files_of};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Run again whenever a file of the pack is saved
    #[arg(long)]
    watch: bool,
}

/// A workspace, and its pack as it last loaded.
type Tested = (Workspace, Option<Pack>);

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let mut all: Vec<Tested> = workspaces(settings)?.into_iter().map(|workspace| (workspace, None)).collect();
    loop {
        let before = args.watch.then(|| stamps(&all));
        let outcomes = all.iter_mut().map(|tested| test(tested).unwrap_or_else(|stop| stop.report()));
        let exit = outcomes.fold(Exit::Usable, Exit::max);
        let Some(before) = before else { return Ok(exit) };
        // A save during the run counts too.
        let mut known = stamps_of(all.iter().flat_map(|(_, pack)| pack).flat_map(files_of));
        known.extend(before);
        io::note(style::faint("watching for changes; Ctrl-C ends it"));
        while stamps(&all) == known {
            std::thread::sleep(Duration::from_millis(200));
        }
        // An editor may save in several steps.
        std::thread::sleep(Duration::from_millis(50));
    }
}

type Stamps = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

fn stamps(all: &[Tested]) -> Stamps {
    stamps_of(all.iter().flat_map(|(workspace, pack)| {
        workspace.saved_files().into_iter().chain(pack.iter().flat_map(files_of))
    }))
}

fn stamps_of(files: impl Iterator<Item = PathBuf>) -> Stamps {
    let stamp = |file: &PathBuf| file.metadata().ok().map(|facts| (facts.modified().ok(), facts.len()));
    files.filter_map(|file| stamp(&file).map(|stamp| (file, stamp))).collect()
}

fn is_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
}

fn test((workspace, pack): &mut Tested) -> Result<Exit, Stop> {
    let (name, results) = (&workspace.name, workspace.test(pack.insert(workspace.load()?))?);
    let ExampleResults { count: examples, failed, .. } = &results.examples;
    if results.cases.is_empty() && *examples == 0 {
        let folder = workspace.on_disk(&workspace.cases_folder());
        io::show(format_args!("{name}: {}; add a reply to {}\n", style::bad("no cases"), folder.display()))?;
        return Ok(Exit::Rejected);
    }
    let may_write = workspace.root.is_some() && !is_ci();
    for case in &results.cases {
        if case.differs() {
            let state = if case.old.is_some() { style::bad("differs") } else { style::doubtful("is new") };
            let diff = style::diff(("snapshot", case.old.as_deref().unwrap_or_default()), ("now", &case.new));
            io::show(format_args!("{} {state}\n{diff}\n", case.file.display()))?;
        }
        if may_write {
            workspace.update_pending(case)?;
        }
    }
    for FailedExample { entry, input, reason } in failed {
        let (input, reason) = (style::harmless(input.trim().replace('\n', "\n  ")), style::harmless(reason));
        io::show(format_args!(
            "{}: {}\n  {input}\n  {reason}\n\n",
            style::bold(entry),
            style::bad("an example fails")
        ))?;
    }
    let idle: Vec<_> = results.idle.iter().map(style::harmless).collect();
    let orphans = results.orphans.iter().map(|file| file.display().to_string()).collect();
    for (what, names) in [("no case or example fires these", idle), ("snapshots with no case", orphans)] {
        if !names.is_empty() {
            io::show(format_args!("{name}: {}:\n  {}\n", style::doubtful(what), names.join("\n  ")))?;
        }
    }
    let differing = results.cases.iter().filter(|case| case.differs()).count();
    let verdict = match differing {
        0 if failed.is_empty() => style::good("all match"),
        0 => style::bad(format_args!("{} failed", style::count(failed.len(), "example"))),
        _ if may_write => {
            format!("{}; run `rulemend review`", style::bad(format_args!("{differing} to review")))
        }
        _ => style::bad(format_args!("{differing} not matching")),
    };
    let examples =
        if *examples == 0 { String::new() } else { format!(" and {}", style::count(*examples, "example")) };
    io::show(format_args!("{name}: {}{examples}, {verdict}\n", style::count(results.cases.len(), "case")))?;
    Ok(Exit::usable_if(differing == 0 && failed.is_empty()))
}
