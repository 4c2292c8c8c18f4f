//! Recognises loops that only move or fill the words of on-chip arrays, without visiting their iterations.

use crate::affine::{Affine, Atom};
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// A shorter loop is simply unrolled.
pub const MIN_TRIPS: u64 = 32;
/// The most rows into which a nest of filling loops is taken apart.
const MAX_ROWS: i64 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// The word this many places on, as it was before the loop.
    Shift(i64),
    Fill(Value),
}

/// The words `first`, `first + step` and so on are all written at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sweep {
    pub memory: MemoryId,
    pub source: Source,
    /// From outside the loop.
    pub predicate: Value,
    pub step: i64,
    pub count: i64,
    pub first: i64,
}

pub fn trips(kernel: &Kernel, id: LoopId) -> Option<u64> {
    kernel.constant_u64(kernel.repeats(id)?)?.checked_add(1)
}

/// Whether a loop of `count` iterations looks like a sweep, and is the longest of its nest.
pub fn is_promising(kernel: &Kernel, id: LoopId, count: u64) -> bool {
    if count < MIN_TRIPS {
        return false;
    }
    let body = kernel.walk(Some(id));
    // One that gives a value, such as a filter's sum, must be unrolled first, to show its taps.
    let has_result = || kernel.body_of(kernel.loops[id].parent).iter().any(|&value| kernel[value].op == Op::Result(id));
    body.iter().any(|&value| kernel[value].is_store())
        && !has_result()
        && body.into_iter().all(|value| match kernel[value].op {
            Op::Loop(inner) => trips(kernel, inner).is_none_or(|inner| inner <= count),
            Op::Store(access) => {
                let data = kernel[value].args[2];
                can_shift(kernel, access)
                    && (!kernel.is_inside(data, id)
                        || kernel[data].access().is_some_and(|from| from.memory == access.memory))
            }
            _ => !kernel[value].has_effect(),
        })
}

pub fn can_shift(kernel: &Kernel, access: Access) -> bool {
    let suits = match &kernel.memories[access.memory].space {
        Space::Private => true,
        Space::Local => !kernel.signature.is_ndrange,
        // A ring starts as if it had been filled with one value.
        Space::Lasting(initial) => !kernel.signature.is_ndrange && initial.iter().all(|&byte| byte == 0),
        _ => false,
    };
    suits && !access.ordered && kernel.memories[access.memory].attributes.get("register").is_none()
}

/// The words that an access goes through: the first, and a step and count for each loop, innermost first.
struct Walk {
    first: i64,
    loops: Vec<(i64, i64)>,
}

impl Walk {
    fn of(affine: &Affine, access: Value, outermost: LoopId) -> Option<Self> {
        let (kernel, mut rest) = (affine.kernel, affine.offset(access));
        let words = |bytes: i32| {
            let word = kernel.access_bytes(access) as i32;
            (bytes % word == 0).then_some(i64::from(bytes / word))
        };
        let mut loops = Vec::new();
        for id in kernel.enclosing(kernel[access].scope).take_while(|&id| Some(id) != kernel.loops[outermost].parent) {
            let (step, others) = rest.factor_out(Atom::Iteration(id));
            let count = i32::try_from(trips(kernel, id)?).ok()?;
            loops.push((words(step.as_constant()?).filter(|&step| step != 0)?, count.into()));
            rest = others;
        }
        let walk = Self { first: words(rest.as_constant()?)?, loops };
        // An offset that wraps round is no progression.
        affine.range(&affine.offset(access)).map(|_| walk)
    }

    /// Progressions along the longest loop, with positive steps.
    fn rows(mut self) -> Option<(Vec<i64>, i64, i64)> {
        self.loops.sort_by_key(|&(_, count)| count);
        let (step, count) = self.loops.pop()?;
        let mut firsts = vec![self.first + (step * (count - 1)).min(0)];
        for (step, count) in self.loops {
            if firsts.len() as i64 * count > MAX_ROWS {
                return None;
            }
            firsts = firsts.iter().flat_map(|first| (0..count).map(move |row| first + row * step)).collect();
        }
        Some((firsts, step.abs(), count))
    }
}

/// All that a loop does, if it only sweeps. The caller checks that no value leaves it.
pub fn of_loop(affine: &Affine, id: LoopId) -> Option<Vec<Sweep>> {
    let kernel = affine.kernel;
    let (inside, mut sweeps) = (kernel.walk(Some(id)), Vec::new());
    let is_nest = inside.iter().any(|&value| matches!(kernel[value].op, Op::Loop(_)));
    let mut earlier: FxHashMap<MemoryId, Vec<(Value, i64)>> = FxHashMap::default();
    let mut steps = FxHashMap::default();
    for &value in &inside {
        let inst = &kernel[value];
        let access = match inst.op {
            Op::Pure(_) | Op::Carried | Op::Const(_) => continue,
            Op::Loop(_) if kernel.constant_u64(inst.args[0]) == Some(1) => continue,
            Op::Load(access) | Op::Store(access) if can_shift(kernel, access) => access,
            _ => return None,
        };
        let walk = Walk::of(affine, value, id).filter(|_| !kernel.is_inside(inst.args[0], id))?;
        if !is_nest {
            let (step, count) = walk.loops[0];
            let others = earlier.entry(access.memory).or_default();
            let clashes = |&(other, first): &(Value, i64)| {
                // The iterations by which this access follows the other to the same word.
                let Some(lag) = ((first - walk.first) % step == 0).then(|| (first - walk.first) / step) else {
                    return false;
                };
                match (kernel[other].is_store(), inst.is_store()) {
                    (false, false) => false,
                    (true, true) => lag.abs() < count,
                    (true, false) => (0..count).contains(&lag),
                    (false, true) => (1..count).contains(&-lag),
                }
            };
            if *steps.entry(access.memory).or_insert(step) != step || others.iter().any(clashes) {
                return None;
            }
            others.push((value, walk.first));
        }
        let Some(&data) = inst.args.get(2) else { continue };
        let source = if kernel.is_inside(data, id) {
            let from = kernel[data].access().filter(|from| from.memory == access.memory && !is_nest);
            let condition = from.map(|_| kernel[data].args[0])?;
            if condition != inst.args[0] && kernel.constant_u64(condition) != Some(1) {
                return None;
            }
            Source::Shift(Some(Walk::of(affine, data, id)?.first - walk.first).filter(|&distance| distance != 0)?)
        } else {
            Source::Fill(data)
        };
        let ((firsts, step, count), memory) = (walk.rows()?, access.memory);
        sweeps.extend(firsts.into_iter().map(|first| Sweep {
            memory,
            source,
            predicate: inst.args[0],
            step,
            count,
            first,
        }));
    }
    sweeps.sort();
    // The fills of a nest may overlap, so their order must not matter.
    let agree = |pair: &[Sweep]| pair[0].memory != pair[1].memory || pair[0].source == pair[1].source;
    let is_long = sweeps.iter().any(|sweep| sweep.count as u64 >= MIN_TRIPS) || is_nest;
    (is_long && (!is_nest || sweeps.windows(2).all(agree))).then(|| interleaved(&sweeps))
}

/// Joins sorted sweeps that fill each other's gaps, as those of a partly unrolled loop do.
fn interleaved(mut sweeps: &[Sweep]) -> Vec<Sweep> {
    let mut joined = Vec::new();
    while let Some(&head) = sweeps.first() {
        let gap = sweeps.get(1).map(|next| next.first - head.first).filter(|&gap| gap > 0 && head.step % gap == 0);
        let completes = |gap: &i64| {
            (0..head.step / gap)
                .all(|at| sweeps.get(at as usize) == Some(&Sweep { first: head.first + at * gap, ..head }))
        };
        let step = gap.filter(completes).unwrap_or(head.step);
        joined.push(Sweep { step, count: head.count * (head.step / step), ..head });
        sweeps = &sweeps[(head.step / step) as usize..];
    }
    joined
}
