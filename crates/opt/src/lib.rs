//! Loop and dataflow transformations on the kernel IR, and the analyses that they share with scheduling.

pub mod affine;
mod arrange;
pub mod attributes;
mod banks;
pub mod channels;
mod copies;
mod cycles;
pub mod dependence;
mod exclusive;
mod flush;
mod hoist;
mod known;
pub mod layout;
mod limits;
mod low_bits;
mod ndrange;
mod promote;
mod reduction;
mod regroup;
mod relax;
mod reuse;
mod shape;
mod shift;
mod spinning;
mod trip_count;
pub mod tuning;
mod unread;
mod unroll;
mod widen;
mod words;

pub use arrange::{Fabric, RamCost, arrange_memories};
pub use flush::flush_subnormals;
pub use ndrange::Purpose;
pub use relax::relax;
pub use spinning::{spins, watches_memory};

use sluice_ir::{Diagnostic, Kernel};

/// Brings a kernel from the front end into the form that every engine runs: work-items are loops, loops are unrolled
/// as asked, and each on-chip memory is accessed in words of one size.
pub fn optimize(kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<Kernel, Diagnostic> {
    optimize_for(Purpose::Hardware, kernel, warnings)
}

/// For [`Purpose::Checking`], every access and loop of the source stays as it is written.
pub fn optimize_for(purpose: Purpose, kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<Kernel, Diagnostic> {
    limits::nesting(kernel)?;
    ndrange::check(kernel, warnings)?;
    let regrouped = obey_grouping(kernel, warnings)?;
    if purpose == Purpose::Checking {
        // Which kernel owns an element of an array of channels may show only once its index is constant.
        let mut kernel = kernel.clone();
        if kernel.insts.values().any(|inst| inst.channel_call().is_some() && kernel.constant(inst.args[1]).is_none()) {
            loop {
                apply(&mut kernel, trip_count::run);
                let unrolled = unroll::run(&kernel, false)?;
                if !apply(&mut kernel, |_| unrolled) {
                    break;
                }
            }
        }
        return ndrange::run(&kernel, purpose).map(checked);
    }
    let mut kernel = checked(ndrange::run(&ndrange::as_one_item(&regrouped, flatten)?, purpose)?);
    flatten(&mut kernel)?;
    limits::global_accesses(&kernel)?;
    warnings.extend(unroll::refusals(&kernel).into_iter().chain(copies::refusals(&kernel)));
    apply(&mut kernel, low_bits::run);
    apply(&mut kernel, unread::run);
    while apply(&mut kernel, hoist::run) {}
    apply(&mut kernel, reuse::run);
    apply(&mut kernel, trip_count::run);
    warnings.extend(attributes::unbuilt(&kernel));
    apply(&mut kernel, ndrange::units::replicate);
    Ok(kernel)
}

/// Reshapes arithmetic for area and clock, and gives each access its private copy. The result hides address patterns;
/// the `origin` of each access and loop is the value of `kernel` that it came from.
pub fn shape_for_hardware(kernel: &Kernel) -> Kernel {
    let mut shaped = shape::shape_for_hardware(kernel);
    apply(&mut shaped, copies::add_copy_indices);
    shaped
}

/// Checks the memory attributes, and obeys those that say which bytes share a memory.
fn obey_grouping(kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<Kernel, Diagnostic> {
    let mut kernel = kernel.clone();
    if regroup::members::are_marked(&kernel) {
        apply(&mut kernel, trip_count::run);
        apply(&mut kernel, regroup::members::run);
    }
    attributes::check(&kernel, warnings)?;
    let merged = regroup::merge::run(&kernel)?;
    apply(&mut kernel, |_| merged);
    Ok(kernel)
}

/// Unrolls loops and turns arrays into values. Taps are constant only after unrolling, and shifts must not be unrolled.
fn flatten(kernel: &mut Kernel) -> Result<(), Diagnostic> {
    unroll_and_promote(kernel, true)?;
    apply(kernel, shift::run);
    unroll_and_promote(kernel, false)
}

fn unroll_and_promote(kernel: &mut Kernel, spares_shifts: bool) -> Result<(), Diagnostic> {
    // Promoting an array can make a loop's bound constant, and unrolling can make an array's indices constant.
    loop {
        apply(kernel, trip_count::run);
        if spares_shifts {
            apply(kernel, shift::cut_off_ends);
        }
        let unrolled = unroll::run(kernel, spares_shifts)?;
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
