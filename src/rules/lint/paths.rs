//! Checks the paths that a rule reads against the schema.
//!
//! A repair is for documents that are wrong, so a key that the schema lacks is no fault in itself.

use itertools::{Itertools, chain};

use super::places::{Stray, follow, written as path_text};
use super::{Linter, Written};
use crate::rules::plan::editor::Step;
use crate::rules::query::Query;
use crate::rules::query::steps::{Path, PathStep};
use crate::schema::{Cursor, Schema};
use crate::support::Faults;
use crate::support::spelling::{alike, hint};
use crate::support::template::{Read, reads};

/// The plain keywords of JSON Schema that a rule is likely to read.
const KEYWORDS: [&str; 14] = [
    "type",
    "enum",
    "const",
    "default",
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// The strays of some paths. One is left out if another of the paths has the same key at that step.
fn strays<'p, 's>(schema: &'s Schema, paths: &'p [Path]) -> Vec<Stray<'p, 's>> {
    let outcomes: Vec<_> = paths.iter().map(|path| (path, follow(schema, path).err())).collect();
    let is_taken = |stray: &Stray<'_, '_>, own: &Path| {
        let index = stray.way.len();
        let passes =
            |other: &Option<Stray<'_, '_>>| other.as_ref().is_none_or(|other| other.way.len() > index);
        outcomes.iter().any(|(path, other)| passes(other) && path.get(index) == own.get(index))
    };
    let is_kept: Vec<_> =
        outcomes.iter().map(|(path, stray)| stray.as_ref().is_some_and(|it| !is_taken(it, path))).collect();
    let kept =
        outcomes.into_iter().zip(is_kept).filter_map(|((_, stray), is_kept)| stray.filter(|_| is_kept));
    kept.unique_by(|stray| stray.key).collect()
}

fn with_advice(stray: &Stray<'_, '_>) -> String {
    let described = stray.describe();
    let (fault, hint) = described.split_at(described.find("; did you mean").unwrap_or(described.len()));
    format!("{fault} (if replies do have it, add an example to the rule){hint}")
}

impl Linter<'_, '_> {
    /// Finds a rule that is meant for the items of a list or the values of a map, but selects the container.
    pub(super) fn check_depth(&self, written: &Written<'_, '_>, schema: &Schema, faults: &mut Faults) {
        let (rule, targets) = (written.rule, written.rule.operation.targets());
        let is_meant = |place: &Cursor<'_>| match rule.keyword {
            "map" => place.options().is_some(),
            _ => place
                .fields()
                .any(|field| targets.iter().any(|target| target.steps == [Step::Key(field.into())])),
        };
        let is_one_short = |path: &Path| {
            let is_container = |place: &Cursor<'_>| {
                place.fields().next().is_none() && !is_meant(place) && place.children().iter().any(is_meant)
            };
            follow(schema, path).is_ok_and(|places| places.iter().all(is_container))
        };
        let places = written.places();
        let is_plain = matches!(rule.keyword, "rename" | "map" | "set" | "default")
            && rule.when.count() == 0
            && rule.examples.is_empty();
        if let Some(first) = places.first().filter(|_| is_plain && places.iter().all(is_one_short)) {
            let path = path_text(first);
            let message = format!(
                "rule `{}` selects `{path}` itself, not what is in it; did you mean `{path}[*]`?",
                rule.id
            );
            faults.add_in(written.entry.file, &["rule", &written.entry.index, "select"], message);
        }
    }

    pub(super) fn check_paths(&self, written: &Written<'_, '_>, schema: &Schema, faults: &mut Faults) {
        let (rule, places) = (written.rule, written.places());
        let is_all_astray = places.iter().all(|place| follow(schema, place).is_err());
        let verdict = if written.is_check() { "checks nothing" } else { "finds nothing" };
        for stray in strays(schema, &places).iter().filter(|stray| self.is_off(written, stray, is_all_astray))
        {
            let message = format!("rule `{}` {verdict} there: {}", rule.id, with_advice(stray));
            self.report(written, "select", stray.key.or(stray.holder()).unwrap_or_default(), message, faults);
        }
        // A repair's tests are there to find wrong keys, but a check's are about a document that has been repaired.
        let tested =
            chain!(rule.select.queries().flat_map(Query::tested_paths), rule.when.tested_paths(&places));
        let tested = chain!(tested, rule.unless.tested_paths(&places)).filter(|_| written.is_check());
        let selections =
            chain!(rule.bindings.iter().map(|binding| &binding.select), rule.operation.selection());
        let others = selections.flat_map(|select| select.queries()).flat_map(Query::paths);
        let reads = written.reads();
        let read = chain!(tested, others, reads.iter().flat_map(|read| paths_read(read, written, &places)));
        for stray in strays(schema, &read.collect::<Vec<_>>()) {
            let Some(key) = stray.key.filter(|_| stray.near.is_some() || stray.is_key_of_items) else {
                continue;
            };
            // A check may list a wrong key that the pack knows beside the right one.
            let may_be_source = !written.is_check() || self.taken.get(key).is_some();
            let is_source = may_be_source && stray.near.is_some_and(|near| written.mentions(near));
            if !is_source
                && !self.is_expected(written, key)
                && !places.iter().flatten().contains(&PathStep::Key(key.into()))
            {
                let message =
                    format!("rule `{}` reads a value that is not there: {}", rule.id, with_advice(&stray));
                self.report(written, "select", key, message, faults);
            }
        }
    }

    /// Whether the pack shows that documents do have this key.
    fn is_expected(&self, written: &Written<'_, '_>, key: &str) -> bool {
        self.is_taken_by_another(written, key) && !written.is_check() || written.shows(key)
    }

    fn is_off(&self, written: &Written<'_, '_>, stray: &Stray<'_, '_>, is_all_astray: bool) -> bool {
        let rule = written.rule;
        if stray.is_key_of_items {
            return written.rule.examples.is_empty();
        }
        if stray.key.is_some_and(|key| self.is_expected(written, key)) {
            return false;
        }
        let is_reshaped = || stray.holder().is_some_and(|key| self.reshaped.get(key).is_some());
        let only_forbids = matches!(rule.keyword, "reject" | "doubt" | "warn")
            && !rule.when.reads_value()
            && !rule.unless.reads_value();
        match (stray.is_last, stray.near) {
            (true, _) if written.takes_match() => false,
            (true, near) if only_forbids => near.is_some_and(|near| !written.mentions(near)),
            // Models invent wrappers whose names are like a field's, so here only a plain typo counts.
            (_, near) if written.takes_match() => {
                let is_typo = |(key, near)| alike(key, near) || strsim::damerau_levenshtein(key, near) <= 2;
                stray.is_near_a_container && stray.key.zip(near).is_some_and(is_typo)
            }
            (_, Some(_)) => true,
            _ if written.is_check() && !stray.fields.is_empty() && stray.key.is_some() => {
                stray.is_forbidden || is_all_astray
            }
            _ => stray.is_forbidden && !is_reshaped() && rule.examples.is_empty(),
        }
    }

    /// The attributes of `captures` and `schema`, which are not in the document.
    pub(super) fn check_attributes(&self, written: &Written<'_, '_>, faults: &mut Faults) {
        let rule = written.rule;
        let patterns: Vec<_> = chain!(rule.when.pattern(), rule.operation.pattern()).collect();
        let numbers =
            patterns.iter().flat_map(|pattern| 0..pattern.captures_len()).map(|number| number.to_string());
        let names = patterns.iter().flat_map(|pattern| pattern.capture_names().flatten()).map(String::from);
        let groups: Vec<_> = chain!(numbers, names).unique().collect();
        for Read { variable, steps, .. } in
            written.reads().iter().unique_by(|read| (&read.variable, read.steps.first()))
        {
            let Some(Some(name)) = steps.first() else { continue };
            let near = hint(
                name,
                if variable == "schema" {
                    KEYWORDS.into()
                } else {
                    groups.iter().map(String::as_str).collect::<Vec<_>>()
                },
            );
            let message = match variable.as_str() {
                "captures" if !groups.contains(name) => {
                    format!("the pattern has no group `{name}`; its groups are {}{near}", groups.join(", "))
                }
                "schema" if !near.is_empty() && !KEYWORDS.contains(&&**name) && !self.is_keyword(name) => {
                    format!("the schema has no keyword `{name}`{near}")
                }
                _ => continue,
            };
            let subscript = format!("{variable}[{name}]");
            let word = if name.parse::<usize>().is_ok() { &subscript } else { name };
            self.report(written, rule.keyword, word, message, faults);
        }
    }

    fn is_keyword(&self, name: &str) -> bool {
        self.schema.is_some_and(|schema| schema.source().to_string().contains(&format!("\"{name}\":")))
    }
}

/// The places in the document that a template's variable and its attributes stand for.
fn paths_read(read: &Read, written: &Written<'_, '_>, places: &[Path]) -> Vec<Path> {
    let starts: Vec<&[PathStep]> = match read.variable.as_str() {
        "root" => vec![&[]],
        // The tests of a route are about the items of the match.
        _ if written.rule.keyword == "route" => Vec::new(),
        "value" => places.iter().map(Vec::as_slice).collect(),
        "parent" => places.iter().filter_map(|place| Some(place.split_last()?.1)).collect(),
        _ => Vec::new(),
    };
    let steps = read.steps.iter().map(|step| match step {
        Some(key) if key.parse::<i64>().is_err() => PathStep::Key(key.clone()),
        _ => PathStep::Any,
    });
    starts.into_iter().map(|start| chain!(start.iter().cloned(), steps.clone()).collect()).collect()
}

impl Written<'_, '_> {
    fn reads(&self) -> Vec<Read> {
        self.rule.templates.iter().flat_map(|template| reads(template)).collect()
    }

    /// Whether an example has `key`, which proves that the rule is meant for it.
    pub(super) fn shows(&self, key: &str) -> bool {
        let words = self.rule.examples.iter().filter(|example| example.fires);
        let mut texts = words.flat_map(|example| chain!([&example.input], &example.gives));
        texts.any(|text| {
            text.split(|c: char| "\"'{}[],:\n".contains(c))
                .any(|word| alike(word.trim_start_matches([' ', '-']), key))
        })
    }

    /// Whether the rule itself has the word, outside its explanations.
    fn mentions(&self, word: &str) -> bool {
        self.entry.file.span_of_word(&["rule", &self.entry.index], word).is_some()
    }
}
