//! `rulemend._native`: converts arguments and results. `python/rulemend` gives it its Python face.

mod convert;
mod dialogue;
mod history;
mod pack;
mod parser;
mod providers;
mod refine;
mod reply;
mod report;
mod stream;
mod threads;
mod tools;
mod validator;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
            other => convert::value_error(other),
        }
    }
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::python::{
        PackError, dialogue::Dialogue, history::RecordedRun, pack::Pack, pack::split_reply,
        pack::without_foreign_patterns, parser::Parser, providers::anthropic_format, providers::message_of,
        providers::read_completion, providers::response_format, refine::Sandbox, refine::refine,
        report::Report, stream::Stream, tools::ToolDialogue, tools::ToolStream, tools::Toolset,
    };

    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| crate::cli::run(args))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        crate::python::threads::make_forks_wait(module)
    }
}
