//! Decides how a launch runs, from the kernel and its arguments alone, so that it runs the same way every time.

use sluice_ir::*;

/// The guess for a loop whose length depends on data.
const UNKNOWN_ITERATIONS: f64 = 1000.0;
/// Optimising costs about as much time as running this many unoptimised instructions, and this many more for each
/// instruction of the kernel.
const OPTIMISER_WORK: [f64; 2] = [5e6, 5e4];
/// Less is over before a thread has started.
const THREAD_WORK: f64 = 1e6;
const MAX_PARTS: u64 = 256;

pub struct Plan {
    /// About how many instructions it runs.
    pub work: f64,
    /// The first and last group of each part. Parts are independent, and each starts with on-chip memory cleared.
    pub parts: Vec<[u64; 2]>,
}

impl Plan {
    pub fn of(kernel: &Kernel, launch: &Launch) -> Self {
        let iterations = launch.iterations(kernel);
        let runs = |scope| -> f64 {
            kernel.enclosing(scope).map(|id| iterations[id].map_or(UNKNOWN_ITERATIONS, |count| count as f64)).product()
        };
        let work = kernel.loops.iter().map(|(id, info)| runs(Some(id)) * info.body.len() as f64).sum();
        let groups = independent_groups(kernel)
            .map_or(1, |(id, _)| iterations[id].expect("the launch gives the number of groups"));
        let size = groups.div_ceil(MAX_PARTS);
        let parts = (0..groups.div_ceil(size)).map(|part| [part * size, groups.min((part + 1) * size) - 1]).collect();
        Self { work, parts }
    }

    pub fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        if self.work < THREAD_WORK { 1 } else { cores().min(self.parts.len()) }
    }
}

/// Whether optimising pays, for a kernel that has been given this much work so far.
pub fn repays_optimising(kernel: &Kernel, work: f64) -> bool {
    // How long a kernel runs that is fed by others cannot be told from its own arguments.
    let is_fed = kernel.signature.compute_id.is_some();
    is_fed || work > OPTIMISER_WORK[0] + OPTIMISER_WORK[1] * kernel.insts.len() as f64
}

/// Whether the kernel can wait for another, or tell the order in which its groups run.
fn takes_turns(kernel: &Kernel) -> bool {
    let is_global_and_ordered = |access: Access| access.ordered && kernel.memories[access.memory].is_global();
    kernel.insts.values().any(|inst| inst.channel_call().is_some() || inst.access().is_some_and(is_global_and_ordered))
        || kernel.memories.values().any(Memory::is_lasting)
        || kernel.loops.keys().any(|id| may_wait(kernel, id))
}

/// Whether a loop could go on for ever unless something else runs, or is that of a kernel that never ends.
pub fn may_wait(kernel: &Kernel, id: LoopId) -> bool {
    let is_shared = |inst: &Inst| inst.channel_call().is_some() || inst.access().is_some_and(|access| access.ordered);
    kernel.repeats(id).is_none()
        && (kernel.signature.compute_id.is_some() && kernel.loops[id].parent.is_none()
            || kernel.walk(Some(id)).into_iter().any(|value| is_shared(&kernel[value])))
}

/// The loop over groups and its counter, if any range of its iterations can run alone.
pub fn independent_groups(kernel: &Kernel) -> Option<(LoopId, Value)> {
    let mut effects =
        kernel.body.iter().filter(|&&value| kernel[value].has_effect() || matches!(kernel[value].op, Op::Loop(_)));
    let (Op::Loop(id), None) = (&kernel[*effects.next()?].op, effects.next()) else { return None };
    let mut carried = kernel.loops[*id].body.iter().filter(|&&value| kernel[value].op == Op::Carried);
    let (&counter, None) = (carried.next()?, carried.next()) else { return None };
    let [base, step] = kernel.operands(kernel[counter].args[1], Operator::Add)?;
    let counts = base == counter
        && [kernel[counter].args[0], step].map(|value| kernel.constant_u64(value)) == [Some(0), Some(1)];
    let is_known = kernel.repeats(*id).is_some_and(|repeats| kernel[repeats].width == kernel[counter].width);
    (kernel.loops[*id].kind == LoopKind::Groups && counts && is_known && !takes_turns(kernel)).then_some((*id, counter))
}
