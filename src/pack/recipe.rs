//! What a pack is built from.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Pack;
use super::assemble::assemble;
use super::source::{Files, Location};
use crate::report::error::Error;
use crate::support::fault::Faults;

/// How to build a pack.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub manifest: Option<Location>,
    /// In place of the manifest's schema.
    pub schema: Option<SchemaSource>,
    /// Over the manifest's limits.
    pub limits: IndexMap<String, u64>,
    /// A rule file to try on top of the pack.
    pub more_rules: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum SchemaSource {
    Value(Value),
    File(Location),
}

impl Recipe {
    pub fn of_pack(pack: &Path) -> Result<Self, Error> {
        let manifest = Location::of_pack(pack, None).map_err(|why| {
            let mut faults = Faults::default();
            faults.add_unplaced(&pack.display(), why);
            Error::Pack(faults.0)
        })?;
        Ok(Self { manifest: Some(manifest), ..Self::default() })
    }

    pub fn load(self) -> Result<Pack, Error> {
        assemble(self, Files::default(), false).map(Pack::new)
    }

    pub fn lint(self) -> Result<Pack, Error> {
        assemble(self, Files::default(), true).map(Pack::new)
    }

    pub fn name(&self) -> String {
        let stem = self.manifest.as_ref().and_then(|manifest| manifest.path().file_stem());
        stem.map_or("schema".into(), |stem| stem.to_string_lossy().into())
    }
}
