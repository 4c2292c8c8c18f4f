//! How each array was built.

use super::place;
use crate::plan::Plan;
use crate::ports;
use sluice_ir::*;
use sluice_netlist::{Implementation, area};
use sluice_report as report;
use std::collections::BTreeMap;

/// The banks of one array are separate memories with its name and position.
pub fn memories(
    plan: &Plan,
    rams: &BTreeMap<MemoryId, Vec<sluice_netlist::RamId>>,
    ledger: &area::Ledger,
    sources: &Sources,
) -> Vec<report::Memory> {
    let kernel = &plan.facts.kernel;
    let mut rows: BTreeMap<(Pos, &str), report::Memory> = BTreeMap::new();
    let row = |memory: &Memory, implementation: Implementation, bank_width_bits: u32| report::Memory {
        name: memory.name.clone(),
        place: place(sources, memory.pos),
        implementation: implementation.name().into(),
        banks: 0,
        bank_width_bits,
        replicates: 1,
        copies: 1,
        ram_blocks: 0,
        stall_free: true,
    };
    for (&id, replicas) in rams {
        let (memory, spec) = (&kernel.memories[id], ports::ram_spec(plan.facts, id, &plan.board.device));
        let entry = rows
            .entry((memory.pos, &memory.name))
            .or_insert_with(|| row(memory, spec.implementation_on(&plan.board.device), spec.width));
        entry.banks += 1;
        entry.replicates = entry.replicates.max(replicas.len() as u32);
        entry.ram_blocks +=
            replicas.iter().filter_map(|ram| ledger.rams.get(ram)).map(|area| area.ram_blocks as u64).sum::<u64>();
    }
    for memory in &kernel.promoted {
        rows.entry((memory.pos, &memory.name))
            .or_insert_with(|| report::Memory { banks: 1, ..row(memory, Implementation::Registers, memory.bytes * 8) });
    }
    rows.into_values().collect()
}
