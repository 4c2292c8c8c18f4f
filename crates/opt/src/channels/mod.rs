//! Kernels that run by themselves, and the channels between kernels.

mod autorun;
mod ends;
mod split;
mod unreached;

pub use autorun::replicate;

use sluice_ir::{Diagnostic, Program};

/// Splits arrays of channels, drops unused ones, and checks that each has one reader and one writer. It comes after
/// unrolling, which makes most indices constant.
pub fn connect(program: &mut Program) -> Vec<Diagnostic> {
    if program.channels.is_empty() {
        return Vec::new();
    }
    let mut written = program.clone();
    if split_and_check(program).is_empty() {
        return Vec::new();
    }
    // A call that is never made is no mistake. Some programs need one as a channel's other end, so this comes second.
    written.kernels.iter_mut().for_each(unreached::run);
    *program = written;
    split_and_check(program)
}

fn split_and_check(program: &mut Program) -> Vec<Diagnostic> {
    let errors = split::run(program);
    if errors.is_empty() { ends::check(program) } else { errors }
}
