//! `remove`: drops a value.

use super::prelude::*;

struct Remove;

pub(in crate::rules) fn compile(flag: &bool, _: &mut Scope) -> CompiledOperation {
    must_be_true(*flag)?;
    Ok(Box::new(Remove))
}

impl Operation for Remove {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        if hit.path.is_empty() {
            return Err("it would remove the whole document".into());
        }
        plan.edit(hit.path, Edit::Remove);
        Ok(())
    }
}
