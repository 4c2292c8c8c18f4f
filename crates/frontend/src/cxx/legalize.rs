//! Brings code that was compiled as for the host into the form that the translator reads, or says why it cannot be.

use super::entry::{Entry, identifier};
use super::marker::{self, IDLE, PROPERTY};
use super::state::is_device_global;
use crate::dialect::{RECEIVE, SEND};
use crate::llvm::{Module, Opcode, Type, Val};
use crate::{Log, annotation};
use rustc_hash::FxHashSet;
use sluice_ir::{Diagnostic, Sources};

/// The functions of C's library that OpenCL has under the same name.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
    fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow \
    remainder rint round sin sinh sqrt tan tanh tgamma trunc";

/// Called by each `task_sequence` with its channel.
const SOLE_USER: &str = "sluice.keep.sole_user";

const CALLED_FROM: &str = "it is called from here";

/// Gives library functions the names of OpenCL's built-ins, and all else the names that the user wrote.
pub fn rename(module: &Module, sources: &mut Sources) {
    module.run_passes("function(lower-constant-intrinsics)");
    for function in module.functions() {
        let symbol = function.name();
        let name = match symbol.strip_prefix("llvm.") {
            _ if function.is_defined() => function.source_name(),
            Some(intrinsic) if intrinsic.contains(".annotation") => Some(format!("sluice.{intrinsic}")),
            Some(intrinsic) => intrinsic.split_once('.').and_then(|(name, ty)| {
                let name = name.replace("minnum", "fmin").replace("maxnum", "fmax");
                builtin(&name, ty.starts_with("f32"))
            }),
            None => builtin(&symbol, false).or_else(|| builtin(symbol.strip_suffix('f')?, true)),
        };
        name.inspect(|name| function.rename(name));
    }
    for global in module.globals() {
        let attributes = annotation::of_global(module, global, sources);
        let channel = attributes.get("channel").and_then(|marker| Some(identifier(marker.texts.first()?)));
        channel.or_else(|| global.source_name()).inspect(|name| global.rename(name));
    }
}

fn builtin(name: &str, is_float: bool) -> Option<String> {
    let element = if is_float { 'f' } else { 'd' };
    MATH.split_whitespace().any(|known| known == name).then(|| format!("_Z{}{name}{element}", name.len()))
}

/// Refuses recursion and calls through pointers, while the calls that lead to them can still be seen.
pub fn before_inlining(module: &Module, libraries: &FxHashSet<u32>, sources: &mut Sources) -> Result<(), Diagnostic> {
    let (mut chain, mut seen) = (Vec::new(), FxHashSet::default());
    if !module.functions().filter(|it| it.is_kernel()).any(|kernel| has_bad_call(kernel, &mut chain, &mut seen)) {
        return Ok(());
    }
    let places = chain.iter().rev().map(|call| call.pos(sources));
    let mut places = places.filter(|pos| pos.is_known() && !libraries.contains(&pos.file));
    let (pos, callee) = (places.next().unwrap_or_default(), chain.last().and_then(|call| call.callee()));
    let error = match callee.filter(|callee| callee.is_function()) {
        Some(callee) => {
            let message = format!(
                "recursion cannot be built as hardware: this call leads back to `{}`",
                callee.source_name().unwrap_or_default()
            );
            Diagnostic::error("recursion", pos, message, "use a loop with an array as its stack, or a template")
        }
        None => {
            let message = "a kernel cannot call a virtual function, or any other through a pointer";
            Diagnostic::error(
                "function-pointer",
                pos,
                message,
                "call each function by name, or pass it as a template argument",
            )
        }
    };
    Err(places.fold(error, |error, pos| error.with_note(pos, CALLED_FROM)))
}

/// If there is one, `chain` is left with the calls that lead to it.
fn has_bad_call<'m>(function: Val<'m>, chain: &mut Vec<Val<'m>>, seen: &mut FxHashSet<Val<'m>>) -> bool {
    for (call, callee) in function.all_instructions().filter_map(|call| Some((call, call.callee()?))) {
        chain.push(call);
        let repeats = chain.iter().any(|earlier| earlier.function() == Some(callee));
        if !callee.is_function() || repeats || seen.insert(callee) && has_bad_call(callee, chain, seen) {
            return true;
        }
        chain.pop();
    }
    false
}

/// Adds the properties that the headers state by calls to the entry's attributes, and warns once of each idle one.
pub fn take_properties(kernel: Val, entry: &mut Entry, libraries: &FxHashSet<u32>, log: &mut Log) {
    let calls: Vec<_> = kernel.all_instructions().filter(|call| call.calls(PROPERTY) || call.calls(IDLE)).collect();
    for call in calls {
        let pos = Some(call.pos(&mut log.sources)).filter(|pos| pos.is_known() && !libraries.contains(&pos.file));
        let (name, pos) = (call.operand(0).as_string().unwrap_or_default(), pos.unwrap_or(entry.pos));
        if call.calls(PROPERTY) {
            entry.attributes.0.push(marker::attribute(&name, Vec::from_iter(call.operand(1).as_integer()), pos));
        } else {
            let message =
                format!("`{name}` has no effect, because {}", call.operand(1).as_string().unwrap_or_default());
            if log.diagnostics.iter().all(|earlier| earlier.message != message) {
                log.report(Diagnostic::warning("no-effect", pos, message, "remove it"));
            }
        }
        call.erase();
    }
}

/// `libraries` are the files whose lines are not the user's.
pub fn after_inlining(module: &Module, libraries: &FxHashSet<u32>, sources: &mut Sources) -> Result<(), Diagnostic> {
    let instructions = || module.functions().filter(|it| it.is_kernel()).flat_map(Val::all_instructions);
    module.run_passes("function(sroa)");
    // A closure that holds an array stays in memory, and would hide which buffer each of its pointers is into.
    if instructions().any(loads_pointer) {
        module.run_passes("function(gvn<no-pre;no-load-pre>,sroa)");
    }
    let mut tasks = FxHashSet::default();
    for instruction in instructions().collect::<Vec<_>>() {
        let mut is_users =
            |location: &Val| location.metadata_pos(sources).is_some_and(|pos| !libraries.contains(&pos.file));
        let locations = instruction.locations();
        let users: Vec<_> = locations.iter().copied().filter(|location| is_users(location)).collect();
        if users.first() != locations.first() && instruction.calls("llvm.dbg.") {
            instruction.erase();
            continue;
        }
        users.first().inspect(|&&location| instruction.set_location(location));
        let is_repeated = instruction.calls(SOLE_USER) && !tasks.insert(instruction.operand(0));
        let repeated =
            || ("a function can have only one `task_sequence`".into(), "make it a template, with an instance for each");
        if let Some((message, fix)) = fault(instruction).or_else(|| is_repeated.then(repeated)) {
            let error = Diagnostic::error("unsupported", instruction.pos(sources), message, fix);
            let callers = users.iter().skip(1).filter_map(|location| location.metadata_pos(sources));
            return Err(callers.fold(error, |error, pos| error.with_note(pos, CALLED_FROM)));
        }
    }
    Ok(())
}

fn loads_pointer(instruction: Val) -> bool {
    instruction.opcode() == Some(Opcode::LLVMLoad) && instruction.ty().holds(Type::is_pointer)
}

/// Whether a pointer can be into a buffer, where a stored pointer would be an address of the host's.
fn is_into_buffer(pointer: Val) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::LLVMAlloca) => {}
            Some(Opcode::LLVMLoad | Opcode::LLVMIntToPtr) => return true,
            Some(Opcode::LLVMCall) => pending.push(value.operand(0)),
            Some(_) => pending.extend(value.operands().filter(|operand| operand.ty().is_pointer())),
            None if value.is_global_variable() && !is_device_global(value) || value.is_null() => {}
            None => return true,
        }
    }
    false
}

fn fault(instruction: Val) -> Option<(String, &'static str)> {
    let stores_pointer =
        instruction.opcode() == Some(Opcode::LLVMStore) && instruction.operand(0).ty().holds(Type::is_pointer);
    if loads_pointer(instruction) && is_into_buffer(instruction.operand(0))
        || stores_pointer && is_into_buffer(instruction.operand(1))
    {
        let fix = "capture each pointer by value; a capture by reference, or of `this`, points into the host's memory";
        return Some(("a kernel cannot keep or find a pointer in global memory".into(), fix));
    }
    let name = instruction.callee()?.name();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let (what, fix) = match &name[..] {
        RECEIVE if instruction.ty().holds(Type::is_pointer) => ("take a pointer from a pipe", "send an index"),
        SEND if instruction.operand(2).ty().holds(Type::is_pointer) => ("put a pointer in a pipe", "send an index"),
        "malloc" | "calloc" | "realloc" | "free" => ("allocate or free memory", "use an array of constant size"),
        _ if starts(&["_Znw", "_Zna", "_Zdl", "_Zda"]) => ("allocate or free memory", "use an array of constant size"),
        _ if starts(&["__cxa_allocate_exception", "__cxa_throw", "__cxa_rethrow"]) || name.contains("__throw_") => {
            ("throw an exception", "give the host a flag in a buffer")
        }
        "__assert_fail" => ("call `assert`", "define NDEBUG, or give the host a flag in a buffer"),
        _ if starts(&["_ZNSo", "_ZSt16__ostream_insert"]) => ("write to a stream", "use `printf`"),
        _ => return None,
    };
    Some((format!("a kernel cannot {what}"), fix))
}
