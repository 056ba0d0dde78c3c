//! Learns rules from rejected replies and from the corrections that followed them.

mod by_name;
mod difference;
mod habit;
mod learner;
mod lesson;
mod proposal;
mod same_name;
mod sightings;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::{LoggedReply, examples};
use crate::api::{Pack, Parser};
use crate::pack::Recipe;
use crate::report::{Code, Error};
use crate::support::MIB;
use habit::Anchor;
use learner::Learner;
use lesson::{Lesson, Verdict};
use proposal::{Proposal, describe};

/// Is told how many replies of the current pass are done, and how many it has.
pub(crate) type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);

pub(crate) struct Suggestion {
    pub id: String,
    pub toml: String,
    /// The rejected replies that it fires on, and that all the rules together mend.
    pub saved: usize,
    /// A reply that shows it: one from the log, unless that may hold a secret.
    pub case: String,
}

pub(crate) struct Suggestions {
    /// In the order in which they must stand in the pack.
    pub rules: Vec<Suggestion>,
    /// Each habit that recurs but got no rule, and why.
    pub withheld: Vec<String>,
    /// The id of each reply whose correction the pack rejects, and why it does.
    pub unusable: Vec<(String, String)>,
    pub rejected: usize,
    pub saved_by_all: usize,
}

impl Suggestions {
    /// The rules, to be appended to a manifest.
    pub fn to_toml(&self) -> String {
        let rule = |Suggestion { toml, saved, .. }: &Suggestion| {
            format!("\n# would have saved {saved} of {} calls\n{toml}", self.rejected)
        };
        self.rules.iter().map(rule).collect()
    }
}

/// What is known of a habit.
#[derive(Default)]
struct Candidate {
    standing: Standing,
    /// How many replies show it, and how many of those by each sign.
    replies: usize,
    by_value: usize,
    by_name: usize,
    /// The values of those that may be chance.
    commonplaces: Vec<u64>,
    /// The values that its new key had, where they were not those of the old.
    neighbours: BTreeSet<u64>,
    /// Another habit explains the same values just as well.
    is_tied: bool,
    anchors: BTreeSet<Anchor>,
    members: BTreeSet<String>,
    example: Option<Value>,
}

#[derive(Clone, Default, PartialEq)]
enum Standing {
    #[default]
    Open,
    /// With its place in the order of adoption.
    Adopted(usize),
    Unproven,
    /// Each of its pairs has another fault too, which no rule mends.
    Useless,
    /// By the reply that has this id.
    Refuted(Verdict, String),
}

/// For the habits that occur in at least `min_count` of the replies.
pub(crate) fn suggest(
    parser: &Parser,
    replies: &[LoggedReply],
    min_count: usize,
    progress: Progress<'_>,
) -> Result<Suggestions, Error> {
    let (lessons, faults): (Vec<_>, Vec<_>) =
        in_parallel(replies, progress, |reply| Lesson::new(parser, reply)).into_iter().unzip();
    let unusable = replies
        .iter()
        .zip(faults)
        .filter_map(|(reply, fault)| Some((reply.id.clone(), fault.err()?)))
        .collect();
    let documents = parser.documents();
    let ids = documents
        .phases
        .engine
        .rules()
        .map(|rule| &*rule.id)
        .chain(Code::OF_DOCUMENTS.iter().map(|code| code.as_str()));
    let taken = ids.map(String::from).collect();
    let mut learner =
        Learner { parser, lessons, habits: IndexMap::new(), min_count: min_count.max(1), taken, progress };
    let (proposals, trial) = learner.learn()?;
    let rejected = || learner.lessons.iter().filter(|lesson| lesson.was_rejected);
    Ok(Suggestions {
        rules: proposals.iter().map(|proposal| learner.suggestion(proposal, &trial)).collect(),
        withheld: learner.withheld(),
        unusable,
        rejected: rejected().count(),
        saved_by_all: rejected().filter(|lesson| lesson.outcome.is_mended && !proposals.is_empty()).count(),
    })
}

impl Learner<'_> {
    fn suggestion(&self, proposal: &Proposal, trial: &Parser) -> Suggestion {
        let habits = || proposal.habits.iter().filter_map(|index| self.habits.get_index(*index));
        let fires = |lesson: &&Lesson<'_>| {
            lesson.outcome.verdicts.iter().any(|(habit, _)| proposal.habits.contains(habit))
        };
        let touched = || self.lessons.iter().filter(fires);
        let count =
            |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let basis = match touched().filter(|lesson| lesson.is_pair()).count() {
            0 => format!("Guessed from the spelling in {}", count(touched().count(), "rejection")),
            pairs => format!("Learnt from {}", count(pairs, "correction")),
        };
        let mut said = habits().map(|(habit, candidate)| describe(habit, candidate)).unique();
        let first = said.by_ref().take(3).join(", ").replace(", writes `", ", `");
        let why =
            format!("{basis}: the model {first}{}.", if said.next().is_some() { ", and more" } else { "" });
        let documents = trial.documents();
        let shortest = touched().min_by_key(|lesson| (!lesson.outcome.is_mended, lesson.reply.text.len()));
        let shortest = shortest.map(|lesson| &lesson.reply.text).filter(|_| !documents.schema.has_secrets());
        let whole = shortest.into_iter().filter_map(|text| documents.as_parsed(text).ok());
        let mut inputs = habits().filter_map(|(_, candidate)| candidate.example.clone()).chain(whole);
        let example = inputs.find_map(|input| {
            Some((examples::result_of(&documents, &proposal.id, &input.to_string())?, input))
        });
        Suggestion {
            id: proposal.id.clone(),
            toml: proposal.to_toml(&why, example.as_ref().map(|(gives, input)| (input, gives))),
            saved: touched().filter(|lesson| lesson.was_rejected && lesson.outcome.is_mended).count(),
            case: shortest.cloned().or(example.map(|(_, input)| format!("{input:#}\n"))).unwrap_or_default(),
        }
    }

    fn withheld(&self) -> Vec<String> {
        let is_mended = |source| {
            self.habits.iter().any(|(habit, other)| {
                habit.source == source && matches!(other.standing, Standing::Adopted(_))
            })
        };
        let recurring = self
            .habits
            .iter()
            .filter(|(_, candidate)| candidate.by_value + candidate.by_name >= self.min_count);
        let strongest = recurring.sorted_by_key(|(_, candidate)| Reverse(candidate.replies));
        let reasons = strongest.filter(|(habit, _)| !is_mended(habit.source.clone())).filter_map(
            |(habit, candidate)| {
                let reason = match &candidate.standing {
                    Standing::Refuted(Verdict::AltersAccepted, id) => {
                        format!("a rule would alter what was accepted in {id}")
                    }
                    Standing::Refuted(Verdict::SideBySide, id) => {
                        format!("{id} has both, so they may mean two things")
                    }
                    Standing::Refuted(Verdict::Incomplete, id) => {
                        format!("its corrections change more than that, as in {id}")
                    }
                    Standing::Refuted(_, id) => format!("{id} was corrected in another way"),
                    Standing::Useless => "each of those replies has another fault too".into(),
                    Standing::Open
                        if self.habits.get_index_of(habit).is_some_and(|index| self.may_be_chance(index)) =>
                    {
                        "always with the same value, which may be chance".into()
                    }
                    Standing::Open if candidate.is_tied => {
                        "just as often the value goes to another place".into()
                    }
                    _ => return None,
                };
                Some(format!("the model {}, but {reason}", describe(habit, candidate)))
            },
        );
        reasons.collect()
    }
}

/// The parser with `rules` after those of its pack.
fn with_rules(parser: &Parser, rules: &str) -> Result<Parser, Error> {
    let parts = parser.pack.current();
    let recipe = Recipe { more_rules: Some(format!("format = 1\n{rules}")), ..parts.recipe.clone() };
    Ok(Parser { pack: Pack::in_memory(recipe, &parts.files.texts)?, options: parser.options.clone() })
}

/// Maps `items` on every core. Without threads, the caller's own does it all.
fn in_parallel<'i, I: Sync, O: Send>(
    items: &'i [I],
    progress: Progress<'_>,
    map: impl Fn(&'i I) -> O + Sync,
) -> Vec<O> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|index| *index < items.len());
        let done = indexes
            .inspect(|index| progress(index + 1, items.len()))
            .map(|index| (index, map(&items[index])));
        done.collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut done = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(8 * MIB).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..cores.min(items.len() / 16)).filter_map(spawn).collect();
        let own = work();
        let joined = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.flatten().chain(own).collect::<Vec<_>>()
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, output)| output).collect()
}
