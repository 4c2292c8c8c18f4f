//! Holds the area ledger to what Yosys makes of each kernel in `tests/area`. `make area` runs all of it.

use libtest_mimic::{Arguments, Failed, Trial};
use sluice_board::{Board, Family};
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_flow::{files, synth};
use sluice_report::{Area, to_json};
use std::path::{Path, PathBuf};

const BOARDS: [&str; 2] = ["ecp5-ddr", "de10nano"];
/// The one kernel that `make test` synthesises.
const QUICK: &str = "forced_block";
const WORST_ERROR: f64 = 0.25;
const MEDIAN_ERROR: f64 = 0.10;

/// The report's area and Yosys's. The latter is cached under the Verilog's text.
fn areas(path: &Path, board: &Board) -> Result<[Area; 2], String> {
    let mut log = Log::default();
    let built = Binary::from_source(Source::File(path), &Options::default(), board, &mut log).and_then(|binary| {
        let program = binary.program(&mut log)?;
        Some((sluice_compiler::hardware("area", &program, board, &mut log)?, program))
    });
    let (design, program) = built.ok_or_else(|| log.render())?;
    let listed: u64 = design.report.storage.iter().map(|row| row.ram_blocks).sum();
    assert_eq!(listed, design.report.area.ram_blocks, "`storage` must sum to the total");
    let mut verilog = sluice_compiler::write_verilog(&design, &program);
    verilog.sort();
    let key: Vec<_> = verilog.iter().map(|(_, text)| text.as_bytes()).chain([board.name.as_bytes()]).collect();
    let folder = files::cached("area", &key, |folder| {
        let job = synth::Job { verilog: &verilog, top: "area_top", board, route: None };
        files::write(&folder.join("area.json"), to_json(&synth::synthesize(&job, files::scratch()?.path())?.area))
    })?;
    let measured = serde_json::from_value(files::read_json(&folder.join("area.json"))?);
    Ok([design.report.area, measured.map_err(|error| error.to_string())?])
}

/// The relative errors in LUTs and in registers.
fn errors([estimate, measured]: [Area; 2]) -> [f64; 2] {
    [(estimate.luts, measured.luts), (estimate.registers, measured.registers)]
        .map(|(estimate, measured)| (estimate as f64 / measured as f64 - 1.0).abs())
}

fn check_kernel(path: &Path, board: &Board) -> Result<(), Failed> {
    let [estimate, measured] = areas(path, board)?;
    let rows = estimate.rows().into_iter().zip(measured.rows());
    rows.for_each(|((label, estimate), (_, measured))| print!("{label} {estimate}/{measured}; "));
    let rules = [
        (estimate.ram_blocks == measured.ram_blocks, "RAM blocks differ"),
        (estimate.dsps == measured.dsps || board.device.family != Family::Ecp5, "DSP blocks differ"),
        (errors([estimate, measured]).iter().all(|&error| error <= WORST_ERROR), "LUTs or registers are too far out"),
    ];
    rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err(fault.into()))
}

fn check_median(paths: &[PathBuf], board: &Board) -> Result<(), Failed> {
    let all = paths.iter().map(|path| areas(path, board).map(errors)).collect::<Result<Vec<_>, _>>()?;
    let median = |(index, label): (usize, &str)| {
        let mut errors: Vec<f64> = all.iter().map(|errors| errors[index]).collect();
        errors.sort_by(f64::total_cmp);
        let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
        print!("{label}: median {:.1}%, worst {:.1}%; ", 100.0 * median, 100.0 * worst);
        median
    };
    let larger = ["LUTs", "registers"].into_iter().enumerate().map(median).fold(0.0, f64::max);
    if larger <= MEDIAN_ERROR { Ok(()) } else { Err("the median is too far out".into()) }
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/area");
    let mut paths: Vec<_> = folder.read_dir().expect("the folder exists").flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let mut trials = Vec::new();
    for name in BOARDS {
        let board = move || Board::find(name).expect("it is built in");
        for path in paths.clone() {
            let kernel = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let trial = Trial::test(format!("{name}::{kernel}"), move || check_kernel(&path, &board()));
            trials.push(trial.with_ignored_flag(kernel != QUICK));
        }
        let paths = paths.clone();
        trials.push(
            Trial::test(format!("{name}::median"), move || check_median(&paths, &board())).with_ignored_flag(true),
        );
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
