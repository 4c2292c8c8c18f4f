//! Loop and dataflow transformations on the kernel IR, and the analyses that they share with scheduling.

pub mod affine;
mod banks;
pub mod channels;
pub mod dependence;
mod hoist;
mod ndrange;
mod promote;
mod relax;
mod reuse;
mod shape;
mod trip_count;
mod unroll;
mod words;

pub use ndrange::Purpose;
pub use relax::relax;
pub use shape::shape_for_hardware;

use sluice_ir::{Diagnostic, Kernel};

/// Brings a kernel from the front end into the form that every engine runs: work-items are loops, loops are unrolled
/// as asked, and each on-chip memory is accessed in words of one size.
pub fn optimize(kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<Kernel, Diagnostic> {
    optimize_for(Purpose::Hardware, kernel, warnings)
}

/// For [`Purpose::Checking`], every access and loop of the source stays as it is written.
pub fn optimize_for(purpose: Purpose, kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<Kernel, Diagnostic> {
    warnings.extend(ndrange::refusals(&kernel.signature));
    if purpose == Purpose::Checking {
        return ndrange::run(kernel, purpose).map(checked);
    }
    let mut kernel = checked(ndrange::run(&ndrange::as_one_item(kernel, flatten)?, purpose)?);
    flatten(&mut kernel)?;
    warnings.extend(unroll::refusals(&kernel));
    while apply(&mut kernel, hoist::run) {}
    apply(&mut kernel, reuse::run);
    apply(&mut kernel, trip_count::run);
    if apply(&mut kernel, banks::run) {
        apply(&mut kernel, promote::run);
    }
    Ok(kernel)
}

/// Unrolls loops and turns arrays into values.
fn flatten(kernel: &mut Kernel) -> Result<(), Diagnostic> {
    // Promoting an array can make a loop's bound constant, and unrolling can make an array's indices constant.
    loop {
        apply(kernel, trip_count::run);
        let unrolled = unroll::run(kernel)?;
        let changed = apply(kernel, |_| unrolled);
        apply(kernel, words::run);
        if !(apply(kernel, promote::run) | changed) {
            return Ok(());
        }
    }
}

/// Runs a pass that gives `None` where it has nothing to do, and says whether it did anything.
fn apply(kernel: &mut Kernel, pass: impl FnOnce(&Kernel) -> Option<Kernel>) -> bool {
    pass(kernel).map(|changed| *kernel = checked(changed.simplified())).is_some()
}

fn checked(kernel: Kernel) -> Kernel {
    if cfg!(debug_assertions)
        && let Err(fault) = sluice_ir::verify(&kernel)
    {
        panic!("{fault}\n{kernel}");
    }
    kernel
}
