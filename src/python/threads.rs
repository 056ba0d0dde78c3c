//! Work that runs without the GIL, and that a fork waits for.
//!
//! A child has only the thread that forked. Had another been compiling a pattern or a validator, the child
//! would wait for it for ever.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

/// Both are raised only while the GIL is held.
static AT_WORK: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

struct Working;

impl Drop for Working {
    fn drop(&mut self) {
        AT_WORK.fetch_sub(1, Ordering::SeqCst);
    }
}

/// `work` must not call Python.
pub(super) fn without_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    if FORKING.load(Ordering::SeqCst) > 0 {
        return work();
    }
    AT_WORK.fetch_add(1, Ordering::SeqCst);
    py.detach(|| {
        let _working = Working;
        work()
    })
}

#[pyfunction]
fn before_fork() {
    FORKING.fetch_add(1, Ordering::SeqCst);
    while AT_WORK.load(Ordering::SeqCst) > 0 {
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[pyfunction]
fn after_fork() {
    FORKING.update(Ordering::SeqCst, Ordering::SeqCst, |forks| forks.saturating_sub(1));
}

pub(super) fn make_forks_wait(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // Windows has no fork.
    let Some(register) = module.py().import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let (before, after) = (wrap_pyfunction!(before_fork, module)?, wrap_pyfunction!(after_fork, module)?);
    let hooks = [("before", &before), ("after_in_parent", &after), ("after_in_child", &after)];
    register.call((), Some(&hooks.into_py_dict(module.py())?)).map(drop)
}
