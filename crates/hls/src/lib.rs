//! Turns optimised kernels into a netlist: static islands, joined by queues wherever time is unknown.
//!
//! `facts` finds dependences and memory units, `graph` makes every ordering an edge, `partition` cuts the graph into
//! islands, `schedule` times each, `sizing` sets the depth of each queue, and `lower` builds the cells. `plan` tries
//! these steps with other strategies for the loops that miss II 1.

mod coalesce;
mod describe;
mod facts;
mod graph;
mod levels;
mod lower;
mod memory;
mod partition;
mod plan;
mod ports;
mod schedule;
mod sites;
mod sizing;

use sluice_board::Board;
use sluice_ir::{Diagnostic, Program};
use sluice_netlist::interface::Interface;
use sluice_netlist::{Netlist, Units};
use sluice_report::Report;

pub struct Design {
    pub netlist: Netlist,
    pub interface: Interface,
    pub report: Report,
}

/// The top module is `<name>_top`.
pub fn compile(name: &str, program: &Program, board: &Board) -> Result<Design, Diagnostic> {
    let units = Units::new(board);
    let facts: Vec<_> = program.kernels.iter().map(|kernel| facts::Facts::gather(kernel, board)).collect();
    let plans = facts.iter().map(|facts| plan::best(facts, board, &units)).collect::<Result<Vec<_>, _>>()?;
    let built = lower::design(program, &plans, board, &units);
    let report = describe::report(name, program, board, &plans, &built);
    Ok(Design { netlist: built.netlist, interface: built.interface, report })
}
