//! Native code through LLVM, for the emulator and the simulator. Each operator is lowered once, here.

mod engine;
mod float_mode;
mod operators;

pub use engine::{Code, compile};
pub use float_mode::{CAN_FLUSH_RESULTS, FloatMode};

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::IntType;
use inkwell::values::IntValue;
use sluice_ir::BigUint;

/// Inkwell's builder fails only when it is misused.
pub type Emitted<T> = Result<T, inkwell::builder::BuilderError>;

/// A module under construction.
pub struct Emitter<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub builder: Builder<'c>,
}

impl<'c> Emitter<'c> {
    pub fn int(&self, width: u32) -> IntType<'c> {
        self.context
            .custom_width_int_type(width.try_into().expect("values have bits"))
            .expect("LLVM has integers of this width")
    }

    pub fn number(&self, value: u64, width: u32) -> IntValue<'c> {
        self.int(width).const_int(value, false)
    }

    pub fn constant(&self, bits: &BigUint, width: u32) -> IntValue<'c> {
        let mut words = bits.to_u64_digits();
        words.resize(width.div_ceil(64) as usize, 0);
        self.int(width).const_int_arbitrary_precision(&words)
    }

    /// Truncated or extended.
    pub fn resize(&self, value: IntValue<'c>, width: u32, signed: bool) -> Emitted<IntValue<'c>> {
        self.builder.build_int_cast_sign_flag(value, self.int(width), signed, "")
    }
}
