//! What most operations import.

pub(super) use std::sync::Arc;

pub(super) use schemars::JsonSchema;
pub(super) use serde::Deserialize;

pub(super) use super::{
    AllPlanned, CompiledOperation, Constant, Operation, Planned, Target, keep_key, must_be_true,
};
pub(super) use crate::rules::expression::Grammar;
pub(super) use crate::rules::jinja::Formula;
pub(super) use crate::rules::plan::editor::{Edit, Step, parse_steps};
pub(super) use crate::rules::plan::{Plan, Severity};
pub(super) use crate::rules::query::Hit;
pub(super) use crate::rules::query::prefilter::{Depth, RequiredKeys};
pub(super) use crate::rules::query::selection::Selection;
pub(super) use crate::rules::scope::Scope;
pub(super) use crate::rules::table::{Table, TableSpec};
pub(super) use crate::support::{At, Invalid, Strings};
pub(super) use crate::tree::{Data, Node};
