//! `compute`: replaces a value by the result of an expression.

use super::prelude::*;

struct Compute(Formula);

pub(in crate::rules) fn compile(expression: &str, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Compute(scope.expression(expression)?)))
}

impl Operation for Compute {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let value = plan.make(&self.0, hit)?;
        if value != *hit.node {
            plan.edit(hit.path, Edit::Replace(value));
        }
        Ok(())
    }
}
