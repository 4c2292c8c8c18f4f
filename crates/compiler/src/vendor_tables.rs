//! The tables that scripts read from the vendor's log and fit summary, filled with Sluice's estimates.

use sluice_report::Report;

const RULE: &str = "+----------------------------------------+---------------------------+\n";

fn percent(used: u64, available: u64) -> u64 {
    (200 * used + available) / (2 * available).max(1)
}

/// The vendor counts ALMs, each of which holds two LUTs and four registers.
fn logic(area: &sluice_report::Area) -> u64 {
    area.luts.div_ceil(2).max(area.registers.div_ceil(4))
}

/// What `aoc -report` prints.
pub fn resource_usage(Report { area, capacity, .. }: &Report) -> String {
    let rows = [
        ("Logic utilization", logic(area), logic(capacity)),
        ("ALUTs", area.luts, capacity.luts),
        ("Dedicated logic registers", area.registers, capacity.registers),
        ("Memory blocks", area.ram_blocks, capacity.ram_blocks),
        ("DSP blocks", area.dsps, capacity.dsps),
    ];
    let rows =
        rows.map(|(label, used, available)| format!("; {label:<39};{:>5}%{:21};\n", percent(used, available), ""));
    let title = format!("+{:-<68}+\n; {:<67};\n", "", "Estimated Resource Usage Summary");
    format!("{title}{RULE}; {:<39}+ {:<26};\n{RULE}{}{RULE}", "Resource", "Usage", rows.concat())
}

fn with_commas(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}

/// `acl_quartus_report.txt`.
pub fn fit_summary(Report { area, capacity, clock_mhz, .. }: &Report) -> String {
    let usage = |used, available| {
        format!("{} / {} ( {} % )", with_commas(used), with_commas(available), percent(used, available))
    };
    let rows = [
        (
            "Note",
            "estimated by Sluice for the kernels alone; Quartus has not run, and the clocks are the target".into(),
        ),
        ("ALUTs", area.luts.to_string()),
        ("Registers", with_commas(area.registers)),
        ("Logic utilization", usage(logic(area), logic(capacity))),
        ("DSP blocks", usage(area.dsps, capacity.dsps)),
        ("RAM blocks", usage(area.ram_blocks, capacity.ram_blocks)),
        ("Actual clock freq", clock_mhz.to_string()),
        ("Kernel fmax", clock_mhz.to_string()),
        ("1x clock fmax", clock_mhz.to_string()),
    ];
    rows.map(|(key, value)| format!("{key}: {value}\n")).concat()
}
