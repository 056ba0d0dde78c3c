//! The names of the tools and of their parameters. A name is only ever respelled, never replaced by a near one.

use itertools::Itertools;

use crate::support::spelling::{LooseMap, alike};
use crate::support::text::clip;
use crate::vocabulary::Vocabulary;

/// How many of the nearest names a message lists.
const MOST_LISTED: usize = 3;
/// No tool's name is longer.
const LONGEST_WORD: usize = 128;

pub(crate) struct Signature {
    pub name: String,
    /// The namespace that holds it in the provider's list of tools.
    pub namespace: Option<String>,
    pub parameters: Vec<String>,
    /// It takes one text, which is read as the argument `input`.
    pub is_free_text: bool,
}

#[derive(Default)]
pub(crate) struct Names {
    pub all: Vec<Signature>,
    /// `get` leads to `museum.get`, so that a wrong or lost namespace hides no call.
    by_last_part: LooseMap<Vec<usize>>,
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '\\')
}

/// Chinese and Japanese put no space between their own words and a name.
pub(super) fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}'
}

/// The name or key that starts `text`. Markdown may have made `\_` of each `_`.
pub(super) fn word(text: &str) -> &str {
    let (near, script) = (&text[..text.floor_char_boundary(LONGEST_WORD)], text.starts_with(is_unspaced));
    let ends = |(at, c): &(usize, char)| match c {
        '\\' => !near[at + 1..].starts_with('_'),
        _ => !is_in_word(*c) || !script && is_unspaced(*c),
    };
    near[..near.char_indices().find(ends).map_or(near.len(), |(at, _)| at)].trim_end_matches('.')
}

pub(super) fn unescaped(word: &str) -> std::borrow::Cow<'_, str> {
    if word.contains('\\') { word.replace("\\_", "_").into() } else { word.into() }
}

/// Whether `word` is written as code: `get_time` and `getTime` are, and `search` is not.
pub(super) fn is_identifier(word: &str) -> bool {
    word.contains(['_', '.'])
        || word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase)
}

fn last_part(name: &str) -> &str {
    name.rsplit(|c| c == '.' || !is_in_word(c)).find(|part| !part.is_empty()).unwrap_or_default()
}

impl Signature {
    pub(super) fn has(&self, key: &str) -> bool {
        let key = unescaped(key);
        self.parameters.iter().any(|own| alike(own, &key))
    }

    /// A call of it in JSON, with blanks for the values.
    pub(super) fn form(&self) -> String {
        let blanks = self.parameters.iter().take(4).map(|key| format!("{key:?}: …")).join(", ");
        format!("{{\"name\": {:?}, \"arguments\": {{{blanks}}}}}", self.name)
    }
}

impl Names {
    /// A call of that tool in JSON. For none it names none, since that would steer the model to it.
    pub fn form_of(&self, tool: Option<usize>) -> String {
        tool.map_or(r#"{"name": …, "arguments": {…}}"#.into(), |tool| self.all[tool].form())
    }

    /// Whether a tool has exactly this name.
    pub fn has(&self, name: &str) -> bool {
        self.all.iter().any(|tool| tool.name == name)
    }

    pub fn new(all: Vec<Signature>) -> Self {
        let mut by_last_part = LooseMap::<Vec<usize>>::default();
        for (position, tool) in all.iter().enumerate() {
            let earlier = by_last_part.get(last_part(&tool.name)).into_iter().flatten().copied();
            let both = earlier.chain([position]).collect();
            by_last_part.insert(last_part(&tool.name), both);
        }
        Self { all, by_last_part }
    }

    /// The tools whose names end as `word` does.
    pub(super) fn ending_like(&self, word: &str) -> &[usize] {
        let last = word.rsplit('.').next().unwrap_or_default().trim_matches('-');
        self.by_last_part.get(&unescaped(last)).map_or(&[], Vec::as_slice)
    }

    /// Whether more text could make `start` the name of a tool.
    pub(super) fn may_grow(&self, start: &str, vocabulary: &Vocabulary) -> bool {
        let letters = |name: &str| -> String {
            name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
        };
        let start = letters(start);
        let namespaces = vocabulary.calls.namespaces.iter().map(|namespace| letters(namespace));
        namespaces.chain([String::new()]).any(|namespace| match start.strip_prefix(&namespace) {
            Some(start) => self.all.iter().any(|tool| letters(&tool.name).starts_with(start)),
            None => namespace.starts_with(&start),
        })
    }

    pub(super) fn get(&self, written: &str, vocabulary: &Vocabulary) -> Option<&Signature> {
        self.find(written, vocabulary).map(|position| &self.all[position])
    }

    /// The position of the one tool that `written` is a spelling of.
    pub fn find(&self, written: &str, vocabulary: &Vocabulary) -> Option<usize> {
        let exact = |name: &str| self.all.iter().position(|tool| tool.name == name);
        if let Some(position) = exact(written) {
            return Some(position);
        }
        let name = unescaped(without_marks(written.trim(), vocabulary));
        let inner = vocabulary.calls.namespaces.iter().find_map(|namespace| name.strip_prefix(namespace));
        let only_alike = |name| self.all.iter().positions(|tool| alike(&tool.name, name)).exactly_one().ok();
        let in_namespace = || {
            let (group, name) = name.split_once('.')?;
            self.all.iter().position(|tool| tool.namespace.as_deref() == Some(group) && tool.name == name)
        };
        let mut spellings = [&*name].into_iter().chain(inner);
        spellings.find_map(|name| exact(name).or_else(|| only_alike(name))).or_else(in_namespace)
    }

    /// What to tell a model that called `written`.
    pub fn unknown(&self, written: &str) -> String {
        let written = clip(written, 80);
        let likeness =
            |tool: &Signature| strsim::sorensen_dice(&written.to_lowercase(), &tool.name.to_lowercase());
        let mut ranked: Vec<_> = self.all.iter().map(|tool| (likeness(tool), &tool.name)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let names: Vec<_> = ranked.iter().take(MOST_LISTED).map(|(_, name)| format!("`{name}`")).collect();
        let which = if ranked.len() > MOST_LISTED { "the nearest are" } else { "there are only" };
        let which = if ranked.len() == 1 { "there is only" } else { which };
        format!("there is no tool `{written}`; {which} {}", names.join(", "))
    }
}

/// A server's parser may leave tokens on a name: `search<|channel|>commentary` gives `search`.
fn without_marks<'n>(name: &'n str, vocabulary: &Vocabulary) -> &'n str {
    let marks = &vocabulary.marks;
    let Some(first) = marks.within(name, 0..name.len()).next() else { return name };
    let ends = std::iter::successors(Some(first.span.end), |end| Some(marks.at(name, *end)?.span.end));
    if ends.last() == Some(name.len()) { &name[..first.span.start] } else { name }
}
