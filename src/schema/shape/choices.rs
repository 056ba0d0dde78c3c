//! Options and unions, indexed so that a long list costs no more to search than a short one.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Shape, ShapeId, Spellings};
use crate::schema::shape::symbols;
use crate::support::spelling::{LooseMap, alike};
use crate::tree::{Data, Node};

/// Up to this many options or branches, going through them beats an index.
const FEW: usize = 16;

/// The only values that may stand at a place.
#[derive(Debug)]
pub(in crate::schema) struct Options {
    pub values: Vec<Value>,
    pub spellings: Spellings,
    /// Whether some are symbols, which shows that letter case matters among them.
    has_symbols: bool,
    /// For a long list, its strings and integers, and the positions of the rest.
    index: Option<(HashSet<String>, HashSet<i64>, Vec<usize>)>,
}

impl Options {
    pub(super) fn new(values: Vec<Value>) -> Self {
        let index = (values.len() > FEW).then(|| {
            let others = (0..values.len()).filter(|at| !values[*at].is_string() && !values[*at].is_i64());
            let texts = values.iter().filter_map(Value::as_str).map(Into::into);
            (texts.collect(), values.iter().filter_map(Value::as_i64).collect(), others.collect())
        });
        let has_symbols = values.iter().filter_map(Value::as_str).any(symbols::is_symbol);
        Self {
            has_symbols,
            spellings: Spellings::new(values.iter().filter_map(Value::as_str)),
            values,
            index,
        }
    }

    /// Whether the other options show that `option` is a unit symbol, as `kbit` does for `mbit`.
    pub fn is_among_symbols(&self, option: &str) -> bool {
        let has_sibling = |unit: &str| {
            ["k", "u", "µ", "n", "g"].iter().any(|prefix| self.spellings.contains(&format!("{prefix}{unit}")))
        };
        self.has_symbols && option.len() <= 3 || symbols::after_prefix(option).is_some_and(has_sibling)
    }

    pub fn has(&self, node: &Node<'_>) -> bool {
        match (&self.index, &node.data) {
            (Some((texts, ..)), Data::String(text)) => texts.contains(&**text),
            (Some((_, integers, others)), Data::Number(number)) if !number.is_f64() => {
                number.as_i64().is_some_and(|integer| integers.contains(&integer))
                    || others.iter().any(|at| node.equals(&self.values[*at]))
            }
            _ => self.values.iter().any(|option| node.equals(option)),
        }
    }
}

#[derive(Debug)]
pub(in crate::schema) struct Union {
    /// The pointer to the guard around it; see `bundle/guards.rs`.
    pub location: String,
    pub branches: Vec<ShapeId>,
    tags: OnceLock<Option<Tags>>,
}

/// The key whose value tells the branches of a wide union apart.
#[derive(Debug)]
pub(in crate::schema) struct Tags {
    pub key: String,
    pub options: Options,
    branches: LooseMap<Vec<ShapeId>>,
    untagged: Vec<ShapeId>,
}

fn text_of(tag: &Value) -> Cow<'_, str> {
    tag.as_str().map_or_else(|| tag.to_string().into(), Into::into)
}

impl Tags {
    fn find(branches: &[ShapeId], shapes: &[Shape]) -> Option<Self> {
        let options_of =
            |branch: ShapeId, key: &str| shapes[shapes[branch].properties.get(key)?.shape].options.as_ref();
        let mut counts = HashMap::<&str, usize>::default();
        for (branch, key) in
            branches.iter().flat_map(|id| shapes[*id].properties.keys().map(move |key| (*id, key)))
        {
            *counts.entry(key).or_default() +=
                usize::from(options_of(branch, key).is_some_and(|own| own.values.len() == 1));
        }
        let (_, key) = counts
            .into_iter()
            .map(|(key, count)| (count, key))
            .max()
            .filter(|(count, _)| *count > FEW / 2)?;
        let (mut by_tag, mut untagged, mut values) = (LooseMap::<Vec<_>>::default(), Vec::new(), Vec::new());
        for branch in branches.iter().copied() {
            let Some(options) = options_of(branch, key) else {
                untagged.push(branch);
                continue;
            };
            for value in &options.values {
                let earlier = by_tag.insert(&text_of(value), Vec::new()).unwrap_or_default();
                let all = earlier.into_iter().filter(|id| *id != branch).chain([branch]);
                by_tag.insert(&text_of(value), all.collect());
                values.push(value.clone());
            }
        }
        Some(Self { key: key.into(), options: Options::new(values), branches: by_tag, untagged })
    }
}

impl Union {
    pub(super) fn new(location: String, branches: Vec<ShapeId>) -> Self {
        Self { location, branches, tags: OnceLock::new() }
    }

    pub fn tags(&self, shapes: &[Shape]) -> Option<&Tags> {
        self.tags
            .get_or_init(|| (self.branches.len() > FEW).then(|| Tags::find(&self.branches, shapes))?)
            .as_ref()
    }

    /// The branches that `node`'s tag, however it is spelled, does not rule out.
    pub fn candidates(&self, node: &Node<'_>, shapes: &[Shape]) -> Cow<'_, [ShapeId]> {
        let tagged = || {
            let tags = self.tags(shapes)?;
            let is_tag = |key: &str| alike(key, &tags.key);
            let tag = node
                .get(&tags.key)
                .or_else(|| Some(node.children().find(|(key, _)| key.is_some_and(is_tag))?.1))?;
            let tag = (!tag.is_container() && !tag.is_null()).then(|| tag.to_value())?;
            let own = tags.branches.get(&text_of(&tag).replace("\\_", "_")).into_iter().flatten();
            Some(own.chain(&tags.untagged).copied().collect())
        };
        tagged().unwrap_or(Cow::Borrowed(&self.branches))
    }
}
