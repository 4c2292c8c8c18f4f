//! The functions that work across lanes: geometry, shuffles and tests.

use crate::math::{self, ieee::Ieee};
use crate::translator::Leaves;
use sluice_ir::{Operator::*, *};

fn dot<'a>(a: &[Expr<'a>], b: &[Expr<'a>]) -> Expr<'a> {
    Expr::reduce(FAdd, &a.iter().zip(b).map(|(a, &b)| a.fmul(b)).collect::<Vec<_>>())
}

/// The lanes times a power of two that keeps their squares in range, and that power's inverse.
fn scale<'a>(lanes: &[Expr<'a>]) -> (Leaves<'a>, Expr<'a>) {
    let (x, bias) = (lanes[0], lanes[0].format().bias());
    let larger = |a: Expr<'a>, b| a.below(b).select(b, a);
    let field = lanes.iter().map(|lane| lane.exponent_field()).fold(x.exponent_field().like(1), larger);
    let field = field.below(field.like(2 * bias)).select(field, field.like(2 * bias - 1));
    let power = |field: Expr<'a>| field.pad_low(x.format().fraction).resize(x.width());
    (lanes.iter().map(|lane| lane.fmul(power(field.like(2 * bias) - field))).collect(), power(field))
}

fn length<'a>(lanes: &[Expr<'a>], is_fast: bool) -> Expr<'a> {
    match lanes {
        [only] => only.fabs(),
        _ if is_fast => dot(lanes, lanes).unary(FSqrt, lanes[0].width()),
        _ => {
            let (scaled, inverse) = scale(lanes);
            length(&scaled, true).fmul(inverse)
        }
    }
}

fn normalize<'a>(ir: &'a Builder, lanes: &[Expr<'a>], is_fast: bool) -> Option<Leaves<'a>> {
    let mut lanes = lanes.to_vec();
    if !is_fast {
        // Beside an infinite lane, the finite ones vanish.
        let any_infinite = Expr::reduce(Or, &lanes.iter().map(|lane| lane.is_infinite()).collect::<Vec<_>>());
        let limit = |lane: Expr<'a>| lane.float(1.0).when(lane.is_infinite()).with_sign(lane.sign());
        let limited = lanes.iter().map(|&lane| (any_infinite & !lane.is_nan()).select(limit(lane), lane));
        lanes = scale(&limited.collect::<Vec<_>>()).0;
    }
    let square = dot(&lanes, &lanes);
    let factor = math::call(ir, "rsqrt", &[square], ir.flag(true))?[0].unless(square.is_zero(), 1.0);
    Some(lanes.iter().map(|lane| lane.fmul(factor)).collect())
}

pub fn call<'a>(ir: &'a Builder, name: &str, args: &[Leaves<'a>]) -> Option<Leaves<'a>> {
    let is_fast = name.starts_with("fast_");
    let signs = |lanes: &[Expr<'a>]| Expr::concat(&lanes.iter().map(|lane| lane.sign()).collect::<Vec<_>>());
    Some(match (name.trim_start_matches("fast_"), args) {
        ("any", [x]) => vec![signs(x).any().resize(32)],
        ("all", [x]) => vec![signs(x).all().resize(32)],
        ("shuffle" | "shuffle2", [sources @ .., picks]) => {
            let lanes = sources.concat();
            picks.iter().map(|pick| pick.pick(&lanes)).collect()
        }
        ("dot", [a, b]) => vec![dot(a, b)],
        ("cross", [a, b]) => {
            let part = |i: usize, j: usize| a[i].fmul(b[j]).fsub(a[j].fmul(b[i]));
            [part(1, 2), part(2, 0), part(0, 1), a[0].like(0)][..a.len()].to_vec()
        }
        ("length", [x]) => vec![length(x, is_fast)],
        ("distance", [a, b]) => vec![length(&a.iter().zip(b).map(|(a, &b)| a.fsub(b)).collect::<Vec<_>>(), is_fast)],
        ("normalize", [x]) => normalize(ir, x, is_fast)?,
        _ => return None,
    })
}
