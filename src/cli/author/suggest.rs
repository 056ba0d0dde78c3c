//! `suggest`: proposes a rule for each recurring rejection, and tries it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::Value;

use super::replies::{Reply, ReplyArgs};
use super::same_name::is_same_name;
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
    args.replies.each(settings, documents, |reply| match documents.draft(&reply.text, &reply.options) {
        (document, problems) if problems.is_empty() => accepted.push((reply, document)),
        (draft, problems) => {
            let own: BTreeSet<_> =
                problems.iter().filter_map(|problem| propose(&documents.schema, &draft, problem)).collect();
            own.into_iter().for_each(|proposal| *seen.entry(proposal).or_default() += 1);
            rejected.push((reply, draft));
        }
    })?;
    let mut recurring: Vec<_> = seen.into_iter().filter(|(_, count)| *count >= args.min_count).collect();
    recurring.retain(|(proposal, _)| {
        accepted
            .iter()
            .chain(&rejected)
            .all(|(_, document)| !proposal.has_both_names(document, &proposal.path))
    });
    recurring.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut ids: BTreeSet<_> = documents.phases.engine.rules().map(|rule| rule.id.clone()).collect();
    let rescued_by =
        |trial: &Pack| rejected.iter().filter(|(reply, _)| document_of(trial, reply).is_some()).count();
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
    let (last, above) = steps.split_last().map_or((None, &[][..]), |(last, above)| (*last, above));
    // An item of a list is described by the list's key, and the root by the schema's title.
    let owner = above.iter().rev().flatten().copied().next().or(schema.source()["title"].as_str());
    if problem.is(Code::Option) {
        let (from, context) = (node?.as_str()?, Vec::from_iter(last.or(owner)));
        let options = schema.options_at(&steps)?.into_iter().filter_map(Value::as_str);
        let to = only(options.filter(|option| is_same_name(from, option, &context)))?.into();
        return Some(Proposal { path, is_rename: false, from: from.into(), to });
    }
    let (key, named, object, context) = (last?, schema.keys_at(above), parent.as_object()?, owner.as_slice());
    let (from, to) = if problem.is(Code::Required) && node.is_none() {
        let unknown = || object.keys().map(String::as_str).filter(|key| !named.contains(key));
        // Whatever its name, a key that holds one of the missing field's own options stands for that field.
        let options = schema.options_at(&steps).unwrap_or_default();
        let holds_option = |from: &&str| object[*from].is_string() && options.contains(&&object[*from]);
        let respelled = only(unknown().filter(|from| is_same_name(from, key, context)));
        (respelled.or_else(|| only(unknown().filter(holds_option)))?, key)
    } else {
        let absent = named.iter().copied().filter(|name| !object.contains_key(*name));
        (
            Some(key).filter(|key| !named.contains(key))?,
            only(absent.filter(|name| is_same_name(key, name, context)))?,
        )
    };
    // `desc` is no alias where the schema has `descending` as well as `description`.
    if named.iter().any(|other| *other != to && is_same_name(from, other, context)) {
        return None;
    }
    Some(Proposal { path: path[..above.len()].into(), is_rename: true, from: from.into(), to: to.into() })
}

fn only<'n>(mut names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    names.next().filter(|first| names.all(|other| other == *first))
}

impl Proposal {
    /// Names that stand side by side, as keys of one object or items of one list, mean two things.
    fn has_both_names(&self, node: &Value, path: &[Option<String>]) -> bool {
        let names = [self.from.as_str(), &self.to];
        match (path, node) {
            ([], Value::Object(object)) => names.iter().all(|name| object.contains_key(*name)),
            ([None], Value::Array(items)) if !self.is_rename => {
                names.iter().all(|name| items.contains(&(*name).into()))
            }
            ([None, rest @ ..], Value::Array(items)) => {
                items.iter().any(|item| self.has_both_names(item, rest))
            }
            ([Some(key), rest @ ..], _) => self.has_both_names(&node[key], rest),
            _ => false,
        }
    }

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
