//! Floating point in the IR with guard bits, a wide exponent and no special values, so that a formula needs no care
//! about overflow or rounding. Zero is a number too small for any format to hold, and infinity one too large.

use super::Math;
use super::fixed::{Fixed, signed_constant};
use super::ieee::{Ieee, Rounding};
use super::precise::{Precise, ratio, whole};
use sluice_ir::*;
use std::ops;

#[derive(Clone, Copy)]
pub struct Real<'a> {
    /// Its precision is that of results for which this is the first operand.
    pub math: Math<'a>,
    pub negative: Expr<'a>,
    pub exponent: Expr<'a>,
    /// From 1 to below 2, so the top bit is set.
    pub mantissa: Expr<'a>,
}

pub fn negate_if<'a>(bits: Expr<'a>, condition: Expr<'a>) -> Expr<'a> {
    (bits ^ condition.resize_signed(bits.width())) + condition.resize(bits.width())
}

/// The top bits, padded if there are too few.
fn top(bits: Expr<'_>, width: u32) -> Expr<'_> {
    bits.width().checked_sub(width).map_or_else(|| bits.pad_low(width - bits.width()), |dropped| bits.above(dropped))
}

impl<'a> Math<'a> {
    pub fn exponent(self, number: i64) -> Expr<'a> {
        signed_constant(self.ir, &number.into(), self.format.exponent + 6)
    }

    /// The exponent of infinity. An exponent holds seven times this.
    pub fn huge(self) -> i64 {
        4 << self.format.exponent
    }

    pub fn constant(self, number: &Precise) -> Real<'a> {
        let exponent = number.exponent();
        let bits = number.scaled((i64::from(self.precision) - 1 - exponent) as u32).into_parts().1;
        let dropped = bits.trailing_zeros().unwrap_or(0) as u32;
        let mantissa = self.ir.constant(bits >> dropped, self.precision - dropped);
        Real { math: self, negative: self.ir.flag(false), exponent: self.exponent(exponent), mantissa }
    }

    pub fn whole(self, number: i64) -> Real<'a> {
        self.constant(&whole(number))
    }

    /// A NaN gives some number.
    pub fn unpack(self, x: Expr<'a>) -> Real<'a> {
        let (field, fraction) = (x.exponent_field(), x.slice(0, self.format.fraction));
        let real =
            self.normalize(Expr::concat(&[fraction, field.any()]), self.format.fraction, self.format.fraction + 1);
        let field = field.is(0).select(field.like(1), field).resize(real.exponent.width());
        let exponent = (real.exponent + field).plus(-(self.format.bias() as i64));
        let exponent = x.is_zero().select(self.exponent(-self.huge()), exponent);
        Real { negative: x.sign(), exponent: x.is_finite().select(exponent, self.exponent(self.huge())), ..real }
    }

    /// An unsigned number that is zero or has a set bit among its top `span`.
    fn normalize(self, bits: Expr<'a>, point: u32, span: u32) -> Real<'a> {
        let zeros = top(bits, span).unary(Operator::LeadingZeros, span).resize(bits_for(span.into()));
        let shifted = top(bits << zeros, bits.width().min(self.precision));
        let highest = self.exponent(i64::from(bits.width()) - 1 - i64::from(point));
        let exponent = highest - zeros.resize(highest.width());
        let one = bits.number(1u8, 1);
        Real {
            math: self,
            negative: !one,
            exponent: top(bits, span).is(0).select(self.exponent(-self.huge()), exponent),
            mantissa: Expr::concat(&[shifted.resize(shifted.width() - 1), one]),
        }
    }

    pub fn real(self, fixed: Fixed<'a>) -> Real<'a> {
        let negative = fixed.bits.sign();
        Real { negative, ..self.normalize(negate_if(fixed.bits, negative), fixed.point, fixed.bits.width()) }
    }

    /// As [`Math::lookup`], for a function that stays above a quarter.
    pub fn factor(self, name: &'static str, fraction: Expr<'a>, function: impl Fn(Precise) -> Precise) -> Real<'a> {
        let Fixed { bits, point } = self.lookup(name, fraction, function);
        self.normalize(bits.resize(bits.width() - 1), point, bits.width() + 1 - point)
    }
}

impl<'a> Real<'a> {
    /// The same number, giving results of this precision.
    pub fn within(self, math: Math<'a>) -> Self {
        Self { math, ..self }
    }

    pub fn signed(self, negative: Expr<'a>) -> Self {
        Self { negative, ..self }
    }

    pub fn abs(self) -> Self {
        self.signed(self.negative.like(0))
    }

    /// Times `2^power`.
    pub fn scaled(self, power: i64) -> Self {
        Self { exponent: self.exponent.plus(power), ..self }
    }

    /// Whether the magnitude is below `2^power`.
    pub fn is_below(self, power: i64) -> Expr<'a> {
        self.exponent.less(self.math.exponent(power))
    }

    pub fn is_smaller_than(self, other: Self) -> Expr<'a> {
        let width = self.mantissa.width().max(other.mantissa.width());
        let key = |real: Self| Expr::concat(&[top(real.mantissa, width), real.exponent]);
        key(self).less(key(other))
    }

    /// This number, or `other` where the condition holds.
    pub fn unless(self, condition: Expr<'a>, other: Self) -> Self {
        let width = self.mantissa.width().max(other.mantissa.width());
        Self {
            math: self.math,
            negative: condition.select(other.negative, self.negative),
            exponent: condition.select(other.exponent, self.exponent),
            mantissa: condition.select(top(other.mantissa, width), top(self.mantissa, width)),
        }
    }

    /// The magnitude with this many bits before and after the point, or all ones if it is too large.
    pub fn saturated(self, whole_bits: u32, point: u32) -> Expr<'a> {
        let shift = self.math.exponent(i64::from(whole_bits) - 1) - self.exponent;
        let bits = top(self.mantissa, whole_bits + point) >> shift;
        shift.sign().select(bits.ones(), bits)
    }

    pub fn to_fixed(self, whole_bits: u32, point: u32) -> Fixed<'a> {
        let magnitude = self.saturated(whole_bits, point).resize(whole_bits + point + 1);
        Fixed { bits: negate_if(magnitude, self.negative), point }
    }

    /// The magnitude as a table's argument.
    pub fn to_fraction(self) -> Expr<'a> {
        self.saturated(0, self.math.precision)
    }

    /// The mantissa's bits after the point, enough of them for a table's argument.
    fn fraction(self) -> Expr<'a> {
        let mantissa = top(self.mantissa, self.mantissa.width().max(16));
        mantissa.resize(mantissa.width() - 1)
    }

    pub fn recip(self) -> Self {
        let factor = self.math.factor("recip", self.fraction(), |u| (u + 1).recip());
        Self { negative: self.negative, exponent: factor.exponent - self.exponent, ..factor }
    }

    /// Of the magnitude. The table's upper half is for odd exponents.
    pub fn rsqrt(self) -> Self {
        let factor = self.math.factor("rsqrt", Expr::concat(&[self.fraction(), self.exponent.bit(0)]), |u| {
            if u < ratio(1, 2) { u * 2 + 1 } else { u * 4 }.sqrt().recip()
        });
        Self { exponent: factor.exponent - self.exponent.shift_down_signed(1), ..factor }
    }

    pub fn sqrt(self) -> Self {
        self.abs() * self.rsqrt()
    }

    /// The nearest float, for a number that is not exact anyway.
    pub fn pack(self) -> Expr<'a> {
        self.round(self.math.format, Rounding::NearestAway)
    }

    pub fn round(self, format: FloatFormat, rounding: Rounding) -> Expr<'a> {
        let biased = self.exponent.plus(format.bias() as i64);
        let is_subnormal = biased.plus(-1).sign();
        let shift = (biased.like(1) - biased).when(is_subnormal);
        let mantissa = top(self.mantissa, self.mantissa.width().max(format.fraction + 3));
        let (kept, below) = (top(mantissa, format.fraction + 2) >> shift, mantissa.width() - format.fraction - 2);
        let sticky = (mantissa & !(mantissa.ones().shift_up(below) << shift)).any();
        let bits = Expr::concat(&[kept.slice(1, format.fraction), biased.resize(format.exponent).when(!is_subnormal)]);
        let rounded = bits + rounding.goes_up(self.negative, kept.bit(1), kept.bit(0), sticky).resize(bits.width());
        let (overflows, always) = (!biased.less(biased.like((1 << format.exponent) - 1)), self.negative.like(1));
        let to_infinity = rounding.goes_up(self.negative, always, always, always);
        let largest = to_infinity.select(bits.like(format.infinity()), bits.like(format.infinity() - 1));
        Expr::concat(&[overflows.select(largest, rounded), self.negative])
    }
}

impl ops::Mul for Real<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let width = self.mantissa.width() + other.mantissa.width();
        let product = Expr::apply(Operator::Mul, &[self.mantissa, other.mantissa], width);
        let (carries, kept) = (product.sign(), width.min(self.math.precision));
        Self {
            math: self.math,
            negative: self.negative ^ other.negative,
            exponent: self.exponent + other.exponent + carries.resize(self.exponent.width()),
            mantissa: carries.select(top(product, kept), top(product.resize(width - 1), kept)),
        }
    }
}

impl ops::Div for Real<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        ops::Mul::mul(self, other.within(self.math).recip())
    }
}

impl ops::Add for Real<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let swaps = self.is_smaller_than(other);
        let (large, small) = (self.unless(swaps, other), other.unless(swaps, self));
        let point = large.mantissa.width().max(self.math.precision);
        let widened = |real: Self| top(real.mantissa, point + 1).resize(point + 2);
        let aligned = widened(small) >> (large.exponent - small.exponent);
        let bits = widened(large) + negate_if(aligned, self.negative ^ other.negative);
        let sum = self.math.normalize(bits, point, point + 2);
        Self { negative: large.negative & bits.any(), exponent: sum.exponent + large.exponent.when(bits.any()), ..sum }
    }
}

impl ops::Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.signed(!self.negative)
    }
}

impl ops::Sub for Real<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        ops::Add::add(self, -other)
    }
}
