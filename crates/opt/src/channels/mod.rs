//! Kernels that run by themselves, and the channels between kernels.

mod autorun;
mod ends;
mod split;

pub use autorun::replicate;

use sluice_ir::{Diagnostic, Program};

/// Splits arrays of channels, drops unused ones, and checks that each has one reader and one writer. It comes after
/// unrolling, which makes most indices constant.
pub fn connect(program: &mut Program) -> Vec<Diagnostic> {
    if program.channels.is_empty() {
        return Vec::new();
    }
    let errors = split::run(program);
    if errors.is_empty() { ends::check(program) } else { errors }
}
