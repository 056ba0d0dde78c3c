//! `wrap`: puts a value inside new containers.

use super::prelude::*;

struct Wrap(Vec<Step>);

pub(in crate::rules) fn compile(place: &str, _: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Wrap(parse_steps(place)?)))
}

impl Operation for Wrap {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        plan.budget.spend(self.0.len() * 2)?;
        plan.edit(hit.path, Edit::Wrap(&self.0));
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        vec![Target::in_match(self.0.clone())]
    }
}
