//! Local rewrites, applied as each operation is added.
//!
//! A rule may only give something no larger and no slower. Each moves constants to the right, or operations towards
//! their leaves, so rewriting ends.

use crate::{Expr, Operator, Operator::*, mask, to_signed};
use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};

pub(crate) fn simplify<'g>(operator: Operator, args: &[Expr<'g>], width: u32) -> Option<Expr<'g>> {
    if let Some(constants) = args.iter().map(|arg| arg.as_constant()).collect::<Option<Vec<_>>>() {
        let operands: Vec<_> = constants.iter().zip(args).map(|(bits, arg)| (bits, arg.width())).collect();
        return Some(args[0].number(operator.evaluate(&operands, width), width));
    }
    match (operator, args) {
        (Concat, _) => concat(args),
        (Select, &[condition, a, b]) => select(condition, a, b),
        (Slice(low), &[a]) => slice(a, low, width),
        (ZExt | SExt, &[a]) if a.width() == width => Some(a),
        (ZExt | SExt, &[a]) => match a.as_operation()? {
            (inner, source) if inner == ZExt || inner == operator => Some(source[0].unary(inner, width)),
            _ => None,
        },
        (Not, &[a]) => a.operands(Not).map(|[inner]| inner),
        (_, &[a, b]) => {
            let rank = |arg: Expr| (arg.as_constant().is_some(), arg.value);
            if operator.is_commutative() && rank(a) > rank(b) {
                return Some(Expr::apply(operator, &[b, a], width));
            }
            b.as_constant()
                .and_then(|bits| with_constant(operator, a, b, &bits, width))
                .or_else(|| binary(operator, a, b))
        }
        _ => None,
    }
}

fn with_constant<'g>(operator: Operator, a: Expr<'g>, b: Expr<'g>, bits: &BigUint, width: u32) -> Option<Expr<'g>> {
    let (zero, ones) = (bits.is_zero(), *bits == mask(b.width()));
    let power = (bits.count_ones() == 1).then(|| bits.bits() as u32 - 1);
    let positive_power = power.filter(|&power| power + 1 < width);
    // A negative dividend rounds towards zero once this is added.
    let biased = |power: u32| a + a.sign().resize_signed(power).resize(width);
    Some(match operator {
        Add | Sub | Or | Xor | Shl | LShr | AShr if zero => a,
        Mul | SMul | And if zero => a.number(0u8, width),
        And if ones => a,
        Or if ones => b,
        Xor if ones => !a,
        Sub => a + -b,
        Mul if power.is_some() => a.resize(width).shift_up(power?),
        UDiv if power.is_some() => a.shift_down(power?),
        URem if power.is_some() => a & b.plus(-1),
        SDiv if positive_power == Some(0) => a,
        SRem if positive_power == Some(0) => a.like(0),
        SDiv if positive_power.is_some() => biased(power?).shift_down_signed(power?),
        SRem if positive_power.is_some() => a - (biased(power?) & -b),
        Shl | LShr if *bits >= width.into() => a.like(0),
        AShr if *bits >= width.into() => a.sign().resize_signed(width),
        LShr => a.above(bits.to_u32()?).resize(width),
        AShr => a.above(bits.to_u32()?).resize_signed(width),
        And if (bits + 1u8).count_ones() == 1 => a.slice(0, bits.bits() as u32).resize(width),
        Add | Mul | And | Or | Xor => {
            let [inner, first] = a.operands(operator).filter(|[_, first]| first.as_constant().is_some())?;
            if [inner, first, b].iter().any(|part| part.width() != width) {
                return None;
            }
            inner.binary(operator, first.binary(operator, b))
        }
        Eq if a.width() == 1 => {
            if zero {
                !a
            } else {
                a
            }
        }
        ULt if zero => a.number(0u8, 1),
        SLt if zero => a.sign(),
        Eq => {
            let [condition, x, y] = a.operands(Select)?;
            x.as_constant().and(y.as_constant())?;
            condition.select(x.equals(b), y.equals(b))
        }
        _ => return None,
    })
}

fn binary<'g>(operator: Operator, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let opposite = |x: Expr<'g>, y: Expr<'g>| x.operands(Not) == Some([y]) || y.operands(Not) == Some([x]);
    let holds =
        |outer: Expr<'g>, operator, part| outer.operands::<2>(operator).is_some_and(|args| args.contains(&part));
    Some(match operator {
        And | Or if a == b => a,
        Xor | Sub if a == b => a.like(0),
        Eq | ULt | SLt if a == b => a.number(operator == Eq, 1),
        And if opposite(a, b) => a.like(0),
        Or if opposite(a, b) => a.ones(),
        And | Or if holds(a, operator, b) => a,
        And | Or if holds(b, operator, a) => b,
        Or => {
            let ([p, q], [r, s]) = (a.operands(And)?, b.operands(And)?);
            [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)]
                .into_iter()
                .find(|&(shared, x, again, y)| shared == again && opposite(x, y))?
                .0
        }
        Sub if a.as_u64() == Some(0) && b.operands(ZExt).is_some_and(|[bit]| bit.width() == 1) => {
            b.bit(0).resize_signed(a.width())
        }
        Sub => match a.operands(Add)? {
            [x, y] if x == b => y,
            [x, y] if y == b => x,
            _ => return None,
        },
        Eq | ULt | SLt => return narrow_comparison(operator, a, b),
        _ => return None,
    })
}

/// Compares extended values at their own width.
fn narrow_comparison<'g>(operator: Operator, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    [ZExt, SExt].into_iter().find_map(|extension| {
        let needed = |x: Expr| match x.as_constant() {
            Some(bits) if extension == ZExt => Some(bits.bits() as u32),
            Some(bits) => {
                let value = to_signed(&bits, x.width());
                Some(value.clone().max(!value).bits() as u32 + 1)
            }
            None => x.operands(extension).map(|[source]| source.width()),
        };
        let width = needed(a)?.max(needed(b)?);
        let operator = if operator == SLt && extension == ZExt { ULt } else { operator };
        (width < a.width()).then(|| a.slice(0, width).compare(operator, b.slice(0, width)))
    })
}

fn select<'g>(condition: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    if let Some(bit) = condition.as_constant() {
        return Some(if bit.is_one() { a } else { b });
    }
    if let Some([inverse]) = condition.operands(Not) {
        return Some(inverse.select(b, a));
    }
    let under = |x: Expr<'g>| x.operands::<3>(Select).filter(|inner| inner[0] == condition);
    Some(match (a.width(), a.as_u64(), b.as_u64()) {
        _ if a == b => a,
        (1, Some(1), _) => condition | b,
        (1, Some(0), _) => !condition & b,
        (1, _, Some(1)) => !condition | a,
        (1, _, Some(0)) => condition & a,
        (width, Some(1), Some(0)) => condition.resize(width),
        _ => match (under(a), under(b)) {
            (Some([_, taken, _]), _) => condition.select(taken, b),
            (_, Some([_, _, taken])) => condition.select(a, taken),
            _ => return None,
        },
    })
}

fn slice(a: Expr<'_>, low: u32, width: u32) -> Option<Expr<'_>> {
    if width == a.width() {
        return Some(a);
    }
    let (operator, args) = a.as_operation()?;
    let (source, high) = (args[0], low + width);
    let cut = |x: &Expr| x.as_constant().is_some() || x.as_operation().is_some_and(|(op, _)| matches!(op, ZExt | SExt));
    Some(match operator {
        Slice(inner) => source.slice(inner + low, width),
        ZExt | SExt if high <= source.width() => source.slice(low, width),
        ZExt if low >= source.width() => a.number(0u8, width),
        ZExt | SExt => source.above(low.min(source.width() - 1)).unary(operator, width),
        Concat => {
            let mut start = 0;
            let overlap = args.iter().filter_map(|part| {
                start += part.width();
                let (from, to) = (low.max(start - part.width()), high.min(start));
                (from < to).then(|| part.slice(from + part.width() - start, to - from))
            });
            Expr::concat(&overlap.collect::<Vec<_>>())
        }
        Shl => match u32::try_from(args[1].as_u64()?).ok()? {
            count if count >= high => a.number(0u8, width),
            count if count <= low => source.slice(low - count, width),
            count if low == 0 => source.slice(0, width).shift_up(count),
            _ => return None,
        },
        Add | Sub | And | Or | Xor if low == 0 && args.iter().all(cut) => {
            source.slice(0, width).binary(operator, args[1].slice(0, width))
        }
        Select if args[1..].iter().all(cut) => source.select(args[1].slice(low, width), args[2].slice(low, width)),
        _ => return None,
    })
}

fn concat<'g>(parts: &[Expr<'g>]) -> Option<Expr<'g>> {
    let as_slice = |x: Expr<'g>| match x.as_operation() {
        Some((Slice(low), source)) => Some((source[0], low)),
        _ => None,
    };
    let join = |low: Expr<'g>, high: Expr<'g>| {
        let width = low.width() + high.width();
        if let (Some(low_bits), Some(high_bits)) = (low.as_constant(), high.as_constant()) {
            return Some(low.number(high_bits << low.width() | low_bits, width));
        }
        let ((source, start), next) = (as_slice(low)?, as_slice(high)?);
        (next == (source, start + low.width())).then(|| source.slice(start, width))
    };
    let mut merged: Vec<Expr> = Vec::new();
    for &part in parts {
        match merged.last().and_then(|&last| join(last, part)) {
            Some(joined) => *merged.last_mut()? = joined,
            None => merged.push(part),
        }
    }
    match merged[..] {
        [only] => Some(only),
        [low, high] if high.as_u64() == Some(0) => Some(low.resize(low.width() + high.width())),
        _ => (merged.len() < parts.len()).then(|| Expr::concat(&merged)),
    }
}
