//! A habit: one kind of slip at one kind of place, which one entry of a rule would mend.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use itertools::Itertools;
use serde_json::Value;

use crate::schema::{Cursor, Schema};
use crate::tree::parse_pointer;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Step {
    Key(String),
    /// Any value of a map.
    Member,
    /// Any item of a list.
    Item,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Habit {
    pub source: Source,
    pub action: Action,
}

/// The values that a habit is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    /// The kind of object that `path` starts at, wherever it stands: a hash of the fields that the schema names for it.
    pub owner: u64,
    pub path: Vec<Step>,
    /// For a place that the schema declares: the JSON type, which it does not take there.
    pub kind: Option<&'static str>,
    /// For a value that is mapped: the text, in snake case. For a wrapper around the document: its key.
    pub text: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// To `keys`, from the container that is `levels_up` above the value.
    Move {
        levels_up: usize,
        keys: Vec<String>,
    },
    Hoist,
    /// Puts the value inside this place.
    Wrap(String),
    /// Replaces an object by its only member.
    Unwrap(String),
    /// The same for the whole document, in this phase: before the schema would doubt the key.
    UnwrapRoot {
        key: String,
        phase: String,
    },
    Map(Value),
}

/// Where an owner stands in a document.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Anchor {
    pub path: Vec<Step>,
    /// In a recursive schema: the steps to it from any depth below `path`.
    pub below: Option<Vec<Step>>,
}

impl Anchor {
    /// Whether it finds all that `other` finds.
    pub fn covers(&self, other: &Self) -> bool {
        let rest = other.path.strip_prefix(&self.path[..]).filter(|_| other.below.is_none());
        self.below.as_ref().zip(rest).is_some_and(|(below, rest)| rest.ends_with(below))
    }
}

impl Habit {
    pub fn key(&self) -> Option<&str> {
        if let Some(Step::Key(key)) = self.source.path.last() { Some(key) } else { None }
    }

    /// The new key, if that is all that changes.
    pub fn new_name(&self) -> Option<&str> {
        match &self.action {
            Action::Move { levels_up: 1, keys } if keys.len() == 1 && self.source.kind.is_none() => {
                Some(&keys[0])
            }
            _ => None,
        }
    }

    /// A word that every document with this habit has, as a key or a text.
    pub fn word(&self) -> Option<&str> {
        // A draft has lost the key around it already.
        self.source
            .text
            .as_deref()
            .filter(|_| !matches!(self.action, Action::UnwrapRoot { .. }))
            .or(self.key())
    }
}

/// A pointer into a draft, as the schema sees it.
pub(super) struct Trail<'s> {
    pub tokens: Vec<String>,
    pub steps: Vec<Step>,
    /// At the root, and after each step.
    pub cursors: Vec<Cursor<'s>>,
}

impl<'s> Trail<'s> {
    /// Steps that the draft lacks are taken for keys.
    pub fn new(schema: &'s Schema, draft: &Value, pointer: &str) -> Self {
        let tokens: Vec<_> = parse_pointer(pointer).map(String::from).collect();
        let (mut node, mut steps, mut cursors) = (draft, Vec::new(), vec![schema.top()]);
        for token in &tokens {
            let (here, index) = (&cursors[steps.len()], token.parse().ok().filter(|_| node.is_array()));
            let key = index.is_none().then_some(token.as_str());
            steps.push(match key {
                Some(key) if here.is_map_key(key) && here.declares(key) => Step::Member,
                Some(key) => Step::Key(key.into()),
                None => Step::Item,
            });
            node = index.map_or(&node[token], |index: usize| &node[index]);
            cursors.push(here.child(key, index.unwrap_or(0)));
        }
        Self { tokens, steps, cursors }
    }

    pub fn cursor(&self) -> &Cursor<'s> {
        &self.cursors[self.steps.len()]
    }

    pub fn parent(&self) -> Option<&Cursor<'s>> {
        self.cursors.iter().nth_back(1)
    }

    fn owner(&self, depth: usize) -> Option<u64> {
        let fields: Vec<_> = self.cursors[depth].fields().sorted_unstable().dedup().collect();
        (!fields.is_empty()).then(|| FixedState::default().hash_one(fields))
    }

    /// Splits the trail at the deepest object with fields that is at most `depth` steps down.
    pub fn source(&self, depth: usize) -> (Anchor, Source) {
        let owners: Vec<_> = (0..=depth).map(|depth| self.owner(depth)).collect();
        let depth = owners.iter().rposition(Option::is_some).unwrap_or(0);
        let (way, path) = self.steps.split_at(depth);
        let recurs = |at: &usize| owners[*at].is_some() && owners[at + 1..].contains(&owners[*at]);
        let last_key = way.iter().rposition(|step| matches!(step, Step::Key(_)));
        let anchor = match (0..depth).find(recurs).zip(last_key).filter(|(first, key)| first <= key) {
            Some((first, key)) => Anchor { path: way[..first].into(), below: Some(way[key..].into()) },
            None => Anchor { path: way.into(), below: None },
        };
        (anchor, Source { owner: owners[depth].unwrap_or(0), path: path.into(), kind: None, text: None })
    }

    /// A document that has only `value`, at this place.
    pub fn skeleton(&self, value: Value) -> Value {
        self.steps.iter().zip(&self.tokens).rfold(value, |inner, (step, token)| match step {
            Step::Item => Value::Array(vec![inner]),
            _ => Value::Object([(token.clone(), inner)].into_iter().collect()),
        })
    }
}
