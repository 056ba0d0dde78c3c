//! The failure of a model, with what the loop had done by then.

use std::any::Any;
use std::fmt;

use super::generate::GenerateReport;
use crate::report::Error;
use crate::support::BoxError;

/// It reads as its cause. The report may hold secrets, so it is never printed.
#[derive(thiserror::Error)]
#[error("{cause}")]
pub(super) struct BrokenOff {
    #[source]
    cause: BoxError,
    report: Box<dyn Any + Send + Sync>,
}

impl fmt::Debug for BrokenOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl BrokenOff {
    pub(super) fn error(cause: BoxError, report: impl Any + Send + Sync) -> Error {
        Error::Model(Box::new(Self { cause, report: Box::new(report) }))
    }
}

impl Error {
    fn report<R: Any>(&self) -> Option<&R> {
        let Self::Model(cause) = self else { return None };
        cause.downcast_ref::<BrokenOff>()?.report.downcast_ref()
    }

    /// The model's own error, without the report.
    #[cfg(feature = "python")]
    pub(crate) fn without_report(self) -> Self {
        let Self::Model(cause) = self else { return self };
        Self::Model(cause.downcast::<BrokenOff>().map_or_else(|other| other, |broken_off| broken_off.cause))
    }

    /// If the model failed in the document loop: the attempts before that, and their usage.
    pub fn generate_report(&self) -> Option<&GenerateReport> {
        self.report()
    }

    /// The same for the code loop.
    #[cfg(feature = "refine")]
    pub fn refine_report(&self) -> Option<&super::refine::RefineReport> {
        self.report()
    }
}
