//! Python callables as the model, the runner and the clock.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::{Map, Value};

use super::convert::{deserialized, value_error};
use crate::model::Completion;
use crate::provider::Usage;
use crate::sandbox::{Run, Runner};
use crate::support::BoxError;
use crate::syntax::Vocabulary;
use crate::tree::Node;

pub(super) fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| value_error(format_args!("{seconds} is not a number of seconds")))
}

/// Its `usage` may be in any provider's words.
pub(super) fn completion(reply: &Bound<'_, PyAny>) -> PyResult<Completion> {
    let mut fields: Map<String, Value> = deserialized(reply)?;
    let usage = fields.shift_remove("usage").unwrap_or_default();
    let usage = Usage::read(&Node::borrowing(&usage), &Vocabulary::base().providers);
    Ok(Completion { usage, ..serde_json::from_value(fields.into()).map_err(value_error)? })
}

pub(super) fn model(callable: &Bound<'_, PyAny>) -> impl FnMut(&str) -> Result<Completion, BoxError> {
    move |prompt| {
        callable.py().check_signals()?;
        Ok(completion(&callable.call1((prompt,))?)?)
    }
}

/// The callable returns `None` for a run past its time limit, or else whether it passed, and its stderr.
pub(super) fn runner(callable: &Bound<'_, PyAny>) -> impl Runner {
    move |code: &str| -> Result<Run, BoxError> {
        Ok(match callable.call1((code,))?.extract::<Option<(bool, String)>>()? {
            Some((true, _)) => Run::Passed,
            Some((false, stderr)) => Run::Failed(stderr),
            None => Run::TimedOut,
        })
    }
}

/// Python's own sleep lets other threads run, and Ctrl-C through.
pub(super) fn clock(py: Python<'_>) -> impl FnMut(Duration) -> Result<(), BoxError> {
    move |wait| Ok(py.import("time")?.call_method1("sleep", (wait.as_secs_f64(),)).map(drop)?)
}

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Sandbox(crate::sandbox::Sandbox);

#[pymethods]
impl Sandbox {
    #[new]
    fn new(
        python: PathBuf,
        timeout: f64,
        memory_bytes: u64,
        unconfined: bool,
        project: Option<PathBuf>,
    ) -> PyResult<Self> {
        let sandbox = crate::sandbox::Sandbox::new(python)
            .timeout(seconds(timeout)?)
            .memory_bytes(memory_bytes)
            .unconfined(unconfined);
        Ok(Self(project.into_iter().fold(sandbox, crate::sandbox::Sandbox::project)))
    }

    fn run(&self, py: Python<'_>, code: &str) -> PyResult<Option<(bool, String)>> {
        let mut interrupt = Ok(());
        let run = py.detach(|| {
            self.0.clone().run_while(code, &[], &mut || {
                interrupt = Python::attach(|py| py.check_signals());
                interrupt.is_ok()
            })
        });
        interrupt?;
        Ok(match run.map_err(crate::report::error::Error::Runner)? {
            Run::Passed => Some((true, String::new())),
            Run::Failed(stderr) => Some((false, stderr)),
            Run::TimedOut => None,
        })
    }
}
