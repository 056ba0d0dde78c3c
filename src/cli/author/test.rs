//! `test`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::cases::Case;
use super::{Workspace, replies, snapshot};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::pack::source::Location;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Run again whenever a file of the pack is saved
    #[arg(long)]
    watch: bool,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let workspaces = Workspace::find(settings)?;
    let mut pack_files = BTreeSet::new();
    loop {
        let before = args.watch.then(|| stamps(&workspaces, &pack_files));
        let outcomes = workspaces
            .iter()
            .map(|workspace| workspace.test(&mut pack_files).unwrap_or_else(|stop| stop.report()));
        let exit = outcomes.fold(Exit::Usable, Exit::max);
        let Some(before) = before else { return Ok(exit) };
        io::note(style::faint("watching for changes; Ctrl-C ends it"));
        // A save during the run counts too.
        let mut known = stamps(&[], &pack_files);
        known.extend(before);
        while stamps(&workspaces, &pack_files) == known {
            std::thread::sleep(Duration::from_millis(200));
        }
        // An editor may save in several steps.
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn stamps(
    workspaces: &[Workspace],
    pack_files: &BTreeSet<PathBuf>,
) -> std::collections::BTreeMap<PathBuf, (Option<SystemTime>, u64)> {
    let folders = workspaces.iter().flat_map(|workspace| {
        ["rules", "prompts", "schemas", "tests/cases", snapshot::FOLDER]
            .map(|folder| workspace.on_disk(Path::new(folder)))
    });
    let below = folders.flat_map(|folder| {
        replies::files_below(&folder).unwrap_or_default().into_iter().map(move |file| folder.join(file))
    });
    let manifests =
        workspaces.iter().filter_map(|workspace| Some(workspace.recipe.manifest.as_ref()?.path().to_owned()));
    let watched = below
        .filter(|file| file.extension().is_none_or(|kind| kind != "new"))
        .chain(manifests)
        .chain(pack_files.iter().cloned());
    watched
        .filter_map(|file| file.metadata().ok().map(|stamp| (file, (stamp.modified().ok(), stamp.len()))))
        .collect()
}

fn is_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
}

impl Workspace {
    fn test(&self, pack_files: &mut BTreeSet<PathBuf>) -> Result<Exit, Stop> {
        let pack = self.recipe.clone().load()?;
        let parts = pack.current();
        pack_files.extend(
            parts
                .files
                .opened
                .iter()
                .filter(|file| matches!(file, Location::Disk(_)))
                .map(|file| file.path().into()),
        );
        let cases = self.run_cases(&pack)?;
        if cases.is_empty() {
            io::show(format_args!(
                "{}: {}; add a reply to {}\n",
                self.name,
                style::bad("no cases"),
                self.on_disk(&self.cases_folder()).display()
            ))?;
            return Ok(Exit::Rejected);
        }
        let may_write = self.root.is_some() && !is_ci();
        let differing = cases.iter().try_fold(0, |count, case| {
            self.compare(case, may_write).map(|is_same| count + usize::from(!is_same))
        })?;

        // Inherited rules have their cases in the pack that they come from.
        let idle = parts
            .documents
            .phases
            .engine
            .rules()
            .filter(|rule| !rule.is_inherited && cases.iter().all(|case| !case.fired.contains(&rule.id)));
        self.list_doubtful("rules that no case fires", idle.map(|rule| rule.id.clone()).collect())?;
        let orphans = self
            .snapshots(".snap")?
            .into_iter()
            .filter(|name| cases.iter().all(|case| case.snapshot != *name));
        self.list_doubtful(
            "snapshots with no case",
            orphans.map(|name| self.on_disk(&snapshot::accepted(&name)).display().to_string()).collect(),
        )?;
        let verdict = match differing {
            0 => style::good("all match"),
            _ if may_write => {
                format!("{}; run `rulemend review`", style::bad(format_args!("{differing} to review")))
            }
            _ => style::bad(format_args!("{differing} not matching")),
        };
        io::show(format_args!("{}: {}, {verdict}\n", self.name, style::count(cases.len(), "case")))?;
        Ok(Exit::usable_if(differing == 0))
    }

    /// The names of this pack's snapshot files that have this ending.
    pub(super) fn snapshots(&self, ending: &str) -> Result<Vec<String>, Stop> {
        let files = self.list(Path::new(snapshot::FOLDER))?;
        let names = files.iter().filter_map(|file| file.to_str()?.strip_suffix(ending));
        Ok(names
            .filter(|name| name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with("__")))
            .map(Into::into)
            .collect())
    }

    /// Returns whether the case matches its snapshot.
    fn compare(&self, case: &Case, may_write: bool) -> Result<bool, Stop> {
        let (accepted, pending) = (
            self.read(&snapshot::accepted(&case.snapshot))?,
            self.on_disk(&snapshot::pending(&case.snapshot)),
        );
        let (old, new) = (accepted.as_deref().map(snapshot::text_of), snapshot::comparable(&case.text));
        if old.as_ref() == Some(&new) {
            if may_write && pending.exists() {
                std::fs::remove_file(&pending).map_err(|error| io::cannot("remove", &pending, &error))?;
            }
            return Ok(true);
        }
        let state = if old.is_some() { style::bad("differs") } else { style::doubtful("is new") };
        io::show(format_args!(
            "{} {state}\n{}\n",
            case.file.display(),
            style::diff(("snapshot", &old.unwrap_or_default()), ("now", &new))
        ))?;
        if may_write {
            let folder = self.on_disk(Path::new(snapshot::FOLDER));
            std::fs::create_dir_all(&folder).map_err(|error| io::cannot("make", &folder, &error))?;
            io::write_atomically(&pending, &snapshot::render(&new, accepted.as_deref()))?;
        }
        Ok(false)
    }

    fn list_doubtful(&self, what: &str, names: Vec<String>) -> Result<(), Stop> {
        if names.is_empty() {
            Ok(())
        } else {
            io::show(format_args!("{}: {}:\n  {}\n", self.name, style::doubtful(what), names.join("\n  ")))
        }
    }
}
