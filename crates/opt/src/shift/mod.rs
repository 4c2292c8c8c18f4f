//! Shift registers. The loop that shifts an array is replaced, without being unrolled, by one step of each ring and a
//! move of each tap, so the cost does not depend on the array's length.
//!
//! What is left of the array has only constant indices, and becomes registers.

mod ends;
mod line;
mod step;
mod sweep;

pub use ends::cut_off as cut_off_ends;
pub use sweep::is_promising;

use crate::affine::Affine;
use crate::attributes;
use line::{Line, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use std::collections::BTreeMap;
use step::{ShiftRegister, Stepper};
use sweep::{Source, Sweep};

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let lines = find_lines(kernel);
    (!lines.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            let mut pass =
                Shift { registers: BTreeMap::new(), sites: FxHashMap::default(), stepper: Stepper::new(rewriter.new) };
            for (id, line) in lines {
                line.spans.iter().for_each(|span| pass.sites.entry(span.site).or_default().push((id, *span)));
                pass.registers.insert(id, ShiftRegister::new(&mut rewriter.new.kernel_mut(), id, line));
            }
            rewriter.body(&mut pass, None);
        })
    })
}

/// The arrays whose every access is part of a sweep, a load, or a store at a constant index.
fn find_lines(kernel: &Kernel) -> BTreeMap<MemoryId, Line> {
    let (affine, accesses) = (Affine::new(kernel), kernel.accesses());
    let has_result: FxHashSet<LoopId> =
        kernel.insts.values().filter_map(|inst| if let Op::Result(id) = inst.op { Some(id) } else { None }).collect();
    let mut sites: BTreeMap<LoopId, Vec<Sweep>> = BTreeMap::new();
    for id in kernel.all_loops().into_iter().rev() {
        if !has_result.contains(&id) && !kernel.enclosing(Some(id)).any(|id| sites.contains_key(&id)) {
            sites.extend(sweep::of_loop(&affine, id).map(|sweeps| (id, sweeps)));
        }
    }
    // A loop is replaced for all of its arrays or for none.
    loop {
        let mut sweeps: BTreeMap<MemoryId, Vec<(LoopId, Sweep)>> = BTreeMap::new();
        for (&site, list) in &sites {
            list.iter().for_each(|sweep| sweeps.entry(sweep.memory).or_default().push((site, *sweep)));
        }
        let line = |id: MemoryId, sweeps: &[(LoopId, Sweep)]| {
            let is_swept = |value: Value| kernel.enclosing(kernel[value].scope).any(|id| sites.contains_key(&id));
            let others: Vec<Value> = accesses[id].iter().copied().filter(|&value| !is_swept(value)).collect();
            let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[id][0]));
            let line = Line::new(kernel, word, sweeps, &others).filter(|_| !attributes::shapes_ram(memory))?;
            (memory.attributes.get("memory").is_none() || !line.gaps.is_empty()).then_some((id, line))
        };
        let lines: BTreeMap<_, _> = sweeps.iter().filter_map(|(&id, sweeps)| line(id, sweeps)).collect();
        if lines.len() == sweeps.len() {
            return lines;
        }
        sites.retain(|_, sweeps| sweeps.iter().all(|sweep| lines.contains_key(&sweep.memory)));
    }
}

struct Shift<'a> {
    registers: BTreeMap<MemoryId, ShiftRegister>,
    sites: FxHashMap<LoopId, Vec<(MemoryId, Span)>>,
    stepper: Stepper<'a>,
}

impl<'a> Pass<'a> for Shift<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir, inst) = (rewriter.old, rewriter.new, &rewriter.old[value]);
        match inst.op {
            Op::Loop(id) if self.sites.contains_key(&id) => {
                for (memory, span) in &self.sites[&id] {
                    let (register, predicate) =
                        (&self.registers[memory], rewriter.predicate(value) & rewriter.get(span.predicate));
                    match span.source {
                        Source::Shift(_) => self.stepper.shift(register, span, predicate),
                        Source::Fill(data) => self.stepper.fill(register, span, predicate, rewriter.get(data)),
                    }
                }
                self.stepper.commit();
                list_as_unrolled(kernel, id, &mut ir.kernel_mut().unrolled);
            }
            Op::Load(Access { memory, .. })
                if self.registers.contains_key(&memory) && kernel.constant(inst.args[1]).is_none() =>
            {
                rewriter.set(value, self.stepper.look_up(&self.registers[&memory], rewriter.get(inst.args[1])));
            }
            Op::Declare(memory) if self.registers.contains_key(&memory) => {
                rewriter.copy(self, value);
                ir.push(Op::Declare(self.registers[&memory].cursors), &rewriter.args(value), 0);
            }
            _ => rewriter.copy(self, value),
        }
    }
}

fn list_as_unrolled(kernel: &Kernel, id: LoopId, unrolled: &mut Vec<Pos>) {
    let info = &kernel.loops[id];
    unrolled.extend(Some(info.pos).filter(|pos| info.kind == LoopKind::Source && !unrolled.contains(pos)));
    for &value in &info.body {
        if let Op::Loop(inner) = kernel[value].op {
            list_as_unrolled(kernel, inner, unrolled);
        }
    }
}
