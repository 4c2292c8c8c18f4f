//! Signed fixed-point numbers in the IR. Sums and products grow so that they are exact.

use super::precise::Precise;
use num_bigint::BigInt;
use sluice_ir::{Builder, Expr, Graph, Operator, mask};
use std::ops;

#[derive(Clone, Copy)]
pub struct Fixed<'a> {
    pub bits: Expr<'a>,
    /// The bits after the point.
    pub point: u32,
}

pub fn signed_constant<'a>(ir: &'a Builder, number: &BigInt, width: u32) -> Expr<'a> {
    ir.constant((number & BigInt::from(mask(width))).into_parts().1, width)
}

impl<'a> Fixed<'a> {
    pub fn unsigned(bits: Expr<'a>, point: u32) -> Self {
        Self { bits: bits.resize(bits.width() + 1), point }
    }

    pub fn constant(ir: &'a Builder, number: &Precise, point: u32) -> Self {
        let scaled = number.scaled(point);
        Self { bits: signed_constant(ir, &scaled, scaled.bits() as u32 + 1), point }
    }

    /// Rounded down or padded.
    pub fn with_point(self, point: u32) -> Self {
        let bits = match self.point.checked_sub(point) {
            Some(dropped) => self.bits.resize_signed(self.bits.width().max(dropped + 1)).above(dropped),
            None => self.bits.pad_low(point - self.point),
        };
        Self { bits, point }
    }

    /// The part after the point.
    pub fn fraction(self) -> Expr<'a> {
        self.bits.resize_signed(self.point)
    }
}

impl ops::Add for Fixed<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let point = self.point.max(other.point);
        let (a, b) = (self.with_point(point).bits, other.with_point(point).bits);
        let width = a.width().max(b.width()) + 1;
        Self { bits: a.resize_signed(width) + b.resize_signed(width), point }
    }
}

impl ops::Mul for Fixed<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let width = self.bits.width() + other.bits.width();
        Self { bits: Expr::apply(Operator::SMul, &[self.bits, other.bits], width), point: self.point + other.point }
    }
}
