//! A toolset, with a Python judge for each tool that has a class.

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::convert::{deserialized, serialized};
use super::judge::PythonJudge;
use super::report::Report;
use super::{NativePack, Reply, options_of};
use crate::document::calls;
use crate::document::judge::Judge;
use crate::pack;

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Toolset(pack::Toolset);

#[pymethods]
impl Toolset {
    #[new]
    fn new(pack: Option<&NativePack>, tools: &Bound<'_, PyAny>) -> PyResult<Self> {
        let tools = deserialized(tools)?;
        Ok(Self(pack.map_or_else(|| pack::Toolset::new(&tools), |pack| pack.0.toolset(&tools))?))
    }

    fn has_secrets(&self) -> bool {
        self.0.0.packs.iter().any(|pack| pack.schema.has_secrets())
    }

    fn names(&self) -> Vec<&str> {
        self.0.0.names.all.iter().map(|tool| &*tool.name).collect()
    }

    fn normalize<'py>(
        &self,
        reply: &Bound<'py, PyAny>,
        options: &Bound<'py, PyAny>,
        judges: Vec<Option<Bound<'py, PyAny>>>,
        as_json: &Bound<'py, PyAny>,
    ) -> PyResult<(Report, Bound<'py, PyAny>, String)> {
        let (tools, options) = (&self.0.0, options_of(options, &self.0.0.reading)?);
        let judges: Vec<_> = judges.into_iter().map(|judge| judge.map(PythonJudge::new)).collect();
        let asks: Vec<_> =
            judges.iter().map(|judge| judge.as_ref().map(|judge| |text: &str| judge.ask(text))).collect();
        let asks: Vec<_> = asks.iter().map(|ask| ask.as_ref().map(|ask| ask as Judge<'_>)).collect();
        let read = match Reply::of(reply, &tools.reading, Some(as_json)) {
            Reply::Text(text) => tools.normalize(text, &options, &asks),
            Reply::Parsed(value) => tools.normalize_value(&value, &options, &asks),
            Reply::Unusable(problem) => tools.refusal(*problem),
        };
        judges.iter().flatten().try_for_each(|judge| judge.finish(&read.report))?;
        Ok((read.report.into(), serialized(reply.py(), &read.calls)?, read.text))
    }

    fn stream(&self, in_reasoning: bool) -> ToolStream {
        ToolStream(if in_reasoning { self.0.stream().in_reasoning() } else { self.0.stream() })
    }
}

/// The text of a reply that is arriving. Its calls come from the toolset, which may have classes to ask.
#[pyclass(module = "rulemend._native")]
pub(super) struct ToolStream(calls::ToolStream);

#[pymethods]
impl ToolStream {
    fn feed(&mut self, delta: &Bound<'_, PyString>) -> &str {
        self.0.feed(&delta.to_string_lossy())
    }

    fn flush(&mut self) -> String {
        self.0.flush()
    }
}
