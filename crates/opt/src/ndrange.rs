//! Wraps an NDRange kernel in loops over its work-groups and work-items.
//!
//! The three dimensions share one counted loop, with an odometer for the ids, so a dimension that the kernel never
//! asks about costs nothing.

use sluice_ir::*;

pub fn run(kernel: &Kernel) -> Kernel {
    if !kernel.signature.is_ndrange {
        return kernel.simplified();
    }
    let live = kernel.liveness();
    let knows_its_group = kernel.insts.iter().any(|(value, inst)| {
        let is_local = inst.access().is_some_and(|access| kernel.memories[access.memory].space == Space::Local);
        live[value] && (is_local || matches!(inst.op, Op::WorkId(WorkId::Local | WorkId::Group, _)))
    });
    let lowered = kernel.rewritten(|rewriter| {
        let ir = rewriter.new;
        let sizes = |input: fn(u8) -> Input| [0, 1, 2].map(|axis| ir.input(input(axis), 32));
        let (always, offsets) = (ir.flag(true), sizes(Input::GlobalOffset));
        if !knows_its_group {
            return ir.counted_loop(LoopKind::Items, always, ir.input(Input::TotalItems, 32).plus(-1), |_| {
                let global = odometer(ir, sizes(Input::GlobalSize));
                let global = [0, 1, 2].map(|axis| global[axis] + offsets[axis]);
                rewriter.body(&mut Ids { global, local: global, group: global }, None);
            });
        }
        let (local_sizes, items) = match kernel.signature.required_group_size {
            Some(sizes) => (sizes.map(|size| ir.constant(size, 32)), ir.constant(sizes.iter().product::<u32>(), 32)),
            None => {
                let bounded = |size: Expr<'_>| size.resize(bits_for(MAX_GROUP_SIZE.into())).resize(32).value;
                (
                    sizes(Input::LocalSize).map(|size| ir.expr(bounded(size))),
                    ir.expr(bounded(ir.input(Input::ItemsPerGroup, 32))),
                )
            }
        };
        ir.counted_loop(LoopKind::Groups, always, ir.input(Input::TotalGroups, 32).plus(-1), |_| {
            let group = odometer(ir, sizes(Input::GroupCount));
            ir.counted_loop(LoopKind::Items, always, items.plus(-1), |item| {
                let is_a_row = local_sizes[1..].iter().all(|size| size.as_u64() == Some(1));
                let local = if is_a_row { [item, item.like(0), item.like(0)] } else { odometer(ir, local_sizes) };
                let global = [0, 1, 2].map(|axis| group[axis] * local_sizes[axis] + offsets[axis] + local[axis]);
                rewriter.body(&mut Ids { global, local, group }, None);
            });
        });
    });
    lowered.simplified()
}

/// Three counters in the innermost open loop, the first the fastest.
fn odometer<'a>(ir: &'a Builder, sizes: [Expr<'a>; 3]) -> [Expr<'a>; 3] {
    let mut steps = ir.flag(true);
    sizes.map(|size| {
        let last = size.plus(-1);
        if last.as_u64() == Some(0) {
            return last;
        }
        let width =
            last.as_u64().map(bits_for).or(size.operands(Operator::ZExt).map(|[narrow]| narrow.width())).unwrap_or(32);
        let digit = ir.carried(ir.constant(0u8, width));
        let wraps = digit.equals(last.resize(width));
        ir.set_next(digit, steps.select(digit.plus(1).when(!wraps), digit));
        steps = steps & wraps;
        digit.resize(32)
    })
}

struct Ids<'a> {
    global: [Expr<'a>; 3],
    local: [Expr<'a>; 3],
    group: [Expr<'a>; 3],
}

impl<'a> Pass<'a> for Ids<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match rewriter.old[value].op {
            Op::WorkId(WorkId::Global, axis) => rewriter.set(value, self.global[axis as usize]),
            Op::WorkId(WorkId::Local, axis) => rewriter.set(value, self.local[axis as usize]),
            Op::WorkId(WorkId::Group, axis) => rewriter.set(value, self.group[axis as usize]),
            _ => rewriter.copy(self, value),
        }
    }
}
