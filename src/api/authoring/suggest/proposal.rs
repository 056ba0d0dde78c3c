//! Writes habits as rules, as few as can hold them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::Candidate;
use super::habit::{Action, Anchor, Habit, Step};
use crate::support::spelling::alike;
use crate::support::text::clip;

/// One rule.
pub(super) struct Proposal {
    pub id: String,
    /// The indexes of the habits that it mends.
    pub habits: Vec<usize>,
    /// The keys that it has been seen to hoist.
    pub members: BTreeSet<String>,
    queries: Vec<String>,
    /// Its tests and its operation, as TOML.
    body: String,
}

/// An index, with the habit and what is known of it.
pub(super) type Adopted<'a> = (usize, &'a Habit, &'a Candidate);

/// A rule for each habit; or with `is_merged`, for each set of habits that can share one. No id is among `taken`.
pub(super) fn proposals(habits: &[Adopted<'_>], is_merged: bool, taken: &BTreeSet<String>) -> Vec<Proposal> {
    let mut groups = IndexMap::<_, Vec<Adopted<'_>>>::new();
    for adopted @ (index, habit, _) in habits {
        groups.entry(shared_part(habit).filter(|_| is_merged).ok_or(*index)).or_default().push(*adopted);
    }
    let (mut taken, mut all) = (taken.clone(), Vec::<Proposal>::new());
    for group in groups.values() {
        let (queries, body) = (queries(group), body(group));
        let habits = group.iter().map(|adopted| adopted.0).collect();
        let members = group.iter().flat_map(|adopted| adopted.2.members.iter().cloned()).collect();
        if let Some(twin) = all.iter_mut().find(|other| is_merged && other.body == body) {
            twin.queries.extend(queries);
            twin.habits.extend(habits);
            twin.members.extend(members);
            continue;
        }
        let stem = id_of(group);
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let id = ids.find(|id| taken.insert(id.clone())).unwrap_or_default();
        all.push(Proposal { id, habits, members, queries, body });
    }
    all
}

impl Proposal {
    /// `example` is an input, and what the rule makes of it.
    pub fn to_toml(&self, why: &str, example: Option<(&Value, &Value)>) -> String {
        let select = match &self.queries[..] {
            [only] => quoted(only),
            several => format!("[{}]", several.iter().map(|query| quoted(query)).format(", ")),
        };
        let mut toml = format!(
            "[[rule]]\nid = {}\nwhy = {}\nselect = {select}\n{}\n",
            quoted(&self.id),
            quoted(why),
            self.body
        );
        if let Some((input, gives)) = example {
            let [input, gives] = [input, gives].map(|document| quoted(&document.to_string()));
            toml += &format!("examples = [\n    {{ input = {input}, gives = {gives} }},\n]\n");
        }
        toml
    }
}

fn quoted(text: &str) -> String {
    // Basic strings keep to one line, where the library would choose a multi-line one.
    match text.contains(char::is_control) {
        true => Value::from(text).to_string().replace('\u{7f}', "\\u007f"),
        false => toml::Value::from(text).to_string(),
    }
}

fn is_plain(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The container that a move keeps the key for.
fn home(habit: &Habit) -> Option<(usize, &[String])> {
    let Action::Move { levels_up, keys } = &habit.action else { return None };
    keys.split_last().filter(|(last, _)| habit.key() == Some(last)).map(|(_, way)| (*levels_up, way))
}

/// The same for habits that can share a rule.
fn shared_part(habit: &Habit) -> Option<(u64, &[Step], String)> {
    let (source, parent) = (&habit.source, habit.source.path.split_last().map_or(&[][..], |(_, way)| way));
    Some(match &habit.action {
        Action::Map(_) => (source.owner, &source.path, "map".into()),
        _ if source.kind.is_some() => return None,
        Action::Hoist => (source.owner, parent, "hoist".into()),
        _ if habit.new_name().is_some() => (source.owner, parent, "rename".into()),
        _ => (source.owner, parent, format!("{:?}", home(habit)?)),
    })
}

fn path_text(steps: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Key(key) if is_plain(key) => format!(".{key}"),
        Step::Key(key) => format!("[{}]", Value::from(&**key)),
        Step::Member => ".*".into(),
        Step::Item => "[*]".into(),
    };
    steps.iter().map(step).collect()
}

fn anchors<'a>(group: &[Adopted<'a>]) -> Vec<&'a Anchor> {
    let all: BTreeSet<_> = group.iter().flat_map(|adopted| &adopted.2.anchors).collect();
    all.iter().copied().filter(|anchor| !all.iter().any(|other| other.covers(anchor))).collect()
}

fn queries(group: &[Adopted<'_>]) -> Vec<String> {
    let (first, path) = (group[0].1, &group[0].1.source.path);
    let keys = group
        .iter()
        .filter_map(|adopted| adopted.1.key())
        .map(|key| Value::from(key).to_string().replace('"', "'"));
    let is_simple = group.iter().all(|adopted| adopted.1.key().is_some_and(is_plain));
    let tails = match &first.action {
        _ if first.new_name().is_some() => vec![path_text(&path[..path.len() - 1])],
        Action::Move { .. } | Action::Hoist if group.len() > 1 && is_simple => {
            vec![format!("{}[{}]", path_text(&path[..path.len() - 1]), keys.format(","))]
        }
        _ => group.iter().map(|adopted| path_text(&adopted.1.source.path)).unique().collect(),
    };
    let query = |(anchor, tail): (&Anchor, &String)| {
        let below =
            anchor.below.as_ref().map(|below| format!("..{}", path_text(below).trim_start_matches('.')));
        format!("${}{}{tail}", path_text(&anchor.path), below.unwrap_or_default())
    };
    anchors(group).into_iter().cartesian_product(&tails).map(query).collect()
}

fn body(group: &[Adopted<'_>]) -> String {
    let first = group[0].1;
    let table = |entry: &dyn Fn(&Habit) -> String| {
        let key = |word: &str| if is_plain(word) { word.into() } else { quoted(word) };
        let entries = group
            .iter()
            .map(|(_, habit, candidate)| format!("{} = {}", key(written(habit, candidate)), entry(habit)));
        format!("{{ {} }}", entries.format(", "))
    };
    let place = |levels_up: usize, keys: &[String]| {
        let is_at_root = levels_up == first.source.path.len()
            && anchors(group) == [&Anchor { path: Vec::new(), below: None }];
        let start = if is_at_root { "$".into() } else { "^".repeat(levels_up) };
        quoted(&[&[start], keys].concat().join("."))
    };
    let kind = first.source.kind.map(|kind| format!("when.kind = \"{kind}\"\n")).unwrap_or_default();
    match (&first.action, home(first)) {
        _ if first.new_name().is_some() => {
            format!("rename = {}", table(&|habit| quoted(habit.new_name().unwrap_or_default())))
        }
        (Action::Map(_), _) => format!(
            "map = {}",
            table(&|habit| match &habit.action {
                Action::Map(Value::String(text)) => quoted(text),
                Action::Map(value) => value.to_string(),
                _ => String::new(),
            })
        ),
        (_, Some((levels_up, way))) => format!("{kind}move = {{ into = {} }}", place(levels_up, way)),
        (Action::Move { levels_up, keys }, _) => {
            format!("{kind}move = {{ to = {} }}", place(*levels_up, keys))
        }
        (Action::Hoist, _) => format!("{kind}hoist = true"),
        (Action::Wrap(place), _) => format!("{kind}wrap = {}", quoted(place)),
        (Action::Unwrap(key), _) => unwrapping(key),
        (Action::UnwrapRoot { key, phase }, _) => format!("phase = {}\n{}", quoted(phase), unwrapping(key)),
    }
}

fn unwrapping(key: &str) -> String {
    let member = if is_plain(key) { format!("value.{key}") } else { format!("value[{}]", Value::from(key)) };
    let (test, keys) = (quoted(&format!("{member} is defined")), quoted(key));
    format!("when = {{ only_keys = [{keys}], expr = {test} }}\ncompute = {}", quoted(&member))
}

/// The habit's word, as a reply spells it.
fn written<'h>(habit: &'h Habit, candidate: &'h Candidate) -> &'h str {
    let inner = |value: &&'h Value| value.get(0).or_else(|| value.as_object()?.values().next());
    let leaf = std::iter::successors(candidate.example.as_ref(), inner).last().and_then(Value::as_str);
    let word = habit.word().unwrap_or_default();
    leaf.filter(|text| habit.source.text.is_some() && alike(text, word)).unwrap_or(word)
}

/// The key that the habit is under.
fn subject(habit: &Habit, candidate: &Candidate) -> String {
    let above = candidate
        .anchors
        .iter()
        .take(1)
        .flat_map(|anchor| anchor.path.iter().chain(anchor.below.iter().flatten()));
    let mut keys = above
        .chain(&habit.source.path)
        .filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
    keys.next_back().map_or("document".into(), String::clone)
}

fn id_of(group: &[Adopted<'_>]) -> String {
    let (_, habit, candidate) = group[0];
    let subject = subject(habit, candidate);
    let id = match (&habit.action, habit.new_name()) {
        (_, Some(new)) if group.len() == 1 => format!("{subject}-as-{new}"),
        (_, Some(_)) => {
            let mut owner = habit.clone();
            owner.source.path.pop();
            format!("{}-aliases", self::subject(&owner, candidate))
        }
        (Action::Move { keys, .. }, _) => {
            format!(
                "{subject}-to-{}",
                home(habit).map_or(keys.last(), |(_, way)| way.last()).map_or("parent", String::as_str)
            )
        }
        (Action::Map(_), _) => format!("{subject}-words"),
        (Action::Hoist, _) => format!("hoist-{subject}"),
        (Action::Wrap(_), _) => format!("wrap-{subject}"),
        (Action::Unwrap(_), _) => format!("unwrap-{subject}"),
        (Action::UnwrapRoot { key, .. }, _) => format!("unwrap-{key}"),
    };
    let words = id.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.format("-").to_string().to_lowercase().chars().take(60).collect()
}

/// The habit in words, after "the model".
pub(super) fn describe(habit: &Habit, candidate: &Candidate) -> String {
    let (subject, path) = (subject(habit, candidate), &habit.source.path);
    match &habit.action {
        _ if let Some(new) = habit.new_name() => format!("writes `{subject}` for `{new}`"),
        Action::Move { levels_up, keys } => {
            let from = path_text(&path[path.len().saturating_sub(*levels_up)..]);
            format!("writes `{}` for `{}`", from.trim_start_matches('.'), keys.join("."))
        }
        Action::Hoist => format!("nests fields under `{subject}`"),
        Action::Wrap(place) => format!("writes a bare value in `{subject}`, without `{place}`"),
        Action::Unwrap(key) => format!("puts the value of `{subject}` under `{key}`"),
        Action::UnwrapRoot { key, .. } => format!("puts the whole document under `{key}`"),
        Action::Map(value) => {
            let to = value.as_str().map_or_else(|| value.to_string(), Into::into);
            format!("writes `{}` for `{to}`", clip(written(habit, candidate), 60))
        }
    }
}
