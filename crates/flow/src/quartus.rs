//! Compiles a project with Quartus, and reads its fit.

use crate::files;
use crate::tool::QUARTUS;
use sluice_report::{Area, Synthesis};
use std::path::Path;

pub struct Fit {
    pub synthesis: Synthesis,
    /// The text of the vendor's `acl_quartus_report.txt`, which users' scripts match.
    pub summary: String,
}

/// Leaves the log in the project's folder.
pub fn compile(folder: &Path, project: &str, clock_mhz: f64) -> Result<Fit, String> {
    let output = QUARTUS.command()?.current_dir(folder).args(["--flow", "compile", project]).output();
    let output = output.map_err(|error| format!("cannot run Quartus: {error}"))?;
    let (log, path) =
        (String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(), folder.join("quartus.log"));
    files::write(&path, &log)?;
    if !output.status.success() {
        return Err(format!("Quartus failed:\n{}\n  fix: see {}", first_errors(&log), path.display()));
    }
    let report = |stage: &str| files::read_text(&folder.join(format!("output_files/{project}.{stage}.rpt")));
    read_fit(&report("fit")?, &report("sta")?, clock_mhz)
}

/// The cause comes first; the last errors only say that a stage was unsuccessful.
fn first_errors(log: &str) -> String {
    log.lines().filter(|line| line.trim_start().starts_with("Error")).take(5).collect::<Vec<_>>().join("\n")
}

/// The cells of each row of a report's tables.
fn rows(report: &str) -> impl Iterator<Item = Vec<&str>> {
    report.lines().filter_map(|line| line.strip_prefix(';')).map(|line| line.split(';').map(str::trim).collect())
}

fn read_fit(fit: &str, timing: &str, clock_mhz: f64) -> Result<Fit, String> {
    let text = |label: &str| {
        let row = rows(fit).find(|cells| cells.len() > 1 && cells[0].trim_start_matches("-- ").starts_with(label));
        row.map(|cells| cells[1]).ok_or(format!("Quartus's fit report has no `{label}`"))
    };
    let count = |label: &str| {
        let number = text(label)?.split(' ').next().unwrap_or_default().replace(',', "");
        number.parse::<u64>().map_err(|_| format!("Quartus's fit report has no number for `{label}`"))
    };
    let area = Area {
        luts: count("Combinational ALUT usage for logic")?,
        registers: count("Dedicated logic registers")?,
        ram_blocks: count("Total RAM Blocks")?,
        lut_rams: count("Memory LABs").unwrap_or(0),
        dsps: count("Total DSP Blocks").or_else(|_| count("DSP Blocks Needed"))?,
    };
    // Each corner has a row of the clock's limit, that limit within the device's own, and the clock's name.
    let corners = rows(timing).filter(|cells| cells.get(2) == Some(&"kernel_clock"));
    let fmax = corners.filter_map(|cells| cells[1].strip_suffix(" MHz")?.parse().ok()).reduce(f64::min);
    let fmax = fmax.ok_or("Quartus's timing report has no figure for the clock")?;
    let usage = |label: &str, count: u64| text(label).map_or(count.to_string(), str::to_owned);
    let summary = format!(
        "ALUTs: {}\nRegisters: {}\nLogic utilization: {}\nDSP blocks: {}\nMemory bits: {}\nRAM blocks: {}\n\
         Actual clock freq: {}\nKernel fmax: {fmax}\n1x clock fmax: {fmax}\n",
        area.luts,
        area.registers,
        text("Logic utilization")?,
        usage("Total DSP Blocks", area.dsps),
        text("Total block memory bits")?,
        text("Total RAM Blocks")?,
        clock_mhz.min(fmax),
    );
    let tool = format!("Quartus Prime {}", text("Quartus Prime Version").unwrap_or_default());
    Ok(Fit { synthesis: Synthesis { tool, area, fmax_mhz: Some(fmax), ..Synthesis::default() }, summary })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_and_the_slowest_corner_are_read() {
        let fit = "; Fitter Summary ;
; Logic utilization (in ALMs) ; 1,200 / 41,910 ( 3 % ) ;
; Total block memory bits ; 20,480 / 5,662,720 ( < 1 % ) ;
; Total RAM Blocks ; 2 / 553 ( < 1 % ) ;
; Total DSP Blocks ; 3 / 112 ( 3 % ) ;
;     -- Memory LABs (up to half of total LABs) ; 7 ; ;
; Combinational ALUT usage for logic ; 1,900 ; ;
; Dedicated logic registers ; 2,500 ; ;";
        let timing = "; 161.5 MHz ; 161.5 MHz ; kernel_clock ; ;\n; 158.2 MHz ; 155.0 MHz ; kernel_clock ; limit ;";
        let Fit { synthesis, summary } = read_fit(fit, timing, 150.0).unwrap();
        assert_eq!(synthesis.area, Area { luts: 1900, registers: 2500, ram_blocks: 2, lut_rams: 7, dsps: 3 });
        assert!(summary.contains("RAM blocks: 2 / 553 ( < 1 % )\nActual clock freq: 150\nKernel fmax: 155\n"));
    }

    #[test]
    fn a_failure_gives_its_cause() {
        let log = "Info: starting\nError (170048): too many RAM blocks\nError: Quartus Prime Fitter was unsuccessful";
        assert!(first_errors(log).starts_with("Error (170048): too many RAM blocks"));
    }
}
