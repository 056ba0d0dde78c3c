//! `to_list`: turns an object into the list of its values.

pub(crate) use super::hoist::Spec;
use super::prelude::*;

struct ToList {
    key_as: Option<String>,
}

pub(in crate::rules) fn compile(spec: &Spec, _: &mut Scope) -> CompiledOperation {
    Ok(Box::new(ToList { key_as: spec.key_as()? }))
}

impl Operation for ToList {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        let can_keep_keys = || node.children().all(|(_, value)| value.as_object().is_some());
        node.as_object().is_some() && (self.key_as.is_none() || can_keep_keys())
    }

    fn needs(&self) -> String {
        if self.key_as.is_some() { "an object of objects" } else { "an object" }.into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        for (position, (key, value)) in hit.node.children().enumerate() {
            if let (Some(key), Some(key_as)) = (key, &self.key_as) {
                plan.edit(hit.path_to_child(position), keep_key(key, value, key_as));
            }
        }
        plan.edit(hit.path, Edit::Regroup(vec![&[Step::Append]; hit.node.child_count()]));
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        self.key_as.iter().map(|key| Target::in_match([Step::Append, Step::Key(key.clone())])).collect()
    }
}
