//! Polynomials modulo a number. This sees through the masks, remainders and toggles that rotate an index.

use super::{Affine, Atom, Polynomial, gcd};
use sluice_ir::{Operator::*, *};

const MAX_DEPTH: u32 = 8;

impl Polynomial {
    /// The terms that are multiples of `divisor`, divided by it, and the others. The constant stays with the others.
    pub fn divide(&self, divisor: u32) -> (Self, Self) {
        let (high, low): (Vec<_>, Vec<_>) = self
            .0
            .clone()
            .into_iter()
            .partition(|(product, factor)| !product.is_empty() && factor % divisor as i32 == 0);
        (
            Self::collect(high.into_iter().map(|(product, factor)| (product, factor / divisor as i32))),
            Self::collect(low),
        )
    }
}

impl Affine<'_> {
    /// The quotient and the remainder, if the terms that are not multiples never carry into those that are.
    pub fn div_rem(&self, polynomial: &Polynomial, divisor: u32) -> Option<(Polynomial, Polynomial)> {
        let (high, low) = polynomial.divide(divisor);
        let carry = Polynomial::constant(steady_quotient(self.range(&low)?, divisor)? as i32);
        Some((high.plus(&carry, 1), low.plus(&carry, -(divisor as i32))))
    }

    /// A polynomial with the same remainder, and with coefficients from 0 to below the modulus.
    pub fn residue(&self, polynomial: &Polynomial, modulus: u32) -> Polynomial {
        self.reduce(polynomial, modulus, None, 0)
    }

    /// For a residue that is a value with some bits flipped: that value's residue, and the bits.
    pub fn flipped(&self, residue: &Polynomial, modulus: u32) -> Option<(Polynomial, u32)> {
        let (Atom::Opaque(value), 1) = residue.as_multiple()? else { return None };
        let [source, bits] = self.kernel.operands(value, Xor).filter(|_| self.holds_residue(value, modulus))?;
        let bits = (self.kernel.constant_u64(bits)? % u64::from(modulus)) as u32;
        Some((self.residue(&self.of(source), modulus), bits))
    }

    /// Whether the modulus is a power of two that the value's own wrapping keeps to.
    fn holds_residue(&self, value: Value, modulus: u32) -> bool {
        modulus.is_power_of_two() && modulus.ilog2() <= self.kernel[value].width
    }

    fn reduce(&self, polynomial: &Polynomial, modulus: u32, kept: Option<Value>, depth: u32) -> Polynomial {
        let mut terms = Vec::new();
        for (product, factor) in &polynomial.0 {
            let factor = factor.rem_euclid(modulus as i32) as u32;
            let order = modulus / gcd(factor, modulus);
            let inner = match product[..] {
                [Atom::Opaque(value)] if order > 1 && Some(value) != kept && depth < MAX_DEPTH => {
                    self.unwrap(value, order, depth).map(|inner| self.reduce(&inner, order, kept, depth + 1))
                }
                _ => None,
            };
            let inner = inner.map_or(vec![(product.clone(), 1)], |inner| inner.0.into_iter().collect());
            let scaled = |own: i32| (own as u64 * u64::from(factor) % u64::from(modulus)) as i32;
            terms.extend(inner.into_iter().map(|(product, own)| (product, scaled(own))));
        }
        let sum = Polynomial::collect(terms).0.into_iter();
        Polynomial::collect(sum.map(|(product, factor)| (product, factor.rem_euclid(modulus as i32))))
    }

    /// Something simpler that has the same remainder as an opaque value.
    fn unwrap(&self, value: Value, modulus: u32, depth: u32) -> Option<Polynomial> {
        let (kernel, inst, itself) = (self.kernel, &self.kernel[value], Polynomial::atom(Atom::Opaque(value)));
        let (is_binary, own) = (self.holds_residue(value, modulus), self.of(value));
        let constant = || Some((kernel.constant_u64(inst.args[1])? % u64::from(modulus)) as u32);
        let source = || self.of(inst.args[0]);
        if let Some((dividend, divisor)) = self.signed_remainder(value) {
            // A signed sum that overflows has no meaning, so the dividend's polynomial is exact.
            return divisor.is_multiple_of(modulus).then(|| self.of(dividend));
        }
        match inst.op {
            _ if own != itself => is_binary.then_some(own),
            Op::Pure(ZExt | SExt) => self.holds_residue(inst.args[0], modulus).then(source),
            Op::Pure(And) if is_binary && constant()? == 0 => Some(Polynomial::default()),
            Op::Pure(And) if is_binary && constant()? == modulus - 1 => Some(source()),
            Op::Pure(Xor) if is_binary && (modulus == 2 || constant()? == 0) => {
                Some(source().plus(&Polynomial::constant(constant()? as i32), 1))
            }
            Op::Pure(URem) if constant()? == 0 && kernel.constant_u64(inst.args[1])? > 0 && inst.width >= 32 => {
                let never_wraps = inst.width == 32 || self.most(inst.args[0], 0) < 1 << 31;
                self.range(&source()).filter(|&(low, _)| low >= 0 && never_wraps).map(|_| source())
            }
            Op::Pure(Eq) if kernel.constant_u64(inst.args[1])? == 0 && self.most(inst.args[0], 0) <= 1 => {
                (modulus == 2).then(|| source().plus(&Polynomial::constant(1), 1))
            }
            Op::Carried if is_binary || inst.width == 32 && self.signed_remainder(inst.args[1]).is_some() => {
                let next = self.reduce(&self.of(inst.args[1]), modulus, Some(value), depth + MAX_DEPTH / 2);
                let step = next.plus(&itself, -1).as_constant()?;
                Some(source().plus(&Polynomial::atom(Atom::Iteration(inst.scope?)), step))
            }
            _ => None,
        }
    }
}

/// The quotient of every number in the range, if it is the same for all.
pub fn steady_quotient((low, high): (i64, i64), divisor: u32) -> Option<i64> {
    Some(low.div_euclid(divisor.into())).filter(|&quotient| high.div_euclid(divisor.into()) == quotient)
}
