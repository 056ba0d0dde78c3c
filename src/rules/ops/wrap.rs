//! `wrap`: puts a value inside new containers.

use super::{CompiledOperation, Edit, Hit, Operation, Plan, Planned};
use crate::rules::plan::editor::{Step, parse_steps};
use crate::rules::scope::Scope;

struct Wrap(Vec<Step>);

pub(in crate::rules) fn compile(place: &str, _: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Wrap(parse_steps(place)?)))
}

impl Operation for Wrap {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        plan.budget.spend(self.0.len() * 2)?;
        plan.edits.push(Edit::Wrap { path: hit.path.into(), steps: &self.0 });
        Ok(())
    }

    fn may_deepen(&self) -> bool {
        true
    }
}
