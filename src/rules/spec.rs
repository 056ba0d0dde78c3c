//! The engine's part of a pack, as it is written.

use indexmap::IndexMap;
use serde_json::Value;

use super::expression::GrammarsSpec;
use super::rule::RuleSpec;
use crate::support::{Entry, Section, Strings};

pub(crate) type TablesSpec = IndexMap<String, IndexMap<String, Value>>;
pub(crate) type SelectorsSpec = IndexMap<String, Strings>;

/// The engine's sections of a pack's files, those of extended packs first.
pub(crate) struct EngineSpec<'f> {
    pub tables: Vec<Section<'f, TablesSpec>>,
    pub selectors: Vec<Section<'f, SelectorsSpec>>,
    pub grammars: Vec<Section<'f, GrammarsSpec>>,
    pub default_phase: Option<Section<'f, String>>,
    pub rules: Vec<Entry<'f, RuleSpec>>,
}
