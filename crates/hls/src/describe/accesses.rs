//! The units that reach global memory.

use super::place;
use crate::plan::Plan;
use sluice_ir::*;
use sluice_report as report;

pub fn accesses(plan: &Plan, sources: &Sources) -> Vec<report::Access> {
    let kernel = &plan.facts.kernel;
    let describe = |group: &crate::coalesce::Group| {
        let is_stream =
            group.stride.is_some_and(|stride| stride.unsigned_abs() <= group.bytes.max(plan.board.memory.word_bytes()));
        report::Access {
            kernel: kernel.signature.name.clone(),
            place: place(sources, kernel[group.leader().access].pos),
            buffer: kernel.memories[group.memory].name.clone(),
            kind: if group.is_store { "store" } else { "load" }.into(),
            width_bits: group.bytes * 8,
            unit: if kernel[group.leader().access].scope.is_none() {
                "single"
            } else if is_stream {
                "stream"
            } else {
                "scattered"
            }
            .into(),
        }
    };
    plan.facts.groups.iter().map(describe).collect()
}
