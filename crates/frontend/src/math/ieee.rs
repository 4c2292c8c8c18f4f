//! Exact operations on the bits of floats.

use sluice_ir::{Operator::*, *};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Whether a magnitude is rounded up, given its last bit, the one after, and whether any later one is set.
    pub fn goes_up<'a>(self, negative: Expr<'a>, is_odd: Expr<'a>, half: Expr<'a>, sticky: Expr<'a>) -> Expr<'a> {
        match self {
            Self::NearestEven => half & (is_odd | sticky),
            Self::NearestAway => half,
            Self::Zero => half.like(0),
            Self::Up => !negative & (half | sticky),
            Self::Down => negative & (half | sticky),
        }
    }
}

pub trait Ieee: Copy {
    fn format(self) -> FloatFormat;
    /// A constant in this value's format.
    fn float(self, number: f64) -> Self;
    fn exponent_field(self) -> Self;
    /// The bits below the sign.
    fn magnitude(self) -> Self;
    fn with_sign(self, negative: Self) -> Self;
    fn fabs(self) -> Self;
    fn fneg(self) -> Self;
    fn is_zero(self) -> Self;
    fn is_finite(self) -> Self;
    fn is_infinite(self) -> Self;
    /// Whether it is below zero.
    fn is_negative(self) -> Self;
    fn fadd(self, other: Self) -> Self;
    fn fsub(self, other: Self) -> Self;
    fn fmul(self, other: Self) -> Self;
    fn fdiv(self, other: Self) -> Self;
    fn flt(self, other: Self) -> Self;
    /// The other operand stands in for a NaN, as in [`Ieee::fmax`].
    fn fmin(self, other: Self) -> Self;
    fn fmax(self, other: Self) -> Self;
    /// This float, or the constant where the condition holds.
    fn unless(self, condition: Self, number: f64) -> Self;
    /// Rounded to a whole number.
    fn integral(self, rounding: Rounding) -> Self;
    fn is_integral(self) -> Self;
    fn is_odd(self) -> Self;
}

/// For a float of magnitude 1 or more, the bits of its magnitude that are after the point.
fn after_point(x: Expr<'_>) -> Expr<'_> {
    let (format, field) = (x.format(), x.exponent_field());
    x.magnitude().like((1 << format.fraction) - 1) >> (field - field.like(format.bias()))
}

fn is_below_one(x: Expr<'_>) -> Expr<'_> {
    x.exponent_field().below(x.exponent_field().like(x.format().bias()))
}

impl Ieee for Expr<'_> {
    fn format(self) -> FloatFormat {
        FloatFormat::of_width(self.width())
    }

    fn float(self, number: f64) -> Self {
        self.number(number.to_bits(), 64).unary(FConvert, self.width())
    }

    fn exponent_field(self) -> Self {
        self.slice(self.format().fraction, self.format().exponent)
    }

    fn magnitude(self) -> Self {
        self.resize(self.width() - 1)
    }

    fn with_sign(self, negative: Self) -> Self {
        Expr::concat(&[self.magnitude(), negative])
    }

    fn fabs(self) -> Self {
        self.magnitude().resize(self.width())
    }

    fn fneg(self) -> Self {
        self.with_sign(!self.sign())
    }

    fn is_zero(self) -> Self {
        self.magnitude().is(0)
    }

    fn is_finite(self) -> Self {
        !self.exponent_field().all()
    }

    fn is_infinite(self) -> Self {
        self.magnitude().is(self.format().infinity())
    }

    fn is_negative(self) -> Self {
        self.sign() & !self.is_zero()
    }

    fn fadd(self, other: Self) -> Self {
        self.binary(FAdd, other)
    }

    fn fsub(self, other: Self) -> Self {
        self.fadd(other.fneg())
    }

    fn fmul(self, other: Self) -> Self {
        self.binary(FMul, other)
    }

    fn fdiv(self, other: Self) -> Self {
        self.binary(FDiv, other)
    }

    fn flt(self, other: Self) -> Self {
        self.compare(FLt, other)
    }

    fn fmin(self, other: Self) -> Self {
        (other.flt(self) | self.is_nan()).select(other, self)
    }

    fn fmax(self, other: Self) -> Self {
        (self.flt(other) | self.is_nan()).select(other, self)
    }

    fn unless(self, condition: Self, number: f64) -> Self {
        condition.select(self.float(number), self)
    }

    fn integral(self, rounding: Rounding) -> Self {
        let (magnitude, dropped) = (self.magnitude(), after_point(self));
        let later = dropped.shift_down(1);
        let (half, sticky) = ((magnitude & dropped & !later).any(), (magnitude & later).any());
        let up = rounding.goes_up(self.sign(), units_bit(self), half, sticky);
        let large = up.select((magnitude | dropped).plus(1), magnitude & !dropped);
        let one_half = self.float(0.5).magnitude();
        let sticky = magnitude.any() & !magnitude.equals(one_half);
        let up = rounding.goes_up(self.sign(), self.sign().like(0), !magnitude.below(one_half), sticky);
        Expr::concat(&[is_below_one(self).select(self.float(1.0).magnitude().when(up), large), self.sign()])
    }

    fn is_integral(self) -> Self {
        is_below_one(self).select(self.is_zero(), (self.magnitude() & after_point(self)).is(0))
    }

    fn is_odd(self) -> Self {
        !is_below_one(self) & self.is_integral() & units_bit(self)
    }
}

/// For a float of magnitude 1 or more, the last bit of its whole part.
fn units_bit(x: Expr<'_>) -> Expr<'_> {
    let (format, field) = (x.format(), x.exponent_field());
    let mantissa = Expr::concat(&[x.slice(0, format.fraction), x.sign().like(1)]);
    (mantissa << (field - field.like(format.bias()))).sign()
}
