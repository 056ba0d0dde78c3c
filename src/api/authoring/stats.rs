//! How a pack does on many replies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::LoggedReply;
use crate::api::{Pack, Parser};
use crate::host::clock::timed;
use crate::report::{Problem, Report, Status};

#[derive(Default, Serialize)]
pub(crate) struct Stats {
    pub replies: usize,
    pub valid_as_written: usize,
    pub valid_after_repair: usize,
    pub rules: Vec<RuleUse>,
    pub problems: Vec<ProblemGroup>,
    pub microseconds_per_reply: Times,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub altered: Option<Vec<Altered>>,
}

#[derive(Serialize)]
pub(crate) struct RuleUse {
    pub rule: String,
    pub replies: usize,
}

#[derive(Serialize)]
pub(crate) struct ProblemGroup {
    /// A pointer, with `*` for each index.
    pub path: String,
    pub code: String,
    pub replies: usize,
    pub example: String,
}

#[derive(Default, Serialize)]
pub(crate) struct Times {
    pub median: f32,
    pub p99: f32,
}

#[derive(Serialize)]
pub(crate) struct Altered {
    pub id: String,
    /// Under the other pack.
    pub against: Status,
    pub status: Status,
    pub document_differs: bool,
}

fn generalised(pointer: &str) -> String {
    pointer.split('/').map(|token| if token.parse::<usize>().is_ok() { "*" } else { token }).join("/")
}

/// Takes replies one at a time, so that a log of any length fits in memory.
pub(crate) struct Tally<'p> {
    parser: &'p Parser,
    other: Option<Parser>,
    stats: Stats,
    microseconds: Vec<f32>,
    rules: BTreeMap<String, usize>,
    /// By path and code: the count, and the first message.
    problems: BTreeMap<(String, String), (usize, String)>,
}

impl<'p> Tally<'p> {
    /// With `other`, the replies whose outcome differs under that pack are listed too.
    pub fn new(parser: &'p Parser, other: Option<Pack>) -> Self {
        let stats = Stats { altered: other.as_ref().map(|_| Vec::new()), ..Stats::default() };
        let other = other.map(|pack| Parser { pack, options: parser.options.clone() });
        let (microseconds, rules, problems) = Default::default();
        Self { parser, other, stats, microseconds, rules, problems }
    }

    pub fn add(&mut self, reply: LoggedReply) {
        let (report, time) = timed(|| self.parser.try_parse(reply.as_reply()));
        self.microseconds.push(time.as_nanos() as f32 / 1000.0);
        self.stats.valid_as_written += usize::from(report.is_valid_as_written());
        self.stats.valid_after_repair += usize::from(report.document.is_some());
        for rule in BTreeSet::from_iter(report.changes.iter().map(|change| &change.rule)) {
            *self.rules.entry(rule.clone()).or_default() += 1;
        }
        let group_of = |problem: &Problem| (generalised(&problem.pointer), problem.code.clone());
        let groups = report.problems.iter().map(|problem| (group_of(problem), &problem.message));
        for (group, message) in BTreeMap::from_iter(groups) {
            self.problems.entry(group).or_insert_with(|| (0, message.clone())).0 += 1;
        }
        if let Some((other, altered)) = self.other.as_ref().zip(self.stats.altered.as_mut()) {
            let Report { status: against, document, .. } = other.try_parse(reply.as_reply());
            let (status, document_differs) = (report.status, document != report.document);
            if against != status || document_differs {
                altered.push(Altered { id: reply.id, against, status, document_differs });
            }
        }
    }

    pub fn finish(self) -> Stats {
        let Self { mut stats, mut microseconds, rules, problems, .. } = self;
        microseconds.sort_by(f32::total_cmp);
        stats.replies = microseconds.len();
        let percentile =
            |share: usize| microseconds.get(stats.replies * share / 100).copied().unwrap_or_default();
        stats.microseconds_per_reply = Times { median: percentile(50), p99: percentile(99) };
        stats.rules = rules.into_iter().map(|(rule, replies)| RuleUse { rule, replies }).collect();
        stats.rules.sort_by_key(|row| Reverse(row.replies));
        let group = |((path, code), (replies, example))| ProblemGroup { path, code, replies, example };
        stats.problems = problems.into_iter().map(group).collect();
        stats.problems.sort_by_key(|row| Reverse(row.replies));
        stats
    }
}
