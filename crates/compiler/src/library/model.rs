//! Decides how each function of a library is built, and reduces its C model to operators.

use crate::{Binary, Log, RtlFunction};
use sluice_frontend::rtl::{self, Binding};
use sluice_ir::rtl::{Control, Function, Module, Step};
use sluice_ir::{Attribute, Diagnostic, Kernel, Op, Operator, Pos, Space, Value};
use sluice_opt::Purpose;
use std::collections::HashMap;

const VERILOG: [&str; 4] = [".v", ".sv", ".vh", ".svh"];

pub fn control(kind: &str) -> Option<Control> {
    Some(match kind {
        "clock" => Control::Clock,
        "resetn" => Control::ResetLow,
        "ivalid" | "iready" => Control::High,
        "ovalid" | "oready" => Control::Unused,
        _ => return None,
    })
}

pub fn bindings(binary: &Binary, log: &mut Log) -> Option<Vec<Binding>> {
    let is_named = |function: &&RtlFunction| binary.sources().any(|source| source.contains(&function.name));
    binary.rtl.iter().filter(is_named).map(|function| binding(binary, function, log)).collect()
}

fn binding(binary: &Binary, function: &RtlFunction, log: &mut Log) -> Option<Binding> {
    let name = function.name.clone();
    if function.has_side_effects && !function.reaches_memory {
        let message = format!("`{name}` has side effects, which Sluice cannot build from an RTL library");
        let fix = "keep its state in the kernel, or put the module behind an `io` channel";
        return Some(Binding::Model { name, diagnostic: Diagnostic::error("library", Pos::default(), message, fix) });
    }
    let from_model = |reason: &str| {
        let message = format!("`{name}` is built from its C model and not its Verilog, because {reason}");
        let fix = "make it a function of values with a fixed latency, or accept the hardware of the C model";
        Some(Binding::Model {
            name: name.clone(),
            diagnostic: Diagnostic::warning("library", Pos::default(), message, fix),
        })
    };
    let module = match module(function) {
        Ok(module) => module,
        Err(reason) => return from_model(reason),
    };
    let kernel = rtl::model(&binary.models(), &name, &module, log)?;
    match flattened(kernel).and_then(|kernel| steps(&kernel, &module)) {
        Some(model) => Some(Binding::Verilog(Function { name, module, model }.intern())),
        None => from_model("that model has a loop or an array index that is not constant"),
    }
}

fn module(function: &RtlFunction) -> Result<Module, &'static str> {
    if function.reaches_memory {
        return Err("it reaches global memory");
    }
    if !function.files.iter().all(|(name, _)| VERILOG.iter().any(|extension| name.ends_with(extension))) {
        return Err("it needs files other than Verilog");
    }
    let controls = function.controls.iter().filter_map(|(port, kind)| Some((port.clone(), control(kind)?)));
    Ok(Module {
        name: function.module.clone(),
        latency: function.latency.ok_or("it can stall")?,
        inputs: Some(function.inputs.clone()).filter(|inputs| !inputs.is_empty()).ok_or("it has no input")?,
        output: function.output.clone().ok_or("it has no output")?,
        controls: controls.collect(),
        files: function.files.clone(),
    })
}

/// With every loop unrolled that can be.
fn flattened(mut kernel: Kernel) -> Option<Kernel> {
    for info in kernel.loops.values_mut() {
        let (numbers, texts, memories) = Default::default();
        info.pragmas.0 = vec![Attribute { name: "unroll".into(), numbers, texts, memories, pos: info.pos }];
    }
    sluice_opt::optimize_for(Purpose::Emulation, &kernel, &mut Vec::new()).ok()
}

/// `None` unless the kernel is only operators between its load and its store.
fn steps(kernel: &Kernel, module: &Module) -> Option<Vec<Step>> {
    let (mut steps, mut places) = (vec![Step::Operand], HashMap::<Value, usize>::new());
    for &value in &kernel.body {
        let inst = &kernel[value];
        let is_buffer =
            inst.access().is_some_and(|access| matches!(kernel.memories[access.memory].space, Space::Global { .. }));
        let is_whole = is_buffer && [0, 1].map(|arg| kernel.constant_u64(inst.args[arg])) == [Some(1), Some(0)];
        let step = match inst.op {
            Op::Const(ref bits) => Step::Const(bits.clone(), inst.width),
            Op::Pure(operator) => Step::Apply(
                operator,
                inst.args.iter().map(|arg| places.get(arg).copied()).collect::<Option<_>>()?,
                inst.width,
            ),
            Op::Load(_) if is_whole && inst.width > module.operand_width() => {
                Step::Apply(Operator::ZExt, vec![0], inst.width)
            }
            Op::Store(_) if is_whole => {
                steps.push(Step::Apply(Operator::Slice(0), vec![*places.get(&inst.args[2])?], module.output.1));
                return Some(steps);
            }
            Op::Declare(_) => continue,
            _ => return None,
        };
        places.insert(value, steps.len());
        steps.push(step);
    }
    None
}
