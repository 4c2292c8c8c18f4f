//! Whether two accesses overlap, from their offsets and the promises of the source.

use super::common_loops;
use crate::affine::{Affine, Atom, Polynomial, Product, gcd};
use sluice_ir::*;

/// An array of more rows than this is not taken for a set of buffers.
const MAX_BUFFERS: u32 = 16;

/// The largest step that a computed index makes, which is the size of a buffer if it picks one of several.
fn buffer_bytes(offset: &Polynomial) -> Option<u32> {
    let is_computed = |product: &Product| matches!(product[..], [Atom::Opaque(_)]);
    offset.0.iter().filter(|(product, _)| is_computed(product)).map(|(_, factor)| factor.unsigned_abs()).max()
}

pub(super) fn may_pick_buffer(memory: &Memory, offset: &Polynomial) -> bool {
    !memory.is_global() && buffer_bytes(offset).is_some_and(|bytes| memory.bytes.div_ceil(bytes) <= MAX_BUFFERS)
}

/// Two accesses. They are `from` and `to` of a dependence.
pub struct Pair<'a> {
    pub affine: &'a Affine<'a>,
    pub from: Value,
    pub to: Value,
    pub same_memory: bool,
}

impl Pair<'_> {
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
        let common: Vec<_> = common_loops(kernel, self.from, self.to).collect();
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
            let (Atom::Iteration(id), step @ 1..) = inner.as_multiple()? else { return None };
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
