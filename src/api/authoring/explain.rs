//! Finding out what the rules did with one reply, and why one of them did not fire.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::api::reply::Body;
use crate::api::{Pack, Parser, Reply};
use crate::code::diagnose::Lookup;
use crate::document::{DocumentPack, ParserOptions};
use crate::pack::Recipe;
use crate::report::{Change, Error, Problem, Report};
use crate::rules::{Observation, QueryOutcome, Trace, TraceStep};
use crate::support::spelling::hint;
use crate::support::stack;
use crate::tree::Node;

pub(crate) struct Step {
    pub trace: TraceStep,
    /// The rule's own reason. A repair that the schema leads has none.
    pub why: Option<String>,
}

/// What one rule did with a reply.
#[derive(Serialize)]
pub(crate) struct RuleStory {
    pub rule: String,
    pub why: String,
    pub phase: String,
    /// Whether the reply got as far as this rule.
    pub has_run: bool,
    /// By their text, with selectors written out.
    pub queries: IndexMap<String, QueryOutcome>,
    pub matches: Vec<Observation>,
    pub changes: Vec<Change>,
    /// The problems and warnings that it raised.
    pub raised: Vec<Problem>,
}

pub(crate) struct Explained {
    pub report: Report,
    /// Each rule that matched on the way to the report.
    pub steps: Vec<Step>,
    pub story: Option<RuleStory>,
}

/// The report on a text and how it came about, with the story of the rule `watched`.
pub(crate) fn explain(parser: &Parser, reply: Reply<'_>, watched: Option<&str>) -> Result<Explained, Error> {
    explain_in(&parser.documents(), &parser.options, reply, watched)
}

pub(super) fn explain_in(
    pack: &DocumentPack,
    options: &ParserOptions,
    reply: Reply<'_>,
    watched: Option<&str>,
) -> Result<Explained, Error> {
    let engine = &pack.phases.engine;
    let rule = watched.map(|id| {
        let near = || hint(id, engine.rules().map(|rule| &*rule.id));
        engine.find(id).ok_or_else(|| Error::Input(format!("the pack has no rule `{id}`{}", near())))
    });
    let rule = rule.transpose()?;
    let (report, Trace { steps, watch }) = match reply.body {
        Body::Text(text) => pack.trace(text, reply.options(options), watched),
        body => (body.read(pack, reply.options(options)), Trace::default()),
    };
    let story = rule.map(|(phase, rule)| {
        let (watch, found) = (watch.unwrap_or_default(), report.problems.iter().chain(&report.warnings));
        let own = steps.iter().filter(|step| step.rule == rule.id);
        RuleStory {
            rule: rule.id.clone(),
            why: rule.why.clone(),
            phase: phase.into(),
            has_run: watch.has_run,
            queries: watch.queries,
            matches: watch.matches.into_values().collect(),
            changes: own.flat_map(|step| step.changes.clone()).collect(),
            raised: found.filter(|problem| problem.rule.as_ref() == Some(&rule.id)).cloned().collect(),
        }
    });
    let step =
        |trace: TraceStep| Step { why: engine.find(&trace.rule).map(|(_, rule)| rule.why.clone()), trace };
    Ok(Explained { steps: steps.into_iter().map(step).collect(), report, story })
}

#[derive(Serialize)]
pub(crate) struct Match {
    pub pointer: String,
    pub value: Value,
}

pub(crate) struct Queried {
    pub matches: Vec<Match>,
    /// The queries that match nothing.
    pub misses: IndexMap<String, QueryOutcome>,
}

/// Tries a query or a selector on the document in `text`: as it is written, or once it `is_repaired`.
pub(crate) fn query(parser: &Parser, select: &str, text: &str, is_repaired: bool) -> Result<Queried, Error> {
    let pack = parser.documents();
    let read = match pack.draft(text, Reply::from(text).options(&parser.options)) {
        (Some(draft), _) if is_repaired => Ok(draft),
        _ => pack.as_parsed(text),
    };
    // The pack looks for a document of its own schema, and this may be any.
    let any_schema =
        Pack::of(&Recipe { limits: parser.pack.current().recipe.limits.clone(), ..Recipe::default() })?;
    let document = read
        .or_else(|_| any_schema.current().documents.as_parsed(text))
        .map_err(|cause| Error::Input(format!("there is no document to query: {cause}")))?;
    stack::with_room(pack.limits.depth, || {
        let root = Node::borrowing(&document);
        let (paths, misses) = pack.phases.engine.query(select, &root, &pack.schema).map_err(Error::Input)?;
        let found = |path: &Vec<u32>| {
            Some(Match { pointer: root.place(path).pointer, value: root.descend(path)?.to_value() })
        };
        Ok(Queried { matches: paths.iter().filter_map(found).collect(), misses })
    })
}

/// How the exception in `stderr`, and each member if it is a group, fares with each entry of the error table.
pub(crate) fn explain_diagnosis(pack: &Pack, stderr: &str) -> Result<Vec<Lookup>, Error> {
    let parts = pack.current();
    let code = parts.for_code()?;
    Ok(code.errors.explain(&code.exception_in(stderr), false))
}
