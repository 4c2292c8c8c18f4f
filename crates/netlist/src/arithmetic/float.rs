//! IEEE 754 arithmetic in any format, rounding to nearest even and keeping subnormals.

use super::integer::{self, leading_zeros, negate_if, shift, shift_sticky, try_subtract};
use sluice_board::Device;
use sluice_ir::{Expr, FloatFormat, Operator, Operator::*};

/// Wide enough for any signed exponent that an operation on this format can reach.
fn exponent_bits(format: FloatFormat) -> u32 {
    format.exponent + 3
}

#[derive(Clone, Copy)]
struct Float<'n> {
    format: FloatFormat,
    sign: Expr<'n>,
    /// The exponent field, with 1 for a subnormal.
    exponent: Expr<'n>,
    /// With its hidden bit.
    significand: Expr<'n>,
    is_zero: Expr<'n>,
    is_infinite: Expr<'n>,
    is_nan: Expr<'n>,
}

/// `significand` with the binary point below its top bit, times two to the signed, unbiased `exponent`.
#[derive(Clone, Copy)]
struct Real<'n> {
    exponent: Expr<'n>,
    significand: Expr<'n>,
}

fn magnitude(x: Expr<'_>) -> Expr<'_> {
    x.slice(0, x.width() - 1)
}

impl<'n> Float<'n> {
    fn new(bits: Expr<'n>) -> Self {
        let format = FloatFormat::of_width(bits.width());
        let (fraction, field) = (bits.slice(0, format.fraction), bits.slice(format.fraction, format.exponent));
        Self {
            format,
            sign: bits.sign(),
            exponent: Expr::concat(&[field.bit(0) | field.is(0), field.above(1)]),
            significand: Expr::concat(&[fraction, field.any()]),
            is_zero: field.is(0) & fraction.is(0),
            is_infinite: field.all() & fraction.is(0),
            is_nan: field.all() & fraction.any(),
        }
    }

    fn real(self) -> Real<'n> {
        Real {
            exponent: self.exponent.resize(exponent_bits(self.format)).plus(-(self.format.bias() as i64)),
            significand: self.significand,
        }
    }

    fn times(self, other: Self, device: &Device) -> Real<'n> {
        let significand =
            integer::multiply(self.significand, other.significand, 2 * self.significand.width(), false, device);
        Real { exponent: (self.real().exponent + other.real().exponent).plus(1), significand }
    }
}

impl<'n> Real<'n> {
    /// With the top bit set, unless it is zero.
    fn normalized(self) -> Self {
        let zeros = leading_zeros(self.significand);
        Self {
            exponent: self.exponent - zeros.resize(self.exponent.width()),
            significand: shift(Shl, self.significand, zeros),
        }
    }

    /// The magnitude in a format, for a normalized value.
    fn rounded(self, format: FloatFormat) -> Expr<'n> {
        let is_zero = !self.significand.sign();
        let significand = with_sticky(self.significand, format.fraction + 3);
        let above_least = self
            .exponent
            .resize_signed(self.exponent.width().max(exponent_bits(format)))
            .plus(format.bias() as i64 - 1);
        let is_subnormal = above_least.sign();
        let significand = shift_sticky(significand, (-above_least).when(is_subnormal));
        round(format, above_least.when(!is_subnormal & !is_zero), significand)
    }
}

/// The top `width` bits, the lowest of which also stands for all below.
fn with_sticky(x: Expr<'_>, width: u32) -> Expr<'_> {
    match x.width().checked_sub(width) {
        Some(extra) => Expr::concat(&[x.slice(0, extra + 1).any(), x.above(extra + 1)]),
        None => x.pad_low(width - x.width()),
    }
}

/// Packs a significand that ends in a guard and a sticky bit. The exponent field is `above_least` plus the hidden bit.
fn round<'n>(format: FloatFormat, above_least: Expr<'n>, significand: Expr<'n>) -> Expr<'n> {
    let width = format.exponent + format.fraction;
    let rounds_up = significand.bit(1) & (significand.bit(0) | significand.bit(2));
    let carries = Expr::concat(&[rounds_up.resize(format.fraction), significand.sign()]).resize(width);
    let packed = Expr::concat(&[significand.slice(2, format.fraction), above_least.resize(format.exponent)]) + carries;
    let overflows = !above_least.below(above_least.like((1 << format.exponent) - 2));
    overflows.select(packed.like(format.infinity()), packed)
}

/// The result, unless it is one of the special values.
fn special<'n>(magnitude: Expr<'n>, sign: Expr<'n>, is_infinite: Expr<'n>, is_nan: Expr<'n>) -> Expr<'n> {
    let format = FloatFormat::of_width(magnitude.width() + 1);
    let exception = is_nan.select(magnitude.like(format.nan()), magnitude.like(format.infinity()));
    Expr::concat(&[(is_nan | is_infinite).select(exception, magnitude), sign & !is_nan])
}

/// `large` plus or minus `small` moved `distance` places down, with a carry bit above and three bits below.
fn aligned_sum<'n>(large: Expr<'n>, small: Expr<'n>, distance: Expr<'n>, subtracts: Expr<'n>) -> Expr<'n> {
    let width = large.width() + 4;
    let small = shift_sticky(small.pad_low(3), distance).resize(width) ^ subtracts.resize_signed(width);
    // The extra low bit is the carry in.
    (Expr::concat(&[subtracts, large.pad_low(3).resize(width)]) + Expr::concat(&[subtracts, small])).above(1)
}

pub fn add<'n>(a: Expr<'n>, b: Expr<'n>) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    let (swaps, subtracts) = (magnitude(a).below(magnitude(b)), x.sign ^ y.sign);
    let distance = swaps.select(y.exponent - x.exponent, x.exponent - y.exponent);
    let exponent = swaps.select(y.exponent, x.exponent);
    let sum = aligned_sum(
        swaps.select(y.significand, x.significand),
        swaps.select(x.significand, y.significand),
        distance,
        subtracts,
    );
    // A marker stops the normalization where the result becomes subnormal.
    let marker = shift(LShr, sum.like(1).shift_up(sum.width() - 1), exponent);
    let places = leading_zeros(sum | marker);
    let cancels = subtracts & magnitude(a).equals(magnitude(b));
    let above_least = (exponent - places.resize(exponent.width())).when(!cancels);
    let result = round(x.format, above_least, with_sticky(shift(Shl, sum, places), x.format.fraction + 3));
    let is_nan = x.is_nan | y.is_nan | x.is_infinite & y.is_infinite & subtracts;
    special(result, swaps.select(y.sign, x.sign) & !cancels, x.is_infinite | y.is_infinite, is_nan)
}

/// The same sum as [`add`], by two paths side by side. Only operands of nearly equal size can cancel, and only those far
/// apart need aligning, so no result passes through both long shifters.
pub fn add_quickly<'n>(a: Expr<'n>, b: Expr<'n>) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    let (subtracts, precision) = (x.sign ^ y.sign, x.significand.width());
    let ((x_above, keeps_order), (y_above, _)) =
        (try_subtract(x.exponent, y.exponent), try_subtract(y.exponent, x.exponent));
    let ordered = |of_x: Expr<'n>, of_y: Expr<'n>| keeps_order.select(of_x, of_y);
    let (exponent, distance) = (ordered(x.exponent, y.exponent), ordered(x_above, y_above));

    let sum =
        aligned_sum(ordered(x.significand, y.significand), ordered(y.significand, x.significand), distance, subtracts);
    let (carries, drops) = (sum.sign(), subtracts & !sum.bit(precision + 2));
    let shifted = |places: u32| with_sticky(sum.slice(0, precision + 4 - places), precision + 2);
    let above_least = carries.select(exponent, drops.select(exponent.plus(-2), exponent.plus(-1)));
    let far = round(x.format, above_least, carries.select(shifted(0), drops.select(shifted(2), shifted(1))));

    let (is_level, wide) =
        (!(x.exponent.bit(0) ^ y.exponent.bit(0)), |significand: Expr<'n>| significand.resize(precision + 1));
    let ((x_over, x_wins), (y_over, _)) =
        (try_subtract(x.significand, y.significand), try_subtract(y.significand, x.significand));
    let stepped =
        ordered(x.significand.pad_low(1) - wide(y.significand), y.significand.pad_low(1) - wide(x.significand));
    let difference = is_level.select(x_wins.select(x_over, y_over).pad_low(1), stepped);
    let marker = |of: Expr<'n>| shift(LShr, a.number(1u8, 1).pad_low(precision + 1), of).resize(precision + 1);
    let places = leading_zeros(difference | ordered(marker(x.exponent), marker(y.exponent)));
    let normal = shift(Shl, difference, places);
    let near = Expr::concat(&[
        normal.slice(1, precision - 1),
        (exponent - places.resize(exponent.width())).when(normal.sign()),
    ]);

    let is_near = subtracts & distance.above(1).is(0) & (is_level | !stepped.sign());
    let takes_x = (is_near & is_level).select(x_wins, keeps_order);
    let sign = takes_x.select(x.sign, y.sign) & !(subtracts & magnitude(a).equals(magnitude(b)));
    let is_nan = x.is_nan | y.is_nan | x.is_infinite & y.is_infinite & subtracts;
    special(is_near.select(near, far), sign, x.is_infinite | y.is_infinite, is_nan)
}

/// A zero of the same sign for a subnormal.
pub fn flush(x: Expr<'_>) -> Expr<'_> {
    let fraction = FloatFormat::of_width(x.width()).fraction;
    Expr::concat(&[x.slice(0, fraction).when(magnitude(x).above(fraction).any()), x.above(fraction)])
}

pub fn multiply<'n>(a: Expr<'n>, b: Expr<'n>, device: &Device) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    product(x, y, x.times(y, device).normalized().rounded(x.format))
}

/// For operands that are not subnormal. A product below the least normal is zero.
pub fn multiply_flushing<'n>(a: Expr<'n>, b: Expr<'n>, device: &Device) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    let Real { exponent, significand } = x.times(y, device);
    let is_small = !significand.sign();
    let significand = with_sticky(is_small.select(significand.shift_up(1), significand), x.format.fraction + 3);
    let above_least = (exponent - is_small.resize(exponent.width())).plus(x.format.bias() as i64 - 1);
    let rounds_to_least = above_least.all() & significand.above(1).all();
    let rounded = round(x.format, above_least, significand);
    let tiny = rounded.like(1 << x.format.fraction).when(rounds_to_least);
    product(x, y, above_least.sign().select(tiny, rounded).when(significand.sign()))
}

fn product<'n>(x: Float<'n>, y: Float<'n>, magnitude: Expr<'n>) -> Expr<'n> {
    let is_nan = x.is_nan | y.is_nan | x.is_infinite & y.is_zero | x.is_zero & y.is_infinite;
    special(magnitude, x.sign ^ y.sign, x.is_infinite | y.is_infinite, is_nan)
}

pub fn fused_multiply_add<'n>(a: Expr<'n>, b: Expr<'n>, c: Expr<'n>, device: &Device) -> Expr<'n> {
    let (x, y, z) = (Float::new(a), Float::new(b), Float::new(c));
    let (product, product_sign, product_is_zero) =
        (x.times(y, device).normalized(), x.sign ^ y.sign, x.is_zero | y.is_zero);
    let addend = z.real().normalized();
    let addend = Real { significand: addend.significand.pad_low(z.significand.width()), ..addend };
    let order = |real: Real<'n>| Expr::concat(&[real.significand, real.exponent]);
    let (swaps, subtracts) = (product_is_zero | !z.is_zero & order(product).less(order(addend)), product_sign ^ z.sign);
    let choose = |first: Real<'n>, second: Real<'n>| Real {
        exponent: swaps.select(second.exponent, first.exponent),
        significand: swaps.select(second.significand, first.significand),
    };
    let (large, small) = (choose(product, addend), choose(addend, product));
    let sum = aligned_sum(large.significand, small.significand, large.exponent - small.exponent, subtracts);
    let result = Real { exponent: large.exponent.plus(1), significand: sum }.normalized().rounded(x.format);
    let product_is_infinite = x.is_infinite | y.is_infinite;
    let is_nan = x.is_nan | y.is_nan | z.is_nan | product_is_infinite & (product_is_zero | z.is_infinite & subtracts);
    let finite_sign = swaps.select(z.sign, product_sign) & !(subtracts & sum.is(0));
    let sign = product_is_infinite.select(product_sign, z.is_infinite.select(z.sign, finite_sign));
    special(result, sign, product_is_infinite | z.is_infinite, is_nan)
}

pub fn divide<'n>(a: Expr<'n>, b: Expr<'n>) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    let (dividend, divisor) = (x.real().normalized(), y.real().normalized());
    let width = x.significand.width();
    let (mut remainder, mut digits) = (dividend.significand.resize(width + 1), Vec::new());
    for _ in 0..width + 2 {
        let (difference, fits) = try_subtract(remainder, divisor.significand);
        remainder = fits.select(difference.resize(width), remainder.resize(width)).pad_low(1);
        digits.insert(0, fits);
    }
    digits.insert(0, remainder.any());
    let quotient = Expr::concat(&digits).when(!y.is_infinite);
    let is_small = !quotient.sign();
    let exponent = dividend.exponent - divisor.exponent - is_small.resize(dividend.exponent.width());
    let result = Real { exponent, significand: is_small.select(quotient.shift_up(1), quotient) }.rounded(x.format);
    let is_nan = x.is_nan | y.is_nan | x.is_zero & y.is_zero | x.is_infinite & y.is_infinite;
    special(result, x.sign ^ y.sign, x.is_infinite | y.is_zero, is_nan)
}

pub fn square_root(a: Expr<'_>) -> Expr<'_> {
    let x = Float::new(a);
    let Real { exponent, significand } = x.real().normalized();
    let digits = significand.width() + 1;
    let radicand = exponent.bit(0).select(significand.pad_low(1), significand.resize(digits)).pad_low(digits);
    let (mut root, mut remainder) = (a.number(0u8, 1), a.number(0u8, 1));
    for step in 1..=digits {
        let trial = Expr::concat(&[radicand.slice(2 * (digits - step), 2), remainder]).resize(step + 2);
        let (difference, fits) = try_subtract(trial, Expr::concat(&[a.number(1u8, 2), root]).resize(step + 2));
        remainder = fits.select(difference.resize(step + 1), trial.resize(step + 1));
        root = Expr::concat(&[fits, root]).resize(step);
    }
    let above_least = exponent.shift_down_signed(1).plus(x.format.bias() as i64 - 1).when(!x.is_zero);
    let result = round(x.format, above_least, Expr::concat(&[remainder.any(), root]));
    special(result, x.sign, x.is_infinite, x.is_nan | x.sign & !x.is_zero)
}

pub fn compare<'n>(operator: Operator, a: Expr<'n>, b: Expr<'n>) -> Expr<'n> {
    let (x, y) = (Float::new(a), Float::new(b));
    let equal = a.equals(b) | x.is_zero & y.is_zero;
    // For unequal values only.
    let less = (x.sign ^ y.sign).select(x.sign, magnitude(a).below(magnitude(b)) ^ x.sign);
    let holds = match operator {
        FEq => equal,
        FLt => less & !equal,
        _ => less | equal,
    };
    holds & !(x.is_nan | y.is_nan)
}

pub fn convert(a: Expr<'_>, width: u32) -> Expr<'_> {
    let (x, format) = (Float::new(a), FloatFormat::of_width(width));
    let result = if width > a.width() {
        let Real { exponent, significand } = x.real().normalized();
        let field = exponent.resize_signed(format.exponent).plus(format.bias() as i64).when(!x.is_zero);
        Expr::concat(&[magnitude(significand).pad_low(format.fraction - x.format.fraction), field])
    } else {
        // A subnormal rounds to zero in any narrower format, so it need not be normalized.
        x.real().rounded(format)
    };
    special(result, x.sign, x.is_infinite, x.is_nan)
}

pub fn from_integer(a: Expr<'_>, signed: bool, width: u32) -> Expr<'_> {
    let format = FloatFormat::of_width(width);
    let sign = if signed { a.sign() } else { a.number(0u8, 1) };
    let exponent = a.number(u64::from(a.width()) + format.bias() - 2, exponent_bits(format));
    let Real { exponent, significand } = Real { exponent, significand: negate_if(a, sign) }.normalized();
    Expr::concat(&[round(format, exponent.when(a.any()), with_sticky(significand, format.fraction + 3)), sign])
}

pub fn to_integer(a: Expr<'_>, signed: bool, width: u32) -> Expr<'_> {
    let x = Float::new(a);
    let Real { exponent, significand } = x.real();
    let aligned = significand.pad_low(width).above(significand.width());
    let whole = shift(LShr, aligned, exponent.like(u64::from(width) - 1) - exponent);
    let overflows = x.is_infinite | !exponent.less(exponent.like((width - u32::from(signed)).into()));
    if !signed {
        return overflows.select(whole.ones(), whole).when(!x.is_nan & !x.sign);
    }
    let least = whole.like(1 << (width - 1));
    overflows.select(x.sign.select(least, !least), negate_if(whole, x.sign)).when(!x.is_nan)
}
