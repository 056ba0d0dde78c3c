//! Work that runs without the GIL, on one core or on all. A fork waits for it.
//!
//! A child has only the thread that forked. Had another been compiling a pattern or a validator, the child
//! would wait for it for ever.

use std::sync::Mutex;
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

pub(super) fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut chunks: Vec<_> = items.chunks(16).map(|chunk| (chunk, Vec::new())).collect();
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(chunks.len());
    let waiting = Mutex::new(chunks.iter_mut());
    let take_chunks = || {
        for (chunk, results) in std::iter::from_fn(|| waiting.lock().ok()?.next()) {
            results.extend(chunk.iter().map(&work));
        }
    };
    // Threads of our own, since a shared pool does not survive the fork of `multiprocessing`.
    std::thread::scope(|scope| {
        for _ in 1..cores {
            _ = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, take_chunks);
        }
        take_chunks();
    });
    chunks.into_iter().flat_map(|(_, results)| results).collect()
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
