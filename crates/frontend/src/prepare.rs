//! Leaves each kernel as one function with scalars in SSA form, loops tested at the bottom, and reducible control flow.

use crate::annotation::remember_variables;
use crate::cfg::Cfg;
use crate::dialect::{COLLECTIVE_PREFIX, RECEIVE, SEND};
use crate::llvm::{Module, Opcode, Type, TypeKind, Val};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Diagnostic, Sources};

/// Instructions in one kernel with every call inlined, before any loop is unrolled.
const MAX_INLINED_SIZE: u64 = 2_000_000;

/// The kind of metadata that holds the source variable of an `alloca`.
pub const VARIABLE: &str = "sluice.variable";

/// The `alloca` that a debug record declares.
fn declared_by(record: Val<'_>) -> Option<Val<'_>> {
    let variable = record.calls("llvm.dbg.declare").then(|| record.operand(0).nodes())?.pop()??;
    (variable.opcode() == Some(Opcode::LLVMAlloca)).then_some(variable)
}

/// Whether other work-items or kernels meet this one at calls of the function, which therefore cannot be copied.
fn is_meeting_place(symbol: &str) -> bool {
    let is_collective = symbol.contains(COLLECTIVE_PREFIX) && !symbol.contains("async_");
    is_collective || ["barrier", "wait_group_events", RECEIVE, SEND].iter().any(|part| symbol.contains(part))
}

pub fn inline_and_simplify(module: &Module, sources: &mut Sources) -> Result<(), Diagnostic> {
    let mut sizes = FxHashMap::default();
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        if inlined_size(&mut vec![kernel], &mut sizes, sources)? > MAX_INLINED_SIZE {
            let message = format!("with its calls inlined, `{}` has over {MAX_INLINED_SIZE} operations", kernel.name());
            return Err(Diagnostic::error(
                "limit",
                kernel.pos(sources),
                message,
                "use loops in place of repeated calls",
            ));
        }
    }
    for function in module.functions() {
        // Clang marks every call convergent, which would stop loops from being rotated.
        function.set_attribute("convergent", false);
        for call in function.all_instructions().filter(|instruction| instruction.callee().is_some()) {
            ["convergent", "noinline"].iter().for_each(|name| call.set_attribute(name, false));
        }
        if function.is_defined() {
            ["noinline", "optnone"].iter().for_each(|name| function.set_attribute(name, false));
            function.set_attribute("alwaysinline", true);
            if !function.is_kernel() {
                function.make_internal();
            }
        } else if is_meeting_place(&function.name()) {
            function.set_attribute("noduplicate", true);
        } else if function.touches_no_memory() {
            function.set_attribute("speculatable", true);
        }
    }
    module.run_passes("always-inline,globaldce");
    module.functions().filter(|function| function.is_kernel()).for_each(remember_variables);
    module.run_passes("function(sroa)");
    // An uninitialised variable holds some value; LLVM would take its use as undefined behaviour.
    for instruction in module.functions().flat_map(Val::all_instructions) {
        for (index, _) in instruction.operands().enumerate().filter(|(_, operand)| operand.is_undefined()) {
            instruction.set_operand_to_zero(index as u32);
        }
    }
    // Passes drop and move debug records, but not calls.
    let records: Vec<_> = module.functions().flat_map(Val::all_instructions).collect();
    for (record, variable) in records.into_iter().filter_map(|record| Some((record, declared_by(record)?))) {
        variable.set_metadata(VARIABLE, record.operand(1));
        record.precede_with_call(module, c"sluice.declare", variable);
    }
    // Joining the parts of `a && b` lets a loop's whole test move to its bottom. Hardware computes both anyway.
    module.run_passes("function(simplifycfg<bonus-inst-threshold=12>,loop(loop-rotate))");
    if module.functions().any(|function| function.is_kernel() && !Cfg::new(function).is_reducible) {
        module.run_passes("function(lower-switch,fix-irreducible)");
    }
    Ok(())
}

/// Pointers are left alone, since their memories must be known. So are scalars where a channel's index may need them.
pub fn keep_unset_variables(module: &Module) {
    module.run_passes("no-op-module");
    let has_channels = module.functions().any(|function| [RECEIVE, SEND].contains(&&function.name()[..]));
    for block in module.functions().flat_map(Val::blocks).collect::<Vec<_>>() {
        let written = |instruction: Val<'_>| match instruction.opcode() {
            Some(Opcode::LLVMStore) => Some(instruction.operand(1).name()),
            _ => instruction.calls("llvm.mem").then(|| instruction.operand(0).name()),
        };
        let set: FxHashSet<_> = block.instructions().filter_map(written).collect();
        for record in block.instructions() {
            let Some(variable) = declared_by(record).filter(|variable| !set.contains(&variable.name())) else {
                continue;
            };
            let ty = variable.pointee_type();
            if !ty.holds(Type::is_handle) && (!has_channels || ty.kind() == TypeKind::LLVMArrayTypeKind) {
                record.precede_with_call(module, c"sluice.keep", variable);
            }
        }
    }
}

/// Of the last function on the stack. Recursion is an error.
fn inlined_size<'m>(
    stack: &mut Vec<Val<'m>>,
    sizes: &mut FxHashMap<Val<'m>, u64>,
    sources: &mut Sources,
) -> Result<u64, Diagnostic> {
    let caller = stack[stack.len() - 1];
    if let Some(&size) = sizes.get(&caller) {
        return Ok(size);
    }
    let mut size = caller.all_instructions().count() as u64;
    for (call, callee) in caller.all_instructions().filter_map(|call| Some((call, call.callee()?))) {
        if !callee.is_function() {
            let fix = "call each function by name, choosing with `if` or `switch`";
            return Err(Diagnostic::error(
                "function-pointer",
                call.pos(sources),
                "hardware cannot call through a pointer",
                fix,
            ));
        }
        if let Some(start) = stack.iter().position(|&function| function == callee) {
            let cycle: Vec<_> = stack[start..].iter().chain([&callee]).map(|function| function.name()).collect();
            let message = format!("recursion cannot be built as hardware: {}", cycle.join(" calls "));
            return Err(Diagnostic::error(
                "recursion",
                call.pos(sources),
                message,
                "use a loop, with an array as its stack",
            ));
        }
        stack.push(callee);
        size = size.saturating_add(inlined_size(stack, sizes, sources)?);
        stack.pop();
    }
    sizes.insert(caller, size);
    Ok(size)
}
