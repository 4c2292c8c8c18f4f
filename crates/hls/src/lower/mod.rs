//! Builds the netlist from the kernels' plans.

mod admission;
mod island;
mod kernel;
mod link;
mod registers;

use crate::memory::Interconnect;
use crate::plan::Plan;
use sluice_board::Board;
use sluice_ir::{MemoryId, Pos};
use sluice_netlist::interface::Interface;
use sluice_netlist::{Net, Netlist, RamId, Units};
use std::collections::BTreeMap;

pub struct Built {
    pub netlist: Netlist,
    pub interface: Interface,
    /// For each kernel, the copies of each of its RAMs.
    pub rams: Vec<BTreeMap<MemoryId, Vec<RamId>>>,
}

pub fn design(plans: &[Plan], board: &Board, units: &Units) -> Built {
    let net = Net::new("top", "the kernels, their control registers and the memory port", &board.device);
    let (mut interface, mut interconnect, mut rams) = (Interface::default(), Interconnect::default(), Vec::new());
    let mut registers = registers::RegisterFile::new(&net, plans);
    let port_is_busy = net.wire("port_is_busy", 1);
    for (index, plan) in plans.iter().enumerate() {
        let signature = &plan.facts.kernel.signature;
        let (control, map) = registers.add_kernel(plan);
        interface.kernels.push(map);
        net.module(&signature.name, &format!("kernel `{}`", signature.name), signature.pos, || {
            let built = kernel::build(&net, plan, units, &control, index, &mut interconnect, &mut interface.checks);
            net.drive(control.is_working, built.busy);
            net.drive(control.is_writing, port_is_busy);
            rams.push(built.rams);
        });
    }
    net.at(Pos::default());
    net.drive(port_is_busy, interconnect.build(&net, &board.memory));
    registers.finish();
    Built { netlist: net.finish(), interface, rams }
}
