//! How many bits of each value carry information, and how many of them are used.

use crate::affine::Affine;
use cranelift_entity::SecondaryMap;
use sluice_ir::{Operator::*, *};

/// The value is the zero extension of its low `unsigned` bits, and the sign extension of its low `signed` bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub unsigned: u32,
    pub signed: u32,
}

const UNKNOWN: u32 = u32::MAX / 4;

pub fn sizes(kernel: &Kernel) -> SecondaryMap<Value, Size> {
    let (affine, mut sizes) = (Affine::new(kernel), SecondaryMap::<Value, Size>::new());
    for value in kernel.walk(None) {
        let inst = &kernel[value];
        let u = |index: usize| sizes[inst.args[index]].unsigned;
        let s = |index: usize| sizes[inst.args[index]].signed;
        let count = || kernel.constant_u64(inst.args[1]).map(|count| count.min(inst.width.into()) as u32);
        let (unsigned, signed) = match inst.op {
            Op::Const(ref bits) => {
                let number = to_signed(bits, inst.width);
                (bits.bits() as u32, number.clone().max(!number).bits() as u32 + 1)
            }
            Op::Result(_) => (u(0), s(0)),
            Op::Carried => match affine.range(&affine.of(value)).filter(|_| inst.width <= 32) {
                Some((0.., high)) => (bits_for(high as u64), UNKNOWN),
                _ => (UNKNOWN, UNKNOWN),
            },
            Op::Pure(operator) => match operator {
                ZExt => (u(0), UNKNOWN),
                SExt => (if u(0) < kernel[inst.args[0]].width { u(0) } else { UNKNOWN }, s(0)),
                Slice(low) => (u(0).saturating_sub(low), s(0).saturating_sub(low)),
                Add => (u(0).max(u(1)) + 1, s(0).max(s(1)) + 1),
                Sub => (UNKNOWN, s(0).max(s(1)) + 1),
                Mul | SMul if inst.args.iter().all(|&arg| kernel[arg].width == inst.width) => {
                    (u(0) + u(1), s(0) + s(1))
                }
                Mul => (u(0) + u(1), UNKNOWN),
                SMul => (UNKNOWN, s(0) + s(1)),
                And => (u(0).min(u(1)), s(0).max(s(1))),
                Or | Xor => (u(0).max(u(1)), s(0).max(s(1))),
                Not => (UNKNOWN, s(0)),
                Select => (u(1).max(u(2)), s(1).max(s(2))),
                Shl => count().map_or((UNKNOWN, UNKNOWN), |count| (u(0) + count, s(0) + count)),
                LShr | UDiv => (u(0), UNKNOWN),
                AShr => (UNKNOWN, s(0)),
                URem => (if kernel.constant_u64(inst.args[1]) > Some(0) { u(0).min(u(1)) } else { u(0) }, UNKNOWN),
                SDiv | SRem if u(0).max(u(1)) < inst.width => (u(0), UNKNOWN),
                SDiv => (UNKNOWN, s(0) + 1),
                SRem => (UNKNOWN, s(0)),
                LeadingZeros | CountOnes => (bits_for(inst.width.into()), UNKNOWN),
                _ => (UNKNOWN, UNKNOWN),
            },
            _ => (UNKNOWN, UNKNOWN),
        };
        // Dividing by zero gives all ones, whatever the dividend's size.
        let can_overflow = matches!(inst.op, Op::Pure(UDiv | SDiv)) && kernel.constant(inst.args[1]).is_none();
        let (unsigned, signed) = if can_overflow {
            (UNKNOWN, if inst.op == Op::Pure(UDiv) { u(0) + 1 } else { s(0) + 1 })
        } else {
            (unsigned, signed)
        };
        sizes[value] =
            Size { unsigned: unsigned.max(1).min(inst.width), signed: signed.min(unsigned + 1).max(1).min(inst.width) };
    }
    sizes
}

/// The number of low bits of each value that anything depends on.
pub fn demands(kernel: &Kernel) -> SecondaryMap<Value, u32> {
    let (live, mut demanded) = (kernel.liveness(), SecondaryMap::<Value, u32>::new());
    let mut pending: Vec<Value> = kernel.walk(None).into_iter().filter(|&value| live[value]).collect();
    while let Some(value) = pending.pop() {
        let (inst, own) = (&kernel[value], demanded[value]);
        for (index, &arg) in inst.args.iter().enumerate() {
            let needed = match (&inst.op, index) {
                (Op::Pure(Select), 0) | (Op::Pure(Shl), 1) => UNKNOWN,
                (
                    Op::Pure(Add | Sub | Mul | SMul | And | Or | Xor | Not | Select | ZExt | SExt)
                    | Op::Carried
                    | Op::Result(_),
                    _,
                ) => own,
                (Op::Pure(Shl), _) => own.saturating_sub(kernel.constant_u64(inst.args[1]).unwrap_or(0) as u32),
                (Op::Pure(Slice(low)), _) => low + own,
                (Op::Load(access) | Op::Store(access), 1) if !kernel.memories[access.memory].is_global() => {
                    bits_for(u64::from(kernel.memories[access.memory].bytes.max(1)) - 1)
                }
                _ => UNKNOWN,
            };
            let needed = needed.clamp(1, kernel[arg].width);
            if needed > demanded[arg] {
                demanded[arg] = needed;
                pending.push(arg);
            }
        }
    }
    demanded
}
