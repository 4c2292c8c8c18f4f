//! Which accesses can touch the same bytes, and how many iterations apart.
//!
//! Offsets are taken not to wrap round, which holds for accesses that stay inside their memory.

mod apart;
mod pair;
mod patterns;

pub use pair::Pair;

use crate::affine::{Affine, Polynomial, gcd};
use crate::layout;
use patterns::Pattern;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// Of accesses that may touch the same bytes. Each can become a constraint of the schedule.
const MAX_PAIRS: usize = 1_000_000;

/// `to` must not overtake `from`. At least one of them is a store.
#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub from: Value,
    pub to: Value,
    /// The loop between whose iterations it holds, with their least distance. `None` is within one iteration of the
    /// innermost loop around both.
    pub carrier: Option<(LoopId, u32)>,
    /// It is between different buffers, and so void in a launch where they do not overlap.
    pub unless_distinct: bool,
}

pub fn dependences(affine: &Affine) -> Result<Vec<Dependence>, Diagnostic> {
    let kernel = affine.kernel;
    let mut position = cranelift_entity::SecondaryMap::new();
    kernel.walk(None).into_iter().zip(0u32..).for_each(|(value, at)| position[value] = at);
    let accesses = kernel.accesses();
    let used: Vec<_> = accesses.iter().filter(|(_, values)| !values.is_empty()).collect();
    let buffers: Vec<_> = used.iter().filter(|(id, _)| kernel.may_overlap(*id, *id)).collect();
    let buffers_used: Vec<Value> = used
        .iter()
        .filter(|(id, _)| kernel.memories[*id].is_global())
        .flat_map(|(_, values)| values.iter().copied())
        .collect();
    let mut finder =
        Finder { affine, position, branches: apart::Branches::of(kernel, &buffers_used), pairs: 0, found: Vec::new() };
    for &(id, values) in &used {
        finder.within(id, values)?;
        for (_, sinks) in buffers.iter().filter(|(other, _)| *other != id && kernel.may_overlap(id, *other)) {
            finder.between_buffers(values, sinks)?;
        }
    }
    finder.after_waits(&buffers_used);
    Ok(finder.found)
}

/// Whether a store may write a byte in two runs of the loop `id` around it.
pub fn spans_runs(affine: &Affine, store: Value, id: LoopId) -> bool {
    let (kernel, pair) = (affine.kernel, Pair { affine, from: store, to: store, same_memory: true });
    kernel.enclosing(kernel.loops[id].parent).any(|outer| pair.distance(outer).is_some())
}

/// Whether two accesses meet within an iteration, and the loops between whose iterations they do.
type Verdict = (bool, SmallVec<[(LoopId, u32); 2]>);

fn verdict(pair: Pair, turn: Option<Turn>) -> Verdict {
    let mut carriers = SmallVec::new();
    if pair.same_memory && apart::are_in_other_rows(pair.affine, pair.from, pair.to) {
        return (false, carriers);
    }
    for id in common_loops(pair.affine.kernel, pair.from, pair.to) {
        if let Some(turn) = turn.filter(|turn| turn.id == id) {
            carriers.push((id, turn.iterations));
            break;
        }
        carriers.extend(pair.distance(id).map(|distance| (id, distance)));
    }
    (pair.meet_in_one_iteration(), carriers)
}

/// Where accesses can meet: in a phase, or, if the offsets of both are constant, only in a byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Spot {
    Moving(i64),
    Fixed(i64),
    Byte(i64),
}

struct Finder<'a> {
    affine: &'a Affine<'a>,
    position: cranelift_entity::SecondaryMap<Value, u32>,
    branches: apart::Branches,
    pairs: usize,
    found: Vec<Dependence>,
}

impl Finder<'_> {
    fn add(&mut self, from: Value, to: Value, (meets, carriers): &Verdict, unless_distinct: bool) {
        let kernel = self.affine.kernel;
        let nest = |access: Value| kernel.enclosing(kernel[access].scope).last();
        let is_unit = |id: LoopId| kernel.loops[id].kind == LoopKind::Groups;
        if kernel.signature.is_ndrange
            && nest(from).zip(nest(to)).is_some_and(|(a, b)| a != b && is_unit(a) && is_unit(b))
        {
            // Each compute unit has a loop of its own, and groups do not depend on each other.
            return;
        }
        let is_later = self.position[from] < self.position[to];
        let direct = (*meets && is_later && !self.branches.are_exclusive(kernel, from, to)).then_some(None);
        let carriers = direct.into_iter().chain(carriers.iter().copied().map(Some));
        self.found.extend(carriers.map(|carrier| Dependence { from, to, carrier, unless_distinct }));
    }

    /// Counts pairs before they are looked at. `access` is one of them.
    fn admit(&mut self, pairs: usize, access: Value) -> Result<(), Diagnostic> {
        self.pairs += pairs;
        let kernel = self.affine.kernel;
        let Some(Access { memory, .. }) = kernel[access].access().filter(|_| self.pairs > MAX_PAIRS) else {
            return Ok(());
        };
        let name = &kernel.memories[memory].name;
        let message = format!("over {MAX_PAIRS} pairs of accesses, the limit, may touch the same bytes of `{name}`");
        Err(Diagnostic::error(
            "limit",
            kernel[access].pos,
            message,
            "unroll by a smaller factor, or make buffers `restrict`",
        ))
    }

    /// A loop that tests `volatile` memory may be waiting for another kernel, whose work later loads must see.
    fn after_waits(&mut self, accesses: &[Value]) {
        let kernel = self.affine.kernel;
        let loads = accesses.iter().copied().filter(|&value| !kernel[value].is_store());
        for from in loads.filter(|&value| kernel[value].access().is_some_and(|access| access.ordered)) {
            let Some(id) = kernel[from].scope.filter(|&id| kernel.repeats(id).is_none()) else { continue };
            for &to in accesses.iter().filter(|&&to| !kernel.is_inside(to, id)) {
                self.add(from, to, &(true, SmallVec::new()), false);
            }
        }
    }

    fn between_buffers(&mut self, sources: &[Value], sinks: &[Value]) -> Result<(), Diagnostic> {
        let (affine, kernel) = (self.affine, self.affine.kernel);
        let stores: Vec<Value> = sinks.iter().copied().filter(|&sink| kernel[sink].is_store()).collect();
        let writers = sources.iter().filter(|&&source| kernel[source].is_store()).count();
        self.admit(writers * sinks.len() + (sources.len() - writers) * stores.len(), sources[0])?;
        let (mut verdicts, pattern) =
            (FxHashMap::default(), |value: Value| (kernel[value].scope, kernel[value].access()));
        for &from in sources {
            for &to in if kernel[from].is_store() { sinks } else { &stores } {
                let judge = || verdict(Pair { affine, from, to, same_memory: false }, None);
                self.add(from, to, verdicts.entry([from, to].map(pattern)).or_insert_with(judge), true);
            }
        }
        Ok(())
    }

    /// Accesses that are out of phase with each other are never paired.
    fn within(&mut self, id: MemoryId, values: &[Value]) -> Result<(), Diagnostic> {
        let (affine, kernel) = (self.affine, self.affine.kernel);
        let Some(&store) = values.iter().find(|&&value| kernel[value].is_store()) else { return Ok(()) };
        let turn = Turn::of(kernel, id, values);
        // A turn counts iterations from one run of its loop into the next, so the runs must stay in order.
        let outside = turn.iter().flat_map(|turn| kernel.enclosing(kernel.loops[turn.id].parent));
        self.add(store, store, &(false, outside.map(|id| (id, 1)).collect()), false);

        let offsets: Vec<Polynomial> = values.iter().map(|&value| affine.offset(value)).collect();
        let period = offsets.iter().fold(0, |period, offset| gcd(period, offset.granularity()));
        let phase = |constant: i64| if period == 0 { constant } else { constant.rem_euclid(period.into()) };
        let constant = |at: usize| i64::from(offsets[at].constant_term());
        let unit = i64::from(gcd(period, common_unit(kernel, values, &offsets)));
        let is_fixed = |at: usize| offsets[at].as_constant().is_some();
        let bytes = |at: usize| (constant(at)..).take(kernel.access_bytes(values[at]) as usize).step_by(unit as usize);
        // For loads and for stores, those that touch each spot.
        let mut touching: [FxHashMap<Spot, Vec<usize>>; 2] = Default::default();
        for (at, &value) in values.iter().enumerate() {
            let spots = |byte| match is_fixed(at) {
                true => [Spot::Fixed(phase(byte)), Spot::Byte(byte)],
                false => [Spot::Moving(phase(byte)); 2],
            };
            for spot in BTreeSet::from_iter(bytes(at).flat_map(spots)) {
                touching[usize::from(kernel[value].is_store())].entry(spot).or_default().push(at);
            }
        }
        let partners = |at: usize| {
            let spots = |byte| {
                [Spot::Moving(phase(byte)), if is_fixed(at) { Spot::Byte(byte) } else { Spot::Fixed(phase(byte)) }]
            };
            let kinds = &touching[usize::from(!kernel[values[at]].is_store())..];
            let spots = BTreeSet::from_iter(bytes(at).flat_map(spots));
            spots.into_iter().flat_map(move |spot| kinds.iter().filter_map(move |kind| kind.get(&spot)))
        };
        self.admit((0..values.len()).flat_map(partners).map(Vec::len).sum(), store)?;
        let (mut verdicts, patterns) = (FxHashMap::default(), Pattern::of_each(affine, id, values, &offsets));
        for (first, &from) in values.iter().enumerate() {
            let mut sinks: Vec<usize> = partners(first).flatten().copied().collect();
            sinks.sort_unstable();
            sinks.dedup();
            // A store's own iterations are always in order.
            for second in sinks.into_iter().filter(|&second| second != first) {
                let (to, key) = (values[second], patterns[first].key(&patterns[second]));
                let judge = || verdict(Pair { affine, from, to, same_memory: true }, turn);
                self.add(from, to, verdicts.entry(key).or_insert_with(judge), false);
            }
        }
        Ok(())
    }
}

/// The most bytes that divide the size and the constant offset of every access.
fn common_unit(kernel: &Kernel, values: &[Value], offsets: &[Polynomial]) -> u32 {
    let unit = |(&value, offset): (&Value, &Polynomial)| {
        gcd(kernel.access_bytes(value), offset.constant_term().unsigned_abs())
    };
    values.iter().zip(offsets).map(unit).fold(0, gcd)
}

/// A loop that comes back to a word of a memory only after some iterations, counted across its runs.
#[derive(Clone, Copy)]
struct Turn {
    id: LoopId,
    iterations: u32,
}

impl Turn {
    fn of(kernel: &Kernel, memory: MemoryId, accesses: &[Value]) -> Option<Self> {
        let copies = kernel.enclosing(kernel[accesses[0]].scope).find_map(|id| {
            let (iterations, _) =
                layout::rotations(&kernel.loops[id]).find(|(_, memories)| memories.contains(&memory))?;
            Some(Self { id, iterations })
        });
        copies.or_else(|| {
            // Each step of a ring is a load and a store.
            let (bytes, scope) = (layout::delay_line(&kernel.memories[memory])?, kernel[accesses[0]].scope);
            let id = scope.filter(|_| accesses.len() == 2 && kernel[accesses[1]].scope == scope)?;
            Some(Self { id, iterations: bytes / kernel.access_bytes(accesses[0]) })
        })
    }
}

/// The loops around both, innermost first.
pub fn common_loops(kernel: &Kernel, a: Value, b: Value) -> impl Iterator<Item = LoopId> {
    kernel.enclosing(kernel[a].scope).skip_while(move |&id| !kernel.is_inside(b, id))
}
