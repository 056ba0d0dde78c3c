//! What `lint` finds in a pack's prompts, and in the text of its files.

use itertools::{Itertools, chain};

use super::toml_file::File;
use crate::code::{self, CodePack, Language};
use crate::document;
use crate::support::spelling::hint;
use crate::support::template::{self, Read, is_template};
use crate::support::{Faults, Invalid};

const LOOP_ATTRIBUTES: &[&str] = &[
    "index",
    "index0",
    "revindex",
    "revindex0",
    "first",
    "last",
    "length",
    "depth",
    "depth0",
    "previtem",
    "nextitem",
    "cycle",
    "changed",
];

/// A template under `[prompts]`.
pub(super) struct PromptFile<'f> {
    pub name: &'f str,
    pub manifest: &'f File,
    /// As messages name it.
    pub file: String,
    pub text: String,
}

pub(super) fn check_prompts(prompts: &[PromptFile<'_>], code: &CodePack, faults: &mut Faults) {
    let guides = code.errors.entries().iter().filter_map(|entry| entry.spec.guide.as_deref());
    let guides = chain!(guides, code.guides.iter().map(|entry| &*entry.spec.guide));
    let in_languages = chain!(["analysis", "patch"], guides).flat_map(|name| {
        chain!([name.to_owned()], Language::ALL.map(|language| format!("{name}-{}", language.code())))
    });
    let known: Vec<_> = chain!(document::prompts::NAMES.map(String::from), in_languages).unique().collect();
    let included: Vec<_> = prompts.iter().flat_map(|prompt| template::included(&prompt.text)).collect();
    let captures: Vec<_> =
        code.errors.entries().iter().flat_map(|entry| entry.capture_names()).unique().collect();
    for prompt in prompts.iter().filter(|prompt| prompt.manifest.source.generation == 0) {
        let name = prompt.name;
        if !chain!(&known, &included).contains(&name.to_owned()) {
            let (all, near) = (known.join(", "), hint(name, known.iter().map(String::as_str)));
            let message = format!("nothing uses a prompt named `{name}`; the prompts are {all}{near}");
            faults.add_in(&prompt.manifest.source, &["prompts"], Invalid::about(name, message));
        }
        let wrong = template::reads(&prompt.text)
            .into_iter()
            .filter_map(|read| Some((read.line, attribute_fault(&read, &captures)?)));
        wrong
            .unique()
            .for_each(|(line, message)| faults.add_on_line(&prompt.file, &prompt.text, line, &message));
    }
}

fn attribute_fault(Read { variable, steps, .. }: &Read, captures: &[&str]) -> Option<String> {
    let is_name = |step: &&Option<String>| step.as_ref().is_some_and(|step| step.parse::<i64>().is_err());
    let (at, name) = steps.iter().find_position(is_name)?;
    let (name, of_items) = (
        name.as_deref()?,
        document::prompts::item_attributes(variable).or(code::prompts::item_attributes(variable)),
    );
    let (subject, attributes) = match (variable.as_str(), of_items) {
        ("schema" | "self", _) => return None,
        ("loop", _) => ("`loop`".into(), LOOP_ATTRIBUTES),
        ("captures", _) if !captures.contains(&name) => {
            return Some(format!(
                "no error pattern has a group `{name}`{}",
                hint(name, captures.iter().copied())
            ));
        }
        ("captures", _) => return None,
        (_, Some(attributes)) if at > 0 => (format!("an item of `{variable}`"), attributes),
        (_, Some(_)) => return Some(format!("`{variable}` is a list, and has no attribute `{name}`")),
        _ => return Some(format!("`{variable}` has no attribute `{name}`; to change text, use a filter")),
    };
    let (all, near) = (attributes.join(", "), hint(name, attributes.iter().copied()));
    (!attributes.contains(&name)).then(|| format!("{subject} has no attribute `{name}`; it has {all}{near}"))
}

/// Finds a template in a place that takes only plain text.
pub(super) fn check_plain_text(File { source, .. }: &File, faults: &mut Faults) {
    for (keys, text, span) in source.strings().into_iter().filter(|(_, text, _)| is_template(text)) {
        let advice = match keys.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["rule", _, "replace", "with"] => "use `template` in place of `with`",
            ["rule", _, "map", ..] | ["tables", ..] => "to work a value out, use `compute`",
            ["rule", _, "set" | "default", _, _, ..] => {
                "only a value directly under the key may be a template"
            }
            ["rule", _, "rename" | "wrap" | "move" | "hoist" | "to_list", ..]
            | ["rule", _, "route", _, "to"] => "a key is always plain text",
            ["guide", _, "text" | "text_zh"] | ["error", _, "report_as"] => {
                "put it in `strategy`, or in a prompt"
            }
            // Python has such braces too, but without the space.
            ["error", _, "example"] if text.contains("{{ ") => "put it in `strategy`",
            _ => continue,
        };
        let message =
            format!("{text:?} is not read as a template here, and would be copied as it is; {advice}");
        faults.add(&source.name, &source.text, span, &message);
    }
}
