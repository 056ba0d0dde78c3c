//! The loop for code, with Python callables as the model, the runner and the clock.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;

use super::convert::{deserialized, serialized};
use super::dialogue::{completion, seconds};
use super::history::RecordedRun;
use crate::host::history::AttemptRow;
use crate::{BoxError, Completion, Error, Isolation, Language, Pack, Project, Refine, Run, Runner};

#[pyfunction]
pub(super) fn refine<'py>(
    pack: &super::pack::Pack,
    job: &Bound<'py, PyAny>,
    model: Option<Bound<'py, PyAny>>,
    runner: Bound<'py, PyAny>,
    sandbox: Option<Bound<'py, Sandbox>>,
    record: &RecordedRun,
) -> PyResult<(Bound<'py, PyAny>, Option<PyErr>)> {
    let (py, given) = (job.py(), deserialized::<RefineJob>(job)?);
    let job = given.on(&pack.0)?.clock(clock(py));
    let job = job.on_attempt(|attempt| Ok(record.add(py, &AttemptRow::of_patch(attempt))?));
    let mut runner = CallersRunner { callable: runner, sandbox };
    let report = match &model {
        Some(model) => job.run(&mut as_model(model), &mut runner),
        None => job.run_without_model(&mut runner),
    };
    let broken_off = report.as_ref().err().and_then(crate::Error::refine_report).cloned();
    match (report, broken_off) {
        (Err(error), Some(report)) => Ok((serialized(py, &report)?, Some(error.without_report().into()))),
        (report, _) => Ok((serialized(py, &report?)?, None)),
    }
}

fn as_model(callable: &Bound<'_, PyAny>) -> impl FnMut(&str) -> Result<Completion, BoxError> {
    move |prompt| {
        callable.py().check_signals()?;
        Ok(completion(&callable.call1((prompt,))?)?)
    }
}

/// A caller's runner. The sandbox, if that is what it calls, also knows the project and what it withholds.
struct CallersRunner<'py> {
    /// It returns `None` for a run past its time limit, or else whether it passed, and its stderr.
    callable: Bound<'py, PyAny>,
    sandbox: Option<Bound<'py, Sandbox>>,
}

impl Runner for CallersRunner<'_> {
    fn run(&mut self, code: &str) -> Result<Run, BoxError> {
        Ok(match self.callable.call1((code,))?.extract::<Option<(bool, String)>>()? {
            Some((true, _)) => Run::Passed,
            Some((false, stderr)) => Run::Failed(stderr),
            None => Run::TimedOut,
        })
    }

    fn run_with(&mut self, code: &str, variables: &[String]) -> Result<Run, BoxError> {
        match &self.sandbox {
            Some(sandbox) => Ok(sandbox.get().run_with(sandbox.py(), code, variables)?),
            None => self.run(code),
        }
    }

    fn files(&self) -> Result<Project, BoxError> {
        self.sandbox.as_ref().map_or(Ok(Project::default()), |sandbox| sandbox.get().0.files())
    }

    fn isolation(&self) -> Isolation {
        self.sandbox.as_ref().map(|sandbox| sandbox.get().0.isolation()).unwrap_or_default()
    }
}

/// The arguments of `rulemend.refine` that are plain data.
#[derive(serde::Deserialize)]
struct RefineJob {
    task: String,
    code: Option<String>,
    stderr: Option<String>,
    files: Vec<String>,
    tests: Vec<String>,
    allow: Vec<String>,
    analysis: Option<bool>,
    lang: Language,
    max_attempts: u32,
    backoff: f64,
}

impl RefineJob {
    fn on(&self, pack: &Pack) -> PyResult<Refine<'_>> {
        let mut job = match &self.code {
            Some(code) => pack.refine(&self.task, code),
            None => pack.refine_project(&self.task, &self.tests),
        };
        if self.code.is_none() || !self.files.is_empty() {
            job = job.files(&self.files).tests(&self.tests);
        }
        job = self.stderr.iter().fold(job, |job, stderr| job.stderr(stderr));
        job = self.analysis.into_iter().fold(job, Refine::analysis);
        job = job.allow(&self.allow).language(self.lang);
        Ok(job.max_attempts(self.max_attempts).backoff(seconds(self.backoff)?))
    }
}

/// Python's own sleep lets other threads run, and Ctrl-C through.
fn clock(py: Python<'_>) -> impl FnMut(Duration) -> Result<(), BoxError> {
    move |wait| Ok(py.import("time")?.call_method1("sleep", (wait.as_secs_f64(),)).map(drop)?)
}

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Sandbox(crate::Sandbox);

#[pymethods]
impl Sandbox {
    #[new]
    fn new(
        python: PathBuf,
        timeout: f64,
        memory_bytes: u64,
        unconfined: bool,
        project: Option<PathBuf>,
        env: Vec<String>,
    ) -> PyResult<Self> {
        let sandbox = crate::Sandbox::new(python).timeout(seconds(timeout)?).memory_bytes(memory_bytes);
        let sandbox = env.into_iter().fold(sandbox.unconfined(unconfined), crate::Sandbox::env);
        Ok(Self(project.into_iter().fold(sandbox, crate::Sandbox::project)))
    }

    fn run(&self, py: Python<'_>, code: &str) -> PyResult<Option<(bool, String)>> {
        Ok(match self.run_with(py, code, &[])? {
            Run::Passed => Some((true, String::new())),
            Run::Failed(stderr) => Some((false, stderr)),
            Run::TimedOut => None,
        })
    }
}

impl Sandbox {
    fn run_with(&self, py: Python<'_>, code: &str, variables: &[String]) -> PyResult<Run> {
        let mut interrupt = Ok(());
        let run = py.detach(|| {
            self.0.clone().run_while(code, variables, &mut || {
                interrupt = Python::attach(|py| py.check_signals());
                interrupt.is_ok()
            })
        });
        interrupt?;
        Ok(run.map_err(Error::Runner)?)
    }
}
