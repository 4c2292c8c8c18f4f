//! Checks the bounds of an innermost loop's strided accesses before it starts. A copy of the loop then runs without
//! checks, which lets LLVM vectorise it.

use super::Generator;
use inkwell::IntPredicate;
use inkwell::values::{IntValue, PointerValue};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};
use sluice_jit::Emitted;

/// Longer loops are not worth compiling twice.
const MAX_BODY: usize = 4000;

pub struct Stream<'c> {
    pub access: Value,
    pub start: PointerValue<'c>,
    /// Signed bytes, in 64 bits.
    pub stride: IntValue<'c>,
}

/// The low 32 bits of a value in the first iteration, and what each iteration adds to them.
type Line<'c> = [IntValue<'c>; 2];

impl<'c> Generator<'_, 'c> {
    /// With the streams comes whether all of them stay inside their memories.
    pub(super) fn streams(&self, id: LoopId) -> Emitted<Option<(IntValue<'c>, Vec<Stream<'c>>)>> {
        let (kernel, body) = (self.kernel, &self.kernel.loops[id].body);
        let is_innermost = body.iter().all(|&value| !matches!(kernel[value].op, Op::Loop(_)));
        let suits = self.style.optimize && is_innermost && body.len() <= MAX_BODY;
        let Some(repeats) = kernel.repeats(id).filter(|&repeats| suits && kernel[repeats].width <= 64) else {
            return Ok(None);
        };
        let repeats = self.emitter.resize(self.bits(repeats), 64, false)?;
        // With so few iterations, no product below can overflow.
        let mut stay_inside = self.apply(ULt, repeats, self.word(1 << 31))?;
        let (mut lines, mut streams) = (FxHashMap::default(), Vec::new());
        for &value in body {
            if let Some(line) = self.line(id, value, &lines)? {
                lines.insert(value, line);
            }
            let Some(access) = kernel[value].access().filter(|access| !access.ordered) else { continue };
            let Some([first, stride]) = self.operand(id, kernel[value].args[1], &lines)? else { continue };
            let [first, stride] = [self.emitter.resize(first, 64, false)?, self.emitter.resize(stride, 64, true)?];
            let (base, bytes) = self.memories[access.memory].expect("the frame has been read");
            let most = self.apply(Sub, bytes, self.word(kernel.access_bytes(value).into()))?;
            for offset in [first, self.apply(Add, first, self.apply(Mul, stride, repeats)?)?] {
                let is_below = self.emitter.builder.build_int_compare(IntPredicate::SLE, offset, most, "")?;
                let has_not_wrapped = self.apply(ULt, offset, self.word(1 << OFFSET_BITS))?;
                stay_inside = self.apply(And, stay_inside, self.apply(And, is_below, has_not_wrapped)?)?;
            }
            streams.push(Stream { access: value, start: self.advance(base, first)?, stride });
        }
        Ok((!streams.is_empty()).then_some((stay_inside, streams)))
    }

    fn operand(&self, id: LoopId, value: Value, lines: &FxHashMap<Value, Line<'c>>) -> Emitted<Option<Line<'c>>> {
        if self.kernel[value].scope == Some(id) {
            return Ok(lines.get(&value).copied());
        }
        Ok(Some([self.emitter.resize(self.bits(value), OFFSET_BITS, false)?, self.emitter.number(0, OFFSET_BITS)]))
    }

    fn line(&self, id: LoopId, value: Value, lines: &FxHashMap<Value, Line<'c>>) -> Emitted<Option<Line<'c>>> {
        let (kernel, inst) = (self.kernel, &self.kernel[value]);
        let is_fixed = |value: Value| kernel[value].scope != Some(id);
        let operand = |value: Value| self.operand(id, value, lines);
        // Narrower values wrap sooner than offsets do.
        if inst.width < OFFSET_BITS {
            return Ok(None);
        }
        Ok(match (&inst.op, &inst.args[..]) {
            (Op::Carried, &[initial, next]) => match kernel.operands(next, Add) {
                Some([base, step] | [step, base]) if base == value && is_fixed(step) => {
                    operand(initial)?.zip(operand(step)?).map(|(initial, step)| [initial[0], step[0]])
                }
                _ => None,
            },
            (Op::Pure(Slice(0) | ZExt | SExt), &[source]) => operand(source)?,
            (&Op::Pure(operator @ (Add | Sub)), &[a, b]) => match (operand(a)?, operand(b)?) {
                (Some(a), Some(b)) => Some([self.apply(operator, a[0], b[0])?, self.apply(operator, a[1], b[1])?]),
                _ => None,
            },
            (Op::Pure(Mul), &[moving, factor] | &[factor, moving]) if is_fixed(factor) => {
                let factor = self.emitter.resize(self.bits(factor), OFFSET_BITS, false)?;
                self.scaled(Mul, operand(moving)?, factor)?
            }
            (Op::Pure(Shl), &[moving, count]) if is_fixed(count) => {
                self.scaled(Shl, operand(moving)?, self.bits(count))?
            }
            _ => None,
        })
    }

    fn scaled(&self, operator: Operator, line: Option<Line<'c>>, by: IntValue<'c>) -> Emitted<Option<Line<'c>>> {
        line.map(|[first, step]| Ok([self.apply(operator, first, by)?, self.apply(operator, step, by)?])).transpose()
    }
}
