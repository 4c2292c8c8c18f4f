//! The IR's operators in LLVM's terms. LLVM leaves corner cases undefined that the IR defines, so each is guarded.

use crate::{Emitted, Emitter};
use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{BasicTypeEnum, FloatType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FloatValue, FunctionValue, IntValue};
use inkwell::{AddressSpace, FloatPredicate, IntPredicate};
use sluice_ir::{FloatFormat, Operator, Operator::*};

const FLOAT_OPERATORS: [Operator; 13] = [FAdd, FMul, FDiv, FSqrt, Fma, FEq, FLt, FLe, FConvert, SToF, UToF, FToS, FToU];

/// Serves `half`, which most processors lack.
extern "C" fn evaluate_float(operator: u64, from: u64, width: u64, a: u64, b: u64, c: u64) -> u64 {
    FLOAT_OPERATORS[operator as usize].evaluate_float([a, b, c], from as u32, width as u32)
}

fn width_of(value: IntValue) -> u32 {
    value.get_type().get_bit_width()
}

impl<'c> Emitter<'c> {
    pub fn operator(&self, operator: Operator, args: &[IntValue<'c>], width: u32) -> Emitted<IntValue<'c>> {
        let (builder, a) = (&self.builder, args[0]);
        match operator {
            Add => builder.build_int_add(a, args[1], ""),
            Sub => builder.build_int_sub(a, args[1], ""),
            Mul | SMul => builder.build_int_mul(
                self.resize(a, width, operator == SMul)?,
                self.resize(args[1], width, operator == SMul)?,
                "",
            ),
            UDiv | URem | SDiv | SRem => self.divide(operator, a, args[1]),
            And => builder.build_and(a, args[1], ""),
            Or => builder.build_or(a, args[1], ""),
            Xor => builder.build_xor(a, args[1], ""),
            Not => builder.build_not(a, ""),
            Shl | LShr | AShr => self.shift(operator, a, args[1]),
            Eq => builder.build_int_compare(IntPredicate::EQ, a, args[1], ""),
            ULt => builder.build_int_compare(IntPredicate::ULT, a, args[1], ""),
            SLt => builder.build_int_compare(IntPredicate::SLT, a, args[1], ""),
            Select => self.select(a, args[1], args[2]),
            Slice(0) | ZExt | SExt => self.resize(a, width, operator == SExt),
            Slice(low) => self.resize(
                builder.build_right_shift(a, self.number(low.into(), width_of(a)), false, "")?,
                width,
                false,
            ),
            Concat if args.len() == 1 => Ok(a),
            Concat => {
                // Halving keeps most of the work in machine words.
                let (low, high) = args.split_at(args.len() / 2);
                let low_width = low.iter().map(|&part| width_of(part)).sum();
                let high = self.resize(self.operator(Concat, high, width - low_width)?, width, false)?;
                let low = self.resize(self.operator(Concat, low, low_width)?, width, false)?;
                builder.build_or(low, builder.build_left_shift(high, self.number(low_width.into(), width), "")?, "")
            }
            LeadingZeros => Ok(self
                .intrinsic("llvm.ctlz", &[a.get_type().into()], &[a.into(), self.number(0, 1).into()])?
                .into_int_value()),
            Rtl(id) => id.get().compute(
                a,
                |bits, width| self.constant(bits, width),
                |operator, args, width| {
                    self.operator(operator, &args.iter().map(|&(arg, _)| arg).collect::<Vec<_>>(), width)
                },
            ),
            CountOnes => Ok(self.intrinsic("llvm.ctpop", &[a.get_type().into()], &[a.into()])?.into_int_value()),
            FEq | FLt | FLe | FToS | FToU => self.float_operator(operator, args, width),
            _ => self.with_one_nan(self.float_operator(operator, args, width)?),
        }
    }

    /// A float, with any NaN replaced by the IR's.
    pub fn with_one_nan(&self, bits: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let width = width_of(bits);
        if width == 16 {
            return Ok(bits);
        }
        let real = self.builder.build_bit_cast(bits, self.float_type(width), "")?.into_float_value();
        let is_nan = self.builder.build_float_compare(FloatPredicate::UNO, real, real, "")?;
        self.select(is_nan, self.number(FloatFormat::of_width(width).nan(), width), bits)
    }

    pub fn select(
        &self,
        condition: IntValue<'c>,
        if_set: IntValue<'c>,
        if_clear: IntValue<'c>,
    ) -> Emitted<IntValue<'c>> {
        Ok(self.builder.build_select(condition, if_set, if_clear, "")?.into_int_value())
    }

    pub fn intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        args: &[BasicMetadataValueEnum<'c>],
    ) -> Emitted<BasicValueEnum<'c>> {
        let function = Intrinsic::find(name)
            .and_then(|intrinsic| intrinsic.get_declaration(&self.module, types))
            .expect("LLVM has this intrinsic");
        Ok(self.builder.build_call(function, args, "")?.try_as_basic_value().unwrap_basic())
    }

    /// Calls an `extern "C"` function of this process that takes and gives 64-bit integers.
    pub fn call_host(&self, address: usize, args: &[IntValue<'c>]) -> Emitted<IntValue<'c>> {
        let args = args.iter().map(|&arg| Ok(self.resize(arg, 64, false)?.into())).collect::<Emitted<Vec<_>>>()?;
        let signature = self.int(64).fn_type(&vec![self.int(64).into(); args.len()], false);
        let function = self.number(address as u64, 64).const_to_pointer(self.context.ptr_type(AddressSpace::default()));
        Ok(self
            .builder
            .build_indirect_call(signature, function, &args, "")?
            .try_as_basic_value()
            .unwrap_basic()
            .into_int_value())
    }

    fn divide(&self, operator: Operator, a: IntValue<'c>, b: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let (builder, ty) = (&self.builder, a.get_type());
        if matches!(operator, SDiv | SRem) {
            let is_negative = |x| builder.build_int_compare(IntPredicate::SLT, x, ty.const_zero(), "");
            let negate_if = |x, condition| self.select(condition, builder.build_int_neg(x, "")?, x);
            let (a_sign, b_sign) = (is_negative(a)?, is_negative(b)?);
            let magnitude =
                self.divide(if operator == SDiv { UDiv } else { URem }, negate_if(a, a_sign)?, negate_if(b, b_sign)?)?;
            return negate_if(
                magnitude,
                if operator == SDiv { builder.build_xor(a_sign, b_sign, "")? } else { a_sign },
            );
        }
        let is_zero = builder.build_int_compare(IntPredicate::EQ, b, ty.const_zero(), "")?;
        let divisor = self.select(is_zero, ty.const_int(1, false), b)?;
        match operator {
            UDiv => self.select(is_zero, ty.const_all_ones(), builder.build_int_unsigned_div(a, divisor, "")?),
            _ => self.select(is_zero, a, builder.build_int_unsigned_rem(a, divisor, "")?),
        }
    }

    fn shift(&self, operator: Operator, a: IntValue<'c>, count: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let (builder, width, compared) = (&self.builder, width_of(a), width_of(count).max(32));
        let by = |count| {
            if operator == Shl {
                builder.build_left_shift(a, count, "")
            } else {
                builder.build_right_shift(a, count, operator == AShr, "")
            }
        };
        let is_near = builder.build_int_compare(
            IntPredicate::ULT,
            self.resize(count, compared, false)?,
            self.number(width.into(), compared),
            "",
        )?;
        if is_near.get_zero_extended_constant() == Some(1) {
            return by(self.resize(count, width, false)?);
        }
        let far =
            if operator == AShr { by(self.number(u64::from(width) - 1, width))? } else { a.get_type().const_zero() };
        self.select(is_near, by(self.resize(count, width, false)?)?, far)
    }

    fn float_type(&self, width: u32) -> FloatType<'c> {
        if width == 32 { self.context.f32_type() } else { self.context.f64_type() }
    }

    /// A condition that is seldom set.
    pub fn unlikely(&self, condition: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let expected = [condition.into(), self.number(0, 1).into()];
        Ok(self.intrinsic("llvm.expect", &[condition.get_type().into()], &expected)?.into_int_value())
    }

    /// A float, or a zero of its sign if it is subnormal.
    pub fn flush(&self, bits: IntValue<'c>) -> Emitted<IntValue<'c>> {
        let (builder, width) = (&self.builder, width_of(bits));
        let number = |value: u64| self.number(value, width);
        // Zero is left out, so that a branch can keep this off a chain of float operators.
        let below = builder.build_int_sub(builder.build_left_shift(bits, number(1), "")?, number(1), "")?;
        let limit = number((2 << FloatFormat::of_width(width).fraction) - 1);
        let is_subnormal = self.unlikely(builder.build_int_compare(IntPredicate::ULT, below, limit, "")?)?;
        self.select(is_subnormal, builder.build_and(bits, number(1 << (width - 1)), "")?, bits)
    }

    /// An operator that flushes, on operands that have been flushed already.
    pub fn on_flushed(&self, operator: Operator, args: &[IntValue<'c>]) -> Emitted<IntValue<'c>> {
        let width = width_of(args[0]);
        match operator {
            FAddFlush => self.flush(self.float_operator(FAdd, args, width)?),
            FMulFlush => {
                // Twice the product still has all its digits where the product is just below the least normal.
                let doubled = self.float_operator(FAdd, &[args[0]; 2], width)?;
                let doubled = self.float_operator(FMul, &[doubled, args[1]], width)?;
                let magnitude = self.builder.build_left_shift(doubled, self.number(1, width), "")?;
                let limit = self.number(4 << FloatFormat::of_width(width).fraction, width);
                let is_tiny = self.operator(ULt, &[magnitude, limit], 1)?;
                let zero = self.operator(And, &[doubled, self.number(1 << (width - 1), width)], width)?;
                self.select(is_tiny, zero, self.float_operator(FMul, args, width)?)
            }
            _ => self.on_flushed(FAddFlush, &[self.on_flushed(FMulFlush, &args[..2])?, args[2]]),
        }
    }

    /// Marks a function that will run under [`crate::FloatMode::flushing_results`]. Gives a negative zero that LLVM cannot
    /// fold away.
    pub fn assume_flushed_results(&self, function: FunctionValue<'c>) -> Emitted<IntValue<'c>> {
        let mode = self.context.create_string_attribute("denormal-fp-math-f32", "preserve-sign,ieee");
        function.add_attribute(AttributeLoc::Function, mode);
        let zero = self.module.add_global(self.int(32), None, "hidden_zero");
        zero.set_initializer(&self.number(1 << 31, 32));
        zero.set_externally_initialized(true);
        Ok(self.builder.build_load(self.int(32), zero.as_pointer_value(), "")?.into_int_value())
    }

    /// Where the result is a NaN, it is whichever the processor gives.
    pub fn float_operator(&self, operator: Operator, args: &[IntValue<'c>], width: u32) -> Emitted<IntValue<'c>> {
        if operator.unflushed().is_some() || operator == FMulAddFlush {
            let args = args.iter().map(|&arg| self.flush(arg)).collect::<Emitted<Vec<_>>>()?;
            return self.on_flushed(operator, &args);
        }
        let (builder, from) = (&self.builder, width_of(args[0]));
        if from == 16 && !matches!(operator, SToF | UToF) || width == 16 && !matches!(operator, FToS | FToU) {
            let code = FLOAT_OPERATORS.iter().position(|&known| known == operator).expect("it is a float operator");
            let mut operands = [code as u64, from.into(), width.into(), 0, 0, 0].map(|value| self.number(value, 64));
            operands[3..3 + args.len()].copy_from_slice(args);
            return self.resize(self.call_host(evaluate_float as *const () as usize, &operands)?, width, false);
        }
        let real = |index: usize| {
            builder.build_bit_cast(args[index], self.float_type(from), "").map(BasicValueEnum::into_float_value)
        };
        let compare = |predicate| builder.build_float_compare(predicate, real(0)?, real(1)?, "");
        let call = |name: &str| -> Emitted<FloatValue> {
            let operands = (0..args.len()).map(|index| Ok(real(index)?.into())).collect::<Emitted<Vec<_>>>()?;
            Ok(self.intrinsic(name, &[self.float_type(from).into()], &operands)?.into_float_value())
        };
        let result = match operator {
            FEq => return compare(FloatPredicate::OEQ),
            FLt => return compare(FloatPredicate::OLT),
            FLe => return compare(FloatPredicate::OLE),
            FToS | FToU => {
                let name = if operator == FToS { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
                return Ok(self
                    .intrinsic(name, &[self.int(width).into(), self.float_type(from).into()], &[real(0)?.into()])?
                    .into_int_value());
            }
            FAdd => builder.build_float_add(real(0)?, real(1)?, "")?,
            FMul => builder.build_float_mul(real(0)?, real(1)?, "")?,
            FDiv => builder.build_float_div(real(0)?, real(1)?, "")?,
            FSqrt => call("llvm.sqrt")?,
            Fma => call("llvm.fma")?,
            SToF => builder.build_signed_int_to_float(args[0], self.float_type(width), "")?,
            UToF => builder.build_unsigned_int_to_float(args[0], self.float_type(width), "")?,
            _ => builder.build_float_cast(real(0)?, self.float_type(width), "")?,
        };
        Ok(builder.build_bit_cast(result, self.int(width), "")?.into_int_value())
    }
}
