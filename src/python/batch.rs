//! Spreads a batch over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};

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
