//! Puts the decisions and the ledger into the report's plain data.

mod accesses;
mod area;
mod channels;
mod kernels;
pub(crate) mod loops;
mod memories;
mod schedules;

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
    let (kernels, uses) = kernels::kernels(plans, built, ledger, sources);
    let mut report = report::Report {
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
        kernels,
        regions: crate::regions::regions(program, plans, &board.device, built, ledger),
        uses,
        schedules: kernels::distinct(plans).flat_map(|plan| schedules::schedules(plan, sources)).collect(),
        warnings: Vec::new(),
        advice: None,
        sources: Vec::new(),
    };
    report.sources = files_in_use(&report, sources);
    report
}

/// Leaves out the headers from which nothing was built.
fn files_in_use(report: &report::Report, sources: &Sources) -> Vec<report::SourceFile> {
    let places = (report.uses.iter().map(|row| &row.place))
        .chain(report.kernels.iter().map(|row| &row.place))
        .chain(report.loops.iter().map(|row| &row.place))
        .chain(report.memories.iter().map(|row| &row.place))
        .chain(report.channels.iter().map(|row| &row.place));
    let names: std::collections::BTreeSet<&String> = places.map(|place| &place.file).collect();
    let used = sources.files.iter().filter(|file| names.contains(&file.name) && !file.text.is_empty());
    used.map(|file| report::SourceFile { name: file.name.clone(), text: file.text.clone() }).collect()
}

fn place(sources: &Sources, pos: Pos) -> report::Place {
    report::Place { file: sources.name(pos).into(), line: pos.line }
}
