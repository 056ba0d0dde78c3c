//! `suggest`: proposes a rule for each recurring rejection, and tries it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::Value;

use super::replies::{Reply, ReplyArgs};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::pack::{Pack, Recipe};
use crate::report::{Code, Problem};
use crate::schema::Schema;
use crate::tree::parse_pointer;

/// Each is compiled and run on every reply.
const MOST_TRIED: usize = 40;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    replies: ReplyArgs,
    /// In how many replies a fault must occur
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_count: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Proposal {
    /// The keys that lead to the place; `None` is any item of a list.
    path: Vec<Option<String>>,
    is_rename: bool,
    from: String,
    to: String,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let pack = settings.document_pack(args.replies.schema.as_deref())?;
    let parts = pack.current();
    let (recipe, documents) = (&parts.recipe, &parts.documents);
    let (mut seen, mut rejected, mut accepted) = (BTreeMap::<Proposal, usize>::new(), Vec::new(), Vec::new());
    args.replies.each(documents.limits.reply_bytes, |reply| {
        match documents.draft(&reply.text, &reply.options) {
            (document, problems) if problems.is_empty() => accepted.push((reply, document)),
            (draft, problems) => {
                let own: BTreeSet<_> = problems
                    .iter()
                    .filter_map(|problem| propose(&documents.schema, &draft, problem))
                    .collect();
                own.into_iter().for_each(|proposal| *seen.entry(proposal).or_default() += 1);
                rejected.push(reply);
            }
        }
    })?;
    let mut recurring: Vec<_> = seen.into_iter().filter(|(_, count)| *count >= args.min_count).collect();
    recurring.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut ids: BTreeSet<_> = documents.phases.engine.rules().map(|rule| rule.id.clone()).collect();
    let rescued_by =
        |trial: &Pack| rejected.iter().filter(|reply| document_of(trial, reply).is_some()).count();
    let mut tried = Vec::new();
    for (proposal, count) in recurring.into_iter().take(MOST_TRIED) {
        let rule = proposal.to_toml(count, &mut ids);
        // A proposal that contradicts a rule of the pack does not load, or rescues nothing.
        if let Ok(trial) = with_rules(recipe, &rule) {
            let altered = accepted
                .iter()
                .filter(|(reply, document)| document_of(&trial, reply).as_ref() != Some(document))
                .count();
            tried.push((rescued_by(&trial), altered, count, rule));
        }
    }
    tried.sort_by_key(|(rescued, ..)| std::cmp::Reverse(*rescued));
    let mut text = String::new();
    for (rescued, altered, count, rule) in &tried {
        let harm = if *altered > 0 {
            format!("; it also alters {} that passed", style::count(*altered, "reply"))
        } else {
            String::new()
        };
        _ = writeln!(
            text,
            "# rescues {rescued} of {} rejected (the fault is in {count}){harm}\n{rule}",
            rejected.len()
        );
    }
    io::print(text)?;
    let all: String = tried.iter().map(|(.., rule)| rule.as_str()).collect();
    io::note(match tried.len() {
        0 => format!(
            "nothing to suggest for {} of {}",
            style::count(rejected.len(), "rejected reply"),
            rejected.len() + accepted.len()
        ),
        count => format!(
            "{}; together they rescue {} of {} rejected.\n\
             Valid is not the same as right: paste a rule only if both names mean the same.",
            style::count(count, "proposal"),
            with_rules(recipe, &all).map_or(0, |trial| rescued_by(&trial)),
            rejected.len(),
        ),
    });
    Ok(Exit::Usable)
}

fn document_of(pack: &Pack, reply: &Reply) -> Option<Value> {
    pack.normalize_with(&reply.text, &reply.options).document
}

fn with_rules(recipe: &Recipe, rules: &str) -> Result<Pack, crate::report::error::Error> {
    Recipe { more_rules: Some(format!("format = 1\n{rules}")), ..recipe.clone() }.load()
}

fn propose(schema: &Schema, draft: &Value, problem: &Problem) -> Option<Proposal> {
    let (mut node, mut path, mut parent) = (Some(draft), Vec::new(), draft);
    for token in parse_pointer(&problem.pointer) {
        parent = node?;
        node = if parent.is_array() { parent.get(token.parse::<usize>().ok()?) } else { parent.get(&*token) };
        path.push((!parent.is_array()).then(|| token.into_owned()));
    }
    let steps: Vec<_> = path.iter().map(Option::as_deref).collect();
    if problem.is(Code::Option) {
        let (from, options) = (node?.as_str()?, schema.options_at(&steps)?);
        let to = likeliest(from, options.iter().filter_map(|option| option.as_str()))?.into();
        return Some(Proposal { path, is_rename: false, from: from.into(), to });
    }
    let (key, above) = steps.split_last()?;
    let (key, named, object) = ((*key)?, schema.keys_at(above), parent.as_object()?);
    let (from, to) = if problem.is(Code::Required) && node.is_none() {
        let unknown: Vec<_> = object.keys().map(String::as_str).filter(|key| !named.contains(key)).collect();
        (
            likeliest(key, unknown.iter().copied())
                .or(unknown.first().copied().filter(|_| unknown.len() == 1))?,
            key,
        )
    } else {
        (
            Some(key).filter(|key| !named.contains(key))?,
            likeliest(key, named.iter().copied().filter(|key| !object.contains_key(*key)))?,
        )
    };
    Some(Proposal { path: path[..above.len()].into(), is_rename: true, from: from.into(), to: to.into() })
}

/// Bolder than a hint in a problem, since a person reads the result before it counts.
fn likeliest<'c>(name: &str, candidates: impl Iterator<Item = &'c str>) -> Option<&'c str> {
    let words = |text: &str| {
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let initials = |words: &[String]| words.iter().filter_map(|word| word.chars().next()).collect::<String>();
    let ours = words(name);
    let likeness = |candidate: &str| {
        let theirs = words(candidate);
        let (a, b) = (ours.concat(), theirs.concat());
        let is_short_for =
            ours.len() > 1 && initials(&ours) == b || theirs.len() > 1 && initials(&theirs) == a;
        let is_inside = a.len().min(b.len()) > 2 && (a.contains(&b) || b.contains(&a));
        let shares_word = ours.iter().any(|word| word.len() > 2 && theirs.contains(word));
        strsim::jaro_winkler(&a, &b)
            + 0.5 * f64::from(is_short_for)
            + 0.4 * f64::from(is_inside)
            + 0.2 * f64::from(shares_word)
    };
    let scored = candidates
        .filter(|candidate| {
            name.len().max(candidate.len()) <= 80 && !crate::support::spelling::are_opposites(name, candidate)
        })
        .map(|candidate| (likeness(candidate), candidate));
    scored
        .filter(|(likeness, _)| *likeness >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

impl Proposal {
    fn to_toml(&self, count: usize, ids: &mut BTreeSet<String>) -> String {
        let quoted = |text: &str| Value::from(text).to_string().replace('\u{7f}', "\\u007f");
        let is_plain = |key: &str| {
            key.starts_with(|first: char| first.is_ascii_alphabetic())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let steps = self.path.iter().map(|step| match step {
            Some(key) if is_plain(key) => format!(".{key}"),
            Some(key) => format!("[{}]", quoted(key)),
            None => "[*]".into(),
        });
        let stem = format!("{}-as-{}", self.from, self.to)
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "-");
        let id = (1..)
            .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") })
            .find(|id| ids.insert(id.clone()))
            .unwrap_or(stem);
        let why = format!(
            "Seen in {}: `{}` where the schema has `{}`.",
            style::count(count, "reply"),
            self.from,
            self.to
        );
        let from = if is_plain(&self.from) { self.from.clone() } else { quoted(&self.from) };
        let (select, operation) =
            (format!("${}", steps.collect::<String>()), if self.is_rename { "rename" } else { "map" });
        format!(
            "[[rule]]\nid = {}\nwhy = {}\nselect = {}\n{operation} = {{ {from} = {} }}\n",
            quoted(&id),
            quoted(&why),
            quoted(&select),
            quoted(&self.to)
        )
    }
}
