//! `convert_*`, with saturation and rounding modes.

use super::integer::saturate;
use super::mangling::Element;
use crate::math::{self, ieee::Ieee, ieee::Rounding};
use sluice_ir::{Operator::*, *};

/// The mode that a function's name ends with.
pub fn rounding(name: &str) -> Option<Rounding> {
    Some(match name.rsplit('_').next()? {
        "rte" => Rounding::NearestEven,
        "rtz" => Rounding::Zero,
        "rtp" => Rounding::Up,
        "rtn" => Rounding::Down,
        _ => return None,
    })
}

/// `target` is the name after `convert_`.
pub fn lane<'a>(ir: &'a Builder, target: &str, from: Element, x: Expr<'a>, width: u32) -> Expr<'a> {
    let to_float = ["half", "float", "double"].iter().any(|name| target.starts_with(name));
    let (is_signed, to_signed, mode) = (from == Element::Signed, !target.starts_with('u'), rounding(target));
    match (from, to_float) {
        (Element::Float, true) => math::convert(ir, x, width, mode.unwrap_or(Rounding::NearestEven)),
        (_, true) => math::from_integer(ir, x, is_signed, width, mode.unwrap_or(Rounding::NearestEven)),
        (Element::Float, false) => {
            let whole = mode.filter(|&mode| mode != Rounding::Zero).map_or(x, |mode| x.integral(mode));
            whole.unary(if to_signed { FToS } else { FToU }, width)
        }
        _ if target.contains("_sat") => saturate(x, is_signed, width, to_signed),
        _ => x.extend(width, is_signed),
    }
}
