//! Stacks the copies of each array in its RAMs, and adds the copy in use to each offset.

use crate::layout;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::BTreeMap;

pub fn add_copy_indices(kernel: &Kernel) -> Option<Kernel> {
    let mut turn_of = FxHashMap::default();
    for id in kernel.all_loops() {
        for (copies, memories) in layout::rotations(&kernel.loops[id]) {
            turn_of.extend(memories.iter().map(|&memory| (memory, (id, copies))));
        }
    }
    (!turn_of.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            let ir = rewriter.new;
            turn_of.iter().for_each(|(&memory, &(_, copies))| ir.kernel_mut().memories[memory].bytes *= copies);
            let first = |&turn: &Turn| (turn, ir.constant(0u8, bits_for(u64::from(turn.1) - 1)));
            let current = turn_of.values().collect::<std::collections::BTreeSet<_>>().into_iter().map(first).collect();
            rewriter.body(&mut Index { turn_of, current }, None);
        })
    })
}

/// A loop, and the number of copies that its iterations go round.
type Turn = (LoopId, u32);

struct Index<'a> {
    turn_of: FxHashMap<MemoryId, Turn>,
    current: BTreeMap<Turn, Expr<'a>>,
}

impl<'a> Pass<'a> for Index<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir, inst) = (rewriter.old, rewriter.new, &rewriter.old[value]);
        match inst.op {
            Op::Loop(id) => self.through_loop(rewriter, id),
            Op::Load(Access { memory, .. }) | Op::Store(Access { memory, .. })
                if self.turn_of.contains_key(&memory) =>
            {
                let (turn, bytes, mut args) =
                    (self.turn_of[&memory], u64::from(kernel.memories[memory].bytes), rewriter.args(value));
                let (copy, within) = (self.current[&turn], args[1].resize(bits_for(bytes - 1)));
                let width = bits_for(bytes * u64::from(turn.1) - 1);
                let starts: Vec<_> = (0..turn.1).map(|copy| ir.constant(u64::from(copy) * bytes, width)).collect();
                let is_aligned = bytes > 1 && bytes.is_power_of_two();
                let offset =
                    if is_aligned { Expr::concat(&[within, copy]) } else { copy.pick(&starts) + within.resize(width) };
                args[1] = offset.resize(OFFSET_BITS);
                let new = ir.push(inst.op.clone(), &args, inst.width);
                ir.kernel_mut().insts[new.value].origin = inst.origin;
                rewriter.set(value, new);
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl<'a> Index<'a> {
    /// The turn goes on from one run of its loop to the next, so runs need not wait for each other.
    fn through_loop(&mut self, rewriter: &mut Rewriter<'a>, id: LoopId) {
        let (kernel, ir, inst) = (rewriter.old, rewriter.new, rewriter.old.loop_inst(id));
        let is_inside = |turn: &Turn| kernel.enclosing(Some(turn.0)).any(|around| around == id);
        let before: Vec<(Turn, Expr<'a>)> =
            self.current.clone().into_iter().filter(|(turn, _)| is_inside(turn)).collect();
        rewriter.open_loop(id);
        let carried: Vec<_> = before.iter().map(|&(_, copy)| ir.carried(copy)).collect();
        self.current.extend(before.iter().map(|&(turn, _)| turn).zip(carried.iter().copied()));
        rewriter.body(self, Some(id));
        for (&(turn, _), &copy) in before.iter().zip(&carried) {
            ir.name(copy.value, &"the copy in use".into());
            if turn.0 == id {
                let wraps = if turn.1.is_power_of_two() { ir.flag(false) } else { copy.is(u64::from(turn.1) - 1) };
                self.current.insert(turn, copy.plus(1).when(!wraps));
            }
            ir.set_next(copy, self.current[&turn]);
        }
        rewriter.close_loop(inst);
        for (turn, copy) in before {
            let counted = kernel.repeats(id).filter(|_| turn.0 == id && turn.1.is_power_of_two());
            let after = counted
                .map_or(self.current[&turn], |repeats| copy + rewriter.get(repeats).resize(copy.width()).plus(1));
            self.current.insert(turn, rewriter.predicate(inst).select(after, copy));
        }
    }
}
