//! The document loop's dialogue.

use pyo3::prelude::*;

use super::convert::{serialized, to_python};
use super::judge::PythonJudge;
use super::loops::completion;
use crate::document::judge::Judge;

#[pyclass(module = "rulemend._native")]
pub(super) struct Dialogue(pub crate::loops::generate::Dialogue);

/// The messages, the same as one text, the schema, and the seconds to wait.
type Request<'py> = (Bound<'py, PyAny>, String, Bound<'py, PyAny>, f64);

#[pymethods]
impl Dialogue {
    fn request<'py>(&self, py: Python<'py>) -> PyResult<Option<Request<'py>>> {
        let Some(request) = self.0.request()? else { return Ok(None) };
        let (messages, schema) = (serialized(py, &request.messages)?, to_python(py, &request.schema)?);
        Ok(Some((messages, request.prompt, schema, request.delay.as_secs_f64())))
    }

    /// If the judge raises, the reply does not count.
    fn feed<'py>(
        &mut self,
        reply: &Bound<'py, PyAny>,
        judge: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (judge, mut fed) = (judge.map(PythonJudge::new), self.0.clone());
        let ask = |text: &str| judge.as_ref()?.ask(text);
        let attempt =
            fed.feed_judged(completion(reply)?, judge.as_ref().map(|_| &ask as Judge<'_>), &mut |_| {
                Ok(Vec::new())
            })?;
        judge.iter().try_for_each(|judge| judge.finish(&attempt.report))?;
        let attempt = serialized(reply.py(), attempt)?;
        self.0 = fed;
        Ok(attempt)
    }

    /// The report, and the number of the attempt whose document it has.
    fn report<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Option<u32>)> {
        let report = self.0.report();
        let chosen = self.0.best().filter(|_| report.document.is_some()).map(|best| best.number);
        Ok((serialized(py, &report)?, chosen))
    }
}
