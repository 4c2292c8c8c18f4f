//! Cheaper forms of multiplication and division.

use num_traits::{One, ToPrimitive};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// A constant that needs more shifted terms than this is left to a multiplier.
const MAX_TERMS: usize = 3;

pub fn run(kernel: &Kernel) -> Kernel {
    let live = kernel.liveness();
    let quotients =
        kernel.insts.iter().filter(|(value, inst)| live[*value] && matches!(inst.op, Op::Pure(UDiv | SDiv)));
    let quotients = quotients.map(|(value, inst)| ((inst.op.clone(), inst.args.clone()), value)).collect();
    kernel.rewritten(|rewriter| rewriter.body(&mut Strength { quotients }, None))
}

struct Strength {
    quotients: FxHashMap<(Op, Args), Value>,
}

impl<'a> Pass<'a> for Strength {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let inst = &rewriter.old[value];
        let Op::Pure(operator @ (Mul | SMul | UDiv | SDiv | URem | SRem)) = inst.op else {
            return rewriter.copy(self, value);
        };
        let (a, b) = (rewriter.get(inst.args[0]), rewriter.get(inst.args[1]));
        let division = if matches!(operator, SDiv | SRem) { SDiv } else { UDiv };
        let cheaper = match operator {
            Mul | SMul => {
                shifts_and_adds(a.extend(inst.width, operator == SMul), b.extend(inst.width, operator == SMul))
            }
            UDiv | SDiv => by_reciprocal(a, b, operator == SDiv),
            _ => {
                let shared = self
                    .quotients
                    .contains_key(&(Op::Pure(division), inst.args.clone()))
                    .then(|| a.binary(division, b));
                by_reciprocal(a, b, operator == SRem)
                    .or(shared)
                    .map(|quotient| a - shifts_and_adds(quotient, b).unwrap_or_else(|| quotient * b))
            }
        };
        match cheaper {
            Some(result) => rewriter.set(value, result),
            None => rewriter.copy(self, value),
        }
    }
}

/// Uses the constant's signed digits, of which no two are adjacent.
fn shifts_and_adds<'a>(x: Expr<'a>, constant: Expr<'a>) -> Option<Expr<'a>> {
    let (mut rest, mut digits) = (constant.as_constant()?.to_u128().filter(|_| x.width() < 128)?, Vec::new());
    while rest != 0 && rest.trailing_zeros() < x.width() {
        let (shift, is_negative) = (rest.trailing_zeros(), rest >> rest.trailing_zeros() & 7 == 7);
        rest = if is_negative { rest + (1 << shift) } else { rest - (1 << shift) };
        digits.push((is_negative, shift));
    }
    digits.sort();
    let add = |sum: Expr<'a>, &(is_negative, shift): &(bool, u32)| {
        if is_negative { sum - x.shift_up(shift) } else { sum + x.shift_up(shift) }
    };
    (digits.len() <= MAX_TERMS).then(|| digits.iter().fold(x.like(0), add))
}

/// Granlund and Montgomery: with a reciprocal that is rounded up and one bit longer than the dividend, the quotient is exact.
fn by_reciprocal<'a>(x: Expr<'a>, divisor: Expr<'a>, signed: bool) -> Option<Expr<'a>> {
    let is_negative = signed && divisor.sign().as_u64()? == 1;
    let magnitude = if is_negative { -divisor } else { divisor }.as_constant().filter(|bits| bits.bits() > 1)?;
    let (width, shift) = (x.width(), x.width() + (&magnitude - 1u8).bits() as u32 - u32::from(signed));
    let reciprocal = x.number((BigUint::one() << shift) / magnitude + 1u8, width + 2);
    let product = Expr::apply(if signed { SMul } else { Mul }, &[x, reciprocal], 2 * width + 2)
        .slice(shift, width.min(2 * width + 2 - shift));
    let quotient = if signed { product.resize_signed(width) + x.sign().resize(width) } else { product.resize(width) };
    Some(if is_negative { -quotient } else { quotient })
}
