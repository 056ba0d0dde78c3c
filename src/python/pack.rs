//! A pack, and the steps of code repair that it has the data for.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::PackError;
use super::convert::{deserialized, serialized, to_json, value_error};
use super::report::Report;
use super::threads::without_gil;
use crate::{EarlierAttempt, Language, PromptInput, Reply, SplitReply};

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Pack(pub crate::Pack);

/// The arguments of `rulemend.patch_prompt`.
#[derive(serde::Deserialize)]
struct Failure {
    task: String,
    code: String,
    stderr: String,
    lang: Language,
    analysis: Option<SplitReply>,
    #[serde(default)]
    history: Vec<EarlierAttempt>,
}

impl Failure {
    fn input(&self) -> PromptInput<'_> {
        let (language, analysis, history) = (self.lang, self.analysis.as_ref(), &self.history[..]);
        PromptInput { language, analysis, history, ..PromptInput::new(&self.task, &self.code, &self.stderr) }
    }
}

#[pymethods]
impl Pack {
    #[staticmethod]
    fn load(py: Python<'_>, pack: PathBuf) -> PyResult<Self> {
        // Taking the GIL back may cost far more than finding a bundled pack in the cache.
        let load = || crate::Pack::load(&pack);
        Ok(Self(if pack.exists() { without_gil(py, load) } else { load() }?))
    }

    #[staticmethod]
    fn from_schema(schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(crate::Pack::from_schema(deserialized(schema)?)?))
    }

    #[staticmethod]
    fn from_schema_file(file: PathBuf) -> PyResult<Self> {
        Ok(Self(crate::Pack::open(None, Some(&std::path::absolute(file)?), &Default::default())?))
    }

    #[staticmethod]
    fn from_state(state: &str) -> PyResult<Self> {
        serde_json::from_str(state).map(Self).map_err(|error| PackError::new_err(error.to_string()))
    }

    fn state(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(value_error)
    }

    fn name(&self) -> String {
        self.0.name()
    }

    fn with_schema(&self, schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(self.0.with_schema(deserialized(schema)?)?))
    }

    fn with_schema_file(&self, file: PathBuf) -> PyResult<Self> {
        Ok(Self(self.0.with_schema_file(&std::path::absolute(file)?)?))
    }

    fn with_limit(&self, name: &str, value: u64) -> PyResult<Self> {
        Ok(Self(self.0.with_limit(name, value)?))
    }

    fn reload(&self, py: Python<'_>) -> PyResult<()> {
        Ok(without_gil(py, || self.0.reload())?)
    }

    fn has_secrets(&self) -> bool {
        self.0.has_secrets()
    }

    fn has_rules(&self) -> bool {
        self.0.has_rules()
    }

    fn rewrite(&self, fragment: &Bound<'_, PyAny>) -> PyResult<Report> {
        let parser = self.0.parser()?;
        Ok(Report::from(match to_json(fragment, &self.0.limits(), None) {
            Ok(fragment) => self.0.rewrite(&fragment),
            Err(problem) => parser.try_parse(Reply::unreadable(&problem)),
        }))
    }

    fn diagnose<'py>(&self, stderr: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        serialized(stderr.py(), &self.0.diagnose(&stderr.to_string_lossy())?)
    }

    fn guard<'py>(&self, py: Python<'py>, original: &str, patched: &str) -> PyResult<Bound<'py, PyAny>> {
        serialized(py, &without_gil(py, || self.0.guard(original, patched))?)
    }

    fn analysis_prompt(&self, failure: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(self.0.analysis_prompt(&deserialized::<Failure>(failure)?.input())?)
    }

    fn patch_prompt(&self, failure: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(self.0.patch_prompt(&deserialized::<Failure>(failure)?.input())?)
    }
}

#[pyfunction]
pub(super) fn split_reply<'py>(py: Python<'py>, reply: &str) -> PyResult<Bound<'py, PyAny>> {
    serialized(py, &crate::split_reply(reply))
}

#[pyfunction]
pub(super) fn without_foreign_patterns<'py>(schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let mut converted = deserialized(schema)?;
    super::convert::with_room_to_convert(|| {
        crate::api::validator_schema::drop_foreign_patterns(&mut converted)
    });
    serialized(schema.py(), &converted)
}
