//! Runs kernels as native code. Kernels that can wait for each other take turns; the others run on all cores.

mod abi;
mod channels;
mod check;
mod codegen;
mod lasting;
mod native;
mod overreads;
mod plan;
mod scheduler;
mod task;

pub use scheduler::{Emulator, Outcome};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Stops a kernel at the first thing that hardware might do differently.
    pub check: bool,
    /// Gives a debugger the lines and variables of kernels.
    pub debug: bool,
    /// Optimises each kernel before its first launch, however short that is.
    pub is_eager: bool,
}
