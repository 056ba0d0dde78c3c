//! `merge`: turns a list of objects into one object.

use super::prelude::*;

struct Merge;

pub(in crate::rules) fn compile(flag: &bool, _: &mut Scope) -> CompiledOperation {
    must_be_true(*flag)?;
    Ok(Box::new(Merge))
}

impl Operation for Merge {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_list().is_some_and(|items| items.iter().all(|item| item.as_object().is_some()))
    }

    fn needs(&self) -> String {
        "a list of objects".into()
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        plan.edit(hit.path, Edit::Regroup(vec![&[]; hit.node.child_count()]));
        Ok(())
    }
}
