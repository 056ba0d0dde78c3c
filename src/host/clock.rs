//! The machine's own clock.

use std::time::{Duration, Instant};

use crate::support::BoxError;

/// The [`Clock`](crate::Clock) of a loop that is given no other.
pub(crate) fn sleep(duration: Duration) -> Result<(), BoxError> {
    std::thread::sleep(duration);
    Ok(())
}

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
