//! One TOML file of a pack, and faults that point into it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue, Deserializer};

use super::format::{FORMAT, FileSpec, MANIFEST_KEYS};
use super::source::Location;
use crate::report::error::Fault;
use crate::rules::Invalid;
use crate::support::spelling::nearest;
use crate::support::text::{clip, line_end};

/// More would not be read, and each costs a pass over its file.
const MOST_FAULTS: usize = 100;

#[derive(Default)]
pub(crate) struct Faults(pub Vec<Fault>);

impl Faults {
    fn is_full(&self) -> bool {
        self.0.len() >= MOST_FAULTS
    }

    pub fn add_unplaced(&mut self, file: &dyn ToString, message: String) {
        self.0.push(Fault {
            file: file.to_string(),
            line: None,
            excerpt: format!("error: {message}"),
            message,
        });
    }

    pub fn add(&mut self, location: &Location, text: &str, span: Range<usize>, message: &str) {
        let start = text.floor_char_boundary(span.start);
        let end = text.floor_char_boundary(span.end.min(line_end(text, start))).max(start);
        let (file, message) = (location.to_string(), clip(message, 600).into_owned());
        let (title, label) = match message.split_once("; did you mean") {
            Some((title, near)) => (title, Some(format!("did you mean{near}"))),
            None => (&*message, None),
        };
        let snippet = Snippet::source(text)
            .path(&file)
            .annotation(AnnotationKind::Primary.span(start..end).label(label));
        let excerpt = Renderer::plain().render(&[Level::ERROR.primary_title(title).element(snippet)]);
        let line = Some(text[..start].matches('\n').count() + 1);
        self.0.push(Fault { file, line, message, excerpt });
    }

    pub fn add_on_line(&mut self, location: &Location, text: &str, line: usize, message: &str) {
        let start = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        self.add(location, text, start..text.len(), message);
    }

    pub(super) fn add_in(&mut self, file: &File, keys: &[&str], fault: impl Into<Invalid>) {
        let fault = fault.into();
        if !self.is_full() {
            let keys: Vec<_> = keys.iter().copied().chain(fault.keys.iter().map(String::as_str)).collect();
            self.add(&file.location, &file.text, file.span_of(&keys), &fault.message);
        }
    }
}

pub(super) struct File {
    pub location: Location,
    pub text: String,
    pub spec: FileSpec,
    /// 0 for the pack itself, 1 for the one that it extends, and so on.
    pub generation: usize,
    pub is_manifest: bool,
    /// The list items that were left out of `spec` as faulty, in rising order.
    skipped: Vec<(String, usize)>,
}

impl File {
    /// What is faulty is left out, so that the rest can still be checked.
    pub fn parse(
        location: Location,
        text: String,
        generation: usize,
        is_manifest: bool,
        faults: &mut Faults,
    ) -> Self {
        let mut file =
            Self { location, text, spec: FileSpec::default(), generation, is_manifest, skipped: Vec::new() };
        let mut report = |error: &toml::de::Error| {
            if !faults.is_full() {
                faults.add(
                    &file.location,
                    &file.text,
                    error.span().unwrap_or(0..0),
                    &with_hint(error.message()),
                );
            }
        };
        let table = match DeTable::parse(&file.text) {
            Ok(table) => table.into_inner(),
            Err(error) => {
                report(&error);
                return file;
            }
        };
        let version = table
            .get("format")
            .map(|format| format.get_ref().as_integer().map(|number| number.as_str().to_owned()));
        let misplaced: Vec<_> =
            MANIFEST_KEYS.iter().filter(|key| !is_manifest && table.contains_key(**key)).collect();
        if version.as_ref().is_some_and(|version| *version != Some(FORMAT.to_string())) {
            faults.add_in(
                &file,
                &["format"],
                format!("this rulemend reads `format = {FORMAT}`; a later format needs a later release"),
            );
            return file;
        }
        file.spec = deserialize(table).unwrap_or_else(|_| {
            let mut sound = DeTable::new();
            for (key, mut value) in DeTable::parse(&file.text).map(Spanned::into_inner).unwrap_or_default() {
                let mut is_sound = |value| {
                    deserialize(DeTable::from_iter([(key.clone(), value)])).inspect_err(&mut report).is_ok()
                };
                if let (DeValue::Array(items), "rule" | "error" | "guide") =
                    (value.get_mut(), key.get_ref().as_ref())
                {
                    for (index, item) in std::mem::replace(items, DeArray::new()).into_iter().enumerate() {
                        match is_sound(Spanned::new(
                            item.span(),
                            DeValue::Array([item.clone()].into_iter().collect()),
                        )) {
                            true => items.push(item),
                            false => file.skipped.push((key.get_ref().to_string(), index)),
                        }
                    }
                }
                if is_sound(value.clone()) {
                    sound.insert(key, value);
                }
            }
            deserialize(sound).unwrap_or_default()
        });
        if version.is_none() {
            faults.add_on_line(
                &file.location,
                &file.text,
                1,
                &format!("the file must start with `format = {FORMAT}`"),
            );
        }
        for key in misplaced {
            faults.add_in(
                &file,
                &[key],
                format!("`{key}` belongs in the manifest, not in a rule file that it includes"),
            );
        }
        file
    }

    /// The span of the value at `keys`, or of the nearest value above it that exists.
    fn span_of(&self, keys: &[&str]) -> Range<usize> {
        let Ok(table) = DeTable::parse(&self.text) else { return 0..0 };
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        let mut value = &root;
        for (level, key) in keys.iter().enumerate() {
            let skipped = self.skipped.iter().filter(|(list, _)| level == 1 && list == keys[0]);
            let index = key.parse().ok().map(|index: usize| {
                skipped.fold(index, |index, (_, gap)| index + usize::from(*gap <= index))
            });
            match value.get_ref().get(*key).or_else(|| value.get_ref().get(index?)) {
                Some(inner) => value = inner,
                None => break,
            }
        }
        value.span()
    }
}

fn deserialize(table: DeTable<'_>) -> Result<FileSpec, toml::de::Error> {
    FileSpec::deserialize(Deserializer::from(Spanned::new(0..0, table)))
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" around the nearest name.
pub(crate) fn with_hint(message: &str) -> String {
    let message = message.trim().replacen("unknown field", "unknown key", 1).replacen(
        "missing field",
        "missing key",
        1,
    );
    let message = message.replacen("unknown variant", "unknown value", 1);
    let mut names = message.split('`').skip(1).step_by(2);
    match (names.next(), message.split_once(", expected")) {
        (Some(unknown), Some((head, _))) if message.starts_with("unknown") => nearest(unknown, names)
            .map_or_else(|| message.clone(), |near| format!("{head}; did you mean `{near}`?")),
        _ => message,
    }
}
