//! A pack, and the set-up that parsers and toolsets share.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen::prelude::*;

use super::convert::{Result, from_json};
use crate::Policy;

#[wasm_bindgen]
pub struct Pack(pub(super) crate::Pack);

#[wasm_bindgen]
impl Pack {
    /// `manifest` is a bundled pack's name, or a path among `files`. With none, the pack is empty.
    #[wasm_bindgen(constructor)]
    pub fn new(manifest: Option<String>, files: &str) -> Result<Self> {
        let Some(manifest) = manifest else {
            return Ok(Self(crate::Pack::open(None, None, &IndexMap::new())?));
        };
        Ok(Self(crate::Pack::from_files(manifest, from_json::<IndexMap<String, String>>(files)?)?))
    }
}

#[derive(Deserialize)]
pub(super) struct Setup {
    pub schema: Option<Value>,
    pub tools: Option<Value>,
    pub policy: Policy,
    limits: IndexMap<String, u64>,
}

impl Setup {
    pub fn limited(&self, pack: &Pack) -> Result<crate::Pack> {
        Ok(self
            .limits
            .iter()
            .try_fold(pack.0.clone(), |pack, (name, value)| pack.with_limit(name, *value))?)
    }

    pub fn parser(&mut self, pack: &Pack) -> Result<crate::Parser> {
        let pack = self.limited(pack)?;
        let pack = self.schema.take().map_or(Ok(pack.clone()), |schema| pack.with_schema(schema))?;
        Ok(pack.parser()?.policy(self.policy.clone())?)
    }

    pub fn toolset(&self, pack: &Pack) -> Result<crate::Toolset> {
        Ok(self
            .limited(pack)?
            .toolset(self.tools.as_ref().unwrap_or_default())?
            .policy(self.policy.clone())?)
    }
}
