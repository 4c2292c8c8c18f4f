//! Works on several kernels at once.

use crate::Diagnostic;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Unrolled kernels make deep expressions. Only the pages that are used take memory.
pub const STACK_BYTES: usize = 512 << 20;

/// The results are in the order of the items, so they do not depend on the number of cores. The caller works too, so a
/// thread that cannot be started costs only time. A panic passes to the caller.
pub fn map<'a, T: Sync, R: Send + Sync>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let (results, next): (Vec<OnceLock<R>>, _) = (items.iter().map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.take_while(|&at| at < items.len()).for_each(|at| _ = results[at].set(work(&items[at])));
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns).ok();
        let threads: Vec<_> = (1..cores.min(items.len())).filter_map(start).collect();
        take_turns();
        threads.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// The error is that of the first item that has one.
pub fn try_map<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R, Diagnostic> + Sync,
) -> Result<Vec<R>, Diagnostic> {
    map(items, work).into_iter().collect()
}
