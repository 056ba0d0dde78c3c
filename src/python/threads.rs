//! Work that runs without the GIL, on one core or on all. A fork waits for it.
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

pub(super) fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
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
