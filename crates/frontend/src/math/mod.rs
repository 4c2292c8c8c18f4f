//! OpenCL's math functions as integer operators and small ROMs, so every engine computes the same bits and every
//! function but a remainder takes one input a cycle. This file has each function's formula and special cases.

mod exponential;
mod fixed;
pub mod ieee;
mod precise;
mod real;
mod remainder;
mod special;
mod table;
mod trigonometric;

pub use real::negate_if;

use exponential::{Base, Power};
use fixed::Fixed;
use ieee::{Ieee, Rounding};
use precise::{PI, ratio};
use real::Real;
use sluice_ir::{Operator::*, *};

/// The bits kept beyond a format's own.
const GUARD_BITS: u32 = 6;
const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

/// Builds arithmetic for results in one format.
#[derive(Clone, Copy)]
pub struct Math<'a> {
    ir: &'a Builder,
    format: FloatFormat,
    /// The bits of a mantissa.
    precision: u32,
}

/// An integer as a float.
pub fn from_integer<'a>(ir: &'a Builder, x: Expr<'a>, is_signed: bool, width: u32, rounding: Rounding) -> Expr<'a> {
    if rounding == Rounding::NearestEven {
        return x.unary(if is_signed { SToF } else { UToF }, width);
    }
    let math = Math { precision: x.width() + 1, ..Math::new(ir, width) };
    math.real(Fixed { bits: x.extend(x.width() + 1, is_signed), point: 0 }).round(math.format, rounding).when(x.any())
}

/// A float in another format.
pub fn convert<'a>(ir: &'a Builder, x: Expr<'a>, width: u32, rounding: Rounding) -> Expr<'a> {
    if width == x.width() {
        return x;
    }
    if rounding == Rounding::NearestEven || width > x.width() {
        return x.unary(FConvert, width);
    }
    let rounded = Math::new(ir, x.width()).unpack(x).round(FloatFormat::of_width(width), rounding);
    let special = rounded.like(0).unless(x.is_infinite(), INFINITY).with_sign(x.sign()).unless(x.is_nan(), NAN);
    (x.is_finite() & !x.is_zero()).select(rounded, special)
}

/// A function of scalars. A second result is for the function's pointer argument.
pub fn call<'a>(ir: &'a Builder, name: &str, args: &[Expr<'a>], predicate: Expr<'a>) -> Option<Vec<Expr<'a>>> {
    let math = Math::new(ir, args[0].width());
    Some(match (name, args) {
        ("fmod", &[x, y]) => vec![math.remainder(x, y, false, predicate).0],
        ("remainder" | "remquo", &[x, y]) => <[_; 2]>::from(math.remainder(x, y, true, predicate)).into(),
        ("ldexp" | "frexp" | "ilogb" | "logb", _) => math.of_exponent(name, args),
        _ if args[0].width() == 16 => {
            let widen = |&arg: &Expr<'a>| if arg.width() == 16 { arg.unary(FConvert, 32) } else { arg };
            let mut results = call(ir, name, &args.iter().map(widen).collect::<Vec<_>>(), predicate)?;
            let floats = if name == "sincos" { 2 } else { 1 };
            results[..floats].iter_mut().for_each(|result| *result = result.unary(FConvert, 16));
            results
        }
        ("sincos", &[x]) => vec![math.unary("sin", x)?, math.unary("cos", x)?],
        ("lgamma" | "lgamma_r", &[x]) => {
            let (logarithm, is_negative) = math.lgamma(x);
            vec![logarithm, negate_if(ir.constant(1u8, 32), is_negative)]
        }
        (_, &[x]) => vec![math.unary(name, x)?],
        (_, &[x, y]) => vec![math.binary(name, x, y)?],
        _ => return None,
    })
}

impl<'a> Math<'a> {
    fn new(ir: &'a Builder, width: u32) -> Self {
        let format = FloatFormat::of_width(width);
        Self { ir, format, precision: format.fraction + 1 + GUARD_BITS }
    }

    fn finer(self, bits: u32) -> Self {
        Self { precision: self.precision + bits, ..self }
    }

    /// An angle as a float, in half turns if the function's name says so.
    fn angle(self, name: &str, radians: Real<'a>) -> Expr<'a> {
        if name.ends_with("pi") { radians * self.constant(&PI.recip()) } else { radians }.pack()
    }

    fn unary(self, name: &str, x: Expr<'a>) -> Option<Expr<'a>> {
        let (real, one) = (self.unpack(x), x.float(1.0));
        let (is_one, is_beyond_one) = (x.fabs().equals(one), one.below(x.fabs()));
        let base = match name {
            "exp2" | "log2" => Base::Two,
            "exp10" | "log10" => Base::Ten,
            _ => Base::E,
        };
        let keep_infinity = |result: Real<'a>| x.is_infinite().select(x, result.pack());
        let circular = |function: &dyn Fn(_) -> Real<'a>| {
            let angle = if name.ends_with("pi") { self.half_turns(x) } else { self.radians(x) };
            function(angle).pack().unless(x.is_infinite(), NAN)
        };
        let result = match name {
            "exp" | "exp2" | "exp10" => real.exp(base).pack(),
            "expm1" => real.expm1().pack(),
            "log" | "log2" | "log10" => {
                keep_infinity(real.log(base)).unless(x.sign(), NAN).unless(x.is_zero(), -INFINITY)
            }
            "log1p" => {
                keep_infinity(real.log1p()).unless(x.sign() & is_one, -INFINITY).unless(x.sign() & is_beyond_one, NAN)
            }
            "rsqrt" => real.rsqrt().signed(x.sign()).pack().unless(x.is_negative(), NAN),
            "cbrt" => {
                self.power(x, Power { value: self.for_powers().constant(&ratio(1, 3)), is_odd: self.ir.flag(true) })
            }
            "sin" | "sinpi" => circular(&|angle| self.sin(angle)),
            "cos" | "cospi" => circular(&|angle| self.cos(angle)),
            "tan" | "tanpi" => circular(&|angle| self.sin(angle) / self.cos(angle)),
            "atan" | "atanpi" => self.angle(name, self.atan2(real, self.whole(1))),
            "asin" | "asinpi" => self.angle(name, self.atan2(real, self.other_side(real))).unless(is_beyond_one, NAN),
            "acos" | "acospi" => self.angle(name, self.atan2(self.other_side(real), real)).unless(is_beyond_one, NAN),
            "sinh" => real.sinh().pack(),
            "cosh" => real.cosh().pack(),
            "tanh" => real.tanh().pack(),
            "asinh" => keep_infinity(real.asinh()),
            "acosh" => keep_infinity(real.acosh()).unless(x.less(one), NAN),
            "atanh" => real.atanh().pack().unless(is_one, INFINITY).with_sign(x.sign()).unless(is_beyond_one, NAN),
            "erf" => real.erf().pack(),
            "erfc" => real.erfc().pack(),
            "tgamma" => {
                let gamma = self.gamma(x);
                keep_infinity(gamma.factor * gamma.power.within(self).exp(Base::E))
                    .unless(x.is_negative() & x.is_integral(), NAN)
            }
            _ => return None,
        };
        Some(result.unless(x.is_nan(), NAN))
    }

    fn binary(self, name: &str, x: Expr<'a>, y: Expr<'a>) -> Option<Expr<'a>> {
        let either_is_nan = || x.is_nan() | y.is_nan();
        let is_one = x.equals(x.float(1.0));
        let whole = || self.for_powers().real(Fixed { bits: y, point: 0 });
        Some(match name {
            "pow" if y == x.float(2.0) => x.fmul(x),
            "pown" if y.as_u64() == Some(2) => x.fmul(x),
            "pow" => self
                .power(x, Power { value: self.unpack(y), is_odd: y.is_odd() })
                .unless(either_is_nan() | x.is_negative() & x.is_finite() & !y.is_integral(), NAN)
                .unless(y.is_zero() | is_one, 1.0),
            "powr" => {
                let is_undefined = (x.is_zero() | x.is_infinite()) & y.is_zero() | is_one & y.is_infinite();
                self.power(x, Power { value: self.unpack(y), is_odd: self.ir.flag(false) })
                    .unless(either_is_nan() | x.is_negative() | is_undefined, NAN)
            }
            "pown" => {
                self.power(x, Power { value: whole(), is_odd: y.bit(0) }).unless(x.is_nan(), NAN).unless(y.is(0), 1.0)
            }
            "rootn" => self
                .power(x, Power { value: whole().recip(), is_odd: y.bit(0) })
                .unless(x.is_nan() | y.is(0) | x.is_negative() & !y.bit(0), NAN),
            "atan2" | "atan2pi" => {
                // A zero height is smaller even than a zero base.
                let height = self.unpack(x).unless(x.is_zero(), self.unpack(x).scaled(-self.huge()));
                self.angle(name, self.atan2(height, self.unpack(y))).unless(either_is_nan(), NAN)
            }
            "hypot" => {
                let (a, b) = (self.unpack(x), self.unpack(y));
                let length = (a * a + b * b).sqrt().pack();
                length.unless(either_is_nan(), NAN).unless(x.is_infinite() | y.is_infinite(), INFINITY)
            }
            _ => return None,
        })
    }

    /// The exact functions that read or change an exponent.
    fn of_exponent(self, name: &str, args: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let (x, real) = (args[0], self.unpack(args[0]));
        let (is_ordinary, exponent) = (x.is_finite() & !x.is_zero(), real.exponent.resize_signed(32));
        let with_exponent =
            |exponent| is_ordinary.select(Real { exponent, ..real }.round(self.format, Rounding::NearestEven), x);
        match name {
            "ldexp" => {
                let (power, most) = (args[1], args[1].like(self.huge() as u64));
                let power = power.less(-most).select(-most, most.less(power).select(most, power));
                vec![with_exponent(real.exponent + power.resize(real.exponent.width()))]
            }
            "frexp" => vec![with_exponent(self.exponent(-1)), exponent.plus(1).when(is_ordinary)],
            "ilogb" => {
                let extreme = x.is_zero().select(exponent.like(1 << 31), exponent.like(i32::MAX as u64));
                vec![is_ordinary.select(exponent, extreme)]
            }
            _ => {
                vec![is_ordinary.select(real.exponent.unary(SToF, x.width()), x.fabs().unless(x.is_zero(), -INFINITY))]
            }
        }
    }
}
