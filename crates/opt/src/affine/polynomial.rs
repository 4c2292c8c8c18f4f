//! Sums of products, with no knowledge of the kernel.

use sluice_ir::{LoopId, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// The number of the loop's current iteration, from 0.
    Iteration(LoopId),
    /// The value, taken as unsigned.
    Opaque(Value),
}

pub type Product = SmallVec<[Atom; 2]>;

/// The terms are in order of their products. Coefficients wrap at 32 bits, as offsets do, and are never zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(pub SmallVec<[(Product, i32); 2]>);

impl Polynomial {
    pub fn constant(value: i32) -> Self {
        Self::collect([(Product::new(), value)])
    }

    pub fn atom(atom: Atom) -> Self {
        Self::collect([(Product::from_slice(&[atom]), 1)])
    }

    pub(super) fn collect(terms: impl IntoIterator<Item = (Product, i32)>) -> Self {
        let mut terms: SmallVec<[_; 4]> = terms.into_iter().collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|(product, coefficient), (first, sum)| {
            *sum = sum.wrapping_add(if product == first { *coefficient } else { 0 });
            product == first
        });
        Self(terms.into_iter().filter(|&(_, coefficient)| coefficient != 0).collect())
    }

    pub fn products(&self) -> impl Iterator<Item = &Product> {
        self.0.iter().map(|(product, _)| product)
    }

    pub fn coefficients(&self) -> impl Iterator<Item = i32> {
        self.0.iter().map(|&(_, coefficient)| coefficient)
    }

    /// The atom and the factor, if it is a multiple of one atom.
    pub fn as_multiple(&self) -> Option<(Atom, i32)> {
        let [(product, factor)] = &self.0[..] else { return None };
        let [atom] = product[..] else { return None };
        Some((atom, *factor))
    }

    pub fn plus(&self, other: &Self, factor: i32) -> Self {
        let scaled = other.0.iter().map(|(product, coefficient)| (product.clone(), coefficient.wrapping_mul(factor)));
        Self::collect(self.0.iter().cloned().chain(scaled))
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::collect(self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| {
                let mut product: Product = left.iter().chain(right).copied().collect();
                product.sort();
                (product, a.wrapping_mul(*b))
            })
        }))
    }

    pub fn constant_term(&self) -> i32 {
        self.0.first().filter(|(product, _)| product.is_empty()).map_or(0, |&(_, constant)| constant)
    }

    pub fn as_constant(&self) -> Option<i32> {
        self.products().all(|product| product.is_empty()).then(|| self.constant_term())
    }

    /// The terms with an atom that is `wanted`, and the others.
    pub fn partition(&self, wanted: impl Fn(Atom) -> bool) -> (Self, Self) {
        let (with, without) = self.0.iter().cloned().partition(|(product, _)| product.iter().any(|&atom| wanted(atom)));
        (Self(with), Self(without))
    }

    pub fn without_constant(&self) -> Self {
        self.partition(|_| true).0
    }

    /// The factor of `atom`, and the terms without it.
    pub fn factor_out(&self, atom: Atom) -> (Self, Self) {
        let (with, without) = self.partition(|other| other == atom);
        let divided = with.0.into_iter().map(|(mut product, coefficient)| {
            product.remove(product.iter().position(|&other| other == atom).unwrap_or(0));
            (product, coefficient)
        });
        (Self::collect(divided), without)
    }

    /// The greatest common divisor of the variable terms' coefficients; 0 if there are none.
    pub fn granularity(&self) -> u32 {
        self.0
            .iter()
            .filter(|(product, _)| !product.is_empty())
            .fold(0, |divisor, (_, coefficient)| gcd(divisor, coefficient.unsigned_abs()))
    }
}

pub fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
