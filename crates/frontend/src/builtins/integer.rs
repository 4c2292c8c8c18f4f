//! The integer functions, on one lane.

use crate::math::negate_if;
use sluice_ir::{Operator::*, *};

/// A number limited to the range of a type.
pub fn saturate(x: Expr<'_>, is_signed: bool, width: u32, to_signed: bool) -> Expr<'_> {
    let (narrow, negative) = (x.extend(width, is_signed), if is_signed { x.sign() } else { x.number(0u8, 1) });
    let wide = x.extend(x.width().max(width) + 1, is_signed);
    let fits = narrow.extend(wide.width(), to_signed).equals(wide);
    let highest = narrow.ones().shift_down(to_signed.into());
    fits.select(narrow, negative.select(!highest, highest))
}

pub fn call<'a>(name: &str, args: &[Expr<'a>], is_signed: bool) -> Option<Expr<'a>> {
    let width = args[0].width();
    let less = |a: Expr<'a>, b| if is_signed { a.less(b) } else { a.below(b) };
    let (min, max) = (|a, b| less(b, a).select(b, a), |a, b| less(a, b).select(b, a));
    let wide = |x: Expr<'a>| x.extend(width + 2, is_signed);
    let times = |a, b, width| Expr::apply(if is_signed { SMul } else { Mul }, &[a, b], width);
    let saturated = |x| saturate(x, true, width, is_signed);
    Some(match (name, args) {
        ("abs", &[x]) => negate_if(x, less(x, x.like(0))),
        ("abs_diff", &[a, b]) => negate_if(a - b, less(a, b)),
        ("add_sat", &[a, b]) => saturated(wide(a) + wide(b)),
        ("sub_sat", &[a, b]) => saturated(wide(a) - wide(b)),
        ("hadd", &[a, b]) => (wide(a) + wide(b)).slice(1, width),
        ("rhadd", &[a, b]) => (wide(a) + wide(b)).plus(1).slice(1, width),
        ("min", &[a, b]) => min(a, b),
        ("max", &[a, b]) => max(a, b),
        ("clamp", &[x, low, high]) => min(max(x, low), high),
        ("clz", &[x]) => x.unary(LeadingZeros, width),
        ("popcount", &[x]) => x.unary(CountOnes, width),
        ("mul_hi", &[a, b]) => times(a, b, 2 * width).above(width),
        ("mad_hi", &[a, b, c]) => times(a, b, 2 * width).above(width) + c,
        ("mad_sat", &[a, b, c]) => saturated(times(a, b, 2 * width + 1) + c.extend(2 * width + 1, is_signed)),
        ("mul24", &[a, b]) => times(a.resize(24), b.resize(24), width),
        ("mad24", &[a, b, c]) => times(a.resize(24), b.resize(24), width) + c,
        ("rotate", &[x, count]) => (Expr::concat(&[x, x]) << count.resize(width.ilog2())).above(width),
        ("upsample", &[high, low]) => Expr::concat(&[low, high]),
        ("nan", &[_]) => args[0].like(FloatFormat::of_width(width).nan()),
        _ => return None,
    })
}
