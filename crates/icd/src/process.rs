//! What the driver needs of the host's process: its environment, its stacks, its output and its exit status.

use sluice_runtime::Device;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Engines compile as they run, with LLVM, which is written for a main thread's usual 8 MiB.
const ENOUGH_STACK_BYTES: usize = 7 << 20;

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

fn stack_bytes() -> usize {
    let (mut attributes, mut bytes) = (MaybeUninit::uninit(), 0);
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    bytes
}

/// For work that may run kernels. It stays on the host's thread, which is quickest, unless that has a small stack.
pub fn with_enough_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local!(static HAS_ENOUGH: bool = stack_bytes() >= ENOUGH_STACK_BYTES);
    if HAS_ENOUGH.with(|has| *has) { work() } else { sluice_compiler::with_deep_stack(work) }
}

pub fn attach(device: &Arc<Device>) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    device.before_printing(|| _ = unsafe { libc::fflush(stdout) });
    fail_at_exit_after_fault(device);
}

/// Many hosts check no error code. One whose kernel failed ends with status 1 where it would have ended with 0.
fn fail_at_exit_after_fault(device: &Arc<Device>) {
    unsafe extern "C" {
        fn on_exit(handler: unsafe extern "C" fn(c_int, *const c_void), argument: *const c_void) -> c_int;
    }
    unsafe extern "C" fn handler(status: c_int, device: *const c_void) {
        if status == 0 && (*device.cast::<Device>()).has_faulted() {
            eprintln!("sluice: a kernel failed, so the exit status is 1; set SLUICE_KEEP_STATUS=1 to keep the host's");
            // glibc goes on with the remaining handlers, and ends with the status of the last call.
            libc::exit(1);
        }
    }
    if !is_set("SLUICE_KEEP_STATUS") {
        unsafe { on_exit(handler, Arc::into_raw(device.clone()).cast()) };
    }
}
