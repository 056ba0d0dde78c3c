//! The forms in which models write tool calls.

use schemars::JsonSchema;
use serde::Deserialize;

use super::VocabularySpec;
use super::template::{Filled, Hole, Needs, Template, longest};
use crate::support::rule_file::Strings;

/// The forms of tool calls. In a mark, a space stands for any white space or none.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CallsSpec {
    /// Marks around calls of any form.
    wrappers: Vec<WrapperSpec>,
    /// Calls whose opening mark holds the tool's name.
    named: Vec<NamedSpec>,
    /// The keys under which a call in JSON has the tool's name.
    name_keys: Vec<String>,
    /// The keys under which it has the arguments.
    argument_keys: Vec<String>,
    /// The keys under which it has its id. Of two that one call has, the first here counts.
    id_keys: Vec<String>,
    /// The keys under which it names the group that its tool is in.
    namespace_keys: Vec<String>,
    /// The keys under which an object holds the call itself.
    inner_keys: Vec<String>,
    /// The keys of a call that hold nothing of it.
    idle_keys: Vec<String>,
    /// The keys under which an object holds a list of calls.
    list_keys: Vec<String>,
    /// What a model may put before a tool's name, such as `functions.`.
    namespaces: Vec<String>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrapperSpec {
    open: Strings,
    /// Left out if only the start is marked.
    close: Option<Strings>,
    /// One pair stands around all calls, so without `close` some may be missing.
    #[serde(default)]
    batch: bool,
    /// Other text has these marks too, so they count only if a call follows.
    #[serde(default)]
    ordinary: bool,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NamedSpec {
    /// Has the hole `{name}`, and may have `{id}`, `{any}` and `{prefix}`.
    open: Strings,
    /// Left out if the call ends with its arguments. It may repeat `{name}`.
    close: Option<Strings>,
    /// Marks that may stand before the arguments, in any order.
    #[serde(default)]
    fillers: Vec<String>,
    /// Tags for one argument each. The arguments may always be a JSON object.
    #[serde(default)]
    arguments: Vec<ArgumentSpec>,
    /// What stands for `"` around the strings of such an object.
    quote: Option<String>,
    /// Other text has these marks too, so they count only around a tool's name.
    #[serde(default)]
    ordinary: bool,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ArgumentSpec {
    /// Has the hole `{key}`.
    open: Strings,
    /// May repeat `{key}`.
    close: Strings,
    #[serde(default)]
    value: Written,
}

/// How the value between an argument's tags is written.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Written {
    /// Text, or JSON where the schema wants another type.
    #[default]
    Bare,
    /// The same, with a line break at each end that is no part of it.
    OnOwnLines,
    Text,
    Json,
}

fn all_of(marks: &Option<Strings>) -> &[String] {
    marks.as_ref().map_or(&[], Strings::all)
}

impl CallsSpec {
    /// Each list of marks, with the keys that lead to it and the hole that its marks need.
    pub fn marks(&self) -> Vec<(String, &[String], Needs)> {
        let mut all = Vec::new();
        for (index, WrapperSpec { open, close, .. }) in self.wrappers.iter().enumerate() {
            all.push((format!("wrappers.{index}.open"), open.all(), Needs::Neither));
            all.push((format!("wrappers.{index}.close"), all_of(close), Needs::Neither));
        }
        for (index, NamedSpec { open, close, fillers, arguments, quote, .. }) in self.named.iter().enumerate()
        {
            all.push((format!("named.{index}.open"), open.all(), Needs::One(Hole::Name)));
            all.push((format!("named.{index}.close"), all_of(close), Needs::AtMost(Hole::Name)));
            all.push((format!("named.{index}.fillers"), fillers, Needs::Neither));
            all.push((format!("named.{index}.quote"), quote.as_slice(), Needs::Neither));
            for (inner, ArgumentSpec { open, close, .. }) in arguments.iter().enumerate() {
                let path = format!("named.{index}.arguments.{inner}");
                all.push((format!("{path}.open"), open.all(), Needs::One(Hole::Key)));
                all.push((format!("{path}.close"), close.all(), Needs::AtMost(Hole::Key)));
            }
        }
        all
    }
}

pub(crate) struct Wrapper {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub is_batch: bool,
    pub is_ordinary: bool,
}

pub(crate) struct Named {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub fillers: Vec<Template>,
    pub arguments: Vec<ArgumentTags>,
    pub quote: Option<String>,
    pub is_ordinary: bool,
}

pub(crate) struct ArgumentTags {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub value: Written,
    /// The closing tag repeats the key, so no other tag can end the value.
    pub closes_by_key: bool,
}

pub(crate) enum Opening<'f> {
    Wrapper(&'f Wrapper),
    Named(&'f Named),
}

pub(crate) struct CallForms {
    wrappers: Vec<Wrapper>,
    named: Vec<Named>,
    /// For each byte that starts a mark, a bit for each byte that can follow it.
    starts: [u64; 256],
    pub name_keys: Vec<String>,
    pub argument_keys: Vec<String>,
    pub id_keys: Vec<String>,
    pub namespace_keys: Vec<String>,
    pub inner_keys: Vec<String>,
    pub idle_keys: Vec<String>,
    pub list_keys: Vec<String>,
    pub namespaces: Vec<String>,
}

/// Whether a mark's first characters show by themselves that it is one.
fn is_markup(head: &&str) -> bool {
    head.len() > 2 && !head.starts_with(char::is_alphanumeric)
}

impl CallForms {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let specs = || specs.iter().map(|spec| &spec.calls);
        let words = |list: fn(&CallsSpec) -> &Vec<String>| specs().flat_map(list).cloned().collect();
        let compiled = |marks: &[String]| marks.iter().map(|mark| Template::new(mark)).collect();
        let wrapper = |spec: &WrapperSpec| Wrapper {
            open: compiled(spec.open.all()),
            close: compiled(all_of(&spec.close)),
            is_batch: spec.batch,
            is_ordinary: spec.ordinary,
        };
        let tags = |spec: &ArgumentSpec| ArgumentTags {
            open: compiled(spec.open.all()),
            close: compiled(spec.close.all()),
            value: spec.value,
            closes_by_key: spec.close.all().iter().all(|close| close.contains("{key}")),
        };
        let named = |spec: &NamedSpec| Named {
            open: compiled(spec.open.all()),
            close: compiled(all_of(&spec.close)),
            fillers: compiled(&spec.fillers),
            arguments: spec.arguments.iter().map(tags).collect(),
            quote: spec.quote.clone(),
            is_ordinary: spec.ordinary,
        };
        let mut forms = Self {
            wrappers: specs().flat_map(|spec| &spec.wrappers).map(wrapper).collect(),
            named: specs().flat_map(|spec| &spec.named).map(named).collect(),
            starts: [0; 256],
            name_keys: words(|spec| &spec.name_keys),
            argument_keys: words(|spec| &spec.argument_keys),
            id_keys: words(|spec| &spec.id_keys),
            namespace_keys: words(|spec| &spec.namespace_keys),
            inner_keys: words(|spec| &spec.inner_keys),
            idle_keys: words(|spec| &spec.idle_keys),
            list_keys: words(|spec| &spec.list_keys),
            namespaces: words(|spec| &spec.namespaces),
        };
        let mut starts = forms.starts;
        for mark in forms.openers().chain(forms.inner_marks()) {
            match *mark.start() {
                [first, second, ..] => starts[usize::from(first)] |= 1 << (second % 64),
                [first] => starts[usize::from(first)] = u64::MAX,
                [] => {}
            }
        }
        forms.starts = starts;
        forms
    }

    fn openers(&self) -> impl Iterator<Item = &Template> {
        self.wrappers.iter().flat_map(|form| &form.open).chain(self.named.iter().flat_map(|form| &form.open))
    }

    fn own_wrappers(&self) -> impl Iterator<Item = &Wrapper> {
        self.wrappers.iter().filter(|form| !form.is_ordinary)
    }

    fn own_named(&self) -> impl Iterator<Item = &Named> {
        self.named.iter().filter(|form| !form.is_ordinary)
    }

    /// The marks that stand only inside or after a call.
    fn inner_marks(&self) -> impl Iterator<Item = &Template> {
        let tags = self.own_named().flat_map(|form| &form.arguments).filter(|tags| !tags.closes_by_key);
        let closers =
            self.own_wrappers().map(|form| &form.close).chain(self.own_named().map(|form| &form.close));
        closers.chain(tags.flat_map(|tags| [&tags.open, &tags.close])).flatten()
    }

    #[inline]
    pub fn may_start(&self, text: &str, at: usize) -> bool {
        match *text.as_bytes().get(at..).unwrap_or_default() {
            [first, second, ..] => self.starts[usize::from(first)] & 1 << (second % 64) != 0,
            [first] => self.starts[usize::from(first)] != 0,
            [] => false,
        }
    }

    /// The longest mark at `at` that starts calls and that `counts`. Of two as long, the later entry's.
    pub fn opening<'t>(
        &self,
        text: &'t str,
        at: usize,
        counts: impl Fn(&Opening<'_>, &Filled<'t>) -> bool,
    ) -> Option<(Opening<'_>, Filled<'t>)> {
        self.may_start(text, at).then_some(())?;
        let wrappers = self.wrappers.iter().map(|form| (Opening::Wrapper(form), &form.open));
        let all = wrappers.chain(self.named.iter().map(|form| (Opening::Named(form), &form.open)));
        all.filter_map(|(form, open)| Some((form, longest(open, text, at)?)))
            .filter(|(form, found)| counts(form, found))
            .max_by_key(|(_, found)| found.end)
    }

    /// The end of the mark at `at` that closes a wrapper.
    pub fn wrapper_end(&self, text: &str, at: usize) -> Option<usize> {
        self.may_start(text, at).then_some(())?;
        self.own_wrappers().find_map(|form| Some(longest(&form.close, text, at)?.end))
    }

    /// The end of the mark at `at` that belongs inside or after a call, or of the start of one that opens a call.
    pub fn stray_mark(&self, text: &str, at: usize) -> Option<usize> {
        self.may_start(text, at).then_some(())?;
        let mut heads = self.own_named().flat_map(|form| &form.open).map(Template::head).filter(is_markup);
        let whole = self.inner_marks().find_map(|mark| Some(mark.at(text, at)?.end));
        whole.or_else(|| Some(at + heads.find(|head| text[at..].starts_with(head))?.len()))
    }

    /// Whether more text could make `tail` a mark of a call, or a longer one.
    pub fn may_grow(&self, tail: &str) -> bool {
        self.may_start(tail, 0) && self.openers().chain(self.inner_marks()).any(|mark| mark.may_grow(tail))
    }

    /// Whether `tail` is the first characters of a mark that starts calls, and of no ordinary text.
    pub fn is_half_a_mark(&self, tail: &str) -> bool {
        let openers =
            self.own_wrappers().map(|form| &form.open).chain(self.own_named().map(|form| &form.open));
        is_markup(&tail) && openers.flatten().any(|mark| mark.head().starts_with(tail))
    }
}
