//! Refuses kernels whose analysis would take hours. Each limit is far above the largest public design.

use sluice_ir::*;

const MAX_NESTING: usize = 32;
/// Each pair of them may need comparing, and each may need a memory unit.
const MAX_GLOBAL_ACCESSES: usize = 1 << 14;

pub fn nesting(kernel: &Kernel) -> Result<(), Diagnostic> {
    let depth = |id: LoopId| kernel.enclosing(Some(id)).take(MAX_NESTING + 2).count();
    kernel.loops.iter().find(|&(id, _)| depth(id) > MAX_NESTING).map_or(Ok(()), |(_, info)| {
        let message = format!("loops are nested more than {MAX_NESTING} deep, the limit");
        Err(Diagnostic::error("limit", info.pos, message, "join some of them into one loop"))
    })
}

pub fn global_accesses(kernel: &Kernel) -> Result<(), Diagnostic> {
    let is_global = |inst: &&Inst| inst.access().is_some_and(|access| kernel.memories[access.memory].is_global());
    kernel.insts.values().filter(is_global).nth(MAX_GLOBAL_ACCESSES).map_or(Ok(()), |inst| {
        let message =
            format!("once unrolled, the kernel has over {MAX_GLOBAL_ACCESSES} accesses to buffers, the limit");
        Err(Diagnostic::error("limit", inst.pos, message, "unroll by a smaller factor"))
    })
}
