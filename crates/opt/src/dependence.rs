//! Which accesses can touch the same bytes, and how many iterations apart.
//!
//! Offsets are taken not to wrap round, which holds for accesses that stay inside their memory.

use crate::affine::{Affine, Atom, Polynomial, gcd};
use sluice_ir::*;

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

pub fn dependences(affine: &Affine) -> Vec<Dependence> {
    let kernel = affine.kernel;
    let accesses = kernel.accesses();
    let mut position = cranelift_entity::SecondaryMap::new();
    kernel.walk(None).into_iter().zip(0u32..).for_each(|(value, at)| position[value] = at);
    let mut found = Vec::new();
    for (first, sources) in accesses.iter() {
        for (second, sinks) in
            accesses.iter().filter(|&(second, _)| second == first || kernel.may_overlap(first, second))
        {
            let stores: Vec<Value> = sinks.iter().copied().filter(|&sink| kernel[sink].is_store()).collect();
            for &from in sources {
                for &to in if kernel[from].is_store() { sinks } else { &stores } {
                    let pair = Pair { affine, from, to, same_memory: first == second };
                    let mut add =
                        |carrier| found.push(Dependence { from, to, carrier, unless_distinct: first != second });
                    if position[from] < position[to] && pair.meet_in_one_iteration() {
                        add(None);
                    }
                    // A store's own iterations are always in order.
                    for id in common_loops(kernel, from, to).into_iter().filter(|_| from != to) {
                        pair.distance(id).into_iter().for_each(|distance| add(Some((id, distance))));
                    }
                }
            }
        }
    }
    found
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
        self.can_meet(&to.plus(&from, -1), &earlier, &later)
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
        let distance = self.promised_distance(id)?.max(if self.same_memory { self.proven_distance(id)? } else { 1 });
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
