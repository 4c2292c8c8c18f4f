//! Puts the decisions and the ledger into the report's plain data.

use crate::graph::Kind;
use crate::lower::Built;
use crate::plan::{Bottleneck, Plan};
use crate::ports;
use crate::schedule::{Cause, Limit};
use sluice_board::Board;
use sluice_ir::*;
use sluice_netlist::{Implementation, area};
use sluice_report as report;
use std::collections::BTreeMap;

pub fn report(name: &str, program: &Program, board: &Board, plans: &[Plan], built: &Built) -> report::Report {
    let (sources, ledger) = (&program.sources, area::measure(&built.netlist, &board.device));
    let capacity = board.device.capacity;
    let storage = ledger.rams.iter().map(|(&id, area)| {
        let ram = &built.netlist.rams[id];
        report::Storage {
            instance: format!("{}/{}", built.netlist.path(ram.module).join("/"), ram.name),
            purpose: ram.purpose.clone(),
            place: place(sources, ram.pos),
            implementation: ram.implementation.name().into(),
            width: ram.width,
            depth: ram.depth,
            ram_blocks: area.ram_blocks as u64,
        }
    });
    report::Report {
        schema: report::SCHEMA,
        name: name.into(),
        board: board.name.clone(),
        device: board.device.name.clone(),
        clock_mhz: board.clock_mhz,
        area: rounded(ledger.total),
        capacity: report::Area {
            luts: capacity.luts,
            registers: capacity.registers,
            ram_blocks: capacity.ram_blocks,
            lut_rams: capacity.lut_rams,
            dsps: capacity.dsps,
        },
        loops: plans.iter().flat_map(|plan| loops(plan, sources)).collect(),
        memories: plans
            .iter()
            .zip(&built.rams)
            .flat_map(|(plan, rams)| memories(plan, rams, &ledger, sources))
            .collect(),
        storage: storage.collect(),
        accesses: plans.iter().flat_map(|plan| accesses(plan, sources)).collect(),
        channels: Vec::new(),
    }
}

fn rounded(area: area::Area) -> report::Area {
    let [luts, registers, ram_blocks, lut_rams, dsps] =
        [area.luts, area.registers, area.ram_blocks, area.lut_rams, area.dsps].map(|count| count.ceil() as u64);
    report::Area { luts, registers, ram_blocks, lut_rams, dsps }
}

fn place(sources: &Sources, pos: Pos) -> report::Place {
    report::Place { file: sources.name(pos).into(), line: pos.line }
}

fn loops(plan: &Plan, sources: &Sources) -> Vec<report::Loop> {
    let kernel = &plan.facts.kernel;
    let row = |pos: Pos, kind: &str, ii, limit| report::Loop {
        kernel: kernel.signature.name.clone(),
        place: place(sources, pos),
        kind: kind.into(),
        ii,
        limit,
    };
    let mut rows: Vec<_> = kernel.unrolled.iter().map(|&pos| row(pos, "unrolled", None, None)).collect();
    for id in kernel.all_loops().into_iter().rev() {
        let (ii, bottleneck) = plan.interval(id);
        let kind = match kernel.loops[id].kind {
            LoopKind::Groups => "work-groups",
            LoopKind::Items => "work-items",
            LoopKind::Copy => "copy",
            LoopKind::Source if plan.strategies[id].is_ring => "interleaved",
            LoopKind::Source => "pipelined",
        };
        rows.push(row(
            kernel.loops[id].pos,
            kind,
            Some(ii),
            bottleneck.filter(|_| ii > 1).map(|bottleneck| limit(plan, id, &bottleneck)),
        ));
    }
    rows.sort_by_key(|row| (row.place.file.clone(), row.place.line));
    rows.dedup();
    rows
}

fn limit(plan: &Plan, id: LoopId, bottleneck: &Bottleneck) -> report::Limit {
    let (graph, kernel) = (&plan.graph, &plan.facts.kernel);
    let variable = |state: Value| graph[state].name.as_deref().unwrap_or("a carried value").to_owned();
    let array = |memory: MemoryId| kernel.memories[memory].name.clone();
    let lines = |nodes: &mut dyn Iterator<Item = Value>| nodes.map(|node| graph[node].pos.line).collect::<Vec<_>>();
    let (kind, name, mut lines) = match bottleneck {
        Bottleneck::Island(Limit::Port { memory, nodes }) => {
            ("port", array(*memory), lines(&mut nodes.iter().copied()))
        }
        Bottleneck::Island(Limit::Cycle(cycle)) => {
            let mut working = cycle
                .iter()
                .map(|&(node, _)| node)
                .filter(|&node| !matches!(graph[node].kind, Kind::State(_) | Kind::Update(_)));
            match cycle[0].1 {
                Cause::Memory(memory) => ("memory", array(memory), lines(&mut working)),
                _ => ("recurrence", variable(cycle[0].0), lines(&mut working)),
            }
        }
        Bottleneck::Link(link) => match (link.carry, link.payload.first()) {
            (Some(carry), _) => (
                if carry.is_for_port { "port" } else { "memory" },
                array(carry.memory),
                carry.lines.map(|pos| pos.line).to_vec(),
            ),
            (_, first) => (
                "recurrence",
                first.map_or(String::new(), |&(_, state)| variable(state)),
                lines(&mut link.payload.iter().map(|&(sent, _)| sent)),
            ),
        },
        Bottleneck::Exit => ("exit", "the exit test".to_owned(), lines(&mut graph.controls[id].last.into_iter())),
    };
    lines.sort_unstable();
    lines.dedup();
    report::Limit { kind: kind.into(), name, lines }
}

/// The banks of one array are separate memories with its name and position.
fn memories(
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

fn accesses(plan: &Plan, sources: &Sources) -> Vec<report::Access> {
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
