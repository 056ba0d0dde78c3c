//! Reads Python files, for the parts that check, edit and test them.

mod checks;
pub(super) mod literal;
pub(super) mod program;
pub(super) mod recover;
pub(super) mod syntax;
mod tests;
pub(super) mod walk;

pub(crate) use tests::{Check, Tests};

/// The syntax tree is walked and dropped recursively, as deep as `syntax` lets it grow.
const STACK_BYTES: usize = 128 << 20;

/// All work on a syntax tree goes through this.
pub(super) fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
    })
}
