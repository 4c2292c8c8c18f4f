//! Units that are modules of the user's RTL library.

use crate::timing::Timing;
use crate::{Net, Unit, UnitKey, arithmetic, verilog};
use sluice_board::Board;
use sluice_ir::rtl::{Control, Function, Module};
use sluice_ir::{Expr, Graph};
use std::convert::Infallible;

/// Its body is the C model, which stands in for it in the area ledger. The module's own paths are unknown, so it has
/// whole cycles to itself at both ends.
pub(crate) fn unit(key: &UnitKey, function: &Function, board: &Board) -> Unit {
    let (net, latency) =
        (Net::new(&function.name, "a function of an RTL library", &board.device), function.module.latency);
    let constant = |bits: &sluice_ir::BigUint, width| net.constant(bits.clone(), width);
    let Ok(result) = function.compute(net.input("a", key.operands[0].0), constant, |operator, args, width| {
        let operands = args.iter().map(|&(arg, width): &(Expr, u32)| (width, arg.as_constant())).collect();
        let args: Vec<_> = args.iter().map(|&(arg, _)| arg).collect();
        Ok::<_, Infallible>(arithmetic::expand(
            &UnitKey { operator, is_urgent: false, is_square: false, operands, width },
            &args,
            &board.device,
        ))
    });
    net.output("result", (0..latency).fold(result, |result, _| net.delayed(result)));
    let timing = Timing { latency, head: board.logic_budget(), tail: board.logic_budget() };
    Unit { key: key.clone(), latency, timing, primitive: None, body: net.finish() }
}

/// The Verilog of a module with a unit's ports around the user's.
pub(crate) fn wrapper(name: &str, module: &Module) -> String {
    let control = |(port, control): &(String, Control)| match control {
        Control::Clock => format!(".{port}(clock)"),
        Control::ResetLow => format!(".{port}(!reset)"),
        Control::High => format!(".{port}(1'b1)"),
        Control::Unused => format!(".{port}()"),
    };
    let (mut ports, mut low): (Vec<_>, _) = (module.controls.iter().map(control).collect(), 0);
    for (port, width) in &module.inputs {
        ports.push(format!(".{port}(a[{}:{low}])", low + width - 1));
        low += width;
    }
    let (output, width) = &module.output;
    format!(
        "\n// Purpose: a function of an RTL library\nmodule {name} (\n  input wire clock,\n  input wire reset,\n  \
         input wire [{}:0] a,\n  output wire [{}:0] result\n);\n  {} library_function (\n    {},\n    .{output}(result)\n  );\nendmodule\n",
        low - 1,
        width - 1,
        module.name,
        ports.join(",\n    ")
    )
}

/// Adds the module's files, each once. They keep their names where they can, so that they may include each other.
pub(crate) fn add_files(module: &Module, files: &mut Vec<(String, String)>) {
    for (name, text) in &module.files {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "v"));
        let mut name = format!("{}.{}", verilog::identifier(stem), verilog::identifier(extension));
        while files.iter().any(|(known, other)| *known == name && other != text) {
            name.insert_str(0, "library_");
        }
        if !files.iter().any(|(known, _)| *known == name) {
            files.push((name, text.clone()));
        }
    }
}
