//! Lets a run clear its scratch folder away before Ctrl-C ends the command.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::Stop;

pub(super) struct Interrupts {
    is_idle: Arc<AtomicBool>,
    /// The number of the signal that has come, or 0.
    pending: Arc<AtomicUsize>,
}

impl Interrupts {
    pub fn listen() -> Result<Self, Stop> {
        let (is_idle, pending) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, Arc::clone(&is_idle))
                .and_then(|_| flag::register_usize(signal, Arc::clone(&pending), signal as usize))
                .map_err(|error| format!("cannot listen for Ctrl-C: {error}"))?;
        }
        Ok(Self { is_idle, pending })
    }

    /// A signal waits until `work` returns. That is given a way to ask whether it should go on.
    pub fn after<T>(&self, work: impl FnOnce(&mut dyn FnMut() -> bool) -> T) -> T {
        self.is_idle.store(false, Ordering::SeqCst);
        let done = work(&mut || self.pending.load(Ordering::SeqCst) == 0);
        self.is_idle.store(true, Ordering::SeqCst);
        if let signal @ 1.. = self.pending.load(Ordering::SeqCst) {
            _ = low_level::emulate_default_handler(signal as i32);
        }
        done
    }
}
