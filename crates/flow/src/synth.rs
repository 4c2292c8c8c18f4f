//! Synthesis with Yosys, and place and route with nextpnr.

use crate::tool::{NEXTPNR, YOSYS, run};
use crate::{files, harness};
use serde_json::Value;
use sluice_board::{Board, Family};
use sluice_report::{Area, Synthesis};
use std::path::Path;

pub struct Job<'a> {
    /// The name and text of each file.
    pub verilog: &'a [(String, String)],
    pub top: &'a str,
    pub board: &'a Board,
    /// Route with this seed.
    pub route: Option<u64>,
}

/// Works in `folder`, and leaves the tools' logs there. Paths are relative, as the WebAssembly builds need.
pub fn synthesize(job: &Job, folder: &Path) -> Result<Synthesis, String> {
    let Job { top, board, .. } = *job;
    if board.device.family != Family::Ecp5 {
        return Err(format!(
            "no open tool synthesises for the {}\n  fix: build with `--board ecp5-ddr`",
            board.device.name
        ));
    }
    files::write(&folder.join("design.v"), job.verilog.iter().map(|(_, text)| &**text).collect::<String>())?;
    let yosys =
        |log: &str, script: String| run(YOSYS.command()?.current_dir(folder).args(["-q", "-l", log, "-p", &script]));
    yosys("yosys.log", format!("read_verilog design.v; synth_ecp5 -top {top} -json design.json"))?;
    let design = read_json(&folder.join("design.json"))?;
    let (module, mut tool) = (
        &design["modules"][top],
        design["creator"].as_str().unwrap_or("Yosys").split(" (").next().unwrap_or_default().to_owned(),
    );
    let mut fmax_mhz = None;
    if let Some(seed) = job.route {
        files::write(&folder.join("harness.v"), harness::wrap(top, &module["ports"]))?;
        // The design is already mapped, so this maps only the harness.
        yosys(
            "harness.log",
            format!(
                "read_json design.json; read_verilog harness.v; synth_ecp5 -top {} -json wrapped.json",
                harness::MODULE
            ),
        )?;
        run(NEXTPNR
            .command()?
            .current_dir(folder)
            .args(&board.device.nextpnr)
            .args([
                "--json",
                "wrapped.json",
                "--report",
                "routed.json",
                "-q",
                "-l",
                "nextpnr.log",
                "--timing-allow-fail",
            ])
            .args(["--freq", &board.clock_mhz.to_string(), "--seed", &seed.to_string()]))?;
        let routed = read_json(&folder.join("routed.json"))?;
        fmax_mhz = routed["fmax"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, clock)| clock["achieved"].as_f64())
            .reduce(f64::min);
        tool += " and nextpnr-ecp5";
    }
    Ok(Synthesis { tool, area: ecp5_area(&module["cells"]), fmax_mhz, placement: Vec::new() })
}

fn read_json(path: &Path) -> Result<Value, String> {
    serde_json::from_str(&files::read_text(path)?).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn ecp5_area(cells: &Value) -> Area {
    let mut area = Area::default();
    for cell in cells.as_object().into_iter().flat_map(|cells| cells.values()) {
        match cell["type"].as_str().unwrap_or_default() {
            "LUT4" => area.luts += 1,
            "CCU2C" => area.luts += 2,
            "TRELLIS_FF" => area.registers += 1,
            "DP16KD" | "PDPW16KD" => area.ram_blocks += 1,
            "TRELLIS_DPR16X4" => area.lut_rams += 1,
            "MULT18X18D" => area.dsps += 1,
            _ => {}
        }
    }
    area
}
