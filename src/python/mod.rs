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

// The command brings its own.
#[cfg(not(feature = "cli"))]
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
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("PackError", module.py().get_type::<PackError>())?;
    threads::make_forks_wait(module)?;
    module.add_class::<pack::Pack>()?;
    module.add_class::<parser::Parser>()?;
    module.add_class::<report::Report>()?;
    module.add_class::<dialogue::Dialogue>()?;
    module.add_class::<history::RecordedRun>()?;
    module.add_class::<refine::Sandbox>()?;
    module.add_class::<stream::Stream>()?;
    module.add_class::<tools::Toolset>()?;
    module.add_class::<tools::ToolDialogue>()?;
    module.add_class::<tools::ToolStream>()?;
    module.add_function(wrap_pyfunction!(providers::anthropic_format, module)?)?;
    module.add_function(wrap_pyfunction!(providers::message_of, module)?)?;
    module.add_function(wrap_pyfunction!(providers::read_completion, module)?)?;
    module.add_function(wrap_pyfunction!(providers::response_format, module)?)?;
    module.add_function(wrap_pyfunction!(refine::refine, module)?)?;
    module.add_function(wrap_pyfunction!(pack::split_reply, module)?)
}
