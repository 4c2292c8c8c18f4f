//! Private copies. Where each iteration of a loop fills an array and then reads it, the iterations take copies of the
//! array in turn, so that the next can fill while this one reads.
//!
//! This decides the copies. They stay out of the offsets until dependences have been found; `index` then adds them.

mod fresh;
mod index;

pub use index::add_copy_indices;

use crate::arrange::Fabric;
use crate::{attributes, layout};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::BTreeMap;

/// About the cycles from one loop's last access of a copy to the next loop's first.
const HANDOVER: u64 = 12;
/// The guess for a loop round others whose length is unknown.
const LIKELY_TRIPS: u64 = 8;
const MAX_AUTOMATIC: u32 = 16;
/// Copies are added only while all arrays together take at most this percentage of the device's blocks.
const MAX_BLOCKS_PERCENT: u64 = 50;

/// The banks of one array of the source.
struct Array {
    banks: Vec<MemoryId>,
    accesses: Vec<Value>,
}

pub fn plan(kernels: &mut [Kernel], fabric: &Fabric) {
    let mut arrays: Vec<(usize, Array)> = Vec::new();
    for (number, kernel) in kernels.iter().enumerate() {
        arrays.extend(self::arrays(kernel).map(|array| (number, array)));
    }
    let blocks =
        |kernels: &[Kernel], (number, array): &(usize, Array), copies| array.blocks(&kernels[*number], fabric, copies);
    // Small arrays are served first.
    arrays.sort_by_cached_key(|array| blocks(kernels, array, 1));
    let mut used: u64 = arrays.iter().map(|array| blocks(kernels, array, 1)).sum();
    let allowed = fabric.ram_blocks * MAX_BLOCKS_PERCENT / 100;
    for entry @ (number, array) in &arrays {
        let extra = |copies| blocks(kernels, entry, copies).saturating_sub(blocks(kernels, entry, 1));
        let fits = |copies| extra(copies) == 0 || used + extra(copies) <= allowed;
        let (rotation, reason) = array.decide(&kernels[*number], fits);
        let copies = rotation.map_or(1, |(_, copies)| copies);
        used += extra(copies);
        let kernel = &mut kernels[*number];
        array.banks.iter().for_each(|&bank| layout::mark_copies(&mut kernel.memories[bank], copies, &reason));
        if let Some((id, copies @ 2..)) = rotation {
            layout::mark_rotation(&mut kernel.loops[id], copies, array.banks.clone());
        }
    }
}

/// Warnings for the arrays that ask for copies and cannot have them.
pub fn refusals(kernel: &Kernel) -> impl Iterator<Item = Diagnostic> {
    arrays(kernel).filter_map(|array| {
        let memory = &kernel.memories[array.banks[0]];
        let asked = attributes::asked_copies(memory).filter(|asked| asked.numbers[0] > 1)?;
        let (why, fix) =
            ("no loop fills it afresh in each iteration", "declare it inside the loop whose iterations should overlap");
        (!array.is_written(kernel) || array.fresh_loops(kernel).is_empty())
            .then(|| attributes::refused(memory, asked, why, fix))
    })
}

fn arrays(kernel: &Kernel) -> impl Iterator<Item = Array> {
    let mut arrays: BTreeMap<(Pos, &str), Array> = BTreeMap::new();
    for value in kernel.walk(None) {
        let Some(Access { memory: id, .. }) = kernel[value].access() else { continue };
        let memory = &kernel.memories[id];
        if !memory.is_global() {
            let array =
                arrays.entry((memory.pos, &memory.name)).or_insert(Array { banks: Vec::new(), accesses: Vec::new() });
            array.banks.push(id);
            array.accesses.push(value);
        }
    }
    arrays.into_values().map(|mut array| {
        array.banks.sort();
        array.banks.dedup();
        array
    })
}

impl Array {
    /// An estimate, with a replica for each load.
    fn blocks(&self, kernel: &Kernel, fabric: &Fabric, copies: u32) -> u64 {
        let mut loads: BTreeMap<(MemoryId, u32), u32> = BTreeMap::new();
        for &value in self.accesses.iter().filter(|&&value| !kernel[value].is_store()) {
            let access = kernel[value].access().expect("it is an access");
            *loads.entry((access.memory, kernel.access_bytes(value))).or_default() += 1;
        }
        let blocks = |((id, word), loads): ((MemoryId, u32), u32)| {
            let memory = &kernel.memories[id];
            let ram = (fabric.ram)(memory, word * 8, (memory.bytes / word).saturating_mul(copies));
            ram.blocks * u64::from(loads.min(attributes::max_replicas(memory)))
        };
        loads.into_iter().map(blocks).sum()
    }

    /// The loops that can give each iteration a copy, innermost first.
    fn fresh_loops(&self, kernel: &Kernel) -> Vec<LoopId> {
        let is_around = |&id: &LoopId| self.accesses.iter().all(|&value| kernel.is_inside(value, id));
        let loops = kernel.enclosing(kernel[self.accesses[0]].scope).filter(is_around);
        loops.filter(|&id| fresh::starts_afresh(kernel, &self.banks, &self.accesses, id)).collect()
    }

    fn is_written(&self, kernel: &Kernel) -> bool {
        self.accesses.iter().any(|&value| kernel[value].is_store())
    }

    /// The loop whose iterations take copies, with their number; and the reason.
    fn decide(&self, kernel: &Kernel, fits: impl Fn(u32) -> bool) -> (Option<(LoopId, u32)>, String) {
        let memory = &kernel.memories[self.banks[0]];
        if layout::is_shift_register(memory) || !self.is_written(kernel) {
            return (None, "it is not refilled".into());
        }
        let fresh = self.fresh_loops(kernel);
        let useful = fresh.iter().find_map(|&id| Some((id, self.useful_copies(kernel, id)?)));
        let asked = attributes::asked_copies(memory);
        let Some(id) = useful.map(|(id, _)| id).or(fresh.last().copied()) else {
            return (None, "no loop is known to start each iteration with it afresh".into());
        };
        let (info, line) = (&kernel.loops[id], kernel.loops[id].pos.line);
        let subject = match info.kind {
            LoopKind::Groups => "work-groups".to_owned(),
            LoopKind::Items => "work-items".to_owned(),
            _ => format!("iterations of the loop at line {line}"),
        };
        if let Some(asked) = asked {
            return (Some((id, asked.numbers[0] as u32)), format!("{} asks for this", attributes::spelling(asked)));
        }
        let Some((_, wanted)) = useful else {
            return (None, format!("more would not let {subject} overlap further; `private_copies` sets them"));
        };
        let pragma = info.pragmas.number("max_concurrency").filter(|&most| most > 0);
        let cap = if info.pragmas.get("disable_loop_pipelining").is_some() { Some(1) } else { pragma };
        if let Some(cap) = cap.filter(|&cap| cap < wanted.into() && (cap == 1 || fits(cap as u32))) {
            return (Some((id, cap as u32)), format!("the loop's pragma limits the overlap of {subject}"));
        }
        match (2..=wanted).rev().find(|&copies| fits(copies)).unwrap_or(1) {
            copies if copies == wanted => {
                (Some((id, copies)), format!("they let {subject} overlap; `private_copies` sets them"))
            }
            copies => (
                Some((id, copies)),
                format!(
                    "RAM size limits the overlap of {subject}: with {wanted} copies, arrays would take over {MAX_BLOCKS_PERCENT}% of the device's blocks; `private_copies` sets them"
                ),
            ),
        }
    }

    /// Copies pay where an inner loop reads the array after the last that writes it, or writes it for later reads.
    fn useful_copies(&self, kernel: &Kernel, id: LoopId) -> Option<u32> {
        let stage = |value: Value| kernel.enclosing(kernel[value].scope).take_while(|&around| around != id).last();
        let last_store = self.accesses.iter().rposition(|&value| kernel[value].is_store())?;
        let (first, last) = (*self.accesses.first()?, *self.accesses.last()?);
        let runs = kernel
            .repeats(id)
            .and_then(|repeats| kernel.constant_u64(repeats))
            .filter(|_| kernel.loops[id].parent.is_none());
        if stage(self.accesses[last_store]) == stage(last) || runs == Some(0) {
            return None;
        }
        let body = &kernel.loops[id].body;
        let position =
            |access: Value| body.iter().position(|&at| at == stage(access).map_or(access, |id| kernel.loop_inst(id)));
        let inner = inner_loops(kernel, &body[position(first)?..=position(last)?]);
        let words = u64::from(kernel.memories[self.banks[0]].bytes / kernel.access_bytes(first)).max(1)
            * self.banks.len() as u64;
        let (lengths, depths): (Vec<u64>, Vec<u64>) =
            inner.map(|inner| (iterations(kernel, inner, words), depth(kernel, inner) + HANDOVER)).unzip();
        let longest = *lengths.iter().max()?;
        // A copy is held from its first write to its last read, while an iteration starts each `longest` cycles.
        let held = lengths.iter().chain(&depths).fold(0, |sum: u64, &cycles| sum.saturating_add(cycles));
        let copies = (held - held / 12).div_ceil(longest).clamp(2, MAX_AUTOMATIC.into()) as u32;
        Some(runs.map_or(copies, |repeats| copies.min(repeats.min(MAX_AUTOMATIC.into()) as u32 + 1)))
    }
}

/// The iterations of a loop's nest. An innermost loop of unknown length is taken to go through the array's `words`.
fn iterations(kernel: &Kernel, id: LoopId, words: u64) -> u64 {
    let inner = inner_loops(kernel, &kernel.loops[id].body).map(|inner| iterations(kernel, inner, words)).max();
    let known = kernel.repeats(id).and_then(|repeats| kernel.constant_u64(repeats));
    let trips = known.map_or(if inner.is_some() { LIKELY_TRIPS } else { words }, |repeats| repeats.saturating_add(1));
    trips.saturating_mul(inner.unwrap_or(1))
}

fn inner_loops(kernel: &Kernel, body: &[Value]) -> impl Iterator<Item = LoopId> {
    body.iter().filter_map(|&value| if let Op::Loop(inner) = kernel[value].op { Some(inner) } else { None })
}

/// Roughly the stages of a loop's pipeline.
fn depth(kernel: &Kernel, id: LoopId) -> u64 {
    let mut ready: FxHashMap<Value, u64> = FxHashMap::default();
    for value in kernel.walk(Some(id)) {
        let own = match kernel[value].op {
            Op::Pure(operator) if operator.is_division() && kernel.constant(kernel[value].args[1]).is_none() => 16,
            Op::Pure(operator) if operator.is_float() => 4,
            _ => 0,
        };
        ready.insert(value, own + kernel[value].args.iter().filter_map(|arg| ready.get(arg)).max().unwrap_or(&0));
    }
    ready.into_values().max().unwrap_or(0)
}
