//! How each array was built.

use super::place;
use crate::graph::Kind;
use crate::plan::Plan;
use crate::ports;
use sluice_ir::*;
use sluice_netlist::{Implementation, RamId, area};
use sluice_opt::{attributes, layout};
use sluice_report as report;
use std::collections::{BTreeMap, BTreeSet};

/// What became of one array of the source. Its parts are separate memories with its name and position.
#[derive(Default)]
struct Parts<'a> {
    rams: Vec<MemoryId>,
    registers: Vec<&'a Memory>,
}

pub fn memories(
    plan: &Plan,
    rams: &BTreeMap<MemoryId, Vec<RamId>>,
    ledger: &area::Ledger,
    sources: &Sources,
) -> Vec<report::Memory> {
    let kernel = &plan.facts.kernel;
    let mut arrays: BTreeMap<(Pos, &str), Parts> = BTreeMap::new();
    for (&id, memory) in rams.keys().map(|id| (id, &kernel.memories[*id])) {
        arrays.entry((memory.pos, &memory.name)).or_default().rams.push(id);
    }
    // Temporaries have no name.
    for memory in kernel.promoted.iter().filter(|memory| !memory.name.is_empty()) {
        arrays.entry((memory.pos, &memory.name)).or_default().registers.push(memory);
    }
    let mut users = users(plan);
    let describe = |Parts { rams: banks, registers }: Parts| {
        let memory = banks.first().map_or_else(|| registers[0], |&id| &kernel.memories[id]);
        let replicas = || banks.iter().flat_map(|id| &rams[id]);
        let mut row = report::Memory {
            kernel: kernel.signature.name.clone(),
            name: memory.name.clone(),
            place: place(sources, memory.pos),
            kind: kind(memory).into(),
            implementation: Implementation::Registers.name().into(),
            banks: 1,
            bank_width_bits: memory.bytes * 8,
            bank_depth: 1,
            replicates: banks.iter().map(|id| rams[id].len() as u32).max().unwrap_or(1),
            copies: layout::copies(memory).map_or(1, |copies| copies.count),
            ram_blocks: replicas().filter_map(|ram| ledger.rams.get(ram)).map(|area| area.ram_blocks as u64).sum(),
            stall_free: true,
            why: Vec::new(),
            ports: Vec::new(),
        };
        if banks.is_empty() {
            row.why.push(why_registers(memory).into());
        } else {
            describe_rams(&mut row, plan, &banks);
            row.ports = port_rows(banks.iter().map(|id| users.remove(id).unwrap_or_default()), &row);
        }
        let guest = |(name, pos): (&str, Pos)| report::Memory {
            name: name.into(),
            place: place(sources, pos),
            ram_blocks: 0,
            why: vec![format!("`merge` puts it in the RAM of `{}`, which is counted there.", row.name)],
            ..row.clone()
        };
        [vec![row.clone()], layout::guests(memory).map(guest).collect()].concat()
    };
    arrays.into_values().flat_map(describe).collect()
}

fn kind(memory: &Memory) -> &'static str {
    match memory.space {
        Space::Constant(_) => "table",
        Space::Lasting(_) => "lasting variable",
        _ if layout::is_shift_register(memory) => "shift register",
        _ => "array",
    }
}

fn why_registers(memory: &Memory) -> &'static str {
    if memory.attributes.get("register").is_some() {
        "Registers: `register` asks for them."
    } else if layout::is_shift_register(memory) {
        "Registers: no gap between its taps is long enough for a delay line."
    } else {
        "Registers: its indices are constants, or choose among few words; `memory` keeps it in RAM."
    }
}

fn counted(count: u32, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn describe_rams(row: &mut report::Memory, plan: &Plan, banks: &[MemoryId]) {
    let (memory, device) = (&plan.facts.kernel.memories[banks[0]], &plan.board.device);
    let specs = banks.iter().map(|&id| ports::ram_spec(plan.facts, id, device));
    let spec = specs.max_by_key(|spec| (spec.depth, spec.width)).expect("the array has a RAM");
    row.implementation = spec.implementation_on(device).name().into();
    (row.banks, row.bank_width_bits, row.bank_depth) = (banks.len() as u32, spec.width, spec.depth / row.copies);
    if layout::delay_line(memory).is_some() {
        let lines = counted(row.banks, "delay line", "delay lines");
        return row.why.push(format!("{lines}: each holds a gap between taps, and the taps are registers."));
    }
    if let Some((shape, reason)) = layout::banks(memory) {
        shape.into_iter().for_each(|[banks, bytes]| (row.banks, row.bank_width_bits) = (banks, bytes * 8));
        row.why.push(format!("{}: {reason}.", counted(row.banks, "bank", "banks")));
    }
    let reason = match row.replicates {
        1 => "no bank is read twice in a cycle",
        count if count == attributes::max_replicas(memory) => "the most allowed, each with one read port",
        _ => "each gives one read a cycle, to its own loop",
    };
    row.why
        .push(format!("{}: {reason}; `max_replicates` limits them.", counted(row.replicates, "replica", "replicas")));
    let copies = |copies: layout::Decision| format!("{}: {}.", counted(copies.count, "copy", "copies"), copies.reason);
    row.why.extend(layout::copies(memory).map(copies));
}

/// The line of an access, and the replica if it is a load.
type User = (u32, Option<u32>);

fn users(plan: &Plan) -> BTreeMap<MemoryId, BTreeSet<User>> {
    let replicas = ports::assign_replicas(plan);
    let mut users: BTreeMap<MemoryId, BTreeSet<User>> = BTreeMap::new();
    for &node in plan.partition.islands.iter().flat_map(|island| &island.members) {
        if let Kind::Read(memory) | Kind::Write(memory) = plan.graph[node].kind {
            users.entry(memory).or_default().insert((plan.graph[node].pos.line, replicas.get(&node).copied()));
        }
    }
    users
}

fn port_rows(rams: impl ExactSizeIterator<Item = BTreeSet<User>>, row: &report::Memory) -> Vec<report::Port> {
    let lanes = (rams.len() as u32).div_ceil(row.banks);
    let mut reached: BTreeMap<User, BTreeSet<u32>> = BTreeMap::new();
    for (users, ram) in rams.zip(0..) {
        users.into_iter().for_each(|user| _ = reached.entry(user).or_default().insert(ram / lanes));
    }
    let port = |((line, replica), banks): (User, BTreeSet<u32>)| report::Port {
        kind: if replica.is_some() { "load" } else { "store" }.into(),
        line,
        banks: banks.into_iter().collect(),
        replica,
    };
    reached.into_iter().map(port).collect()
}
