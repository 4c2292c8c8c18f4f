//! The functions of an RTL library: their C models as kernels, and their calls as operators.
//!
//! Both are done by adding LLVM assembly that moves each argument through memory, which turns any type into bits.

use crate::{Log, assemble, llvm, translate_assembly};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::targets::TargetData;
use inkwell::types::{AnyType, AnyTypeEnum};
use sluice_ir::rtl::{FunctionId, Module};
use sluice_ir::{Diagnostic, Kernel, Pos};
use std::fmt::Write;

/// What becomes of the calls of a library's function.
pub enum Binding {
    Verilog(FunctionId),
    /// They stay calls of the C model, and each gets this warning or error.
    Model {
        name: String,
        diagnostic: Diagnostic,
    },
}

/// An argument or result, in LLVM's spelling.
struct Passed {
    ty: String,
    /// A struct goes through a pointer.
    is_indirect: bool,
    /// The widths that its port may have: that of its bytes, and that of an integer of any precision.
    widths: [u32; 2],
}

struct Prototype {
    params: Vec<Passed>,
    result: Option<Passed>,
}

impl Prototype {
    /// `None` if the function is not defined.
    fn read(assembly: &str, name: &str) -> Option<Self> {
        let context = Context::create();
        let buffer = MemoryBuffer::create_from_memory_range_copy(assembly.as_bytes(), "");
        let module = context.create_module_from_ir(buffer).expect("LLVM reads clang's output");
        let function = module.get_function(name).filter(|function| function.count_basic_blocks() > 0)?;
        let layout = TargetData::create(&module.get_data_layout().as_str().to_string_lossy());
        let passed = |ty: AnyTypeEnum, is_indirect| {
            let bits = if ty.is_pointer_type() { 0 } else { 8 * layout.get_abi_size(&ty) as u32 };
            let precision = if ty.is_int_type() { ty.into_int_type().get_bit_width() } else { bits };
            // A named struct prints as its definition.
            let text = ty.print_to_string().to_string();
            Passed { ty: text.split(" = ").next().unwrap_or_default().into(), is_indirect, widths: [bits, precision] }
        };
        let pointee = |index, kind| {
            let attribute =
                function.get_enum_attribute(AttributeLoc::Param(index), Attribute::get_named_enum_kind_id(kind));
            attribute.map(|attribute| passed(attribute.get_type_value(), true))
        };
        let direct = function.get_type().get_return_type().map(|ty| passed(ty.as_any_type_enum(), false));
        let params = function.get_param_iter().zip(0..).filter(|&(_, index)| pointee(index, "sret").is_none());
        let param = |(value, index): (inkwell::values::BasicValueEnum, u32)| {
            pointee(index, "byval").unwrap_or_else(|| passed(value.get_type().as_any_type_enum(), false))
        };
        Some(Self { params: params.map(param).collect(), result: direct.or_else(|| pointee(0, "sret")) })
    }

    /// Checks it against the manifest, and gives the result.
    fn matching(&self, name: &str, module: &Module) -> Result<&Passed, String> {
        let result = self.result.as_ref().ok_or(format!("`{name}` returns nothing, but its manifest has an OUTPUT"))?;
        if self.params.len() != module.inputs.len() {
            let (params, ports) = (self.params.len(), module.inputs.len());
            return Err(format!("`{name}` has {params} parameters, but its manifest has {ports} of INPUT"));
        }
        let mut pairs = self.params.iter().zip(&module.inputs).chain([(result, &module.output)]);
        match pairs.find(|(passed, (_, width))| !passed.widths.contains(width)) {
            Some((Passed { widths: [bits, _], .. }, (port, width))) => {
                Err(format!("port `{port}` of `{name}` has {width} bits, but its type in the C model has {bits}"))
            }
            None => Ok(result),
        }
    }
}

fn mismatch(message: String) -> Diagnostic {
    Diagnostic::error("library", Pos::default(), message, "make the manifest, the C model and the Verilog agree")
}

/// The function as a kernel that loads its operand from its first buffer, and stores its result to the second.
pub fn model(units: &[&str], name: &str, module: &Module, log: &mut Log) -> Option<Kernel> {
    const KERNEL: &str = "void sluice_invoke(__global char *, __global char *);
        __kernel void sluice_model(__global char *restrict in, __global char *restrict out) { sluice_invoke(in, out); }";
    let assembly = assemble(&[units, &[KERNEL]].concat(), &[], log)?;
    let prototype = Prototype::read(&assembly, name).ok_or(format!("the C model does not define `{name}`"));
    let invoke = log.check(prototype.and_then(|prototype| invocation(name, &prototype, module)).map_err(mismatch))?;
    let is_declaration = |line: &str| line.starts_with("declare ") && line.contains(" @sluice_invoke(");
    let lines: Vec<_> = assembly.lines().filter(|line| !is_declaration(line)).chain([&*invoke]).collect();
    let program = translate_assembly(&lines.join("\n"), false, log)?;
    program.kernels.into_iter().find(|kernel| kernel.signature.name == "sluice_model")
}

fn invocation(name: &str, prototype: &Prototype, module: &Module) -> Result<String, String> {
    let Passed { ty: result, is_indirect, widths: [bits, _] } = prototype.matching(name, module)?;
    // A spare byte keeps every port narrower than the whole, as `trunc` needs.
    let whole = module.operand_width().next_multiple_of(8) + 8;
    let mut body = format!("  %result = alloca {result}\n  %whole = load i{whole}, ptr addrspace(1) %in, align 1\n");
    let (mut args, mut low) = (Vec::from_iter(is_indirect.then(|| format!("ptr sret({result}) %result"))), 0);
    for (at, (Passed { ty, is_indirect, .. }, (_, width))) in prototype.params.iter().zip(&module.inputs).enumerate() {
        let _ = writeln!(
            body,
            "  %slot{at} = alloca {ty}\n  %high{at} = lshr i{whole} %whole, {low}
  %bits{at} = trunc i{whole} %high{at} to i{width}\n  store i{width} %bits{at}, ptr %slot{at}, align 1"
        );
        if *is_indirect {
            args.push(format!("ptr byval({ty}) %slot{at}"));
        } else {
            let _ = writeln!(body, "  %value{at} = load {ty}, ptr %slot{at}");
            args.push(format!("{ty} %value{at}"));
        }
        low += width;
    }
    let call = format!("@{name}({})", args.join(", "));
    let call = match is_indirect {
        true => format!("call spir_func void {call}"),
        false => format!("%value = call spir_func {result} {call}\n  store {result} %value, ptr %result"),
    };
    Ok(format!(
        "define spir_func void @sluice_invoke(ptr addrspace(1) %in, ptr addrspace(1) %out) {{\n{body}  {call}
  %bits = load i{bits}, ptr %result, align 1\n  store i{bits} %bits, ptr addrspace(1) %out, align 1\n  ret void\n}}\n"
    ))
}

/// Gives each function that is built from its Verilog a body that is one operator.
pub(crate) fn bind(mut assembly: String, bindings: &[Binding], log: &mut Log) -> Option<String> {
    for binding in bindings {
        match binding {
            Binding::Verilog(id) => {
                let name = &id.get().name;
                let prototype = Prototype::read(&assembly, name).expect("its model was read from the same source");
                let body = log.check(operator(*id, &prototype).map_err(mismatch))?;
                let rename = |line: &str| match line.starts_with("define ") {
                    true => line.replacen(&format!(" @{name}("), &format!(" @{name}.model("), 1) + "\n",
                    false => format!("{line}\n"),
                };
                assembly = assembly.lines().map(rename).chain([body]).collect();
            }
            Binding::Model { name, diagnostic } => {
                let module = llvm::Module::parse(&assembly);
                let call =
                    module.functions().find(|function| function.name() == *name).and_then(|it| it.users().last());
                let Some(call) = call else { continue };
                let diagnostic = Diagnostic { pos: call.pos(&mut log.sources), ..diagnostic.clone() };
                match diagnostic.severity {
                    sluice_ir::Severity::Error => return log.check(Err(diagnostic)),
                    sluice_ir::Severity::Warning => log.report(diagnostic),
                }
            }
        }
    }
    Some(assembly)
}

fn operator(id: FunctionId, prototype: &Prototype) -> Result<String, String> {
    let (name, module) = (&id.get().name, &id.get().module);
    let (Passed { ty: result, is_indirect, .. }, bits) = (prototype.matching(name, module)?, module.output.1);
    let (mut params, mut body) = (Vec::from_iter(is_indirect.then(|| "ptr %result".to_owned())), String::new());
    let (mut types, mut args) = (Vec::new(), Vec::new());
    for (at, (Passed { ty, is_indirect, .. }, (_, width))) in prototype.params.iter().zip(&module.inputs).enumerate() {
        if *is_indirect {
            params.push(format!("ptr %slot{at}"));
        } else {
            params.push(format!("{ty} %value{at}"));
            let _ = writeln!(body, "  %slot{at} = alloca {ty}\n  store {ty} %value{at}, ptr %slot{at}");
        }
        let _ = writeln!(body, "  %bits{at} = load i{width}, ptr %slot{at}, align 1");
        types.push(format!("i{width}"));
        args.push(format!("i{width} %bits{at}"));
    }
    let (returned, slot, end) = match is_indirect {
        true => ("void", String::new(), "ret void".into()),
        false => (
            &**result,
            format!("  %result = alloca {result}\n"),
            format!("%value = load {result}, ptr %result\n  ret {result} %value"),
        ),
    };
    let [params, types, args] = [params, types, args].map(|list| list.join(", "));
    Ok(format!(
        "declare i{bits} @sluice.rtl.{id}({types}) nounwind willreturn memory(none)
define spir_func {returned} @{name}({params}) {{\n{slot}{body}  %bits = call i{bits} @sluice.rtl.{id}({args})
  store i{bits} %bits, ptr %result, align 1\n  {end}\n}}\n"
    ))
}
