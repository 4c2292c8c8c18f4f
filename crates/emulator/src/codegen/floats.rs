//! Float operators in optimised code. Tests for NaNs and subnormals are kept off chains of arithmetic.

use super::{Generator, Held};
use cranelift_entity::SecondaryMap;
use inkwell::values::IntValue;
use sluice_ir::{Operator::*, *};
use sluice_jit::Emitted;

const SIGN: u64 = 1 << 31;

fn flushes(operator: Operator) -> bool {
    matches!(operator, FAddFlush | FMulFlush)
}

/// Whether the processor can flush a kernel's results: each other result that may be subnormal has a way round that.
pub fn suits_flushing_mode(kernel: &Kernel) -> bool {
    let floats = || {
        kernel.insts.values().filter_map(|inst| match inst.op {
            Op::Pure(operator) if operator.is_float() => Some((operator, kernel[inst.args[0]].width, inst.width)),
            _ => None,
        })
    };
    let is_safe = |(operator, from, width): (Operator, u32, u32)| match operator {
        FAdd | FMul | Fma | FMulAddFlush => false,
        FDiv => width == 32,
        _ => from != 16 && width != 16,
    };
    sluice_jit::CAN_FLUSH_RESULTS && floats().any(|(operator, ..)| flushes(operator)) && floats().all(is_safe)
}

/// A float and the sign that it is given.
fn with_sign(kernel: &Kernel, value: Value) -> Option<[Value; 2]> {
    let [magnitude, sign] = kernel.operands(value, Concat).filter(|[_, sign]| kernel[*sign].width == 1)?;
    let [float] = kernel.operands(magnitude, Slice(0))?;
    (kernel[float].width == kernel[value].width && matches!(kernel[value].width, 32 | 64)).then_some([float, sign])
}

/// The values that may be a subnormal `float`.
pub fn subnormals(kernel: &Kernel) -> SecondaryMap<Value, bool> {
    let (mut found, mut pending) = (SecondaryMap::new(), Vec::new());
    let mut heirs: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for (value, inst) in kernel.insts.iter().filter(|(_, inst)| inst.width == 32) {
        let is_subnormal = |bits: u64| f32::from_bits(bits as u32).is_subnormal();
        match (&inst.op, with_sign(kernel, value)) {
            (_, Some([float, _])) => heirs[float].push(value),
            (Op::Const(_), _) => pending.extend(kernel.constant_u64(value).is_some_and(is_subnormal).then_some(value)),
            (Op::Pure(FAddFlush | FMulFlush | FSqrt | SToF | UToF), _) => {}
            (Op::Pure(Select), _) => inst.args[1..].iter().for_each(|&arg| heirs[arg].push(value)),
            (Op::Carried | Op::Result(_), _) => inst.args.iter().for_each(|&arg| heirs[arg].push(value)),
            _ => pending.push(value),
        }
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut found[value], true) {
            pending.extend(&heirs[value]);
        }
    }
    found
}

pub fn may_be_float(kernel: &Kernel, value: Value) -> bool {
    match kernel[value].op {
        Op::Pure(operator) => operator.is_float() || operator == Select || with_sign(kernel, value).is_some(),
        ref other => matches!(other, Op::Carried | Op::Result(_)),
    }
}

impl<'c> Generator<'_, 'c> {
    /// An operator that gives a float.
    pub(super) fn float(&self, operator: Operator, inst: &Inst) -> Emitted<Held<'c>> {
        let emitter = self.emitter;
        let operand = |&arg: &Value| match (self.held(arg).loose, self.hidden_zero) {
            (bits, _) if !flushes(operator) || !self.subnormals[arg] => Ok(bits),
            (bits, Some(zero)) => emitter.float_operator(FAdd, &[bits, zero], 32),
            (bits, None) => emitter.flush(bits),
        };
        let args = inst.args.iter().map(operand).collect::<Emitted<Vec<_>>>()?;
        let loose = match (operator, self.hidden_zero) {
            (FAddFlush, Some(_)) => emitter.float_operator(FAdd, &args, 32)?,
            (FMulFlush, Some(_)) => emitter.float_operator(FMul, &args, 32)?,
            (FAddFlush | FMulFlush, None) => emitter.on_flushed(operator, &args)?,
            (FDiv, Some(_)) => {
                let [a, b] = [args[0], args[1]].map(|arg| emitter.float_operator(FConvert, &[arg], 64));
                self.narrow(emitter.float_operator(FDiv, &[a?, b?], 64)?)?
            }
            (FConvert, Some(_)) if inst.width == 32 => self.narrow(args[0])?,
            _ => emitter.float_operator(operator, &args, inst.width)?,
        };
        Ok(Held { bits: emitter.with_one_nan(loose)?, loose, shadow: None })
    }

    /// A `double` as a `float`, which may be subnormal though the processor flushes.
    fn narrow(&self, wide: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let emitter = self.emitter;
        let real = |value: f64| emitter.number(value.to_bits(), 64);
        let magnitude = self.apply(And, wide, emitter.number(u64::MAX >> 1, 64))?;
        let is_tiny = emitter.float_operator(FLt, &[magnitude, real(f32::MIN_POSITIVE.into())], 1)?;
        // The last place of this sum is that of a subnormal `float`.
        let tiny = emitter.float_operator(FAdd, &[magnitude, real(2f64.powi(52 - 149))], 64)?;
        let rounded = emitter.float_operator(FConvert, &[wide], 32)?;
        let signed =
            self.apply(Or, emitter.resize(tiny, 32, false)?, self.apply(And, rounded, emitter.number(SIGN, 32))?)?;
        emitter.select(is_tiny, signed, rounded)
    }

    /// For a value that only changes the sign of a float, the same done to that float's loose form.
    pub(super) fn loosely_signed(&self, value: Value) -> Emitted<Option<IntValue<'c>>> {
        let (kernel, emitter) = (self.kernel, self.emitter);
        let Some([float, sign]) = with_sign(kernel, value) else { return Ok(None) };
        let (Held { bits, loose, .. }, width) = (self.held(float), kernel[value].width);
        let is_own = |[bit]: [Value; 1]| kernel.operands(bit, Slice(width - 1)) == Some([float]);
        let signed = if bits == loose {
            return Ok(None);
        } else if kernel.operands(sign, Not).is_some_and(is_own) {
            self.apply(Xor, loose, emitter.number(1 << (width - 1), width))?
        } else {
            emitter.operator(Concat, &[emitter.resize(loose, width - 1, false)?, self.bits(sign)], width)?
        };
        Ok(Some(signed))
    }
}
