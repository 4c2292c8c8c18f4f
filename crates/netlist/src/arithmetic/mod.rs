//! Generators that write an operator as combinational logic, for `pipeline` to cut into stages.

mod float;
mod hard;
mod integer;

pub(crate) use hard::hard_block;

use crate::UnitKey;
use sluice_board::Device;
use sluice_ir::{Expr, Operator::*};

pub(crate) fn expand<'n>(key: &UnitKey, args: &[Expr<'n>], device: &Device) -> Expr<'n> {
    let (operator, width, a) = (key.operator, key.width, args[0]);
    let add = if key.is_urgent { float::add_quickly } else { float::add };
    let flushed_sum = |a, b| float::flush(add(float::flush(a), float::flush(b)));
    let flushed_product = || float::multiply_flushing(float::flush(a), float::flush(args[1]), device);
    match operator {
        Mul | SMul => integer::multiply(a, args[1], width, operator == SMul, device),
        UDiv => integer::divide(a, args[1]).0,
        URem => integer::divide(a, args[1]).1,
        SDiv | SRem => {
            let (quotient, remainder) =
                integer::divide(integer::negate_if(a, a.sign()), integer::negate_if(args[1], args[1].sign()));
            if operator == SDiv {
                integer::negate_if(quotient, a.sign() ^ args[1].sign())
            } else {
                integer::negate_if(remainder, a.sign())
            }
        }
        Shl | LShr | AShr => integer::shift(operator, a, args[1]),
        LeadingZeros => integer::leading_zeros(a).resize(width),
        CountOnes => integer::count_ones(a).resize(width),
        FAdd => add(a, args[1]),
        FAddFlush => flushed_sum(a, args[1]),
        FMulFlush => flushed_product(),
        FMulAddFlush => flushed_sum(flushed_product(), args[2]),
        FMul => float::multiply(a, args[1], device),
        FDiv => float::divide(a, args[1]),
        FSqrt => float::square_root(a),
        Fma => float::fused_multiply_add(a, args[1], args[2], device),
        FEq | FLt | FLe => float::compare(operator, a, args[1]),
        FConvert => float::convert(a, width),
        SToF | UToF => float::from_integer(a, operator == SToF, width),
        FToS | FToU => float::to_integer(a, operator == FToS, width),
        _ => Expr::apply(operator, args, width),
    }
}
