//! Turns optimised kernels into a netlist: static islands, joined by queues wherever time is unknown.
//!
//! `facts` finds dependences and memory units, `graph` makes every ordering an edge, `partition` cuts the graph into
//! islands, `schedule` times each, `sizing` sets the depth of each queue, and `lower` builds the cells. `plan` tries
//! these steps with other strategies for the loops that miss II 1.

mod balance;
mod coalesce;
mod describe;
mod facts;
mod fit;
mod graph;
mod launches;
mod levels;
mod lower;
mod memory;
mod partition;
mod pipeline_storage;
mod plan;
mod ports;
mod pragmas;
mod refusals;
mod regions;
mod schedule;
mod sharing;
mod sites;
mod sizing;

use sluice_board::Board;
use sluice_ir::{Diagnostic, Operator, Program, threads};
use sluice_netlist::interface::Interface;
use sluice_netlist::{Netlist, UnitKey, Units};
use sluice_report::Report;

pub struct Design {
    pub netlist: Netlist,
    pub interface: Interface,
    pub report: Report,
    /// About its size and speed. An error here means that it can be simulated, but cannot fit the device.
    pub diagnostics: Vec<Diagnostic>,
}

/// The iterations that a float operator takes to feed itself through a ring of partial results.
pub fn reduction_cycles(board: &Board, operator: Operator, width: u32) -> u32 {
    Units::new(board).timing(&UnitKey::new(operator, &[width; 2], width)).latency + 3
}

/// The top module is `<name>_top`.
pub fn compile(name: &str, program: &Program, board: &Board) -> Result<Design, Diagnostic> {
    refusals::mismatched_port(program, board)?;
    let (own_channels, mut warnings) = (program.channels.len(), Vec::from_iter(launches::refusals(program)));
    let (program, units) = (&*launches::overlap(program), Units::new(board));
    let kernels = ports::arrange(&program.kernels, &board.device);
    let facts = threads::try_map(&kernels, |kernel| facts::Facts::gather(kernel, board))?;
    let mut plans = threads::try_map(&facts, |facts| plan::best(facts, board, &units))?;
    plans.iter().try_for_each(|plan| refusals::unreachable_interval(plan, program, &mut warnings))?;
    balance::paths(&mut plans, program);
    let mut built = lower::design(program, &plans, board, &units);
    let (ledger, mut diagnostics) = fit::settle(&mut built.netlist, board);
    let report = describe::report(name, program, board, &plans, &built, &ledger);
    diagnostics.extend(warnings);
    // The channels of a loop of launches are no part of the program that the engines know.
    built.interface.channels.truncate(own_channels);
    built.interface.sites.retain(|site| (site.call.channel.as_u32() as usize) < own_channels);
    Ok(Design { netlist: built.netlist, interface: built.interface, report, diagnostics })
}
