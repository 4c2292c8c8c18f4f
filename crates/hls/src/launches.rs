//! Lets the launches of a kernel overlap, by making them the iterations of one loop. Its lasting variables are then
//! carried like any others, so only their recurrence sets the II.

use sluice_ir::component::{Call, Dialect};
use sluice_ir::*;
use sluice_netlist::interface::MAX_LAUNCHES;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Enough for ports to pass a word in each cycle from registers.
const PORT_DEPTH: u32 = 2;

/// New channels come after the program's own.
pub fn overlap(program: &Program) -> Cow<'_, Program> {
    let mut changed = Cow::Borrowed(program);
    for (index, kernel) in program.kernels.iter().enumerate().filter(|(_, kernel)| should_overlap(kernel)) {
        let program = changed.to_mut();
        program.kernels[index] = as_loop(&kernel.simplified(), program);
    }
    changed
}

/// A launch with a buffer sets up and drains its memory units. One with a loop gains little, so it must ask.
fn should_overlap(kernel: &Kernel) -> bool {
    let (signature, accesses) = (&kernel.signature, kernel.accesses());
    let used = || kernel.memories.iter().filter(|&(id, _)| !accesses[id].is_empty()).map(|(_, memory)| memory);
    let is_component = signature.component.as_ref().is_some_and(|component| component.dialect == Dialect::Hls);
    let gains = kernel.all_loops().is_empty() && (is_component || used().any(Memory::is_lasting));
    let can = !signature.is_endless() && !signature.is_ndrange && !used().any(Memory::is_global);
    can && signature.attributes.number("pipelined").map_or(gains, |interval| interval != 0)
}

/// For each kernel that asks for its launches to overlap and cannot have that.
pub fn refusals(program: &Program) -> impl Iterator<Item = Diagnostic> {
    program.kernels.iter().filter(|kernel| !should_overlap(kernel)).filter_map(|Kernel { signature, .. }| {
        let asked = signature.attributes.get("pipelined").filter(|asked| asked.numbers != [0])?;
        let message = format!("launches of `{}` do not overlap, because it uses buffers or work-items", signature.name);
        Some(Diagnostic::warning("no-effect", asked.pos, message, "pass its data through pipes, or loop inside it"))
    })
}

fn as_loop(kernel: &Kernel, program: &mut Program) -> Kernel {
    let (signature, mut inputs) = (&kernel.signature, BTreeMap::new());
    for inst in kernel.insts.values() {
        if let Op::Input(input) = inst.op {
            inputs.insert(input, inst.width);
        }
    }
    let has_ports = signature.component.as_ref().is_some_and(|it| it.is_top && it.call != Call::Registers);
    let mut channel = |name: &str, width: u32, depth: u32| {
        let (name, pos, dimensions) = (format!("{}_{name}", signature.name), signature.pos, Vec::new());
        let depth = if has_ports { PORT_DEPTH } else { depth };
        program.channels.push(Channel { name, pos, width, dimensions, depth, io: None, is_host_pipe: false })
    };
    let width = inputs.values().sum::<u32>().max(1);
    let (starts, ends) = (channel("starts", width, MAX_LAUNCHES), channel("ends", 1, 0));
    let asked = signature.attributes.get("pipelined").filter(|asked| asked.numbers[0] > 0);
    let interval = asked.map(|asked| Attribute { name: "ii".into(), ..asked.clone() });
    let pragmas =
        Attributes(interval.into_iter().chain(signature.attributes.get("max_concurrency").cloned()).collect());
    let mut looped = kernel.rewritten(|rewriter| {
        let ir = rewriter.new;
        let (always, only) = (ir.flag(true), ir.constant(0u8, 32));
        ir.open_loop(signature.pos, LoopKind::Source, pragmas);
        let word = ir.push(Op::Receive(ChannelCall { channel: starts, blocks: true }), &[always, only], width);
        // The fences keep the calls of a launch between its start and its end.
        ir.push(Op::Fence { hands_over: false }, &[always], 0);
        rewriter.body(&mut Arguments(inputs.keys().copied().zip(word.split(inputs.values().copied())).collect()), None);
        ir.at(signature.pos);
        ir.push(Op::Fence { hands_over: false }, &[always], 0);
        ir.push(Op::Send(ChannelCall { channel: ends, blocks: true }), &[always, only, always], 0);
        ir.close_loop(always, always, None);
    });
    looped.signature.launch_loop = Some(LaunchLoop { starts, ends, inputs: inputs.into_iter().collect() });
    looped
}

struct Arguments<'a>(BTreeMap<Input, Expr<'a>>);

impl<'a> Pass<'a> for Arguments<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match rewriter.old[value].op {
            Op::Input(input) => rewriter.set(value, self.0[&input]),
            _ => rewriter.copy(self, value),
        }
    }
}
