//! `num_compute_units`: several pipelines, each with its own on-chip memories, that take work-groups in turn.
//!
//! The kernel is optimised once, with the unit's number left as a `ComputeId`, and copied last.

use crate::layout;
use cranelift_entity::SecondaryMap;
use sluice_ir::*;

/// Why the groups of a kernel must stay in one pipeline, if they must.
pub fn obstacle(kernel: &Kernel) -> Option<&'static str> {
    let live = kernel.liveness();
    kernel.insts.iter().filter(|&(value, _)| live[value]).find_map(|(_, inst)| {
        let memory = inst.access().map(|access| (&kernel.memories[access.memory].space, access.ordered));
        match memory {
            _ if inst.channel_call().is_some() => Some("a channel has one kernel at each end"),
            Some((Space::Global { .. }, true)) => Some("its atomics, `volatile` accesses or `printf` keep their order"),
            Some((Space::Lasting(_), _)) => Some("its lasting state has one copy"),
            _ => None,
        }
    })
}

pub fn asked(signature: &Signature) -> u32 {
    let counts = signature.attributes.get("num_compute_units").filter(|_| signature.is_ndrange);
    counts.map_or(1, |counts| counts.numbers.iter().fold(1, |all: u32, &count| all.saturating_mul(count as u32)))
}

pub fn replicate(kernel: &Kernel) -> Option<Kernel> {
    kernel.insts.values().find(|inst| matches!(inst.op, Op::ComputeId(_)))?;
    Some(kernel.rewritten(|rewriter| {
        for unit in 0..asked(&kernel.signature) {
            let mut own = SecondaryMap::new();
            for (id, memory) in &kernel.memories {
                if unit > 0 && matches!(memory.space, Space::Local | Space::Private) {
                    let copy = Memory { name: format!("{} in unit {unit}", memory.name), ..memory.clone() };
                    own[id] = Some(rewriter.new.kernel_mut().memories.push(copy));
                }
            }
            rewriter.body(&mut Unit { number: unit, own }, None);
        }
    }))
}

struct Unit {
    number: u32,
    own: SecondaryMap<MemoryId, Option<MemoryId>>,
}

impl<'a> Pass<'a> for Unit {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        let own = |memory: MemoryId| self.own[memory].unwrap_or(memory);
        let op = match inst.op {
            Op::ComputeId(_) => return rewriter.set(value, ir.constant(self.number, 32)),
            Op::Loop(id) => {
                let new = rewriter.open_loop(id);
                layout::extend_pragmas(&mut ir.kernel_mut().loops[new], |memory| Vec::from_iter(self.own[memory]));
                rewriter.body(self, Some(id));
                return rewriter.close_loop(value);
            }
            Op::Declare(memory) => Op::Declare(own(memory)),
            Op::Load(access) => Op::Load(Access { memory: own(access.memory), ..access }),
            Op::Store(access) => Op::Store(Access { memory: own(access.memory), ..access }),
            _ => return rewriter.copy(self, value),
        };
        rewriter.set(value, ir.push(op, &rewriter.args(value), inst.width));
    }
}
