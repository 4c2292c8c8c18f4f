//! Turns a module into code in memory.
#![allow(unsafe_code)]

use crate::{Emitted, Emitter};
use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::execution_engine::ExecutionEngine;
use inkwell::targets::{InitializationConfig, Target, TargetMachine};

/// Compiled functions, which stay valid for as long as this does.
pub struct Code {
    // Dropped before the context that it borrows.
    engine: ExecutionEngine<'static>,
    _context: Box<Context>,
}

// Safety: the engine and its context are used by one thread at a time, and nothing else refers to either.
unsafe impl Send for Code {}

impl Code {
    pub fn address(&self, function: &str) -> usize {
        self.engine.get_function_address(function).expect("the function was emitted")
    }
}

/// Unoptimised code is ready several times sooner and runs several times slower.
pub fn compile(optimize: bool, emit: impl for<'c> FnOnce(&Emitter<'c>) -> Emitted<()>) -> Code {
    Target::initialize_native(&InitializationConfig::default()).expect("LLVM supports this machine");
    let owner = Box::new(Context::create());
    // Safety: the box does not move its contents, and `Code` keeps it until the engine is gone.
    let context: &'static Context = unsafe { &*std::ptr::from_ref(&*owner) };
    let emitter = Emitter { context, module: context.create_module("sluice"), builder: context.create_builder() };
    emit(&emitter).expect("the builder is used rightly");
    let host = [
        ("target-cpu", TargetMachine::get_host_cpu_name()),
        ("target-features", TargetMachine::get_host_cpu_features()),
    ];
    for function in emitter.module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        host.iter().for_each(|(key, value)| {
            function.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, &value.to_string()))
        });
    }
    debug_assert_eq!(emitter.module.verify().map_err(|error| error.to_string()), Ok(()));
    let level = if optimize { OptimizationLevel::Less } else { OptimizationLevel::None };
    let engine = emitter.module.create_jit_execution_engine(level).expect("LLVM has a JIT for this machine");
    drop(emitter);
    Code { engine, _context: owner }
}
