//! Exponentials, logarithms and powers, and the hyperbolic functions that are made of them.

use super::Math;
use super::fixed::Fixed;
use super::ieee::Ieee;
use super::precise::{LN_2, LN_10, Precise, ratio, whole};
use super::real::Real;
use sluice_ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Two,
    E,
    Ten,
}

impl Base {
    fn ln(self) -> Precise {
        match self {
            Self::Two => LN_2.clone(),
            Self::E => whole(1),
            Self::Ten => LN_10.clone(),
        }
    }
}

impl<'a> Real<'a> {
    pub fn exp(self, base: Base) -> Self {
        let (math, whole_bits) = (self.math, self.math.format.exponent + 1);
        let mut power = self.to_fixed(whole_bits, math.precision);
        if base != Base::Two {
            let scale = Fixed::constant(math.ir, &(base.ln() / &*LN_2), math.precision + whole_bits - 2);
            power = (power * scale).with_point(math.precision);
        }
        let factor = math.factor("exp2", power.fraction(), |u| (u * &*LN_2).exp());
        Self { exponent: factor.exponent + power.with_point(0).bits.resize_signed(factor.exponent.width()), ..factor }
    }

    /// Of the magnitude. With a mantissa of `1 + d` between 3/4 and 3/2, a table of `log(1 + d) / d` keeps the relative
    /// error small near 1.
    pub fn log(self, base: Base) -> Self {
        let (math, point) = (self.math, self.mantissa.width());
        let is_halved = self.mantissa.bit(point - 2);
        let near_one = is_halved.select(self.mantissa, self.mantissa.shift_up(1));
        // Dropping the units leaves `d` in two's complement.
        let d = Fixed { bits: near_one, point };
        let from_quarter = Expr::concat(&[near_one.resize(point - 2), near_one.above(point - 2).plus(1)]);
        let slope = math.lookup(["log2", "log", "log10"][base as usize], from_quarter, |u| {
            let d = u - &ratio(1, 4);
            (d.clone() + 1).ln() / &d / &base.ln()
        });
        let doublings = Fixed { bits: self.exponent + is_halved.resize(self.exponent.width()), point: 0 };
        let whole_part = match base {
            Base::Two => doublings,
            _ => doublings * Fixed::constant(math.ir, &(LN_2.clone() / &base.ln()), math.precision + 2),
        };
        math.real(whole_part + d * slope)
    }

    pub fn expm1(self) -> Self {
        let math = self.math;
        let from_half = self.to_fixed(0, math.precision).fraction();
        let from_half = Expr::concat(&[from_half.magnitude(), !from_half.sign()]);
        let slope = math.factor("expm1", from_half, |u| {
            let x = u - &ratio(1, 2);
            (x.exp() - 1) / &x
        });
        (self.exp(Base::E) - math.whole(1)).unless(self.is_below(-1), self * slope)
    }

    pub fn log1p(self) -> Self {
        let math = self.math;
        let sum = self.within(math.finer(math.precision)) + math.whole(1);
        sum.within(math).log(Base::E).unless(self.is_below(-i64::from(math.precision)), self)
    }

    pub fn sinh(self) -> Self {
        let grown = self.abs().expm1();
        (grown + grown / (grown + self.math.whole(1))).scaled(-1).signed(self.negative)
    }

    pub fn cosh(self) -> Self {
        let grown = self.abs().exp(Base::E);
        (grown + grown.recip()).scaled(-1)
    }

    pub fn tanh(self) -> Self {
        let grown = self.abs().scaled(1).expm1();
        (grown / (grown + self.math.whole(2))).signed(self.negative)
    }

    pub fn asinh(self) -> Self {
        let (square, one) = (self * self, self.math.whole(1));
        (self.abs() + square / (one + (one + square).sqrt())).log1p().signed(self.negative)
    }

    pub fn acosh(self) -> Self {
        let (below, above) = (self - self.math.whole(1), self + self.math.whole(1));
        (below + (below * above).sqrt()).log1p()
    }

    pub fn atanh(self) -> Self {
        (self.abs().scaled(1) / (self.math.whole(1) - self.abs())).log1p().scaled(-1).signed(self.negative)
    }
}

/// What the special cases of a power need to know of its exponent.
pub struct Power<'a> {
    pub value: Real<'a>,
    pub is_odd: Expr<'a>,
}

impl<'a> Math<'a> {
    /// The precision that a power's logarithm and exponent need, since its error grows with their product.
    pub fn for_powers(self) -> Self {
        self.finer(self.format.exponent - 1)
    }

    /// Right for every `x` but a NaN, if the power is not zero and, for a negative `x`, is whole.
    pub fn power(self, x: Expr<'a>, power: Power<'a>) -> Expr<'a> {
        let logarithm = self.for_powers().unpack(x).log(Base::Two);
        let is_extreme = x.is_zero() | !x.is_finite();
        let logarithm = logarithm.unless(is_extreme, logarithm.scaled(self.huge()));
        let magnitude = (logarithm * power.value).within(self).exp(Base::Two).pack();
        magnitude.unless(x.fabs().equals(x.float(1.0)), 1.0).with_sign(x.sign() & power.is_odd)
    }
}
