//! Synthesis with Yosys, and place and route with nextpnr.

use crate::{harness, nextpnr, origin, tethers, yosys};
use sluice_board::Board;
use sluice_report::{Region, Synthesis};
use std::path::Path;

pub struct Job<'a> {
    /// The name and text of each file.
    pub verilog: &'a [(String, String)],
    pub top: &'a str,
    pub board: &'a Board,
    /// Route with this seed.
    pub route: Option<u64>,
}

/// Works in `folder`, and leaves the tools' logs there.
pub fn synthesize(job: &Job, folder: &Path) -> Result<Synthesis, String> {
    synthesize_in_regions(job, &[], folder)
}

/// The same, with compute units held in their regions.
pub fn synthesize_in_regions(job: &Job, regions: &[Region], folder: &Path) -> Result<Synthesis, String> {
    let device = &job.board.device;
    job.route.map_or(Ok(()), |_| nextpnr::check(device))?;
    let mut mapped = yosys::map(job.verilog, job.top, device, folder)?;
    let mut synthesis = Synthesis { tool: mapped.creator().into(), area: mapped.area(device), ..Synthesis::default() };
    if let Some(seed) = job.route {
        let module = &mut mapped.json["modules"][job.top];
        harness::wrap(module);
        tethers::add(module, regions, job.verilog, device);
        synthesis.uses_regions = !regions.is_empty();
        let routed = nextpnr::route(&mapped.json, device, job.board.clock_mhz, seed, folder)?;
        synthesis.tool += " and nextpnr-ecp5";
        synthesis.fmax_mhz = routed.clocks().into_values().reduce(f64::min);
        synthesis.critical_path = origin::critical_path(job.verilog, mapped.module(), &routed);
        synthesis.placement = origin::placement(job.verilog, &routed);
        synthesis.grid =
            routed.places().fold([0, 0], |[columns, rows], (_, [x, y])| [columns.max(x + 1), rows.max(y + 1)]);
    }
    Ok(synthesis)
}
