//! Expressions under construction, written the same way for the IR and for the netlist.

use crate::{Args, Operator, Value, mask, simplify::simplify};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use std::ops;

/// A graph that pure operations can be added to. Implementations share equal nodes and never simplify.
pub trait Graph {
    fn width(&self, value: Value) -> u32;
    fn as_constant(&self, value: Value) -> Option<BigUint>;
    fn as_operation(&self, value: Value) -> Option<(Operator, Args)>;
    fn add_constant(&self, bits: BigUint, width: u32) -> Value;
    fn add_operation(&self, operator: Operator, args: Args, width: u32) -> Value;

    fn expr(&self, value: Value) -> Expr<'_>
    where
        Self: Sized,
    {
        Expr { graph: self, value }
    }

    fn constant(&self, bits: impl Into<BigUint>, width: u32) -> Expr<'_>
    where
        Self: Sized,
    {
        self.expr(self.add_constant(bits.into() & mask(width), width))
    }

    fn flag(&self, set: bool) -> Expr<'_>
    where
        Self: Sized,
    {
        self.constant(set, 1)
    }
}

/// The bits needed to hold every number up to `max`.
pub fn bits_for(max: u64) -> u32 {
    (u64::BITS - max.leading_zeros()).max(1)
}

/// A value in its graph. Every operation on it is simplified as it is added.
#[derive(Clone, Copy)]
pub struct Expr<'g> {
    graph: &'g dyn Graph,
    pub value: Value,
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<'g> Expr<'g> {
    pub fn apply(operator: Operator, args: &[Self], width: u32) -> Self {
        let widths = || args.iter().map(|arg| arg.width()).collect::<Vec<_>>();
        debug_assert!(operator.accepts(&widths(), width), "{operator:?} cannot take {:?} to {width} bits", widths());
        simplify(operator, args, width).unwrap_or_else(|| {
            let values = args.iter().map(|arg| arg.value).collect();
            args[0].sibling(args[0].graph.add_operation(operator, values, width))
        })
    }

    fn sibling(self, value: Value) -> Self {
        Self { value, ..self }
    }

    pub fn width(self) -> u32 {
        self.graph.width(self.value)
    }

    pub fn as_constant(self) -> Option<BigUint> {
        self.graph.as_constant(self.value)
    }

    pub fn as_u64(self) -> Option<u64> {
        self.as_constant()?.to_u64()
    }

    pub fn as_operation(self) -> Option<(Operator, Vec<Self>)> {
        let (operator, args) = self.graph.as_operation(self.value)?;
        Some((operator, args.into_iter().map(|arg| self.sibling(arg)).collect()))
    }

    /// The operands, if this is the result of `operator`.
    pub fn operands<const N: usize>(self, operator: Operator) -> Option<[Self; N]> {
        let (_, args) = self.graph.as_operation(self.value).filter(|(op, args)| *op == operator && args.len() == N)?;
        Some(std::array::from_fn(|index| self.sibling(args[index])))
    }

    /// A constant of any width in the same graph.
    pub fn number(self, bits: impl Into<BigUint>, width: u32) -> Self {
        self.sibling(self.graph.add_constant(bits.into() & mask(width), width))
    }

    /// A constant as wide as this value.
    pub fn like(self, bits: u64) -> Self {
        self.number(bits, self.width())
    }

    pub fn ones(self) -> Self {
        self.number(mask(self.width()), self.width())
    }

    pub fn binary(self, operator: Operator, other: Self) -> Self {
        Self::apply(operator, &[self, other], self.width())
    }

    pub fn unary(self, operator: Operator, width: u32) -> Self {
        Self::apply(operator, &[self], width)
    }

    pub fn compare(self, operator: Operator, other: Self) -> Self {
        Self::apply(operator, &[self, other], 1)
    }

    pub fn plus(self, amount: i64) -> Self {
        let magnitude = self.like(amount.unsigned_abs());
        if amount < 0 { self - magnitude } else { self + magnitude }
    }

    pub fn equals(self, other: Self) -> Self {
        self.compare(Operator::Eq, other)
    }

    pub fn below(self, other: Self) -> Self {
        self.compare(Operator::ULt, other)
    }

    pub fn less(self, other: Self) -> Self {
        self.compare(Operator::SLt, other)
    }

    pub fn is(self, bits: u64) -> Self {
        if bits_for(bits) > self.width() { self.number(0u8, 1) } else { self.equals(self.like(bits)) }
    }

    pub fn any(self) -> Self {
        !self.is(0)
    }

    pub fn all(self) -> Self {
        self.equals(self.ones())
    }

    /// For the bits of a float.
    pub fn is_nan(self) -> Self {
        let format = crate::FloatFormat::of_width(self.width());
        self.slice(format.fraction, format.exponent).all() & self.slice(0, format.fraction).any()
    }

    pub fn select(self, if_set: Self, if_clear: Self) -> Self {
        Self::apply(Operator::Select, &[self, if_set, if_clear], if_set.width())
    }

    /// This value where `condition` holds, else zero.
    pub fn when(self, condition: Self) -> Self {
        condition.select(self, self.like(0))
    }

    /// The choice that this value numbers, as a balanced tree. An index past the end gives one of them.
    pub fn pick(self, choices: &[Self]) -> Self {
        let bit = bits_for(choices.len() as u64 - 1) - 1;
        match choices {
            [only] => *only,
            _ if bit >= self.width() => self.pick(&choices[..1 << bit]),
            _ => self.bit(bit).select(self.pick(&choices[1 << bit..]), self.pick(&choices[..1 << bit])),
        }
    }

    pub fn slice(self, low: u32, width: u32) -> Self {
        self.unary(Operator::Slice(low), width)
    }

    /// The bits from `low` to the top.
    pub fn above(self, low: u32) -> Self {
        self.slice(low, self.width() - low)
    }

    pub fn bit(self, index: u32) -> Self {
        self.slice(index, 1)
    }

    pub fn sign(self) -> Self {
        self.bit(self.width() - 1)
    }

    /// Truncated or zero-extended.
    pub fn resize(self, width: u32) -> Self {
        if width < self.width() { self.slice(0, width) } else { self.unary(Operator::ZExt, width) }
    }

    /// Truncated or sign-extended.
    pub fn resize_signed(self, width: u32) -> Self {
        if width < self.width() { self.slice(0, width) } else { self.unary(Operator::SExt, width) }
    }

    pub fn extend(self, width: u32, signed: bool) -> Self {
        if signed { self.resize_signed(width) } else { self.resize(width) }
    }

    /// The parts side by side, the first in the lowest bits.
    pub fn concat(parts: &[Self]) -> Self {
        Self::apply(Operator::Concat, parts, parts.iter().map(|part| part.width()).sum())
    }

    /// The inverse of [`Expr::concat`].
    pub fn split(self, widths: impl IntoIterator<Item = u32>) -> Vec<Self> {
        let mut low = 0;
        let next = |width| {
            low += width;
            self.slice(low - width, width)
        };
        widths.into_iter().map(next).collect()
    }

    /// This value with `count` zero bits below it.
    pub fn pad_low(self, count: u32) -> Self {
        if count == 0 { self } else { Self::concat(&[self.number(0u8, count), self]) }
    }

    /// The terms combined as a balanced tree.
    pub fn reduce(operator: Operator, terms: &[Self]) -> Self {
        match terms {
            [only] => *only,
            _ => {
                let (low, high) = terms.split_at(terms.len().div_ceil(2));
                Self::reduce(operator, low).binary(operator, Self::reduce(operator, high))
            }
        }
    }

    pub fn shift_up(self, count: u32) -> Self {
        self << self.number(count, 32)
    }

    pub fn shift_down(self, count: u32) -> Self {
        self >> self.number(count, 32)
    }

    pub fn shift_down_signed(self, count: u32) -> Self {
        self.binary(Operator::AShr, self.number(count, 32))
    }
}

macro_rules! binary_operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl ops::$name for Expr<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Operator::$operator, other)
            }
        }
    )*};
}

binary_operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
binary_operators!(Shl shl Shl, Shr shr LShr);

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Operator::Not, self.width())
    }
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}
