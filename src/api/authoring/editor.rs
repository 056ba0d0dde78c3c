//! What an editor shows beside a reply and a pack that are being typed.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::{RuleStory, explain};
use crate::api::{Pack, Parser, Reply, Toolset};
use crate::pack::assemble;
use crate::report::{Error, Report};
use crate::support::Fault;

/// The byte offset in the reply of each change, then of each problem, then of each warning.
pub(crate) fn offsets(report: &mut Report) -> Vec<Option<u32>> {
    report.offsets_mut().map(|offset| offset.0).collect()
}

#[derive(Serialize)]
pub(crate) struct RuleSummary {
    id: String,
    why: String,
    /// It is in the pack's own files, and not in one that the pack extends.
    is_own: bool,
}

pub(crate) fn rules(pack: &Pack) -> Vec<RuleSummary> {
    let parts = pack.current();
    let rules = parts.documents.phases.engine.rules();
    rules
        .map(|rule| RuleSummary { id: rule.id.clone(), why: rule.why.clone(), is_own: !rule.is_inherited })
        .collect()
}

/// What is suspect in the files that a pack was loaded from.
pub(crate) fn lint(pack: &Pack) -> Vec<Fault> {
    let parts = pack.current();
    match assemble(parts.recipe.clone(), &parts.files.texts, true) {
        Err(Error::Pack(faults)) => faults,
        _ => Vec::new(),
    }
}

pub(crate) fn story(parser: &Parser, reply: Reply<'_>, rule: &str) -> Result<Option<RuleStory>, Error> {
    Ok(explain(parser, reply, Some(rule))?.story)
}

/// What a rule did with the arguments of the first call that it fires in, or else with those of the first call.
pub(crate) fn story_of_calls(toolset: &Toolset, reply: &str, rule: &str) -> Result<Option<RuleStory>, Error> {
    let calls = toolset.tools.written_calls(&json!({"role": "assistant", "content": reply}));
    let of_call = |(tool, arguments): &(Option<&str>, String)| {
        let pack = &toolset.tools.packs[toolset.names().position(|name| Some(name) == *tool)?];
        Some(super::explain::explain_in(pack, &Default::default(), arguments.into(), Some(rule)))
    };
    let stories: Vec<_> = calls
        .iter()
        .filter(|(_, arguments)| !arguments.is_empty())
        .filter_map(of_call)
        .map_ok(|explained| explained.story)
        .try_collect()?;
    Ok(stories
        .into_iter()
        .flatten()
        .find_or_first(|story| !story.changes.is_empty() || !story.raised.is_empty()))
}
