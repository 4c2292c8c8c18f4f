//! Translates LLVM's instructions and constant expressions, lane by lane.

use crate::llvm::{LLVMIntPredicate, LLVMRealPredicate, Opcode, Opcode::*, Type, Val};
use crate::math::ieee::Ieee;
use crate::translator::{Leaves, Result, Translator};
use sluice_ir::{Operator::*, *};

impl<'a> Translator<'a> {
    pub fn operation(&mut self, value: Val<'a>) -> Result<Leaves<'a>> {
        let opcode = value.opcode().expect("only operations are translated");
        let is_pointer_difference = || value.operands().all(|operand| operand.opcode() == Some(LLVMPtrToInt));
        match opcode {
            LLVMAlloca => return self.pointer_to(value),
            LLVMCall => return self.call(value),
            LLVMGetElementPtr => return self.element_pointer(value),
            LLVMLoad => return self.load_value(value),
            LLVMStore => return self.store_value(value).map(|()| Vec::new()),
            LLVMPtrToInt => return Ok(vec![self.address(value.operand(0))?.resize(self.widths(value.ty())[0])]),
            LLVMIntToPtr => return self.pointer_from_integer(value),
            LLVMICmp if value.operand(0).ty().is_pointer() => {
                let [a, b] = self.comparable([value.operand(0), value.operand(1)])?;
                // Offsets are signed, so that a pointer just before an array is below one into it.
                return Ok(vec![match value.int_predicate() {
                    LLVMIntPredicate::LLVMIntULT => a.less(b),
                    LLVMIntPredicate::LLVMIntUGT => b.less(a),
                    LLVMIntPredicate::LLVMIntULE => !b.less(a),
                    LLVMIntPredicate::LLVMIntUGE => !a.less(b),
                    other => compare_integers(other, a, b),
                }]);
            }
            LLVMSub if is_pointer_difference() => {
                let [a, b] = self.comparable([value.operand(0).operand(0), value.operand(1).operand(0)])?;
                return Ok(vec![(a - b).resize(self.widths(value.ty())[0])]);
            }
            _ => {}
        }
        let args = value.operands().map(|operand| self.leaves(operand)).collect::<Result<Vec<_>>>()?;
        let widths = self.widths(value.ty());
        Ok(match opcode {
            // An event has no leaves.
            _ if widths.is_empty() => Vec::new(),
            LLVMFreeze | LLVMAddrSpaceCast => args[0].clone(),
            LLVMBitCast => Expr::concat(&args[0]).split(widths),
            LLVMExtractElement => vec![args[1][0].pick(&args[0])],
            LLVMInsertElement => {
                args[0].iter().zip(0..).map(|(&old, lane)| args[2][0].is(lane).select(args[1][0], old)).collect()
            }
            LLVMShuffleVector => {
                let lanes = args.concat();
                value.shuffle_mask().iter().map(|lane| lane.map_or(lanes[0].like(0), |lane| lanes[lane])).collect()
            }
            LLVMExtractValue => {
                args[0][self.first_leaf(value.operand(0).ty(), value.indices())..][..widths.len()].to_vec()
            }
            LLVMInsertValue => {
                let mut leaves = args[0].clone();
                leaves[self.first_leaf(value.ty(), value.indices())..][..args[1].len()].copy_from_slice(&args[1]);
                leaves
            }
            _ => map_lanes(&args, &widths, |lane, width| scalar_operation(value, opcode, lane, width)).ok_or_else(
                || {
                    self.unsupported(
                        &format!("the operation `{}`", &format!("{opcode:?}")[4..]),
                        "use standard OpenCL C",
                    )
                },
            )?,
        })
    }

    /// Marks the sums and products that an instruction gives, if the user allows them to be reassociated.
    pub fn relax(&self, instruction: Val, leaves: &[Expr]) {
        let computes = matches!(instruction.opcode(), Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMCall));
        for leaf in leaves.iter().filter(|_| computes && instruction.allows_reassociation()) {
            let inst = &mut self.ir.kernel_mut().insts[leaf.value];
            inst.is_relaxed |= matches!(inst.op, Op::Pure(FAdd | FMul));
        }
    }

    fn first_leaf(&self, aggregate: Type, path: &[u32]) -> usize {
        let Some((&index, rest)) = path.split_first() else { return 0 };
        (0..index).map(|before| self.layout(aggregate.member(before)).len()).sum::<usize>()
            + self.first_leaf(aggregate.member(index), rest)
    }
}

/// Applies `operation` to each lane, for results of the given widths. A scalar argument serves every lane.
pub fn map_lanes<'a>(
    args: &[Leaves<'a>],
    widths: &[u32],
    operation: impl Fn(&[Expr<'a>], u32) -> Option<Expr<'a>>,
) -> Option<Leaves<'a>> {
    widths.iter().enumerate().map(|(index, &width)| operation(&lane(args, index), width)).collect()
}

pub fn lane<'a>(args: &[Leaves<'a>], index: usize) -> Leaves<'a> {
    args.iter().filter_map(|arg| arg.get(index).or(arg.last())).copied().collect()
}

fn scalar_operation<'a>(value: Val, opcode: Opcode, args: &[Expr<'a>], width: u32) -> Option<Expr<'a>> {
    let operator = match opcode {
        LLVMAdd => Add,
        LLVMSub => Sub,
        LLVMMul => Mul,
        LLVMUDiv => UDiv,
        LLVMSDiv => SDiv,
        LLVMURem => URem,
        LLVMSRem => SRem,
        LLVMAnd => And,
        LLVMOr => Or,
        LLVMXor => Xor,
        LLVMShl => Shl,
        LLVMLShr => LShr,
        LLVMAShr => AShr,
        LLVMSelect => Select,
        LLVMTrunc => Slice(0),
        LLVMZExt => ZExt,
        LLVMSExt => SExt,
        LLVMFAdd => FAdd,
        LLVMFMul => FMul,
        LLVMFDiv => FDiv,
        LLVMFPTrunc | LLVMFPExt => FConvert,
        LLVMSIToFP if args[0].width() <= 64 => SToF,
        LLVMUIToFP if args[0].width() <= 64 => UToF,
        LLVMFPToSI if width <= 64 => FToS,
        LLVMFPToUI if width <= 64 => FToU,
        LLVMFNeg => return Some(args[0].fneg()),
        LLVMFSub => return Some(args[0].fsub(args[1])),
        LLVMICmp => return Some(compare_integers(value.int_predicate(), args[0], args[1])),
        LLVMFCmp => return Some(compare_floats(value.real_predicate(), args[0], args[1])),
        _ => return None,
    };
    Some(Expr::apply(operator, args, width))
}

fn compare_integers<'a>(predicate: LLVMIntPredicate, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    use LLVMIntPredicate::*;
    match predicate {
        LLVMIntEQ => a.equals(b),
        LLVMIntNE => !a.equals(b),
        LLVMIntULT => a.below(b),
        LLVMIntUGT => b.below(a),
        LLVMIntULE => !b.below(a),
        LLVMIntUGE => !a.below(b),
        LLVMIntSLT => a.less(b),
        LLVMIntSGT => b.less(a),
        LLVMIntSLE => !b.less(a),
        LLVMIntSGE => !a.less(b),
    }
}

fn compare_floats<'a>(predicate: LLVMRealPredicate, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    // The predicate's bits say whether it holds if equal, greater, less and unordered.
    let bits = predicate as u32;
    let is_unordered = bits & 8 != 0;
    let holds = match if is_unordered { !bits & 7 } else { bits } {
        0 => a.number(0u8, 1),
        1 => a.compare(FEq, b),
        2 => b.compare(FLt, a),
        3 => b.compare(FLe, a),
        4 => a.compare(FLt, b),
        5 => a.compare(FLe, b),
        6 => a.compare(FLt, b) | b.compare(FLt, a),
        _ => a.compare(FEq, a) & b.compare(FEq, b),
    };
    if is_unordered { !holds } else { holds }
}
