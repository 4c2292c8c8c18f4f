//! Passes that are for hardware alone.

pub(crate) mod balance;
mod fuse;
mod gather;
mod narrow;
mod parity;
mod ranges;
mod recurrences;
mod strength;

use crate::checked;
use sluice_ir::Kernel;

/// Reshapes arithmetic for area and clock. The result hides address patterns and wraps stray on-chip indices, so it is
/// for hardware alone; the `origin` of each access and loop is the value of `kernel` that it came from.
pub fn shape_for_hardware(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    kernel.insts.iter_mut().for_each(|(value, inst)| inst.origin = inst.is_predicated().then_some(value));
    let kernel = fuse::run(&kernel).unwrap_or(kernel);
    let kernel = gather::run(&kernel).unwrap_or(kernel);
    let kernel = recurrences::run(&balance::run(&kernel, balance::is_exact, false));
    let kernel = parity::run(&kernel).unwrap_or(kernel);
    checked(narrow::run(&strength::run(&narrow::run(&kernel))).simplified())
}
