//! What both loops do between attempts.

use std::time::Duration;

use super::model::Clock;
use crate::report::Error;
use crate::support::BoxError;

pub(crate) const MAX_ATTEMPTS: u32 = 3;
pub(crate) const BACKOFF: Duration = Duration::from_secs(1);

type Observer<'a, T> = Box<dyn FnMut(&T) -> Result<(), BoxError> + 'a>;

/// How often a loop tries, how long it waits, and whom it tells.
pub(super) struct RetryPolicy<'a, T> {
    pub max_attempts: u32,
    pub backoff: Duration,
    pub clock: Box<dyn Clock + 'a>,
    pub observer: Option<Observer<'a, T>>,
}

pub(crate) fn delay_after(failed_attempts: u32, backoff: Duration) -> Duration {
    let Some(doublings) = failed_attempts.checked_sub(1) else { return Duration::ZERO };
    backoff.saturating_mul(1 << doublings.min(10))
}

impl<'a, T> RetryPolicy<'a, T> {
    pub fn new(clock: impl Clock + 'a) -> Self {
        Self { max_attempts: MAX_ATTEMPTS, backoff: BACKOFF, clock: Box::new(clock), observer: None }
    }

    pub fn wait(&mut self, wait: Duration) -> Result<(), Error> {
        if wait.is_zero() { Ok(()) } else { self.clock.sleep(wait).map_err(Error::Interrupted) }
    }

    pub fn observe(&mut self, attempt: &T) -> Result<(), Error> {
        self.observer.as_mut().map_or(Ok(()), |observer| observer(attempt).map_err(Error::Interrupted))
    }
}

/// The setters that both loops have.
macro_rules! retry_setters {
    ($attempt:ty) => {
        /// How often the model is asked for an answer: 3 times unless set, and at least once.
        pub fn max_attempts(mut self, max_attempts: u32) -> Self {
            self.retries.max_attempts = max_attempts.max(1);
            self
        }

        /// The wait after the first failed attempt, which then doubles: 1 second unless set.
        pub fn backoff(mut self, backoff: std::time::Duration) -> Self {
            self.retries.backoff = backoff;
            self
        }

        /// Waits by this clock.
        pub fn clock(mut self, clock: impl $crate::loops::model::Clock + 'a) -> Self {
            self.retries.clock = Box::new(clock);
            self
        }

        /// Calls `observer` as soon as each attempt is over. Its error ends the loop.
        pub fn on_attempt(
            mut self,
            observer: impl FnMut(&$attempt) -> Result<(), $crate::support::BoxError> + 'a,
        ) -> Self {
            self.retries.observer = Some(Box::new(observer));
            self
        }
    };
}
pub(super) use retry_setters;
