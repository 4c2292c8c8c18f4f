//! The shape of each on-chip RAM, and which copy of it serves each read.

use crate::facts::Facts;
use crate::graph::{Dataflow, Kind};
use crate::partition::{Island, Partition};
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::*;
use sluice_netlist::{Implementation, StorageSpec};
use std::collections::BTreeMap;

/// Past this many copies of a RAM, further reads raise II.
const DEFAULT_MAX_REPLICAS: u32 = 32;

pub fn ram_spec(facts: &Facts, memory: MemoryId, device: &Device) -> StorageSpec {
    let (info, word) = (&facts.kernel.memories[memory], facts.kernel.access_bytes(facts.accesses[memory][0]));
    let mut spec = StorageSpec::new(&info.name, format!("array `{}`", info.name), word * 8, (info.bytes / word).max(1));
    spec.implementation =
        Some(match info.attributes.get("memory").and_then(|kind| kind.texts.first()).map(String::as_str) {
            Some("MLAB") => Implementation::LutRam,
            Some("BLOCK_RAM") => Implementation::BlockRam,
            _ => spec.implementation_on(device),
        });
    spec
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
    let replicas = |memory: MemoryId| {
        facts.kernel.memories[memory]
            .attributes
            .number("max_replicates")
            .map_or(DEFAULT_MAX_REPLICAS, |most| most.max(1) as u32)
    };
    users
        .into_iter()
        .map(|((memory, is_write), nodes)| PortUsers {
            memory,
            is_write,
            nodes,
            ports: if is_write { 1 } else { replicas(memory) },
        })
        .collect()
}

/// Numbers the copy for each read. Loops outside all others take turns at a RAM that is written, so they share copies.
pub fn assign_replicas(
    graph: &Dataflow,
    facts: &Facts,
    partition: &Partition,
    port_in_island: impl Fn(usize, Value) -> u32,
) -> FxHashMap<Value, u32> {
    let (mut replicas, mut taken) = (FxHashMap::default(), FxHashMap::default());
    for (index, island) in partition.islands.iter().enumerate() {
        for reads in users(island, graph, facts).into_iter().filter(|users| !users.is_write) {
            let is_written = facts.accesses[reads.memory].iter().any(|&access| facts.kernel[access].is_store());
            let turn = facts.kernel.enclosing(island.scope).last().ok_or(index);
            let next: &mut u32 = taken.entry((reads.memory, Some(turn).filter(|_| is_written))).or_default();
            replicas.extend(reads.nodes.iter().map(|&read| (read, *next + port_in_island(index, read))));
            *next += 1 + reads.nodes.iter().map(|&read| port_in_island(index, read)).max().unwrap_or(0);
        }
    }
    replicas
}
