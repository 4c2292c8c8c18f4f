//! Gives each `array[key] += amount` of a loop's body an array of its own, so that they need not take turns. A word's
//! value is then the sum over those arrays, which is exact for integers.

use crate::shape::balance::users;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// The load and the store of each addition to a word, in a loop, whose sum nothing else uses.
pub fn updates(kernel: &Kernel, array: MemoryId) -> Vec<[Value; 2]> {
    let (users, accesses) = (users(kernel), &kernel.accesses()[array]);
    let is_update = |&[load, store]: &[Value; 2]| {
        let (from, to) = (&kernel[load], &kernel[store]);
        let adds_to_load = |sum: Value| {
            let is_sum = kernel[sum].op == Op::Pure(Add) || kernel.operands(sum, Sub).is_some_and(|[a, _]| a == load);
            is_sum && users[load] == [sum] && users[sum] == [store]
        };
        let has_loaded = from.args[0] == to.args[0] || kernel.constant_u64(from.args[0]) == Some(1);
        to.is_store() && from.scope.is_some() && from.scope == to.scope && from.args[1] == to.args[1] && {
            has_loaded && adds_to_load(to.args[2])
        }
    };
    if accesses.iter().any(|&value| kernel[value].access().is_some_and(|access| access.ordered)) {
        return Vec::new();
    }
    accesses.windows(2).map(|pair| [pair[0], pair[1]]).filter(is_update).collect()
}

pub fn run(kernel: &Kernel, array: MemoryId, most: usize) -> Option<Kernel> {
    let (mut taken, mut part_of) = (FxHashMap::<Scope, usize>::default(), FxHashMap::default());
    for accesses in updates(kernel, array) {
        let earlier = taken.entry(kernel[accesses[0]].scope).or_default();
        part_of.extend(accesses.map(|access| (access, *earlier % most)));
        *earlier += 1;
    }
    let count = part_of.values().max().filter(|&&last| last > 0)? + 1;
    Some(kernel.rewritten(|rewriter| {
        let whole = &kernel.memories[array];
        let add = |part| {
            rewriter.new.kernel_mut().memories.push(Memory { name: format!("{}.{part}", whole.name), ..whole.clone() })
        };
        let parts = std::iter::once(array).chain((1..count).map(add)).collect();
        rewriter.body(&mut Split { parts, part_of }, None);
    }))
}

struct Split {
    /// The first is the source's array.
    parts: Vec<MemoryId>,
    part_of: FxHashMap<Value, usize>,
}

impl<'a> Pass<'a> for Split {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        let parts = self.part_of.get(&value).map_or(&self.parts[..], |&part| &self.parts[part..=part]);
        match inst.op {
            Op::Declare(memory) if memory == self.parts[0] => {
                parts.iter().for_each(|&part| _ = ir.push(Op::Declare(part), &rewriter.args(value), 0));
            }
            Op::Load(access) if access.memory == self.parts[0] => {
                let args = rewriter.args(value);
                let load = |&memory: &MemoryId| ir.load(Access { memory, ..access }, args[0], args[1], inst.width);
                rewriter.set(value, Expr::reduce(Add, &parts.iter().map(load).collect::<Vec<_>>()));
            }
            Op::Store(access) if access.memory == self.parts[0] => {
                let args = rewriter.args(value);
                for (&memory, data) in parts.iter().zip([args[2]].into_iter().chain(std::iter::repeat(args[2].like(0))))
                {
                    ir.store(Access { memory, ..access }, args[0], args[1], data);
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}
