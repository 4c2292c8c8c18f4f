//! Turns a module into code in memory.
#![allow(unsafe_code)]

use crate::{Emitted, Emitter};
use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::execution_engine::ExecutionEngine;
use inkwell::llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMValueAsMetadata};
use inkwell::llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine};
use inkwell::values::{AsValueRef, InstructionValue, MetadataValue};
use std::sync::Once;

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

impl Emitter<'_> {
    /// Keeps the loop vectoriser off the loop that this branch closes.
    pub fn keep_scalar(&self, branch: InstructionValue) {
        let context = self.context;
        let done = [context.metadata_string("llvm.loop.isvectorized").into(), self.number(1, 32).into()];
        // Safety: all belongs to this context. A loop's node names itself, first through a stand-in that replacing frees.
        let node = unsafe {
            let stand_in = LLVMTemporaryMDNode(context.raw(), std::ptr::null_mut(), 0);
            let mut operands = [stand_in, LLVMValueAsMetadata(context.metadata_node(&done).as_value_ref())];
            let node = LLVMMDNodeInContext2(context.raw(), operands.as_mut_ptr(), operands.len());
            LLVMMetadataReplaceAllUsesWith(stand_in, node);
            MetadataValue::new(LLVMMetadataAsValue(context.raw(), node))
        };
        branch.set_metadata(node, context.get_kind_id("llvm.loop")).expect("it is a node");
    }

    /// Runs LLVM's usual passes, its vectorisers among them, on the finished module.
    pub fn optimize(&self) {
        let triple = TargetMachine::get_default_triple();
        let (cpu, features) = (TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features());
        let machine = Target::from_triple(&triple).ok().and_then(|target| {
            let (cpu, features, level) = (cpu.to_string(), features.to_string(), OptimizationLevel::Default);
            target.create_target_machine(&triple, &cpu, &features, level, RelocMode::Default, CodeModel::JITDefault)
        });
        let machine = machine.expect("LLVM supports this machine");
        self.module.set_triple(&triple);
        self.module.set_data_layout(&machine.get_target_data().get_data_layout());
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(true);
        options.set_loop_slp_vectorization(true);
        self.module.run_passes("default<O2>", &machine, options).expect("LLVM has this pipeline");
    }
}

/// Unoptimised code is ready several times sooner and runs several times slower.
pub fn compile(optimize: bool, emit: impl for<'c> FnOnce(&Emitter<'c>) -> Emitted<()>) -> Code {
    static TARGET: Once = Once::new();
    TARGET
        .call_once(|| Target::initialize_native(&InitializationConfig::default()).expect("LLVM supports this machine"));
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
