//! The error and gamma functions. For large arguments each has a table in `1 / x` of what its leading term misses.

use super::Math;
use super::exponential::Base;
use super::ieee::Ieee;
use super::precise::{PI, Precise, ratio, whole};
use super::real::Real;
use sluice_ir::*;

/// `x * exp(x^2) * erfc(x)` at `x = 1 / u`, by Laplace's continued fraction.
fn scaled_erfc(u: Precise) -> Precise {
    let square = u.square();
    let depth = 30 + (square.clone() * 500).floor();
    let tail = (1..=depth).rev().fold(whole(1), |tail, n| square.clone() * n / 2 / &tail + 1);
    (tail * &PI.sqrt()).recip()
}

/// `lgamma(z) - (z - 1/2) ln z + z` at `z = 1 / u`, by Stirling's series once `z` has been raised far enough.
fn stirling_remainder(u: Precise) -> Precise {
    const BERNOULLI: [(i64, i64); 9] =
        [(1, 6), (-1, 30), (1, 42), (-1, 30), (5, 66), (-691, 2730), (7, 6), (-3617, 510), (43867, 798)];
    let leading = |z: &Precise| (z.clone() - &ratio(1, 2)) * &z.ln() - z;
    let z = u.recip();
    let steps = (32 - z.floor()).max(0);
    let (raised, product) = (z.clone() + steps, (0..steps).fold(whole(1), |product, n| product * &(z.clone() + n)));
    let square = raised.square();
    let series = (1..=9).rev().fold(whole(0), |sum, n| {
        let (above, below) = BERNOULLI[n as usize - 1];
        sum / &square + &ratio(above, below * 2 * n * (2 * n - 1))
    });
    series / &raised + &((PI.clone() * 2).ln() / 2) + &leading(&raised) - &leading(&z) - &product.ln()
}

impl<'a> Real<'a> {
    fn erf_below_one(self) -> Self {
        self * self.math.factor("erf", self.to_fraction(), |u| u.erf() / &u)
    }

    /// Of the magnitude.
    fn erfc_above_one(self) -> Self {
        let (math, inverse) = (self.math, self.abs().recip());
        let square = self.within(math.for_powers()) * self;
        (-square).within(math).exp(Base::E) * inverse * math.factor("erfc", inverse.to_fraction(), scaled_erfc)
    }

    pub fn erf(self) -> Self {
        let large = (self.math.whole(1) - self.erfc_above_one()).signed(self.negative);
        large.unless(self.is_below(0), self.erf_below_one())
    }

    pub fn erfc(self) -> Self {
        let tail = self.erfc_above_one();
        let large = tail.unless(self.negative, self.math.whole(2) - tail);
        large.unless(self.is_below(0), self.math.whole(1) - self.erf_below_one())
    }
}

/// `gamma(x)` as `factor * exp(power)`.
pub struct Gamma<'a> {
    pub factor: Real<'a>,
    pub power: Real<'a>,
}

impl<'a> Math<'a> {
    /// From `gamma(1 + |x|)`, by the recurrence or the reflection formula.
    pub fn gamma(self, x: Expr<'a>) -> Gamma<'a> {
        let fine = self.finer(self.format.exponent + 2);
        let (real, half) = (fine.unpack(x), fine.constant(&ratio(1, 2)));
        let z = real.abs() + fine.whole(1);
        let remainder = fine.factor("gamma", z.recip().to_fraction(), stirling_remainder);
        let power = (z - half) * z.log(Base::E) - z + remainder;
        let divisor = real.unless(x.sign(), fine.sin(fine.half_turns(x)) * fine.constant(&PI.recip()));
        Gamma { factor: divisor.recip(), power: power.signed(power.negative ^ x.sign()) }
    }

    /// The logarithm of the magnitude of `gamma(x)`, and whether that is negative.
    pub fn lgamma(self, x: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let Gamma { factor, power } = self.gamma(x);
        let is_pole = x.is_zero() | x.sign() & x.is_integral();
        let is_root = x.equals(x.float(1.0)) | x.equals(x.float(2.0));
        let logarithm = (power + factor.log(Base::E)).pack().unless(is_root, 0.0);
        (logarithm.unless(is_pole | x.is_infinite(), f64::INFINITY).unless(x.is_nan(), f64::NAN), factor.negative)
    }
}
