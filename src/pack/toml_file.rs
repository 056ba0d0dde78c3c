//! Parses one TOML file of a pack.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue, Deserializer};

use super::files::{Files, Location};
use super::format::{FORMAT, FileSpec, MANIFEST_KEYS};
use crate::support::fault::{Faults, with_hint};
use crate::support::rule_file::RuleFile;

pub(super) struct File {
    pub location: Location,
    pub source: RuleFile,
    pub spec: FileSpec,
}

impl File {
    pub fn parse(
        files: &Files<'_>,
        location: Location,
        text: String,
        generation: usize,
        is_manifest: bool,
        faults: &mut Faults,
    ) -> Self {
        let mut source =
            RuleFile { name: files.name(&location), text, generation, is_manifest, skipped: Vec::new() };
        let spec = FileSpec::parse(&mut source, faults);
        Self { location, source, spec }
    }
}

impl FileSpec {
    /// What is faulty is left out, so that the rest can still be checked.
    fn parse(file: &mut RuleFile, faults: &mut Faults) -> Self {
        let mut report = |error: &toml::de::Error| {
            if !faults.is_full() {
                faults.add(&file.name, &file.text, error.span().unwrap_or(0..0), &with_hint(error.message()));
            }
        };
        let table = match DeTable::parse(&file.text) {
            Ok(table) => table.into_inner(),
            Err(error) => {
                report(&error);
                return Self::default();
            }
        };
        let version = table
            .get("format")
            .map(|format| format.get_ref().as_integer().map(|number| number.as_str().to_owned()));
        let misplaced: Vec<_> =
            MANIFEST_KEYS.iter().filter(|key| !file.is_manifest && table.contains_key(**key)).collect();
        if version.as_ref().is_some_and(|version| *version != Some(FORMAT.to_string())) {
            faults.add_in(
                file,
                &["format"],
                format!("this rulemend reads `format = {FORMAT}`; a later format needs a later release"),
            );
            return Self::default();
        }
        let spec = deserialize(table).unwrap_or_else(|_| {
            let mut sound = DeTable::new();
            for (key, mut value) in DeTable::parse(&file.text).map(Spanned::into_inner).unwrap_or_default() {
                let mut is_sound = |value| {
                    deserialize(DeTable::from_iter([(key.clone(), value)])).inspect_err(&mut report).is_ok()
                };
                if let (DeValue::Array(items), "rule" | "error" | "guide" | "vocabulary") =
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
                &file.name,
                &file.text,
                1,
                &format!("the file must start with `format = {FORMAT}`"),
            );
        }
        for key in misplaced {
            faults.add_in(
                file,
                &[key],
                format!("`{key}` belongs in the manifest, not in a rule file that it includes"),
            );
        }
        spec
    }
}

fn deserialize(table: DeTable<'_>) -> Result<FileSpec, toml::de::Error> {
    FileSpec::deserialize(Deserializer::from(Spanned::new(0..0, table)))
}
