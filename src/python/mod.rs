//! `rulemend._native`: converts arguments and results. `python/rulemend` gives it its Python face.

mod batch;
mod convert;
mod dialogue;
mod history;
mod judge;
mod loops;
mod providers;
mod report;
mod stream;
mod threads;
mod tools;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::Value;

use crate::code::Language;
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::document::judge::Judge;
use crate::document::{DocumentPack, Options};
use crate::host::history::AttemptRow;
use crate::loops::model::Message;
use crate::pack::source::Location;
use crate::pack::{Pack, Recipe, SchemaSource};
use crate::report::error::Error;
use crate::report::{Code, Problem};
use crate::syntax::SplitReply;
use crate::tree::Node;
use batch::on_every_core;
use convert::{NOT_TEXT, deserialized, serialized, to_json, value_error};
use judge::PythonJudge;
use report::Report;
use threads::without_gil;

// The command brings its own.
#[cfg(not(feature = "cli"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Below this size a reply is done sooner than the GIL could be handed over and back.
const WORTH_RELEASING: usize = 16 * 1024;
/// Between batches of this many replies, Ctrl-C is heard.
const BATCH: usize = 8192;

pyo3::create_exception!(
    rulemend,
    PackError,
    PyValueError,
    "A pack or a schema has faults, or the pack is of the wrong kind."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(cause) | Error::Runner(cause) | Error::Interrupted(cause) => cause
                .downcast::<PyErr>()
                .map_or_else(|ours| PyRuntimeError::new_err(ours.to_string()), |theirs| *theirs),
            Error::Pack(_)
            | Error::WrongPack(_)
            | Error::Schema(_)
            | Error::Tools(_)
            | Error::Template { .. } => PackError::new_err(error.to_string()),
            other => value_error(other),
        }
    }
}

enum Reply<'r> {
    Text(&'r str),
    Parsed(Value),
    Unusable(Box<Problem>),
}

impl<'r> Reply<'r> {
    fn of(object: &'r Bound<'_, PyAny>, pack: &DocumentPack, as_json: Option<&Bound<'_, PyAny>>) -> Self {
        match object.cast::<PyString>() {
            Ok(text) => text
                .to_str()
                .map_or_else(|_| Self::Unusable(Problem::new(Code::Binary, "", NOT_TEXT).into()), Self::Text),
            Err(_) => to_json(object, &pack.limits, as_json).map_or_else(Self::Unusable, Self::Parsed),
        }
    }

    fn normalize(
        &self,
        pack: &DocumentPack,
        options: &Options,
        judge: Option<Judge<'_>>,
    ) -> crate::report::Report {
        match self {
            Self::Text(text) => pack.normalize_for(text, options, judge),
            Self::Parsed(document) => pack.normalize_value(document, options, judge),
            Self::Unusable(problem) => pack.refusal_of((**problem).clone()),
        }
    }
}

/// A pack, and how often it was reloaded.
#[pyclass(frozen, name = "Pack", module = "rulemend._native")]
struct NativePack(Pack, AtomicUsize);

impl From<Pack> for NativePack {
    fn from(pack: Pack) -> Self {
        Self(pack, AtomicUsize::new(0))
    }
}

fn options_of(options: &Bound<'_, PyAny>, pack: &DocumentPack) -> PyResult<Options> {
    let options: Options = if options.is_empty()? { Options::default() } else { deserialized(options)? };
    pack.check_allowed(&options.allow).map_err(value_error)?;
    Ok(options)
}

#[pymethods]
impl NativePack {
    #[staticmethod]
    fn load(py: Python<'_>, pack: PathBuf) -> PyResult<Self> {
        Ok(without_gil(py, || Pack::load(pack))?.into())
    }

    #[staticmethod]
    fn from_schema(schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Pack::from_schema(deserialized(schema)?)?.into())
    }

    #[staticmethod]
    fn from_state(state: &str) -> PyResult<Self> {
        serde_json::from_str::<Pack>(state)
            .map(Self::from)
            .map_err(|error| PackError::new_err(error.to_string()))
    }

    fn state(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(value_error)
    }

    fn name(&self) -> String {
        self.0.current().recipe.name()
    }

    fn with_schema(&self, schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(self.0.with_schema(deserialized(schema)?)?.into())
    }

    #[staticmethod]
    fn with_schema_file(pack: Option<&Self>, file: PathBuf) -> PyResult<Self> {
        let recipe = pack.map(|pack| pack.0.current().recipe.clone()).unwrap_or_default();
        let schema = Some(SchemaSource::File(Location::Disk(std::path::absolute(file)?)));
        Ok(Recipe { schema, ..recipe }.load()?.into())
    }

    fn with_limit(&self, name: &str, value: u64) -> PyResult<Self> {
        Ok(self.0.with_limit(name, value)?.into())
    }

    fn reload(&self, py: Python<'_>) -> PyResult<()> {
        without_gil(py, || self.0.reload())?;
        self.1.fetch_add(1, Ordering::Release);
        Ok(())
    }

    fn reloads(&self) -> usize {
        self.1.load(Ordering::Acquire)
    }

    fn is_current(&self) -> bool {
        self.0.current().files.are_unchanged()
    }

    fn has_secrets(&self) -> bool {
        self.0.current().documents.schema.has_secrets()
    }

    fn has_rules(&self) -> bool {
        self.0.current().documents.phases.has_rules()
    }

    fn normalize(&self, reply: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        let options = options_of(options, &pack)?;
        Ok(Report::from(match Reply::of(reply, &pack, None) {
            large @ Reply::Text(text) if text.len() > WORTH_RELEASING => {
                without_gil(reply.py(), || large.normalize(&pack, &options, None))
            }
            small => small.normalize(&pack, &options, None),
        }))
    }

    fn normalize_fragment(&self, reply: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        let options = Options { is_fragment: true, ..options_of(options, &pack)? };
        Ok(Reply::of(reply, &pack, None).normalize(&pack, &options, None).into())
    }

    fn normalize_for<'py>(
        &self,
        reply: &Bound<'py, PyAny>,
        options: &Bound<'py, PyAny>,
        callables: (Bound<'py, PyAny>, Bound<'py, PyAny>),
    ) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        let options = options_of(options, &pack)?;
        let (judge, as_json) = (PythonJudge::new(callables.0), callables.1);
        let report =
            Reply::of(reply, &pack, Some(&as_json)).normalize(&pack, &options, Some(&|text| judge.ask(text)));
        judge.finish(&report).map(|()| report.into())
    }

    fn is_message(&self, reply: &Bound<'_, PyAny>, as_json: &Bound<'_, PyAny>) -> PyResult<bool> {
        let pack = self.0.current().for_documents()?.clone();
        let value = to_json(reply, &pack.limits, Some(as_json));
        Ok(value.is_ok_and(|value| pack.is_message(&Node::borrowing(&value))))
    }

    fn normalize_message<'py>(
        &self,
        message: &Bound<'py, PyAny>,
        options: &Bound<'py, PyAny>,
        judge: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        let (options, message, judge) =
            (options_of(options, &pack)?, deserialized(message)?, judge.map(PythonJudge::new));
        let ask = |text: &str| judge.as_ref()?.ask(text);
        let asks = judge.as_ref().map(|_| &ask as Judge<'_>);
        let report = pack.with_root(&message, |root| pack.normalize_message(root, &options, asks));
        judge.iter().try_for_each(|judge| judge.finish(&report))?;
        Ok(report.into())
    }

    fn normalize_many(
        &self,
        replies: Vec<Bound<'_, PyAny>>,
        options: &Bound<'_, PyAny>,
    ) -> PyResult<Vec<Report>> {
        let (py, pack) = (options.py(), self.0.current().for_documents()?.clone());
        let options = options_of(options, &pack)?;
        let mut reports = Vec::with_capacity(replies.len());
        for batch in replies.chunks(BATCH) {
            let batch: Vec<_> = batch.iter().map(|reply| Reply::of(reply, &pack, None)).collect();
            reports.extend(
                without_gil(py, || on_every_core(&batch, |reply| reply.normalize(&pack, &options, None)))
                    .into_iter()
                    .map(Report::from),
            );
            py.check_signals()?;
        }
        Ok(reports)
    }

    fn rewrite(&self, fragment: &Bound<'_, PyAny>) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        Ok(Report::from(match to_json(fragment, &pack.limits, None) {
            Ok(fragment) => pack.rewrite(&fragment),
            Err(problem) => pack.refusal_of(*problem),
        }))
    }

    fn diagnose<'py>(&self, stderr: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        let pack = self.0.current().for_code()?.clone();
        serialized(stderr.py(), &pack.diagnose(&stderr.to_string_lossy(), Language::English))
    }

    fn guard<'py>(&self, py: Python<'py>, original: &str, patched: &str) -> PyResult<Bound<'py, PyAny>> {
        let pack = self.0.current().for_code()?.clone();
        serialized(py, &without_gil(py, || pack.guard(original, patched, crate::code::Brief::default())))
    }

    fn prompt(
        &self,
        name: &str,
        failure: (String, String, String),
        context: &Bound<'_, PyAny>,
    ) -> PyResult<String> {
        let (task, code, stderr) = failure;
        let (language, analysis, history): (_, Option<SplitReply>, Vec<EarlierAttempt>) =
            deserialized(context)?;
        let input = PromptInput {
            language,
            analysis: analysis.as_ref(),
            history: &history,
            ..PromptInput::new(&task, &code, &stderr)
        };
        Ok(self.0.current().for_code()?.prompt(name, &input)?)
    }

    fn dialogue(
        &self,
        messages: &Bound<'_, PyAny>,
        settings: (u32, f64, bool),
        options: &Bound<'_, PyAny>,
    ) -> PyResult<dialogue::Dialogue> {
        let (max_attempts, backoff, is_grounded) = settings;
        let options = options_of(options, &self.0.current().documents)?;
        let started = self.0.dialogue(deserialized::<Vec<Message>>(messages)?)?.options(options);
        Ok(dialogue::Dialogue(
            started.max_attempts(max_attempts).backoff(loops::seconds(backoff)?).grounded(is_grounded),
        ))
    }

    fn refine<'py>(
        &self,
        job: &Bound<'py, PyAny>,
        model: Option<Bound<'py, PyAny>>,
        runner: Bound<'py, PyAny>,
        sandbox: Option<Bound<'py, loops::Sandbox>>,
        record: &history::RecordedRun,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, given) = (job.py(), deserialized::<loops::RefineJob>(job)?);
        let job = given.on(&self.0)?.clock(loops::clock(py));
        let job = job.on_attempt(|attempt| Ok(record.add(py, &AttemptRow::of_patch(attempt))?));
        let mut runner = loops::CallersRunner { callable: runner, sandbox };
        let report = match &model {
            Some(model) => job.run(&mut loops::model(model), &mut runner),
            None => job.run_without_model(&mut runner),
        };
        serialized(py, &report?)
    }
}

#[pyfunction]
fn split_reply<'py>(py: Python<'py>, reply: &str) -> PyResult<Bound<'py, PyAny>> {
    serialized(py, &crate::syntax::split_reply(reply))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("PackError", module.py().get_type::<PackError>())?;
    threads::make_forks_wait(module)?;
    module.add_class::<NativePack>()?;
    module.add_class::<Report>()?;
    module.add_class::<dialogue::Dialogue>()?;
    module.add_class::<history::RecordedRun>()?;
    module.add_class::<loops::Sandbox>()?;
    module.add_class::<stream::Stream>()?;
    module.add_class::<tools::Toolset>()?;
    module.add_class::<tools::ToolStream>()?;
    module.add_function(wrap_pyfunction!(providers::anthropic_format, module)?)?;
    module.add_function(wrap_pyfunction!(providers::message_of, module)?)?;
    module.add_function(wrap_pyfunction!(providers::read_completion, module)?)?;
    module.add_function(wrap_pyfunction!(providers::response_format, module)?)?;
    module.add_function(wrap_pyfunction!(split_reply, module)?)
}
