//! Builds the netlist from the kernels' plans.

mod admission;
mod channels;
mod component;
mod island;
mod kernel;
mod lasting;
mod launch;
mod link;
mod probes;
mod registers;
mod replay;
mod reset;

pub use channels::storage as channel_storage;

use crate::memory::Interconnect;
use crate::plan::Plan;
use sluice_board::Board;
use sluice_ir::{MemoryId, Pos, Program};
use sluice_netlist::interface::Interface;
use sluice_netlist::{ModuleId, Net, Netlist, RamId, Units};
use std::collections::BTreeMap;

pub struct Built {
    pub netlist: Netlist,
    pub interface: Interface,
    /// For each kernel, the copies of each of its RAMs.
    pub rams: Vec<BTreeMap<MemoryId, Vec<RamId>>>,
    pub kernel_modules: Vec<ModuleId>,
    pub channel_modules: Vec<ModuleId>,
}

pub fn design(program: &Program, plans: &[Plan], board: &Board, units: &Units) -> Built {
    let net = Net::new("top", "the kernels, their control registers and the memory port", &board.device);
    let (mut interface, mut interconnect, mut rams) = (Interface::default(), Interconnect::default(), Vec::new());
    let mut registers = registers::RegisterFile::new(&net, plans);
    let channels = channels::Channels::new(&net, program);
    let (resets, mut kernel_modules) = (reset::Resets::new(&net, plans), Vec::new());
    let port_is_busy = net.wire("port_is_busy", 1);
    for (index, plan) in plans.iter().enumerate() {
        let signature = &plan.facts.kernel.signature;
        let (name, ports) = (signature.display_name(), component::Ports::of(&net, signature, program, &channels));
        net.module(
            name.trim_end_matches(']').replace("][", "_").as_str(),
            &format!("kernel `{name}`"),
            signature.pos,
            || {
                kernel_modules.push(net.current_module());
                let (control, map) = registers.add_kernel(plan, resets.start(&net, index), ports.as_ref(), &channels);
                interface.kernels.push(map);
                let shared = kernel::Shared { net: &net, units, channels: &channels };
                let built = kernel::build(&shared, plan, &control, index, &mut interconnect, &mut interface);
                net.drive(control.is_working, built.busy);
                net.drive(control.is_writing, port_is_busy);
                rams.push(built.rams);
            },
        );
    }
    net.at(Pos::default());
    net.drive(port_is_busy, interconnect.build(&net, &board.memory));
    registers.finish();
    let channel_modules;
    (interface.channels, channel_modules) = channels.finish(&net, program, &resets.channels);
    Built { netlist: net.finish(), interface, rams, kernel_modules, channel_modules }
}
