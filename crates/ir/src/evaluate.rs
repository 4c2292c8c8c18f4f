//! What each operator computes. Constant folding and the interpreter both come here.

use crate::{FloatFormat, Operator};
use half::f16;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};

/// `width` one bits.
pub fn mask(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u8
}

pub fn to_signed(bits: &BigUint, width: u32) -> BigInt {
    let value = BigInt::from(bits.clone());
    if bits.bit(u64::from(width) - 1) { value - (BigInt::one() << width) } else { value }
}

fn truncate(bits: BigUint, width: u32) -> BigUint {
    if bits.bits() <= u64::from(width) { bits } else { bits & mask(width) }
}

fn from_signed(value: BigInt, width: u32) -> BigUint {
    (value & BigInt::from(mask(width))).into_parts().1
}

impl Operator {
    /// The result for operands given as bits and width.
    pub fn evaluate(self, args: &[(&BigUint, u32)], width: u32) -> BigUint {
        use Operator::*;
        let arg = |index: usize| args[index].0;
        let signed = |index: usize| to_signed(args[index].0, args[index].1);
        let count = || arg(1).to_u32().map_or(width, |count| count.min(width));
        let quotient = |a: &BigUint, b: &BigUint| if b.is_zero() { mask(width) } else { a / b };
        let bits = match self {
            Add => arg(0) + arg(1),
            Sub => (BigUint::one() << width) + arg(0) - arg(1),
            Mul => arg(0) * arg(1),
            SMul => from_signed(signed(0) * signed(1), width),
            UDiv => quotient(arg(0), arg(1)),
            URem | SRem if arg(1).is_zero() => arg(0).clone(),
            URem => arg(0) % arg(1),
            SDiv => {
                let magnitude = BigInt::from(quotient(signed(0).magnitude(), signed(1).magnitude()));
                let negative = (arg(0) ^ arg(1)).bit(u64::from(width) - 1);
                from_signed(if negative { -magnitude } else { magnitude }, width)
            }
            SRem => from_signed(signed(0) % signed(1), width),
            And => arg(0) & arg(1),
            Or => arg(0) | arg(1),
            Xor => arg(0) ^ arg(1),
            Not => arg(0) ^ mask(width),
            Shl => arg(0) << count(),
            LShr => arg(0) >> count(),
            AShr => from_signed(signed(0) >> count(), width),
            Eq => (arg(0) == arg(1)).into(),
            ULt => (arg(0) < arg(1)).into(),
            SLt => (signed(0) < signed(1)).into(),
            Select => arg(if arg(0).is_zero() { 2 } else { 1 }).clone(),
            Slice(low) => arg(0) >> low,
            Concat => args.iter().rev().fold(BigUint::ZERO, |high, &(low, width)| high << width | low),
            ZExt => arg(0).clone(),
            SExt => from_signed(signed(0), width),
            LeadingZeros => (u64::from(width) - arg(0).bits()).into(),
            Rtl(id) => id.get().evaluate(arg(0)),
            CountOnes => arg(0).count_ones().into(),
            _ => {
                let word = |index: usize| args.get(index).and_then(|arg| arg.0.to_u64()).unwrap_or(0);
                self.evaluate_float([word(0), word(1), word(2)], args[0].1, width).into()
            }
        };
        truncate(bits, width)
    }

    /// The result of an operator that [`Operator::is_float`], for operands of `from` bits.
    pub fn evaluate_float(self, args: [u64; 3], from: u32, width: u32) -> u64 {
        use Operator::*;
        let real = |index: usize| decode(args[index], from);
        if let Some(plain) = self.unflushed() {
            let flush = |bits: u64| {
                if bits & FloatFormat::of_width(width).infinity() == 0 { bits & 1 << (width - 1) } else { bits }
            };
            let [a, b, _] = args.map(|bits| decode(flush(bits), from));
            let exact = if plain == FMul { a * b } else { a + b };
            // Twice the result still has all its digits where the result is just below the least normal.
            let doubled = encode(2.0 * exact, width);
            let is_tiny =
                doubled & FloatFormat::of_width(width).infinity() < 2 << FloatFormat::of_width(width).fraction;
            return if is_tiny { doubled & 1 << (width - 1) } else { encode(exact, width) };
        }
        // A double holds over twice a float's digits, so rounding through it is rounding once, except as noted below.
        match self {
            FAdd => encode(real(0) + real(1), width),
            FMul => encode(real(0) * real(1), width),
            FDiv => encode(real(0) / real(1), width),
            FSqrt => encode(real(0).sqrt(), width),
            Fma if width == 32 => encode((real(0) as f32).mul_add(real(1) as f32, real(2) as f32).into(), width),
            Fma => encode(real(0).mul_add(real(1), real(2)), width),
            FMulAddFlush => {
                FAddFlush.evaluate_float([FMulFlush.evaluate_float(args, from, width), args[2], 0], from, width)
            }
            FEq => (real(0) == real(1)).into(),
            FLt => (real(0) < real(1)).into(),
            FLe => (real(0) <= real(1)).into(),
            FConvert => encode(real(0), width),
            SToF | UToF => {
                let unused = 128 - from;
                let whole = if self == SToF { i128::from(args[0]) << unused >> unused } else { args[0].into() };
                encode(if width == 32 { (whole as f32).into() } else { whole as f64 }, width)
            }
            FToS => (real(0) as i128).clamp(-1 << (width - 1), (1 << (width - 1)) - 1) as u64,
            FToU => (real(0) as u64).min(u64::MAX >> (64 - width)),
            _ => unreachable!("{self:?} is not a float operator"),
        }
    }
}

fn decode(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn encode(real: f64, width: u32) -> u64 {
    match width {
        _ if real.is_nan() => FloatFormat::of_width(width).nan(),
        16 => {
            // Rounding to odd keeps the second rounding, from float to half, from being a double one.
            let near = real as f32;
            let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > real.abs());
            f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(near) != real))).to_bits().into()
        }
        32 => (real as f32).to_bits().into(),
        _ => real.to_bits(),
    }
}
