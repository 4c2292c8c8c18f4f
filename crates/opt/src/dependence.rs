//! Which accesses can touch the same bytes, and how many iterations apart.
//!
//! Offsets are taken not to wrap round, which holds for accesses that stay inside their memory.

use crate::affine::{Affine, Atom, Polynomial, Product, gcd};
use crate::layout;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// An array of more rows than this is not taken for a set of buffers.
const MAX_BUFFERS: u32 = 16;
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
    let mut finder = Finder { affine, position, pairs: 0, found: Vec::new() };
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
        let direct = (*meets && self.position[from] < self.position[to]).then_some(None);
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
        for &from in sources {
            for &to in if kernel[from].is_store() { sinks } else { &stores } {
                self.add(from, to, &Pair { affine, from, to, same_memory: false }.verdict(None), true);
            }
        }
        Ok(())
    }

    /// Unrolling makes many accesses of few patterns. Those out of phase with each other are never paired, and a
    /// verdict serves all pairs with the same patterns and the same bytes between them.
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
        let mut patterns = FxHashMap::default();
        let mut pattern = |(&value, offset): (&Value, &Polynomial)| {
            let (inst, next) = (&kernel[value], patterns.len());
            // Which of several buffers an offset picks depends on its own constant.
            let anchor =
                (!kernel.memories[id].is_global() && buffer_bytes(offset).is_some()).then(|| offset.constant_term());
            *patterns
                .entry((offset.without_constant(), anchor, inst.scope, inst.access(), kernel.access_bytes(value)))
                .or_insert(next)
        };
        let pattern_of: Vec<usize> = values.iter().zip(&offsets).map(&mut pattern).collect();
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
        let mut verdicts = FxHashMap::default();
        for (first, &from) in values.iter().enumerate() {
            let mut sinks: Vec<usize> = partners(first).flatten().copied().collect();
            sinks.sort_unstable();
            sinks.dedup();
            // A store's own iterations are always in order.
            for second in sinks.into_iter().filter(|&second| second != first) {
                let (to, key) =
                    (values[second], (pattern_of[first], pattern_of[second], constant(second) - constant(first)));
                self.add(
                    from,
                    to,
                    verdicts.entry(key).or_insert_with(|| Pair { affine, from, to, same_memory: true }.verdict(turn)),
                    false,
                );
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

/// The largest step that a computed index makes, which is the size of a buffer if it picks one of several.
fn buffer_bytes(offset: &Polynomial) -> Option<u32> {
    let is_computed = |product: &Product| matches!(product[..], [Atom::Opaque(_)]);
    offset.0.iter().filter(|(product, _)| is_computed(product)).map(|(_, factor)| factor.unsigned_abs()).max()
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
pub fn common_loops(kernel: &Kernel, a: Value, b: Value) -> Vec<LoopId> {
    kernel.enclosing(kernel[a].scope).filter(|&id| kernel.is_inside(b, id)).collect()
}

/// Two accesses. They are `from` and `to` of a dependence.
pub struct Pair<'a> {
    pub affine: &'a Affine<'a>,
    pub from: Value,
    pub to: Value,
    pub same_memory: bool,
}

impl Pair<'_> {
    fn verdict(&self, turn: Option<Turn>) -> Verdict {
        let mut carriers = SmallVec::new();
        for id in common_loops(self.affine.kernel, self.from, self.to) {
            if let Some(turn) = turn.filter(|turn| turn.id == id) {
                carriers.push((id, turn.iterations));
                break;
            }
            carriers.extend(self.distance(id).map(|distance| (id, distance)));
        }
        (self.meet_in_one_iteration(), carriers)
    }

    /// For an on-chip array that is several buffers: their number, and the buffer of each access modulo that.
    fn buffers(&self) -> Option<(u32, [Polynomial; 2])> {
        let (affine, kernel) = (self.affine, self.affine.kernel);
        let memory = &kernel.memories[kernel[self.from].access()?.memory];
        let offsets = [self.from, self.to].map(|access| affine.offset(access));
        let bytes = offsets.iter().filter_map(buffer_bytes).max().filter(|_| !memory.is_global())?;
        let is_whole = [self.from, self.to].iter().all(|&access| bytes.is_multiple_of(kernel.access_bytes(access)));
        let count = Some(memory.bytes.div_ceil(bytes)).filter(|count| is_whole && (2..=MAX_BUFFERS).contains(count))?;
        let [from, to] = offsets.map(|offset| Some(affine.residue(&affine.div_rem(&offset, bytes)?.0, count)));
        Some((count, [from?, to?]))
    }

    /// The least number of the loop's iterations after which `to` is in the buffer that `from` was in.
    fn buffer_distance(&self, id: LoopId) -> Option<u32> {
        let Some((count, [from, to])) = self.buffers() else { return Some(1) };
        let (step, rest) = to.factor_out(Atom::Iteration(id));
        let is_steady = rest.partition(|atom| self.affine.varies_in(atom, id)).0.0.is_empty();
        match (step.as_constant(), to.plus(&from, -1).as_constant()) {
            (Some(step), Some(gap)) if is_steady => {
                (1..=count).find(|&laps| (gap + step * laps as i32) % count as i32 == 0)
            }
            _ => Some(1),
        }
    }

    /// They overlap when `to`'s offset less `from`'s is in this inclusive range.
    fn window(&self) -> (i64, i64) {
        let kernel = self.affine.kernel;
        (1 - i64::from(kernel.access_bytes(self.to)), i64::from(kernel.access_bytes(self.from)) - 1)
    }

    /// Whether `fixed + later - earlier` can be in the window, where the last two take values independently.
    fn can_meet(&self, fixed: &Polynomial, earlier: &Polynomial, later: &Polynomial) -> bool {
        let (low, high) = self.window();
        let divisor =
            i64::from([fixed, earlier, later].iter().fold(0, |divisor, part| gcd(divisor, part.granularity())));
        let constant = i64::from(fixed.constant_term());
        let in_phase = divisor == 0 || low + (constant - low).rem_euclid(divisor) <= high;
        in_phase && self.spread(fixed, earlier, later).is_none_or(|(least, most)| least <= high && most >= low)
    }

    fn spread(&self, fixed: &Polynomial, earlier: &Polynomial, later: &Polynomial) -> Option<(i64, i64)> {
        let [fixed, earlier, later] =
            [self.affine.range(fixed)?, self.affine.range(earlier)?, self.affine.range(later)?];
        Some((fixed.0 + later.0 - earlier.1, fixed.1 + later.1 - earlier.0))
    }

    pub fn meet_in_one_iteration(&self) -> bool {
        let kernel = self.affine.kernel;
        if !self.same_memory {
            return true;
        }
        let common = common_loops(kernel, self.from, self.to);
        let is_inner = |atom: Atom| match atom {
            Atom::Iteration(id) => !common.contains(&id),
            Atom::Opaque(value) => kernel[value].scope.is_some_and(|id| !common.contains(&id)),
        };
        let [(earlier, from), (later, to)] =
            [self.from, self.to].map(|access| self.affine.offset(access).partition(is_inner));
        let differ = |(_, [from, to]): (u32, [Polynomial; 2])| {
            from.partition(is_inner).0.0.is_empty() && to.plus(&from, -1).as_constant().is_some_and(|gap| gap != 0)
        };
        self.can_meet(&to.plus(&from, -1), &earlier, &later) && !self.buffers().is_some_and(differ)
    }

    /// Whether they can overlap in any two iterations of one run of the loop, whatever the source promises.
    pub fn can_ever_meet(&self, id: LoopId) -> bool {
        let varies = |atom: Atom| self.affine.varies_in(atom, id);
        let [(earlier, from), (later, to)] =
            [self.from, self.to].map(|access| self.affine.offset(access).partition(varies));
        !self.same_memory || self.can_meet(&to.plus(&from, -1), &earlier, &later)
    }

    /// The least number of the loop's iterations by which `to` follows `from` when they overlap.
    pub fn distance(&self, id: LoopId) -> Option<u32> {
        let kernel = self.affine.kernel;
        let distance = self.promised_distance(id)?.max(if self.same_memory {
            self.proven_distance(id)?.max(self.buffer_distance(id)?)
        } else {
            1
        });
        let repeats = kernel.repeats(id).and_then(|repeats| kernel.constant_u64(repeats));
        repeats.is_none_or(|repeats| u64::from(distance) <= repeats).then_some(distance)
    }

    fn promised_distance(&self, id: LoopId) -> Option<u32> {
        let kernel = self.affine.kernel;
        let accesses = [self.from, self.to].map(|value| kernel[value].access().expect("a pair is of accesses"));
        let is_shared = match kernel.memories[accesses[0].memory].space {
            Space::Global { .. } => matches!(kernel.loops[id].kind, LoopKind::Groups | LoopKind::Items),
            Space::Local => kernel.loops[id].kind == LoopKind::Items,
            _ => false,
        };
        if is_shared && accesses.iter().all(|access| !access.ordered) {
            return None;
        }
        let applies = |pragma: &&Attribute| {
            pragma.memories.is_empty() || accesses.iter().any(|access| pragma.memories.contains(&access.memory))
        };
        let mut promises = kernel.loops[id].pragmas.all("ivdep").filter(applies);
        promises.try_fold(1, |distance: u32, pragma| Some(distance.max(*pragma.numbers.first()? as u32)))
    }

    fn proven_distance(&self, id: LoopId) -> Option<u32> {
        let varies = |atom: Atom| self.affine.varies_in(atom, id);
        let [(earlier, from), (later, to)] =
            [self.from, self.to].map(|access| self.affine.offset(access).partition(varies));
        let fixed = to.plus(&from, -1);
        if !self.can_meet(&fixed, &earlier, &later) {
            return None;
        }
        let [(stride, earlier), (other_stride, later)] =
            [earlier, later].map(|part| part.factor_out(Atom::Iteration(id)));
        if stride != other_stride || stride.partition(varies).0 != Polynomial::default() {
            return Some(1);
        }
        match (stride.as_constant().map(i64::from), self.spread(&fixed, &earlier, &later)) {
            (Some(stride), Some((least, most))) if stride != 0 => {
                // Some distance times the stride must lie in this range.
                let (low, high) = (self.window().0 - most, self.window().1 - least);
                let (low, high) = if stride > 0 { (low, high) } else { (-high, -low) };
                let distance = ((low + stride.abs() - 1).div_euclid(stride.abs())).max(1);
                (distance * stride.abs() <= high).then_some(distance as u32)
            }
            _ if earlier == later && self.rows_are_apart(&fixed, &stride, &later) => None,
            _ => Some(1),
        }
    }

    /// Whether each outer iteration moves past all that one inner loop covers, as in `a[i * n + j]` for `j < n`.
    fn rows_are_apart(&self, fixed: &Polynomial, stride: &Polynomial, inner: &Polynomial) -> bool {
        let (low, high) = self.window();
        let margin = || {
            let (product, &step) = inner.0.first_key_value().filter(|&(_, &step)| inner.0.len() == 1 && step > 0)?;
            let [Atom::Iteration(id)] = product[..] else { return None };
            stride.plus(&self.affine.of(self.affine.kernel.repeats(id)?), -step).as_constant()
        };
        margin()
            .zip(fixed.as_constant())
            .is_some_and(|(margin, fixed)| i64::from(margin) + i64::from(fixed) > high.max(-low) && margin > 0)
    }

    /// For two accesses of one loop that meet again only in a later run of it: how many iterations more than the
    /// loop's length lie between them, if every run covers the same offsets.
    pub fn lag_between_runs(&self) -> Option<i64> {
        let id = self.affine.kernel[self.from].scope.filter(|_| self.same_memory)?;
        self.lag_in_one_loop(id).or_else(|| self.lag_in_nest(id))
    }

    /// For one word that a nest of loops visits once in each run, as in `a[i][j] += x`.
    fn lag_in_nest(&self, innermost: LoopId) -> Option<i64> {
        let (affine, kernel) = (self.affine, self.affine.kernel);
        let mut rest = Some(affine.offset(self.from)).filter(|from| *from == affine.offset(self.to))?;
        let (mut nest, mut is_skipped) = (Vec::new(), false);
        for id in kernel.enclosing(Some(innermost)) {
            let (stride, others) = rest.factor_out(Atom::Iteration(id));
            let trips = kernel
                .repeats(id)
                .and_then(|repeats| u32::try_from(kernel.constant_u64(repeats)?).ok()?.checked_add(1));
            let Some(level) = stride.as_constant().filter(|&stride| stride != 0 && !is_skipped).zip(trips) else {
                break;
            };
            nest.push((i64::from(level.0).abs(), i64::from(level.1)));
            (rest, is_skipped) = (others, kernel.constant(kernel[kernel.loop_inst(id)].args[0]).is_none());
        }
        let (outermost, own_trips) = (kernel.enclosing(Some(innermost)).last()?, nest.first()?.1);
        nest.sort_unstable();
        let (low, high) = self.window();
        let mut covered = high.max(-low);
        for &(stride, trips) in &nest {
            covered = (stride > covered).then(|| covered.saturating_add(stride.saturating_mul(trips - 1)))?;
        }
        let is_steady = rest.partition(|atom| affine.varies_in(atom, outermost)).0.0.is_empty();
        is_steady
            .then(|| nest.iter().fold(1i64, |all, level| all.saturating_mul(level.1)).min(u32::MAX.into()) - own_trips)
    }

    fn lag_in_one_loop(&self, id: LoopId) -> Option<i64> {
        let [(stride, from), (other_stride, to)] =
            [self.from, self.to].map(|access| self.affine.offset(access).factor_out(Atom::Iteration(id)));
        let stride = i64::from(
            stride.as_constant().filter(|&stride| stride != 0 && other_stride.as_constant() == Some(stride))?,
        );
        let gap = i64::from(to.as_constant()?) - i64::from(from.as_constant()?);
        let (low, high) = self.window();
        Some(((low - gap) * stride.signum()).min((high - gap) * stride.signum()).div_euclid(stride.abs()))
    }
}
