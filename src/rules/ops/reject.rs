//! `reject` and `warn`: say something about each match.

use super::{Compiled, Hit, Operation, Plan, Planned};
use crate::rules::expr::Formula;
use crate::rules::plan::Severity;
use crate::rules::scope::Scope;

struct Remark {
    message: Formula,
    severity: Severity,
}

pub(in crate::rules) fn compile(message: &str, scope: &mut Scope) -> Compiled {
    Ok(Box::new(Remark { message: scope.text(message, &[])?, severity: Severity::Problem }))
}

pub(in crate::rules) fn compile_warning(message: &str, scope: &mut Scope) -> Compiled {
    Ok(Box::new(Remark { message: scope.text(message, &[])?, severity: Severity::Warning }))
}

impl Operation for Remark {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        plan.remark(self.severity, hit, |plan| plan.render(&self.message, hit))
    }

    fn is_check(&self) -> bool {
        true
    }
}
