//! The rule author's commands.

pub(super) mod init;
pub(super) mod query;
mod replies;
pub(super) mod review;
pub(super) mod stats;
pub(super) mod suggest;
pub(super) mod test;

use super::config::Settings;
use super::{Exit, Stop, io, style};
use crate::Error;
use crate::api::authoring::Workspace;

fn workspaces(settings: &Settings) -> Result<Vec<Workspace>, Stop> {
    let named = settings.pack.as_deref().or(settings.config.pack.as_deref());
    let found = Workspace::find(named, &settings.config.limits)?;
    let advice = "there is no pack in rules/ here; name one with --pack, or make one with `rulemend init`";
    if found.is_empty() { Err(advice.into()) } else { Ok(found) }
}

pub(super) fn lint(settings: &Settings) -> Result<Exit, Stop> {
    let mut exit = Exit::Usable;
    for workspace in workspaces(settings)? {
        let name = &workspace.name;
        match workspace.lint() {
            Ok((rules, errors)) => {
                let (rules, errors) = (style::count(rules, "rule"), style::count(errors, "error pattern"));
                io::show(format_args!("{name}: {} in {rules} and {errors}\n", style::good("no faults")))?;
            }
            Err(Error::Pack(faults)) => {
                let count = style::count(faults.len(), "fault");
                exit = Stop(Error::Pack(faults)).report();
                io::note(format_args!("\n{name}: {}", style::bad(count)));
            }
            Err(other) => return Err(other.into()),
        }
    }
    Ok(exit)
}
