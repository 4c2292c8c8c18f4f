//! The float functions that are exact or that the specification defines by a formula, on one lane.

use crate::math::ieee::{Ieee, Rounding};
use sluice_ir::{Operator::*, *};

/// A second result is for the function's pointer argument.
pub fn call<'a>(name: &str, args: &[Expr<'a>]) -> Option<Vec<Expr<'a>>> {
    let x = args[0];
    let (zero, one) = (x.like(0), x.float(1.0));
    Some(vec![match (name, &args[1..]) {
        ("fabs", []) => x.fabs(),
        ("copysign", &[y]) => x.with_sign(y.sign()),
        ("sqrt", []) => x.unary(FSqrt, x.width()),
        ("recip", []) => one.fdiv(x),
        ("divide", &[y]) => x.fdiv(y),
        ("mad", &[y, z]) => x.fmul(y).fadd(z),
        ("fma", &[y, z]) => Expr::apply(Fma, &[x, y, z], x.width()),
        ("min" | "fmin", &[y]) => x.fmin(y),
        ("max" | "fmax", &[y]) => x.fmax(y),
        ("clamp", &[low, high]) => x.fmax(low).fmin(high),
        ("minmag", &[y]) => x.fabs().flt(y.fabs()).select(x, y.fabs().flt(x.fabs()).select(y, x.fmin(y))),
        ("maxmag", &[y]) => y.fabs().flt(x.fabs()).select(x, x.fabs().flt(y.fabs()).select(y, x.fmax(y))),
        ("fdim", &[y]) => x.fsub(y).when(!x.compare(FLe, y)),
        ("floor", []) => x.integral(Rounding::Down),
        ("ceil", []) => x.integral(Rounding::Up),
        ("trunc", []) => x.integral(Rounding::Zero),
        ("rint", []) => x.integral(Rounding::NearestEven),
        ("round", []) => x.integral(Rounding::NearestAway),
        ("modf", []) => {
            let whole = x.integral(Rounding::Zero);
            return Some(vec![x.fsub(whole).when(!x.is_infinite()).with_sign(x.sign()), whole]);
        }
        ("fract", []) => {
            let whole = x.integral(Rounding::Down);
            let part = x.fsub(whole);
            let part = part.equals(one).select(one.plus(-1), part);
            return Some(vec![(x.is_infinite() | x.is_zero()).select(zero.with_sign(x.sign()), part), whole]);
        }
        ("nextafter", &[y]) => {
            let moved = (x.flt(y) ^ x.sign()).select(x.plus(1), x.plus(-1));
            let moved = x.is_zero().select(x.like(1).with_sign(y.sign()), moved);
            x.compare(FEq, y).select(y, moved).unless(x.is_nan() | y.is_nan(), f64::NAN)
        }
        ("degrees", []) => x.fmul(x.float(1f64.to_degrees())),
        ("radians", []) => x.fmul(x.float(1f64.to_radians())),
        ("mix", &[y, share]) => x.fadd(y.fsub(x).fmul(share)),
        ("step", &[y]) => one.when(!y.flt(x)),
        ("smoothstep", &[high, y]) => {
            let t = y.fsub(x).fdiv(high.fsub(x)).fmax(zero).fmin(one);
            t.fmul(t).fmul(x.float(3.0).fsub(t.fmul(x.float(2.0))))
        }
        ("sign", []) => x.is_zero().select(x, one.with_sign(x.sign())).when(!x.is_nan()),
        _ => return None,
    }])
}

/// The relational functions, as one bit.
pub fn test<'a>(name: &str, args: &[Expr<'a>]) -> Option<Expr<'a>> {
    let x = args[0];
    Some(match (name, &args[1..]) {
        ("isequal", &[y]) => x.compare(FEq, y),
        ("isnotequal", &[y]) => !x.compare(FEq, y),
        ("isgreater", &[y]) => y.flt(x),
        ("isgreaterequal", &[y]) => y.compare(FLe, x),
        ("isless", &[y]) => x.flt(y),
        ("islessequal", &[y]) => x.compare(FLe, y),
        ("islessgreater", &[y]) => x.flt(y) | y.flt(x),
        ("isordered", &[y]) => !(x.is_nan() | y.is_nan()),
        ("isunordered", &[y]) => x.is_nan() | y.is_nan(),
        ("isfinite", []) => x.is_finite(),
        ("isinf", []) => x.is_infinite(),
        ("isnan", []) => x.is_nan(),
        ("isnormal", []) => x.is_finite() & x.exponent_field().any(),
        ("signbit", []) => x.sign(),
        _ => return None,
    })
}
