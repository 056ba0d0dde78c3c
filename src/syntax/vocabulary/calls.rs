//! The forms in which models write tool calls.

use schemars::JsonSchema;
use serde::Deserialize;

use super::VocabularySpec;
use super::template::{Filled, Hole, Template, longest};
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
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NamedSpec {
    /// Has the hole `{name}`, and may have `{id}` and `{any}`.
    open: Strings,
    /// Left out if the call ends with its arguments.
    close: Option<Strings>,
    /// Marks that may stand before the arguments, in any order.
    #[serde(default)]
    fillers: Vec<String>,
    /// Tags for one argument each. The arguments may always be a JSON object.
    #[serde(default)]
    arguments: Vec<ArgumentSpec>,
    /// What stands for `"` around the strings of such an object.
    quote: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ArgumentSpec {
    /// Has the hole `{key}`.
    open: Strings,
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
    pub fn marks(&self) -> Vec<(String, &[String], Option<Hole>)> {
        let mut all = Vec::new();
        for (index, WrapperSpec { open, close, .. }) in self.wrappers.iter().enumerate() {
            all.push((format!("wrappers.{index}.open"), open.all(), None));
            all.push((format!("wrappers.{index}.close"), all_of(close), None));
        }
        for (index, NamedSpec { open, close, fillers, arguments, quote }) in self.named.iter().enumerate() {
            all.push((format!("named.{index}.open"), open.all(), Some(Hole::Name)));
            all.push((format!("named.{index}.close"), all_of(close), None));
            all.push((format!("named.{index}.fillers"), fillers, None));
            all.push((format!("named.{index}.quote"), quote.as_slice(), None));
            for (inner, ArgumentSpec { open, close, .. }) in arguments.iter().enumerate() {
                all.push((format!("named.{index}.arguments.{inner}.open"), open.all(), Some(Hole::Key)));
                all.push((format!("named.{index}.arguments.{inner}.close"), close.all(), None));
            }
        }
        all
    }
}

pub(crate) struct Wrapper {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub is_batch: bool,
}

pub(crate) struct Named {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub fillers: Vec<Template>,
    pub arguments: Vec<ArgumentTags>,
    pub quote: Option<String>,
}

pub(crate) struct ArgumentTags {
    pub open: Vec<Template>,
    pub close: Vec<Template>,
    pub value: Written,
}

pub(crate) enum Opening<'f> {
    Wrapper(&'f Wrapper),
    Named(&'f Named),
}

pub(crate) struct CallForms {
    wrappers: Vec<Wrapper>,
    named: Vec<Named>,
    /// The bytes with which a mark can start.
    starts: [bool; 256],
    pub name_keys: Vec<String>,
    pub argument_keys: Vec<String>,
    pub namespaces: Vec<String>,
}

impl CallForms {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let specs = || specs.iter().map(|spec| &spec.calls);
        let compiled = |marks: &[String]| marks.iter().map(|mark| Template::new(mark)).collect();
        let wrapper = |spec: &WrapperSpec| Wrapper {
            open: compiled(spec.open.all()),
            close: compiled(all_of(&spec.close)),
            is_batch: spec.batch,
        };
        let tags = |spec: &ArgumentSpec| ArgumentTags {
            open: compiled(spec.open.all()),
            close: compiled(spec.close.all()),
            value: spec.value,
        };
        let named = |spec: &NamedSpec| Named {
            open: compiled(spec.open.all()),
            close: compiled(all_of(&spec.close)),
            fillers: compiled(&spec.fillers),
            arguments: spec.arguments.iter().map(tags).collect(),
            quote: spec.quote.clone(),
        };
        let mut starts = [false; 256];
        let marks = specs().flat_map(CallsSpec::marks).flat_map(|(_, marks, _)| marks);
        marks.filter_map(|mark| mark.bytes().next()).for_each(|first| starts[usize::from(first)] = true);
        Self {
            wrappers: specs().flat_map(|spec| &spec.wrappers).map(wrapper).collect(),
            named: specs().flat_map(|spec| &spec.named).map(named).collect(),
            starts,
            name_keys: specs().flat_map(|spec| spec.name_keys.clone()).collect(),
            argument_keys: specs().flat_map(|spec| spec.argument_keys.clone()).collect(),
            namespaces: specs().flat_map(|spec| spec.namespaces.clone()).collect(),
        }
    }

    fn may_start(&self, text: &str, at: usize) -> bool {
        text.as_bytes().get(at).is_some_and(|first| self.starts[usize::from(*first)])
    }

    /// The longest mark at `at` that starts calls. Of two as long, the later entry's.
    pub fn opening<'t>(&self, text: &'t str, at: usize) -> Option<(Opening<'_>, Filled<'t>)> {
        self.may_start(text, at).then_some(())?;
        let wrappers = self.wrappers.iter().map(|form| (Opening::Wrapper(form), &form.open));
        let all = wrappers.chain(self.named.iter().map(|form| (Opening::Named(form), &form.open)));
        all.filter_map(|(form, open)| Some((form, longest(open, text, at)?)))
            .max_by_key(|(_, found)| found.end)
    }

    /// The end of the mark at `at` that closes a wrapper.
    pub fn wrapper_end(&self, text: &str, at: usize) -> Option<usize> {
        self.may_start(text, at).then_some(())?;
        self.wrappers.iter().find_map(|form| Some(longest(&form.close, text, at)?.end))
    }

    /// The end of the mark at `at` that belongs inside or after a call, or of the start of one that opens a call.
    pub fn remnant(&self, text: &str, at: usize) -> Option<usize> {
        self.may_start(text, at).then_some(())?;
        let is_markup = |head: &&str| !head.starts_with(char::is_alphanumeric);
        self.wrapper_end(text, at).or_else(|| {
            self.named.iter().find_map(|form| {
                let tags = form.arguments.iter().flat_map(|tags| [&tags.open, &tags.close]);
                let whole = tags.chain([&form.close]).find_map(|marks| Some(longest(marks, text, at)?.end));
                let mut heads = form.open.iter().map(Template::head).filter(is_markup);
                whole.or_else(|| Some(at + heads.find(|head| text[at..].starts_with(head))?.len()))
            })
        })
    }

    /// Whether more text could make `tail` a mark that starts calls.
    pub fn may_open(&self, tail: &str) -> bool {
        let wrappers = self.wrappers.iter().flat_map(|form| &form.open);
        let mut heads = wrappers.chain(self.named.iter().flat_map(|form| &form.open)).map(Template::head);
        !tail.starts_with(char::is_alphanumeric) && heads.any(|head| head.starts_with(tail))
    }
}
