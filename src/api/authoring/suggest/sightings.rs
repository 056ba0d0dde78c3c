//! Finds the habits that one pair may show: a value that leaves one place, and turns up in another.

use foldhash::HashMap;
use itertools::{Itertools, chain};
use serde_json::Value;

use super::difference::{Difference, Leaves, child};
use super::habit::{Action, Anchor, Habit, Step, Trail};
use crate::document::DocumentPack;
use crate::report::{Code, Report};
use crate::support::spelling::alike;
use crate::support::text::clip;
use crate::tree::{Node, parse_pointer};
use crate::vocabulary::Phrase;

/// How far into a lost or a gained object its members are looked at one by one.
const DEEPEST: usize = 4;
/// With more new keys than this beside a lost one, none is guessed.
const MOST_GUESSES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// The same value is at the new place, or an option is in the place of a word that is none.
    Value,
    /// So it is, but that may be chance: the value is as common as 0 or `true`, or only its position in a list
    /// pairs it. It takes two that differ to rule chance out.
    Commonplace(u64),
    /// One key went and another came, with this other value. A rule of the pack may turn the one into the other.
    Neighbour(u64),
    /// There is no correction, but the name is a spelling of one in the schema.
    Name,
}

pub(super) struct Sighting {
    pub habit: Habit,
    pub anchor: Anchor,
    pub sign: Sign,
    /// The smallest document that shows it.
    pub example: Value,
    /// The keys of an object that is hoisted.
    pub members: Vec<String>,
}

impl Sighting {
    /// `depth` is that of the container in which all of the action takes place.
    pub fn new(
        pack: &DocumentPack,
        trail: &Trail<'_>,
        value: &Value,
        depth: usize,
        action: Action,
        sign: Sign,
    ) -> Self {
        let (anchor, mut source) = trail.source(depth);
        let hides = pack.schema.has_secrets() && !matches!(action, Action::Map(_));
        let members = value.as_object().into_iter().flat_map(|members| members.keys().cloned());
        let members = members.filter(|_| action == Action::Hoist).collect();
        if let Action::UnwrapRoot { key, .. } = &action {
            // Each key is a habit of its own, though all are at one place.
            (source.kind, source.text) = (Some("object"), Some(key.clone()));
        } else if let Action::Map(_) = action {
            source.text = value.as_str().map(in_one_spelling);
        } else if is_declared(trail) {
            source.kind = Some(kind_of(value));
            // The kind alone would not tell the key from the other keys of a map.
            if let (Some((step, token)), Action::Move { .. } | Action::Hoist) =
                (source.path.last_mut().zip(trail.tokens.last()), &action)
            {
                *step = Step::Key(token.clone());
            }
        }
        let example = trail.skeleton(shortened(value, hides));
        Self { habit: Habit { source, action }, anchor, sign, example, members }
    }
}

/// A table ignores case and separators, so `In Progress` and `in_progress` are one habit.
fn in_one_spelling(text: &str) -> String {
    let lower = text.trim().to_lowercase();
    Some(lower.replace([' ', '-'], "_")).filter(|joined| alike(joined, text)).unwrap_or(lower)
}

fn is_declared(trail: &Trail<'_>) -> bool {
    let key = trail.tokens.last().filter(|_| trail.steps.last() != Some(&Step::Item));
    key.zip(trail.parent()).is_none_or(|(key, parent)| parent.declares(key))
}

/// As `when.kind` names it.
fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    }
}

/// With `hides`, no value is kept, since any of them may be a secret under a wrong key.
fn shortened(value: &Value, hides: bool) -> Value {
    match value {
        Value::String(_) if hides => "text".into(),
        Value::Number(_) if hides => 1.into(),
        Value::String(text) => clip(text, 60).into(),
        Value::Array(items) => items.iter().take(1).map(|item| shortened(item, hides)).collect(),
        Value::Object(members) => {
            members.iter().take(3).map(|(key, value)| (key.clone(), shortened(value, hides))).collect()
        }
        _ => value.clone(),
    }
}

/// A value that only the correction has at its place.
struct Arrival<'v> {
    tokens: Vec<String>,
    value: &'v Value,
    leaves: Leaves,
    /// Whether the draft has nothing at all there.
    is_new: bool,
}

pub(super) fn in_pair(pack: &DocumentPack, draft: &Value, difference: &Difference<'_>) -> Vec<Sighting> {
    let trail = |pointer: &str| Trail::new(&pack.schema, draft, pointer);
    // A rule cannot name an item of a list or a key of a map, so only a value from within one can be sent into it.
    let mut arrivals = HashMap::<Vec<String>, Vec<Arrival<'_>>>::default();
    let changed = difference.changed.iter().map(|(pointer, _, new)| (pointer.clone(), *new));
    for (pointer, value) in
        chain!(with_members(&difference.gained), changed).filter(|_| !difference.lost.is_empty())
    {
        let Trail { tokens, steps, .. } = trail(&pointer);
        let scope = steps.iter().rposition(|step| !matches!(step, Step::Key(_))).map_or(0, |at| at + 1);
        let is_new = draft.pointer(&pointer).is_none();
        arrivals.entry(tokens[..scope].into()).or_default().push(Arrival {
            tokens,
            value,
            leaves: Leaves::of(value),
            is_new,
        });
    }
    let mut found = Vec::new();
    for (pointer, value) in with_members(&difference.lost) {
        let trail = trail(&pointer);
        // A good reply may have any value that the schema takes, so that is never moved.
        if is_declared(&trail) && trail.cursor().takes_kind_of(&Node::borrowing(value)) {
            continue;
        }
        let in_reach =
            (0..=trail.tokens.len()).filter_map(|depth| arrivals.get(&trail.tokens[..depth])).flatten();
        let actions = actions(&trail, value, &in_reach.collect::<Vec<_>>());
        found.extend(
            actions
                .into_iter()
                .map(|(depth, action, sign)| Sighting::new(pack, &trail, value, depth, action, sign)),
        );
    }
    for (pointer, old, new) in &difference.changed {
        let trail = trail(pointer);
        if is_synonym(pack, &trail, old, new) {
            let depth = trail.steps.len().saturating_sub(1);
            let list = pointer
                .rsplit_once('/')
                .map(|(list, _)| list)
                .filter(|_| trail.steps.last() == Some(&Step::Item));
            let is_in =
                |list: &str, other: &str| other.rsplit_once('/').is_some_and(|(parent, _)| parent == list);
            let crowded = list.filter(|list| {
                difference.changed.iter().filter(|other| is_in(list, &other.0)).nth(1).is_some()
            });
            let sign = crowded
                .and_then(|list| draft.pointer(list))
                .map_or(Sign::Value, |list| Sign::Commonplace(Leaves::of(list).digest()));
            found.push(Sighting::new(pack, &trail, old, depth, Action::Map((*new).clone()), sign));
        }
    }
    found
}

/// Only a choice among few values can have a synonym. Anywhere else, the model has merely changed the value.
fn is_synonym(pack: &DocumentPack, trail: &Trail<'_>, old: &Value, new: &Value) -> bool {
    let is_choice = new.is_boolean() || trail.cursor().is_choice(&Node::borrowing(new));
    let Some(text) = old.as_str().map(str::trim).filter(|_| is_choice) else { return false };
    let says_nothing =
        text.trim_matches(['?', '.']).is_empty() || pack.vocabulary.phrases.has(Phrase::Absent, text);
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let options = trail.cursor().options().unwrap_or_default().into_iter().filter_map(Value::as_str);
    // `low or high` leaves the choice open.
    let names_several =
        options.filter(|option| words.iter().any(|word| alike(word, option))).nth(1).is_some();
    !says_nothing
        && !names_several
        && text.parse::<f64>().is_err()
        && !trail.cursor().takes(&Node::borrowing(old))
}

/// A key around the whole document that the schema has taken off, but doubts.
pub(super) fn in_report(pack: &DocumentPack, draft: &Value, report: &Report) -> Option<Sighting> {
    report.has(Code::UnknownWrapper).then_some(())?;
    let wrapper = report
        .changes
        .iter()
        .find(|change| change.rule == Code::Wrapper.as_str() && change.pointer.is_empty())?;
    let key: String = parse_pointer(wrapper.before.as_str()?).next()?.into();
    let wrapped = Value::from_iter([(key.clone(), draft.clone())]);
    let action = Action::UnwrapRoot { key, phase: pack.phases.before_wrappers()?.into() };
    Some(Sighting::new(pack, &Trail::new(&pack.schema, draft, ""), &wrapped, 0, action, Sign::Value))
}

/// Each value, and the members of those that are objects.
fn with_members<'v>(values: &[(String, &'v Value)]) -> Vec<(String, &'v Value)> {
    let below = |level: &Vec<(String, &'v Value)>| {
        let members = level.iter().flat_map(|(pointer, value)| {
            value.as_object().into_iter().flatten().map(|(key, member)| (child(pointer, key), member))
        });
        Some(members.collect())
    };
    std::iter::successors(Some(values.to_vec()), below).take(DEEPEST + 1).flatten().collect()
}

/// How much two values have in common; `None` if they are not the same, but for other habits inside them.
fn likeness(value: &Value, leaves: &Leaves, arrival: &Arrival<'_>) -> Option<usize> {
    let shared = leaves.shared(&arrival.leaves);
    let keys =
        value.as_object().into_iter().flatten().filter(|(key, _)| arrival.value.get(key).is_some()).count();
    let is_same = value.is_object() == arrival.value.is_object()
        && shared > 0
        && 2 * shared >= leaves.count().max(arrival.leaves.count());
    is_same.then_some(shared + keys)
}

/// What may have been done with a lost value, each with the depth of the container in which it took place.
fn actions(trail: &Trail<'_>, value: &Value, arrivals: &[&Arrival<'_>]) -> Vec<(usize, Action, Sign)> {
    let (own, leaves) = (&trail.tokens, Leaves::of(value));
    let (above, has_key) =
        (own.len().saturating_sub(1), trail.steps.last().is_some_and(|step| *step != Step::Item));
    let scored = arrivals.iter().filter_map(|arrival| Some((likeness(value, &leaves, arrival)?, arrival)));
    let mut actions = Vec::new();
    let shared_depth =
        |arrival: &Arrival<'_>| own.iter().zip(&arrival.tokens).take_while(|(a, b)| a == b).count();
    for (_, arrival) in scored.max_set_by_key(|(likeness, arrival)| (*likeness, shared_depth(arrival))) {
        let depth = shared_depth(arrival);
        let is_commonplace = (value.is_boolean() || value == 0 || value == 1)
            && depth < own.len()
            && own.last() != arrival.tokens.last();
        let keys = arrival.tokens[depth..].to_vec();
        let is_place = keys.iter().all(|key| !key.is_empty() && !key.contains(['.', '[', ']', '*', '$']));
        let (depth, action) = match (own.len() - depth, keys.len()) {
            (0, 0) if arrival.value.is_array() => (above, Action::Wrap("[]".into())),
            (0, 1..) if is_place => (above, Action::Wrap(keys.join("."))),
            (levels_up @ 1.., 1..)
                if has_key && (is_place || levels_up + keys.len() == 2 && !is_declared(trail)) =>
            {
                (depth, Action::Move { levels_up, keys })
            }
            _ => continue,
        };
        actions.push((
            depth,
            action,
            if is_commonplace { Sign::Commonplace(leaves.digest()) } else { Sign::Value },
        ));
    }
    let beside = || {
        arrivals.iter().filter(|arrival| {
            has_key && arrival.tokens.split_last().is_some_and(|(_, way)| *way == own[..above])
        })
    };
    for (key, member) in value.as_object().into_iter().flatten() {
        let is_same = |arrival: &Arrival<'_>| likeness(member, &Leaves::of(member), arrival).is_some();
        let is_only = value.as_object().is_some_and(|members| members.len() == 1);
        if is_only && arrivals.iter().any(|arrival| arrival.tokens == *own && is_same(arrival)) {
            actions.push((above, Action::Unwrap(key.clone()), Sign::Value));
        } else if beside().any(|arrival| arrival.tokens.last() == Some(key) && is_same(arrival)) {
            actions.push((above, Action::Hoist, Sign::Value));
        }
    }
    let neighbours: Vec<_> = beside().filter(|arrival| arrival.is_new).collect();
    if actions.is_empty() && neighbours.len() <= MOST_GUESSES && !is_declared(trail) {
        actions.extend(neighbours.iter().map(|arrival| {
            let rename = Action::Move { levels_up: 1, keys: arrival.tokens[above..].into() };
            (above, rename, Sign::Neighbour(arrival.leaves.digest()))
        }));
    }
    actions
}
