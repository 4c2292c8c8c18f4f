//! Exact remainders, by long division at one bit an iteration. These are the only math functions with a loop.

use super::Math;
use super::fixed::Fixed;
use super::ieee::{Ieee, Rounding};
use super::real::{Real, negate_if};
use sluice_ir::*;

/// The bits of a quotient that `remquo` must give.
const QUOTIENT_BITS: u32 = 7;

impl<'a> Math<'a> {
    /// The remainder and the low bits of the quotient, which is rounded to the nearest or else towards zero.
    pub fn remainder(self, x: Expr<'a>, y: Expr<'a>, to_nearest: bool, predicate: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let (ir, dividend, divisor) = (self.ir, self.unpack(x), self.unpack(y));
        let is_invalid = !x.is_finite() | y.is_zero() | y.is_nan();
        // The division goes one bit past the units, which tells whether to round up.
        let repeats = (dividend.exponent - divisor.exponent).plus(1);
        let divides = !is_invalid & !repeats.sign();
        let width = dividend.mantissa.width() + 1;
        let unit = divisor.mantissa.resize(width);
        let (mut rest, mut quotient) = (dividend.mantissa.resize(width), ir.constant(0u8, QUOTIENT_BITS + 1));
        ir.counted_loop(LoopKind::Copy, predicate & divides, repeats, |_| {
            let (partial, digits) = (ir.carried(rest), ir.carried(quotient));
            let fits = !partial.below(unit);
            rest = fits.select(partial - unit, partial);
            quotient = Expr::concat(&[fits, digits.resize(QUOTIENT_BITS)]);
            ir.set_next(partial, rest.shift_up(1));
            ir.set_next(digits, quotient);
        });
        let (rest, quotient) = (ir.expr(ir.visible(rest.value)), ir.expr(ir.visible(quotient.value)));
        let (half, rounding) = (quotient.bit(0), if to_nearest { Rounding::NearestEven } else { Rounding::Zero });
        let up = rounding.goes_up(x.sign(), quotient.bit(1), half, rest.any());
        let (rest, unit) = (rest.resize(width + 1), unit.resize(width + 1));
        let left = self.real(Fixed { bits: rest + negate_if(unit, up).when(half), point: width - 1 });
        let left = Real { negative: left.negative ^ x.sign(), exponent: left.exponent + divisor.exponent, ..left };
        let quotient = (quotient.above(1) + up.resize(QUOTIENT_BITS)).when(divides).resize(32);
        (divides.select(left.pack(), x).unless(is_invalid, f64::NAN), negate_if(quotient, x.sign() ^ y.sign()))
    }
}
