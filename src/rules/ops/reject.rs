//! `reject`, `doubt` and `warn`: raise a message at each match.

use super::{CompiledOperation, Hit, Operation, Plan, Planned};
use crate::rules::jinja::Formula;
use crate::rules::plan::Severity;
use crate::rules::scope::Scope;

struct Reject {
    message: Formula,
    severity: Severity,
}

pub(in crate::rules) fn compile(message: &str, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Reject { message: scope.text(message, &[])?, severity: Severity::Problem }))
}

pub(in crate::rules) fn compile_doubt(message: &str, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Reject { message: scope.text(message, &[])?, severity: Severity::Doubt }))
}

pub(in crate::rules) fn compile_warning(message: &str, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(Reject { message: scope.text(message, &[])?, severity: Severity::Warning }))
}

impl Operation for Reject {
    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        plan.raise(self.severity, hit, |plan| plan.render(&self.message, hit))
    }

    fn may_doubt(&self) -> bool {
        self.severity == Severity::Doubt
    }

    fn is_check(&self) -> bool {
        true
    }
}
