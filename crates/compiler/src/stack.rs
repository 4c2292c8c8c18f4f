//! Room for the compiler's recursion, whatever thread asks for a build.

pub use sluice_ir::threads::STACK_BYTES;

/// Runs `work` on a thread with [`STACK_BYTES`] of stack. A panic passes to the caller.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
