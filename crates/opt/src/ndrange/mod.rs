//! Turns an NDRange kernel into loops over its work-groups and work-items, with one loop over work-items for each
//! stretch of code between barriers.

mod grid;
mod regions;
mod split;
pub mod units;

use sluice_ir::*;

/// The vendor's limit for a kernel with barriers that states none. Per-work-item arrays are this long.
const DEFAULT_GROUP_LIMIT: u32 = 256;

/// For `num_simd_work_items` and `num_compute_units`. The vendor stops at 16 lanes.
const MAX_WAYS: i64 = 256;

/// What the loops are shaped for. Work-items run in the same order in all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Hardware,
    /// The outermost loop has nothing to carry, so threads can share it, and the innermost can be vectorised.
    Emulation,
    /// There is always a loop over groups, and a work-item passes a `Barrier` of its own before each that it reaches.
    Checking,
}

/// How much of the range goes side by side.
#[derive(Clone, Copy)]
struct Ways {
    /// Work-items in an iteration.
    lanes: u32,
    /// Pipelines that take groups in turn.
    units: u32,
}

pub fn run(kernel: &Kernel, purpose: Purpose) -> Result<Kernel, Diagnostic> {
    let kernel = kernel.simplified();
    if !kernel.signature.is_ndrange {
        return Ok(kernel);
    }
    let lanes = if purpose == Purpose::Hardware { lanes(&kernel.signature) } else { 1 };
    let is_replicated = purpose == Purpose::Hardware && units::obstacle(&kernel).is_none();
    let units = if is_replicated { units::asked(&kernel.signature) } else { 1 };
    Ok(split::run(&kernel, purpose, Ways { lanes, units })?.simplified())
}

/// Lets passes that know of one thread only work on a kernel with barriers, so that its private arrays can become
/// values before they are made per-work-item. They see `__local` memory as a buffer, which others may write.
pub fn as_one_item(
    kernel: &Kernel,
    passes: impl FnOnce(&mut Kernel) -> Result<(), Diagnostic>,
) -> Result<Kernel, Diagnostic> {
    let mut item = kernel.clone();
    if kernel.signature.is_ndrange && regions::meeting_places(kernel).next().is_some() {
        let shared =
            || kernel.memories.iter().filter(|(_, memory)| memory.space == Space::Local || memory.is_lasting());
        shared().for_each(|(id, _)| item.memories[id].space = Space::Global { param: u32::MAX, restrict: true });
        passes(&mut item)?;
        shared().for_each(|(id, memory)| item.memories[id].space = memory.space.clone());
    }
    Ok(item)
}

/// Warns of the attributes of an NDRange kernel that do not get what they ask for.
pub fn check(kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    let signature = &kernel.signature;
    let asks = |name| {
        let asked = signature.attributes.get(name);
        asked.filter(|asked| signature.is_ndrange && asked.numbers.iter().any(|&count| count > 1))
    };
    let is_too_wide =
        |asked: &&Attribute| asked.numbers.iter().fold(1, |all: i64, &count| all.saturating_mul(count)) > MAX_WAYS;
    if let Some(asked) = ["num_simd_work_items", "num_compute_units"].into_iter().filter_map(asks).find(is_too_wide) {
        let message = format!("{} is above the limit of {MAX_WAYS}", crate::attributes::spelling(asked));
        return Err(Diagnostic::error("limit", asked.pos, message, "ask for fewer"));
    }
    let simd = asks("num_simd_work_items").filter(|_| lanes(signature) == 1).map(|asked| {
        let message = "`num_simd_work_items` has no effect unless it divides the first size of `reqd_work_group_size`";
        let fix = format!("require a group whose first size is a multiple of {}", asked.numbers[0]);
        Diagnostic::warning("no-effect", asked.pos, message, fix)
    });
    let units = asks("num_compute_units").and_then(|asked| {
        let message = format!("`num_compute_units` has no effect on this kernel, because {}", units::obstacle(kernel)?);
        Some(Diagnostic::warning("no-effect", asked.pos, message, "widen the pipeline with `num_simd_work_items`"))
    });
    warnings.extend(simd.into_iter().chain(units));
    Ok(())
}

/// The work-items that one iteration handles.
fn lanes(signature: &Signature) -> u32 {
    let asked = signature.attributes.number("num_simd_work_items").and_then(|lanes| u32::try_from(lanes).ok());
    let divides = |&lanes: &u32| signature.required_group_size.is_some_and(|[row, ..]| row.is_multiple_of(lanes));
    asked.filter(divides).unwrap_or(1)
}
