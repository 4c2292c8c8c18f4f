//! Ends a loop that only fills on-chip arrays once it has passed the last word that any load can read.

use crate::affine::{Affine, Atom};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::*;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let (affine, accesses) = (Affine::new(kernel), kernel.accesses());
    let mut has_result = SecondaryMap::<LoopId, bool>::new();
    for inst in kernel.insts.values() {
        if let Op::Result(id) = inst.op {
            has_result[id] = true;
        }
    }
    let mut read_ends = FxHashMap::default();
    let mut read_end = |memory: MemoryId| -> Option<i64> {
        let end = |&load: &Value| Some(affine.range(&affine.offset(load))?.1 + i64::from(kernel.access_bytes(load)));
        let mut loads = accesses[memory].iter().filter(|&&value| !kernel[value].is_store());
        *read_ends.entry(memory).or_insert_with(|| loads.try_fold(0, |most, load| Some(end(load)?.max(most))))
    };
    let mut useful_repeats = |id: LoopId| {
        let (repeats, mut useful) = (kernel.constant_u64(kernel.repeats(id)?).filter(|_| !has_result[id])?, 0);
        for &value in &kernel.loops[id].body {
            match kernel[value].op {
                Op::Store(Access { memory, .. })
                    if matches!(kernel.memories[memory].space, Space::Private | Space::Local) =>
                {
                    let (stride, start) = affine.offset(value).factor_out(Atom::Iteration(id));
                    let stride = i64::from(stride.as_constant().filter(|&stride| stride > 0)?);
                    useful = useful.max((read_end(memory)? - 1 - i64::from(start.as_constant()?)) / stride);
                }
                Op::Loop(_) => return None,
                _ if kernel[value].has_effect() => return None,
                _ => {}
            }
        }
        Some(useful as u64).filter(|&useful| useful < repeats && kernel.loops[id].kind == LoopKind::Source)
    };
    let repeats: FxHashMap<_, _> =
        kernel.all_loops().into_iter().filter_map(|id| Some((id, useful_repeats(id)?))).collect();
    (!repeats.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Shorten(repeats), None)))
}

struct Shorten(FxHashMap<LoopId, u64>);

impl<'a> Pass<'a> for Shorten {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let Op::Loop(id) = rewriter.old[value].op else { return rewriter.copy(self, value) };
        let Some(&repeats) = self.0.get(&id) else { return rewriter.copy(self, value) };
        let ir = rewriter.new;
        let repeats = ir.constant(repeats, OFFSET_BITS);
        rewriter.open_loop(id);
        let counter = ir.carried(repeats.like(0));
        ir.set_next(counter, counter.plus(1));
        rewriter.body(self, Some(id));
        rewriter.close_loop_with(value, !counter.equals(repeats), Some(repeats));
    }
}
