//! Whether no iteration of a loop reads what an earlier one left in an array.

use rustc_hash::FxHashSet;
use sluice_ir::*;

/// `accesses` are all those of the array's `banks`, in program order, and are inside the loop.
pub fn starts_afresh(kernel: &Kernel, banks: &[MemoryId], accesses: &[Value], id: LoopId) -> bool {
    let order = kernel.walk(None);
    let before = order.iter().take_while(|&&value| value != accesses[0]);
    let declared = before
        .filter(|&&value| kernel[value].op == Op::Declare(banks[0]))
        .last()
        .and_then(|&value| kernel[value].scope);
    let group = kernel.enclosing(Some(id)).find(|&around| kernel.loops[around].kind == LoopKind::Groups);
    let home = if kernel.memories[banks[0]].space == Space::Local { group.or(declared) } else { declared };
    !kernel.memories[banks[0]].is_lasting() && (home == Some(id) || is_overwritten(kernel, accesses, id, home))
}

/// Whether each iteration writes the same words before it reads any. The other words then hold nothing.
fn is_overwritten(kernel: &Kernel, accesses: &[Value], id: LoopId, home: Scope) -> bool {
    let stage = |value: Value| kernel.enclosing(kernel[value].scope).take_while(|&around| around != id).last();
    let (stores, loads) = accesses.split_at(accesses.iter().take_while(|&&value| kernel[value].is_store()).count());
    let (Some(&last), Some(&next)) = (stores.last(), loads.first()) else { return false };
    if loads.iter().any(|&value| kernel[value].is_store()) || stage(last).is_some() && stage(last) == stage(next) {
        return false;
    }
    // The loops through whose iterations the array keeps its contents.
    let lasting: Vec<LoopId> = kernel.enclosing(Some(id)).take_while(|&around| Some(around) != home).collect();
    let mut pending: Vec<Value> = Vec::new();
    let control = |pending: &mut Vec<Value>, scope: Scope| {
        for inner in kernel.enclosing(scope).take_while(|around| !lasting.contains(around)) {
            let args = &kernel[kernel.loop_inst(inner)].args;
            pending.extend([args[0], *args.get(2).unwrap_or(&args[1])]);
        }
    };
    for &store in stores {
        pending.extend(&kernel[store].args[..2]);
        control(&mut pending, kernel[store].scope);
    }
    let Some(&outermost) = lasting.last() else { return false };
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let inst = &kernel[value];
        match inst.op {
            _ if !kernel.is_inside(value, outermost) || !seen.insert(value) => continue,
            Op::Pure(_) => {}
            Op::Carried if inst.scope.is_some_and(|scope| !lasting.contains(&scope)) => {
                control(&mut pending, inst.scope)
            }
            _ => return false,
        }
        pending.extend(&inst.args);
    }
    true
}
