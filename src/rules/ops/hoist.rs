//! `hoist`: moves the members of an object into the object that holds it.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CompiledOperation, Edit, Hit, Operation, Plan, Planned, keep_key, must_be_true};
use crate::rules::scope::Scope;

/// `true`, or `{ key_as = "name" }` to keep the key that would be lost as a member.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected `true` or `{ key_as = \"…\" }`")]
#[schemars(rename = "DropOrKeepKey")]
pub(crate) enum Spec {
    DropKey(bool),
    KeepKey { key_as: String },
}

impl Spec {
    pub(super) fn key_as(&self) -> Result<Option<String>, super::Invalid> {
        match self {
            Self::DropKey(flag) => must_be_true(*flag).map(|()| None),
            Self::KeepKey { key_as } => Ok(Some(key_as.clone())),
        }
    }
}

struct Hoist {
    key_as: Option<String>,
}

pub(in crate::rules) fn compile(spec: &Spec, _: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Hoist { key_as: spec.key_as()? }))
}

impl Operation for Hoist {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_object().is_some()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        if let Some(key) = hit.key {
            plan.edits.extend(
                self.key_as.as_ref().map(|key_as| keep_key(hit.path.into(), (key, hit.node), key_as)),
            );
            plan.edits.push(Edit::Move {
                path: hit.path.into(),
                base: hit.path.len() - 1,
                steps: Cow::Borrowed(&[]),
            });
        }
        Ok(())
    }
}
