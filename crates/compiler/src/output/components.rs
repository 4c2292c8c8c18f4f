//! Writes each HLS component, and each SYCL kernel with interface properties, as a module of its own that has the
//! vendor's port names.

use sluice_board::Board;
use sluice_ir::component::{Call, Component, Dialect};
use sluice_ir::{ChannelId, Kernel, Program};
use sluice_netlist::interface::COMPONENT_PREFIX;
use sluice_netlist::verilog;
use std::collections::BTreeSet;

/// The path and text of each file.
pub fn files(program: &Program, board: &Board) -> Result<Vec<(String, String)>, String> {
    let mut files = Vec::new();
    for (index, kernel) in program.kernels.iter().enumerate() {
        let Some(component) = &kernel.signature.component else { continue };
        let (name, alone) = (verilog::identifier(&kernel.signature.name), alone(program, index));
        let core = format!("{name}_core");
        let design = sluice_hls::compile(&core, &alone, board).map_err(|error| error.render(&program.sources))?;
        let outer = (format!("{name}.v"), wrapper(&name, &crate::top_module(&core), component, &alone, &design));
        let texts = crate::write_verilog(&design, &alone).into_iter().chain([outer]);
        files.extend(texts.map(|(file, text)| (format!("components/{name}/{file}"), text)));
    }
    Ok(files)
}

fn channels_of(kernel: &Kernel) -> BTreeSet<ChannelId> {
    kernel.insts.values().filter_map(|inst| Some(inst.channel_call()?.channel)).collect()
}

/// One kernel and the tasks that it reaches. A channel to any other kernel becomes a port.
fn alone(program: &Program, index: usize) -> Program {
    let mut kernels = vec![program.kernels[index].clone()];
    kernels[0].signature.component.iter_mut().for_each(|component| component.is_top = true);
    let mut tasks: Vec<_> = program.kernels.iter().filter(|kernel| kernel.signature.compute_id.is_some()).collect();
    let mut reached = channels_of(&kernels[0]);
    while let Some(at) = tasks.iter().position(|task| !channels_of(task).is_disjoint(&reached)) {
        reached.extend(channels_of(tasks[at]));
        kernels.push(tasks.remove(at).clone());
    }
    let mut alone = Program { kernels, ..program.clone() };
    // A port's signals come from registers.
    alone.channels.values_mut().filter(|it| it.is_host_pipe).for_each(|channel| channel.depth = channel.depth.max(2));
    // This drops the other channels. Its errors are of the ends that have been left out.
    sluice_opt::channels::connect(&mut alone);
    alone
}

/// Gives the ports their names, and hides a register map or a memory port that nothing uses.
fn wrapper(name: &str, core: &str, component: &Component, program: &Program, design: &crate::Design) -> String {
    let has_registers = component.call == Call::Registers || !design.interface.kernels[0].inputs.is_empty();
    let accessed = |kernel: &Kernel| {
        kernel.insts.values().any(|inst| inst.access().is_some_and(|it| kernel.memories[it.memory].is_global()))
    };
    let has_memory = program.kernels.iter().any(accessed);
    let outer_name = |inner: &str| {
        let bank = inner.strip_prefix("mem").and_then(|rest| rest.split_once('_'));
        match (inner.strip_prefix(COMPONENT_PREFIX), bank) {
            // Escaped, because an argument's bare name may be a keyword of Verilog's.
            (Some(own), _)
                if component.dialect == Dialect::Hls && component.conduits.iter().any(|it| it.name == own) =>
            {
                Some(format!("\\{own} "))
            }
            (Some(own), _) => Some(own.to_owned()),
            (_, Some((bank, signal))) => {
                has_memory.then(|| format!("avmm_{}_rw_{signal}", bank.parse().unwrap_or(0) + 1))
            }
            _ if inner == "irq" => (component.call == Call::Registers).then(|| inner.to_owned()),
            _ => (has_registers || !inner.starts_with("csr_")).then(|| inner.to_owned()),
        }
    };
    let netlist = &design.netlist;
    let inputs = netlist.inputs().map(|(name, value)| ("input", name, value));
    let outputs = netlist.outputs.iter().map(|(name, value)| ("output", name.as_str(), *value));
    let (mut ports, mut connections) = (String::new(), String::new());
    for (direction, inner, value) in inputs.chain(outputs) {
        let (width, outer) = (netlist.cells[value].width, outer_name(inner));
        let range = if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) };
        ports.extend(outer.iter().map(|outer| format!(",\n  {direction} wire {range}{outer}")));
        let unused = if direction == "input" { format!("{width}'d0") } else { String::new() };
        connections += &format!(",\n    .{inner}({})", outer.unwrap_or(unused));
    }
    verilog::file(&format!(
        "module \\{name} (\n  input wire clock,\n  input wire resetn{ports}\n);\n  \
         {core} {core}_instance (\n    .clock(clock),\n    .reset(!resetn){connections}\n  );\nendmodule\n"
    ))
}
