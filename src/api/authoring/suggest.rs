//! Proposes a rule for each recurring rejection, and tries it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::LoggedReply;
use super::same_name::is_same_name;
use crate::api::{Pack, Parser};
use crate::pack::Recipe;
use crate::report::{Code, Problem};
use crate::schema::Schema;
use crate::tree::parse_pointer;

/// Each is compiled and run on every reply.
const MOST_TRIED: usize = 40;

/// A rule, and the numbers of replies that it bears on.
pub(crate) struct Suggestion {
    pub toml: String,
    pub with_fault: usize,
    pub rescued: usize,
    /// They passed without the rule, and have another outcome with it.
    pub altered: usize,
}

pub(crate) struct Suggestions {
    /// The one that rescues most comes first.
    pub rules: Vec<Suggestion>,
    pub rejected: usize,
    pub rescued_by_all: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Proposal {
    /// The keys that lead to the place; `None` is any item of a list.
    path: Vec<Option<String>>,
    is_rename: bool,
    from: String,
    to: String,
}

/// For the faults that occur in at least `min_count` of the replies.
pub(crate) fn suggest(parser: &Parser, replies: &[LoggedReply], min_count: usize) -> Suggestions {
    let documents = parser.documents();
    let (mut seen, mut rejected, mut accepted) = (BTreeMap::<Proposal, usize>::new(), Vec::new(), Vec::new());
    for reply in replies {
        let (draft, report) = documents.draft(&reply.text, reply.as_reply().options(&parser.options));
        let (draft, problems) = (draft.unwrap_or_default(), report.problems);
        let own = problems.iter().filter_map(|problem| propose(&documents.schema, &draft, problem));
        BTreeSet::from_iter(own).into_iter().for_each(|proposal| *seen.entry(proposal).or_default() += 1);
        if problems.is_empty() { &mut accepted } else { &mut rejected }.push((reply.as_reply(), draft));
    }
    let mut recurring: Vec<_> = seen.into_iter().filter(|(_, count)| *count >= min_count).collect();
    recurring.retain(|(proposal, _)| {
        accepted
            .iter()
            .chain(&rejected)
            .all(|(_, document)| !proposal.has_both_names(document, &proposal.path))
    });
    recurring.sort_by_key(|(_, count)| Reverse(*count));
    let mut ids: BTreeSet<_> = documents.phases.engine.rules().map(|rule| rule.id.clone()).collect();
    let rescued_by = |trial: &Parser| {
        rejected.iter().filter(|(reply, _)| trial.try_parse(*reply).document.is_some()).count()
    };
    let try_out = |(proposal, with_fault): (Proposal, usize)| {
        let toml = proposal.to_toml(with_fault, &mut ids);
        let trial = with_rules(parser, &toml)?;
        let altered = accepted
            .iter()
            .filter(|(reply, document)| trial.try_parse(*reply).document.as_ref() != Some(document));
        Some(Suggestion { altered: altered.count(), rescued: rescued_by(&trial), with_fault, toml })
    };
    let mut rules: Vec<_> = recurring.into_iter().take(MOST_TRIED).filter_map(try_out).collect();
    rules.sort_by_key(|rule| Reverse(rule.rescued));
    let all: String = rules.iter().map(|rule| &*rule.toml).collect();
    let rescued_by_all = with_rules(parser, &all).map_or(0, |trial| rescued_by(&trial));
    Suggestions { rules, rejected: rejected.len(), rescued_by_all }
}

/// `None` if the rules contradict the pack's own, so that it does not load.
fn with_rules(parser: &Parser, rules: &str) -> Option<Parser> {
    let parts = parser.pack.current();
    let recipe = Recipe { more_rules: Some(format!("format = 1\n{rules}")), ..parts.recipe.clone() };
    Some(Parser { pack: Pack::in_memory(recipe, &parts.files.texts).ok()?, options: parser.options.clone() })
}

fn propose(schema: &Schema, draft: &Value, problem: &Problem) -> Option<Proposal> {
    let is_same_name =
        |written: &str, proper: &str, context: &[&str]| is_same_name(written, proper, context, &schema.words);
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
            if count == 1 { "1 reply".into() } else { format!("{count} replies") },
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
