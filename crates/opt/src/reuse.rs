//! Drops a load whose value an earlier load or store of the same iteration already has.

use crate::affine::Affine;
use crate::dependence::Pair;
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// How many earlier accesses of a memory are remembered, which keeps large unrolled bodies linear.
const MAX_REMEMBERED: usize = 64;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let mut sources = FxHashMap::default();
    let affine = Affine::new(kernel);
    for scope in kernel.all_loops().into_iter().map(Some).chain([None]) {
        find_sources(&affine, scope, &mut sources);
    }
    (!sources.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Reuse { sources }, None)))
}

fn find_sources(affine: &Affine, scope: Scope, sources: &mut FxHashMap<Value, Value>) {
    let kernel = affine.kernel;
    let mut available: FxHashMap<MemoryId, Vec<Value>> = FxHashMap::default();
    for &value in kernel.body_of(scope) {
        let inside = if let Op::Loop(id) = kernel[value].op { kernel.walk(Some(id)) } else { vec![value] };
        // Past these, another kernel or work-item may have written.
        if inside.iter().any(|&inner| kernel[inner].access().is_some_and(|access| access.ordered)) {
            available.clear();
        } else if inside.iter().any(|&inner| kernel[inner].is_fence()) {
            available.retain(|&memory, _| !kernel.memories[memory].is_global());
        }
        for store in inside {
            let Op::Store(Access { memory: written, .. }) = kernel[store].op else { continue };
            for (&memory, known) in
                available.iter_mut().filter(|(memory, _)| **memory == written || kernel.may_overlap(**memory, written))
            {
                known.retain(|&from| {
                    !Pair { affine, from, to: store, same_memory: memory == written }.meet_in_one_iteration()
                });
            }
        }
        let Some(access) = kernel[value].access().filter(|access| !access.ordered) else { continue };
        let known = available.entry(access.memory).or_default();
        let conditions = kernel.conjuncts(kernel[value].args[0]);
        let serves = |&&earlier: &&Value| {
            let has_run = kernel.constant_u64(kernel[earlier].args[0]) == Some(1)
                || conditions.contains(&kernel[earlier].args[0]);
            has_run
                && kernel.access_bytes(earlier) == kernel.access_bytes(value)
                && affine.offset(earlier) == affine.offset(value)
        };
        match known.iter().find(serves).filter(|_| !kernel[value].is_store()) {
            Some(&earlier) => drop(sources.insert(value, kernel[earlier].args.get(2).copied().unwrap_or(earlier))),
            None => known.push(value),
        }
        known.drain(..known.len().saturating_sub(MAX_REMEMBERED));
    }
}

struct Reuse {
    sources: FxHashMap<Value, Value>,
}

impl<'a> Pass<'a> for Reuse {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match self.sources.get(&value).and_then(|&source| rewriter.try_get(source)) {
            Some(known) => rewriter.set(value, known),
            None => rewriter.copy(self, value),
        }
    }
}
