//! `rulemend._native`: converts arguments and results. `python/rulemend` gives it its Python face.

mod convert;
mod loops;
mod report;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::Value;

use crate::code::Language;
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::document::{DocumentPack, Options};
use crate::pack::source::Location;
use crate::pack::{Pack, Recipe, SchemaSource};
use crate::report::error::Error;
use crate::report::{Code, Problem};
use crate::syntax::SplitReply;
use convert::{NOT_TEXT, deserialized, serialized, to_json, value_error};
use report::Report;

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
            Error::Pack(_) | Error::WrongPack(_) | Error::Schema(_) | Error::Template { .. } => {
                PackError::new_err(error.to_string())
            }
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
    fn of(object: &'r Bound<'_, PyAny>, pack: &DocumentPack) -> Self {
        match object.cast::<PyString>() {
            Ok(text) => text
                .to_str()
                .map_or_else(|_| Self::Unusable(Problem::new(Code::Binary, "", NOT_TEXT).into()), Self::Text),
            Err(_) => to_json(object, &pack.limits).map_or_else(Self::Unusable, Self::Parsed),
        }
    }

    fn normalize(&self, pack: &DocumentPack, options: &Options) -> crate::report::Report {
        match self {
            Self::Text(text) => pack.normalize(text, options, None),
            Self::Parsed(document) => pack.normalize_value(document, options),
            Self::Unusable(problem) => pack.refusal_of((**problem).clone()),
        }
    }
}

fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (chunks, next): (Vec<_>, _) = (items.chunks(16).collect(), AtomicUsize::new(0));
    let take_chunks = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, chunks.get(index)?)));
        taken.map(|(index, chunk)| (index, chunk.iter().map(&work).collect::<Vec<_>>())).collect::<Vec<_>>()
    };
    // Threads of our own, since a shared pool does not survive the fork of `multiprocessing`.
    let mut done =
        std::thread::scope(|scope| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from).min(chunks.len());
            let helpers: Vec<_> = (1..cores)
                .filter_map(|_| {
                    std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, take_chunks).ok()
                })
                .collect();
            let own = take_chunks();
            own.into_iter()
                .chain(helpers.into_iter().flat_map(|helper| {
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }))
                .collect::<Vec<_>>()
        });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().flat_map(|(_, results)| results).collect()
}

#[pyclass(frozen, name = "Pack", module = "rulemend._native")]
struct NativePack(Pack);

fn options_of(options: &Bound<'_, PyAny>) -> PyResult<Options> {
    if options.is_empty()? { Ok(Options::default()) } else { deserialized(options) }
}

#[pymethods]
impl NativePack {
    #[staticmethod]
    fn load(py: Python<'_>, pack: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| Pack::load(pack))?))
    }

    #[staticmethod]
    fn from_schema(schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Pack::from_schema(deserialized(schema)?)?))
    }

    #[staticmethod]
    fn from_state(state: &str) -> PyResult<Self> {
        serde_json::from_str(state).map(Self).map_err(|error| PackError::new_err(error.to_string()))
    }

    fn state(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(value_error)
    }

    fn name(&self) -> String {
        self.0.current().recipe.name()
    }

    fn with_schema(&self, schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(self.0.with_schema(deserialized(schema)?)?))
    }

    #[staticmethod]
    fn with_schema_file(pack: Option<&Self>, file: PathBuf) -> PyResult<Self> {
        let recipe = pack.map(|pack| pack.0.current().recipe.clone()).unwrap_or_default();
        let schema = Some(SchemaSource::File(Location::Disk(std::path::absolute(file)?)));
        Ok(Self(Recipe { schema, ..recipe }.load()?))
    }

    fn with_limit(&self, name: &str, value: u64) -> PyResult<Self> {
        Ok(Self(self.0.with_limit(name, value)?))
    }

    fn reload(&self, py: Python<'_>) -> PyResult<()> {
        Ok(py.detach(|| self.0.reload())?)
    }

    fn normalize(&self, reply: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<Report> {
        let (pack, options) = (self.0.current().for_documents()?.clone(), options_of(options)?);
        Ok(Report::from(match Reply::of(reply, &pack) {
            large @ Reply::Text(text) if text.len() > WORTH_RELEASING => {
                reply.py().detach(|| large.normalize(&pack, &options))
            }
            small => small.normalize(&pack, &options),
        }))
    }

    fn normalize_many(
        &self,
        replies: Vec<Bound<'_, PyAny>>,
        options: &Bound<'_, PyAny>,
    ) -> PyResult<Vec<Report>> {
        let (py, pack, options) =
            (options.py(), self.0.current().for_documents()?.clone(), options_of(options)?);
        let mut reports = Vec::with_capacity(replies.len());
        for batch in replies.chunks(BATCH) {
            let batch: Vec<_> = batch.iter().map(|reply| Reply::of(reply, &pack)).collect();
            reports.extend(
                py.detach(|| on_every_core(&batch, |reply| reply.normalize(&pack, &options)))
                    .into_iter()
                    .map(Report::from),
            );
            py.check_signals()?;
        }
        Ok(reports)
    }

    fn rewrite(&self, fragment: &Bound<'_, PyAny>) -> PyResult<Report> {
        let pack = self.0.current().for_documents()?.clone();
        Ok(Report::from(match to_json(fragment, &pack.limits) {
            Ok(fragment) => pack.rewrite(&fragment),
            Err(problem) => pack.refusal_of(*problem),
        }))
    }

    fn reject(&self, report: &Report, problems: &Bound<'_, PyAny>) -> PyResult<Report> {
        Ok(self.0.reject(report.inner.clone(), deserialized(problems)?).into())
    }

    fn diagnose<'py>(&self, stderr: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        let pack = self.0.current().for_code()?.clone();
        serialized(stderr.py(), &pack.diagnose(&stderr.to_string_lossy(), Language::English))
    }

    fn guard<'py>(&self, py: Python<'py>, original: &str, patched: &str) -> PyResult<Bound<'py, PyAny>> {
        let pack = self.0.current().for_code()?.clone();
        serialized(py, &py.detach(|| pack.guard(original, patched)))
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

    fn generate<'py>(
        &self,
        task: &str,
        callables: (Bound<'py, PyAny>, Bound<'py, PyAny>),
        retries: (u32, f64),
        options: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let ((model, check), (max_attempts, backoff)) = (callables, retries);
        let job = self
            .0
            .generate(task)
            .max_attempts(max_attempts)
            .backoff(loops::seconds(backoff)?)
            .clock(loops::clock(model.py()));
        serialized(
            model.py(),
            &job.options(options_of(options)?).check(loops::check(&check)).run(&mut loops::model(&model))?,
        )
    }

    fn refine<'py>(
        &self,
        failure: (String, String, Option<String>),
        callables: (Bound<'py, PyAny>, Bound<'py, PyAny>),
        retries: (u32, f64),
        prompts: (Bound<'py, PyAny>, bool),
    ) -> PyResult<Bound<'py, PyAny>> {
        let ((task, code, stderr), (model, runner)) = (failure, callables);
        let ((max_attempts, backoff), (language, analysis)) = (retries, prompts);
        let mut job = self
            .0
            .refine(&task, &code)
            .max_attempts(max_attempts)
            .backoff(loops::seconds(backoff)?)
            .clock(loops::clock(model.py()));
        if let Some(stderr) = &stderr {
            job = job.stderr(stderr);
        }
        let report = job
            .language(deserialized(&language)?)
            .analysis(analysis)
            .run(&mut loops::model(&model), &mut loops::runner(&runner))?;
        serialized(model.py(), &report)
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
    module.add_class::<NativePack>()?;
    module.add_class::<Report>()?;
    module.add_class::<loops::Sandbox>()?;
    module.add_function(wrap_pyfunction!(split_reply, module)?)
}
