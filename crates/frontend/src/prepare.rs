//! Leaves each kernel as one function with scalars in SSA form, loops tested at the bottom, and reducible control flow.

use crate::cfg::Cfg;
use crate::dialect::{RECEIVE, SEND};
use crate::llvm::{Module, Val};
use rustc_hash::FxHashSet;
use sluice_ir::{Diagnostic, Sources};

pub fn inline_and_simplify(module: &Module, sources: &mut Sources) -> Result<(), Diagnostic> {
    let mut checked = FxHashSet::default();
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        refuse_recursion(&mut vec![kernel], &mut checked, sources)?;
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
        } else if ["barrier", RECEIVE, SEND].iter().any(|part| function.name().contains(part)) {
            function.set_attribute("noduplicate", true);
        }
    }
    module.run_passes("always-inline,globaldce,function(sroa)");
    // An uninitialised variable holds some value; LLVM would take its use as undefined behaviour.
    for instruction in module.functions().flat_map(Val::all_instructions) {
        for (index, _) in instruction.operands().enumerate().filter(|(_, operand)| operand.is_undefined()) {
            instruction.set_operand_to_zero(index as u32);
        }
    }
    module.run_passes("function(simplifycfg,loop(loop-rotate))");
    if module.functions().any(|function| function.is_kernel() && !Cfg::new(function).is_reducible) {
        module.run_passes("function(lower-switch,fix-irreducible)");
    }
    Ok(())
}

fn refuse_recursion<'m>(
    stack: &mut Vec<Val<'m>>,
    checked: &mut FxHashSet<Val<'m>>,
    sources: &mut Sources,
) -> Result<(), Diagnostic> {
    let caller = stack[stack.len() - 1];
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
        if !checked.contains(&callee) {
            stack.push(callee);
            refuse_recursion(stack, checked, sources)?;
            stack.pop();
        }
    }
    checked.insert(caller);
    Ok(())
}
