//! The units that reach global memory, why each is as it is, and each loop's traffic against the banks' peak.

use super::place;
use crate::coalesce::Group;
use crate::lower::Built;
use crate::memory::{Shape, UnitKind, cache_lines};
use crate::plan::Plan;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use sluice_netlist::area::{Area, Ledger};
use sluice_netlist::{ModuleId, Netlist};
use sluice_report as report;
use std::collections::BTreeSet;

pub fn accesses(plans: &[Plan], built: &Built, ledger: &Ledger, sources: &Sources) -> Vec<report::Access> {
    let storage = storage_by_module(&built.netlist, ledger);
    let kernels = plans.iter().zip(&built.interface.probes).map(|(plan, probes)| {
        let areas: Vec<Area> =
            probes.units.iter().map(|unit| storage.get(&unit.module).copied().unwrap_or_default()).collect();
        let is_full = |&id: &LoopId| {
            bandwidth(plan, id, sources).is_some_and(|row| row.bytes_per_cycle > row.peak_bytes_per_cycle)
        };
        let full: Vec<LoopId> = plan.facts.kernel.all_loops().into_iter().filter(is_full).collect();
        (0..areas.len()).map(|unit| access(plan, unit, &areas, &full, sources)).collect::<Vec<_>>()
    });
    kernels.flatten().collect()
}

/// The RAMs of each module and of those inside it.
fn storage_by_module(netlist: &Netlist, ledger: &Ledger) -> FxHashMap<ModuleId, Area> {
    let mut areas: FxHashMap<ModuleId, Area> = FxHashMap::default();
    for (&ram, &area) in &ledger.rams {
        netlist.ancestors(netlist.rams[ram].module).for_each(|module| *areas.entry(module).or_default() += area);
    }
    areas
}

fn leader<'a>(plan: &Plan<'a>, group: &Group) -> &'a Inst {
    &plan.facts.kernel[group.leader().access]
}

/// The least bytes that the banks move for a request. A cache may serve it, and an unknown stride may be a short one.
fn least_bytes(group: &Group, shape: Shape) -> u32 {
    match shape.kind {
        UnitKind::Cached => 0,
        UnitKind::Scattered if group.stride.is_none() && !shape.is_fresh => group.bytes,
        UnitKind::Scattered if shape.words > 1 => shape.bus_bytes / shape.words * (shape.words - 1),
        _ => shape.bus_bytes,
    }
}

/// `full` are the loops that ask for more than the banks' peak.
fn access(plan: &Plan, unit: usize, areas: &[Area], full: &[LoopId], sources: &Sources) -> report::Access {
    let (kernel, group, shape) = (&plan.facts.kernel, &plan.facts.groups[unit], Shape::of(plan, unit));
    let name = match shape.kind {
        UnitKind::Single => "single",
        UnitKind::Stream => "stream",
        UnitKind::Realigned => "realigned",
        UnitKind::Cached => "cached",
        UnitKind::Scattered => "scattered",
    };
    report::Access {
        kernel: kernel.signature.name.clone(),
        place: place(sources, leader(plan, group).pos),
        buffer: kernel.memories[group.memory].name.clone(),
        kind: if group.is_store { "store" } else { "load" }.into(),
        width_bits: group.bytes * 8,
        unit: name.into(),
        merged: group.lanes.len() as u32,
        bytes_per_iteration: least_bytes(group, shape),
        ram_blocks: areas[unit].ram_blocks as u64,
        lut_rams: areas[unit].lut_rams as u64,
        notes: kind_note(plan, group, shape)
            .into_iter()
            .chain(copies_note(plan, group, areas, full, sources))
            .collect(),
    }
}

fn kind_note(plan: &Plan, group: &Group, shape: Shape) -> Option<String> {
    let word_bytes = plan.board.memory.word_bytes();
    Some(match (shape.kind, group.stride) {
        _ if shape.is_fresh => "It is volatile or atomic, so each access goes to memory by itself.".into(),
        (UnitKind::Realigned, _) => {
            let names: Vec<_> = group.misaligned_by.iter().map(|name| format!("`{name}`")).collect();
            let because =
                if names.is_empty() { String::new() } else { format!(", because of {}", names.join(" and ")) };
            format!(
                "It may start inside a {word_bytes}-byte bus word{because}. It is realigned, so no word moves twice."
            )
        }
        (UnitKind::Cached, _) => {
            format!(
                "It may come back to a word, so it has a cache of {} bytes.",
                cache_lines(&plan.board.device) * word_bytes
            )
        }
        (UnitKind::Scattered, Some(stride)) if stride.unsigned_abs() > group.bytes && group.bytes < word_bytes => {
            format!(
                "It moves {stride} bytes in each iteration, so it uses {} bytes of each {word_bytes}-byte bus word.",
                group.bytes
            )
        }
        _ => return None,
    })
}

/// For an access that unrolling has made into several units.
fn copies_note(plan: &Plan, group: &Group, areas: &[Area], full: &[LoopId], sources: &Sources) -> Option<String> {
    let site = |group: &Group| (leader(plan, group).pos, leader(plan, group).scope, group.memory, group.is_store);
    let copies: Vec<Area> = plan
        .facts
        .groups
        .iter()
        .zip(areas)
        .filter(|(other, _)| site(other) == site(group))
        .map(|(_, &area)| area)
        .collect();
    let (pos, scope, ..) = site(group);
    let unrolls: Vec<String> =
        unrolls_around(&plan.facts.kernel, pos, scope, sources).iter().map(u32::to_string).collect();
    if copies.len() < 2 || unrolls.is_empty() {
        return None;
    }
    let total = |part: fn(&Area) -> f64| copies.iter().map(part).sum::<f64>();
    let is_full = scope.is_some_and(|id| full.contains(&id));
    Some(format!(
        "The {} {} at line {} cannot be merged, because the unroll at line {} does not put them side by side. Their \
         buffers take {} RAM blocks and {} LUT RAMs.{}",
        copies.len(),
        if group.is_store { "stores" } else { "loads" },
        pos.line,
        unrolls.join(" or "),
        total(|area| area.ram_blocks),
        total(|area| area.lut_rams),
        if is_full { " The bank is full either way, so merging them would save area but no time." } else { "" }
    ))
}

/// The lines that ask for unrolling between the start of an access's loop and the access.
fn unrolls_around(kernel: &Kernel, access: Pos, scope: Scope, sources: &Sources) -> BTreeSet<u32> {
    let start = scope.map_or(kernel.signature.pos, |id| kernel.loops[id].pos);
    let whole = kernel.unrolled.iter().filter(|&&pos| start < pos && pos <= access);
    let text = sources.files.get(access.file as usize).map_or("", |file| &file.text);
    let has_pragma = |line: u32| text.lines().nth(line as usize - 1).is_some_and(|text| text.contains("unroll"));
    let pragma = |pos: &Pos| Some(pos.line.saturating_sub(1)).filter(|&line| line > 0 && has_pragma(line));
    whole.map(|pos| pragma(pos).unwrap_or(pos.line)).chain(scope.and_then(|_| pragma(&start))).collect()
}

pub fn bandwidths(plan: &Plan, sources: &Sources) -> Vec<report::Bandwidth> {
    plan.facts.kernel.all_loops().into_iter().rev().filter_map(|id| bandwidth(plan, id, sources)).collect()
}

fn bandwidth(plan: &Plan, id: LoopId, sources: &Sources) -> Option<report::Bandwidth> {
    let (kernel, memory) = (&plan.facts.kernel, &plan.board.memory);
    let groups = plan.facts.groups.iter().enumerate().filter(|(_, group)| leader(plan, group).scope == Some(id));
    let traffic: Vec<(&Group, f64)> =
        groups.map(|(unit, group)| (group, least_bytes(group, Shape::of(plan, unit)).into())).collect();
    let lines: BTreeSet<u32> = traffic.iter().map(|(group, _)| leader(plan, group).pos.line).collect();
    let [read, written] = [false, true].map(|is_store| {
        traffic.iter().filter(|(group, _)| group.is_store == is_store).map(|(_, bytes)| bytes).sum::<f64>()
    });
    let widest = traffic.iter().map(|&(_, bytes)| bytes).reduce(f64::max)?;
    let (banks, pace) = (f64::from(memory.banks), plan.sizes.pace[id] as f64);
    let peak = banks * memory.bank_peak_mb_s() / plan.board.clock_mhz;
    let through_ports = widest.max(read.max(written) / banks) / f64::from(memory.word_bytes());
    let least = ((read + written) / peak).max(through_ports);
    Some(report::Bandwidth {
        kernel: kernel.signature.name.clone(),
        place: place(sources, kernel.loops[id].pos),
        lines: lines.into_iter().collect(),
        bytes_per_iteration: (read + written) as u64,
        bytes_per_cycle: (read + written) / pace,
        banks: memory.banks,
        peak_bytes_per_cycle: peak,
        least_cycles_per_iteration: least,
        is_limit: least > pace,
    })
}
