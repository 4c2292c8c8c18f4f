//! The shape of each on-chip RAM, and which copy of it serves each read.

use crate::facts::Facts;
use crate::graph::{Dataflow, Kind};
use crate::partition::Island;
use crate::plan::Plan;
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::*;
use sluice_netlist::{Implementation, StorageSpec};
use sluice_opt::{Fabric, RamCost, attributes, layout};
use std::collections::BTreeMap;

/// In LUTs, about what a device has for each of its blocks and LUT RAMs.
const BLOCK_WORTH: u64 = 300;
const LUT_RAM_WORTH: u64 = 33;

/// The kernels with their arrays in banks and copies that suit the device.
pub fn arrange(kernels: &[Kernel], device: &Device) -> Vec<Kernel> {
    let ram = |memory: &Memory, width: u32, depth: u32| {
        let spec = spec_of(memory, width, depth);
        let implementation = spec.implementation_on(device);
        let tiles = u64::from(implementation.tiles(device, width, spec.depth));
        match implementation {
            Implementation::Registers => RamCost { blocks: 0, luts: u64::from(width * depth) / 2 },
            Implementation::LutRam => RamCost { blocks: 0, luts: tiles * LUT_RAM_WORTH },
            Implementation::BlockRam => RamCost { blocks: tiles, luts: tiles * BLOCK_WORTH },
        }
    };
    sluice_opt::arrange_memories(kernels, &Fabric { ram: &ram, ram_blocks: device.capacity.ram_blocks })
}

fn spec_of(memory: &Memory, width: u32, depth: u32) -> StorageSpec {
    let rounds_up = memory.attributes.number("force_pow2_depth") == Some(1);
    let depth = if rounds_up { depth.next_power_of_two() } else { depth.max(1) };
    let kind = if layout::delay_line(memory).is_some() { "delay line of shift register" } else { "array" };
    let implementation = memory.attributes.all("memory").find_map(|asked| match asked.texts.first()?.as_str() {
        "MLAB" => Some(Implementation::LutRam),
        "BLOCK_RAM" => Some(Implementation::BlockRam),
        _ => None,
    });
    let implementation =
        implementation.or((depth <= 2 && attributes::wants_ram(memory)).then_some(Implementation::LutRam));
    StorageSpec { implementation, ..StorageSpec::new(&memory.name, format!("{kind} `{}`", memory.name), width, depth) }
}

pub fn ram_spec(facts: &Facts, memory: MemoryId, device: &Device) -> StorageSpec {
    let (info, word) = (&facts.kernel.memories[memory], facts.kernel.access_bytes(facts.accesses[memory][0]));
    let spec = spec_of(info, word * 8, info.bytes / word);
    StorageSpec { implementation: Some(spec.implementation_on(device)), ..spec }
}

/// The accesses of one island that go through the same kind of port of one RAM, in program order.
pub struct PortUsers {
    pub memory: MemoryId,
    pub is_write: bool,
    pub nodes: Vec<Value>,
    /// How many of them can act in one cycle.
    pub ports: u32,
}

pub fn users(island: &Island, graph: &Dataflow, facts: &Facts) -> Vec<PortUsers> {
    let mut users: BTreeMap<(MemoryId, bool), Vec<Value>> = BTreeMap::new();
    for &node in &island.members {
        if let Kind::Read(memory) | Kind::Write(memory) = graph[node].kind {
            users.entry((memory, graph[node].width == 0)).or_default().push(node);
        }
    }
    users
        .into_iter()
        .map(|((memory, is_write), nodes)| PortUsers {
            memory,
            is_write,
            nodes,
            ports: if is_write { 1 } else { attributes::max_replicas(&facts.kernel.memories[memory]) },
        })
        .collect()
}

/// Numbers the copy for each read. Loops outside all others take turns at a RAM that is written, so they share copies.
/// One that runs ahead still reads after its turn, so it has its own.
pub fn assign_replicas(plan: &Plan) -> FxHashMap<Value, u32> {
    let (kernel, islands) = (&plan.facts.kernel, &plan.partition.islands);
    let (mut replicas, mut taken, mut used) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let runs_ahead = |index: &usize| kernel.enclosing(islands[*index].scope).any(|id| plan.strategies[id].runs_ahead);
    let (late, in_turn): (Vec<usize>, Vec<usize>) = (0..islands.len()).partition(runs_ahead);
    for index in in_turn.into_iter().chain(late) {
        let port = |read: &Value| plan.schedules[index].slots[read].port;
        for reads in users(&islands[index], &plan.graph, plan.facts).into_iter().filter(|users| !users.is_write) {
            let is_written = plan.facts.accesses[reads.memory].iter().any(|&access| kernel[access].is_store());
            let turn = kernel.enclosing(islands[index].scope).last().ok_or(index);
            let used: &mut u32 = used.entry(reads.memory).or_default();
            let next: &mut u32 = taken.entry((reads.memory, turn)).or_default();
            if !is_written || runs_ahead(&index) {
                *next = *used;
            }
            replicas.extend(reads.nodes.iter().map(|read| (*read, *next + port(read))));
            *next += 1 + reads.nodes.iter().map(port).max().unwrap_or(0);
            *used = (*used).max(*next);
        }
    }
    replicas
}
