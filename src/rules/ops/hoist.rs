//! `hoist`: moves the members of an object into the object that holds it.

use super::prelude::*;

/// `true`, or `{ key_as = "name" }` to keep the key that would be lost as a member.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected `true` or `{ key_as = \"…\" }`")]
#[schemars(rename = "DropOrKeepKey")]
pub(crate) enum Spec {
    DropKey(bool),
    KeepKey { key_as: String },
}

impl Spec {
    pub(super) fn key_as(&self) -> Result<Option<String>, Invalid> {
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
    fn may_apply(&self, Hit { node, key, .. }: Hit<'_, '_>) -> bool {
        key.is_some() && node.as_object().is_some()
    }

    fn needs(&self) -> String {
        "an object that has a key of its own".into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        if let (Some(key), Some(key_as)) = (hit.key, &self.key_as) {
            plan.edit(hit.path, keep_key(key, hit.node, key_as));
        }
        plan.edit(hit.path, Edit::Move { base: hit.path.len() - 1, steps: Vec::new().into() });
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        self.key_as
            .iter()
            .map(|key| Target { levels_up: Some(1), ..Target::in_match([Step::Key(key.clone())]) })
            .collect()
    }
}
