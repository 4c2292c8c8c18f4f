//! Private copies. Where each iteration of a loop fills an array and then reads it, the iterations take copies of the
//! array in turn, so that the next can fill while this one reads.
//!
//! This decides the copies. They stay out of the offsets until dependences have been found; `index` then adds them.

mod fresh;
mod index;

pub use index::add_copy_indices;

use crate::arrange::Fabric;
use crate::{attributes, layout};
use sluice_ir::*;
use std::collections::BTreeMap;

/// About the cycles from the last read of a copy to its next write, and from the last write to the first read.
const HANDOVER: u64 = 24;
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

    /// The loop whose iterations take copies, with their number; and the reason.
    fn decide(&self, kernel: &Kernel, fits: impl Fn(u32) -> bool) -> (Option<(LoopId, u32)>, String) {
        let memory = &kernel.memories[self.banks[0]];
        if layout::is_shift_register(memory) || !self.accesses.iter().any(|&value| kernel[value].is_store()) {
            return (None, "it is not refilled".into());
        }
        let is_around = |&id: &LoopId| self.accesses.iter().all(|&value| kernel.is_inside(value, id));
        let loops = kernel.enclosing(kernel[self.accesses[0]].scope).filter(is_around);
        let fresh: Vec<LoopId> =
            loops.filter(|&id| fresh::starts_afresh(kernel, &self.banks, &self.accesses, id)).collect();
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
        let inner = body[position(first)?..=position(last)?].iter().filter_map(|&value| match kernel[value].op {
            Op::Loop(inner) => Some(inner),
            _ => None,
        });
        let words = u64::from(kernel.memories[self.banks[0]].bytes / kernel.access_bytes(first)).max(1)
            * self.banks.len() as u64;
        let lengths: Vec<u64> = inner.map(|inner| iterations(kernel, inner).unwrap_or(words)).collect();
        let longest = *lengths.iter().max()?;
        // A copy is held from its first write to its last read, while an iteration starts each `longest` cycles.
        let held = lengths.iter().fold(0, |sum: u64, length| sum.saturating_add(length.saturating_add(HANDOVER / 2)));
        let copies = (held - held / 16).div_ceil(longest).clamp(2, MAX_AUTOMATIC.into()) as u32;
        Some(runs.map_or(copies, |repeats| copies.min(repeats.min(MAX_AUTOMATIC.into()) as u32 + 1)))
    }
}

/// The iterations of a loop's nest, where they are constant.
fn iterations(kernel: &Kernel, id: LoopId) -> Option<u64> {
    let mut longest = 1;
    for &value in &kernel.loops[id].body {
        if let Op::Loop(inner) = kernel[value].op {
            longest = longest.max(iterations(kernel, inner)?);
        }
    }
    Some(kernel.constant_u64(kernel.repeats(id)?)?.saturating_add(1).saturating_mul(longest))
}
