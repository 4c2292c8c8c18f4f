//! Circular functions and their inverses. An angle is a number of quarter turns, modulo 4.

use super::Math;
use super::fixed::Fixed;
use super::ieee::Ieee;
use super::precise::{PI, pi};
use super::real::{Real, negate_if};
use super::table::Rom;
use num_bigint::{BigInt, BigUint};
use sluice_ir::*;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub struct Angle<'a> {
    /// Of the magnitude, with two bits before the point.
    quarters: Expr<'a>,
    x: Expr<'a>,
    /// The sine, if `x` is so small that this is proportional to it.
    small_sine: Real<'a>,
}

impl<'a> Math<'a> {
    /// Below `2^-small`, the second term of a sine's or cosine's series is lost in rounding.
    fn small(self) -> u32 {
        self.format.fraction / 2 + 4
    }

    /// Payne and Hanek's reduction, which is exact enough for every float: only a window of the bits of `2 / pi`, which
    /// a ROM gives for each exponent, affects the product modulo 4.
    pub fn radians(self, x: Expr<'a>) -> Angle<'a> {
        static WINDOWS: [OnceLock<Rom>; 2] = [OnceLock::new(), OnceLock::new()];
        let (fraction, bias, is_double) = (self.format.fraction, self.format.bias() as u32, x.width() == 64);
        // No float is within `2^-closest` quarter turns of a whole number of them.
        let closest = if is_double { 62 } else { 30 };
        let point = fraction + 5 + closest;
        let (width, lowest) = (point + 2 + fraction + 1, bias - self.small());
        let rom = WINDOWS[usize::from(is_double)].get_or_init(|| {
            let bits = bias + 1 + width;
            let two_over_pi: BigUint = ((BigInt::from(2) << (2 * bits)) / pi(bits)).into_parts().1;
            let window = |field: u32| (&two_over_pi >> (bits + bias - field - point - 1)) & mask(width);
            Rom::new(&(lowest..=2 * bias + 1).map(window).collect::<Vec<_>>(), width)
        });
        let field = x.exponent_field();
        let row = (field - field.like(lowest.into())).when(!self.is_small(x));
        let mantissa = Expr::concat(&[x.slice(0, fraction), self.ir.flag(true)]);
        let product =
            Expr::apply(Operator::Mul, &[rom.read(self.ir, "two_over_pi", row).resize(width), mantissa], width);
        Angle { quarters: product.above(fraction + 1), x, small_sine: self.unpack(x) }
    }

    pub fn half_turns(self, x: Expr<'a>) -> Angle<'a> {
        let (real, point) = (self.unpack(x), self.format.fraction + self.small());
        let shift = real.exponent.plus(i64::from(self.small()) + 1);
        Angle { quarters: real.mantissa.resize(point + 2) << shift, x, small_sine: real * self.constant(&PI) }
    }

    fn is_small(self, x: Expr<'a>) -> Expr<'a> {
        x.exponent_field().below(x.exponent_field().like(self.format.bias() - u64::from(self.small())))
    }

    /// An exact zero is positive.
    fn sine_of_quarters(self, quarters: Expr<'a>) -> Real<'a> {
        let point = quarters.width() - 2;
        let falls = quarters.bit(point);
        let from_zero = negate_if(quarters.resize(point + 1), falls);
        let below_one = quarters.resize(point) ^ falls.resize_signed(point);
        let slope = self.factor("sin", below_one.above(point.saturating_sub(self.precision)), |u| {
            (u.clone() * &*PI / 2).sin() / &u
        });
        (self.real(Fixed::unsigned(from_zero, point)) * slope).signed(quarters.sign() & from_zero.any())
    }

    pub fn sin(self, angle: Angle<'a>) -> Real<'a> {
        let sine = self.sine_of_quarters(angle.quarters);
        sine.signed(sine.negative ^ angle.x.sign()).unless(self.is_small(angle.x), angle.small_sine)
    }

    pub fn cos(self, angle: Angle<'a>) -> Real<'a> {
        let point = angle.quarters.width() - 2;
        self.sine_of_quarters(Expr::concat(&[angle.quarters.resize(point), angle.quarters.above(point).plus(1)]))
    }

    pub fn atan2(self, y: Real<'a>, x: Real<'a>) -> Real<'a> {
        let is_steep = x.is_smaller_than(y);
        let slope = (y.unless(is_steep, x) / x.unless(is_steep, y)).abs();
        let from_axis = slope * self.factor("atan", slope.to_fraction(), |u| u.atan() / &u);
        let axis = self.constant(&PI);
        let turned = axis.unless(is_steep, axis.scaled(-1)) + from_axis.signed(is_steep ^ x.negative);
        from_axis.unless(is_steep | x.negative, turned).signed(y.negative)
    }

    /// The other side of a right triangle with a hypotenuse of 1.
    pub fn other_side(self, side: Real<'a>) -> Real<'a> {
        ((self.whole(1) - side) * (self.whole(1) + side)).sqrt()
    }
}
