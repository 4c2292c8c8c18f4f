//! Unrolling makes many accesses of few patterns, and a verdict on one pair serves all pairs that are like it.

use super::pair::may_pick_buffer;
use crate::affine::{Affine, Atom, Polynomial, Product};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use smallvec::SmallVec;
use std::hash::Hash;

/// A sum of products that hold still for a launch, each by its number.
type Base = SmallVec<[(usize, i32); 2]>;

fn difference(to: &Base, from: &Base) -> Base {
    let mut gap = to.clone();
    for &(product, factor) in from {
        match gap.iter_mut().find(|(known, _)| *known == product) {
            Some((_, sum)) => *sum = sum.wrapping_sub(factor),
            None => gap.push((product, factor.wrapping_neg())),
        }
    }
    gap
}

/// The number of a key among the distinct ones so far.
fn number<K: Hash + Eq>(known: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

/// All that a verdict can tell of an atom.
#[derive(PartialEq, Eq, Hash)]
enum Factor {
    Shared(Atom),
    /// No other pattern has it, so only where it changes and how large it gets matter.
    Private(Scope, Option<(i64, i64)>),
}

pub struct Pattern {
    /// Accesses with the same `exact` number differ only in their bases, and those with the same `shape` also in their
    /// private atoms.
    exact: usize,
    shape: usize,
    base: Base,
}

/// Pairs with equal keys have equal verdicts.
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Alike(usize, Base),
    Unlike([usize; 2], Base),
}

impl Pattern {
    /// For the accesses of one memory.
    pub fn of_each(affine: &Affine, memory: MemoryId, accesses: &[Value], offsets: &[Polynomial]) -> Vec<Self> {
        let kernel = affine.kernel;
        let moves = |atom: Atom| !matches!(atom, Atom::Opaque(value) if kernel[value].scope.is_none());
        // Which of several buffers an offset picks depends on all of it.
        let has_buffers = offsets.iter().any(|offset| may_pick_buffer(&kernel.memories[memory], offset));
        let (mut exacts, mut shapes, mut products) = Default::default();
        let mut owners = FxHashMap::<Atom, Option<usize>>::default();
        let mut split = |(&access, offset): (&Value, &Polynomial)| {
            let ((moving, base), inst) = (offset.partition(moves), &kernel[access]);
            let setting = (inst.scope, inst.access(), kernel.access_bytes(access), has_buffers.then(|| base.clone()));
            let exact = number(&mut exacts, (moving.clone(), setting.clone()));
            for &atom in offset.products().flatten() {
                let owner = owners.entry(atom).or_insert(Some(exact));
                *owner = owner.filter(|&owner| owner == exact && moves(atom) && !has_buffers);
            }
            let base = base.0.into_iter().map(|(product, factor)| (number(&mut products, product), factor)).collect();
            (exact, moving, setting, base)
        };
        let parts: Vec<_> = accesses.iter().zip(offsets).map(&mut split).collect();
        let factor = |&atom: &Atom| match atom {
            Atom::Opaque(value) if owners[&atom].is_some() => {
                Factor::Private(kernel[value].scope, affine.range(&Polynomial::atom(atom)))
            }
            _ => Factor::Shared(atom),
        };
        let term = |(product, times): &(Product, i32)| (product.iter().map(factor).collect::<Vec<_>>(), *times);
        let pattern = |(exact, moving, setting, base): (usize, Polynomial, _, Base)| {
            let shape = number(&mut shapes, (moving.0.iter().map(term).collect::<Vec<_>>(), setting));
            Self { exact, shape, base }
        };
        parts.into_iter().map(pattern).collect()
    }

    pub fn key(&self, to: &Self) -> Key {
        let gap = difference(&to.base, &self.base);
        if self.exact == to.exact { Key::Alike(self.exact, gap) } else { Key::Unlike([self.shape, to.shape], gap) }
    }
}
