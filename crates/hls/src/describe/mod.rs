//! Puts the decisions and the ledger into the report's plain data.

mod accesses;
mod area;
mod channels;
pub(crate) mod loops;
mod memories;

use crate::lower::Built;
use crate::plan::Plan;
use sluice_board::Board;
use sluice_ir::{Pos, Program, Sources};
use sluice_netlist::area::Ledger;
use sluice_report as report;

pub fn report(
    name: &str,
    program: &Program,
    board: &Board,
    plans: &[Plan],
    built: &Built,
    ledger: &Ledger,
) -> report::Report {
    let sources = &program.sources;
    report::Report {
        schema: report::SCHEMA,
        name: name.into(),
        board: board.name.clone(),
        device: board.device.name.clone(),
        clock_mhz: board.clock_mhz,
        area: area::rounded(ledger.total),
        capacity: area::capacity(board),
        loops: plans.iter().flat_map(|plan| loops::loops(plan, program)).collect(),
        memories: plans
            .iter()
            .zip(&built.rams)
            .flat_map(|(plan, rams)| memories::memories(plan, rams, ledger, sources))
            .collect(),
        storage: area::storage(built, ledger, sources),
        accesses: accesses::accesses(plans, built, ledger, sources),
        bandwidths: plans.iter().flat_map(|plan| accesses::bandwidths(plan, sources)).collect(),
        channels: channels::channels(program, board),
    }
}

fn place(sources: &Sources, pos: Pos) -> report::Place {
    report::Place { file: sources.name(pos).into(), line: pos.line }
}
