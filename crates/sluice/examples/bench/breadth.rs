//! Each feature, small and large, through the command line and through hosts in C, Python and SYCL.

use crate::print_heading;
use crate::shapes::repository;
use crate::timing::{run, seconds, seconds_and_megabytes, sluice};
use sluice_flow::files;
use std::collections::BTreeMap;
use std::path::Path;

/// Each is a command line, in which `N` is the size.
const COMMANDS: [(&str, &str); 9] = [
    ("Run on `emu`", "run features.cl scale global=N f32[N]=ramp:1 --on emu"),
    ("Run on `emu` with `--check`", "run features.cl scale global=N f32[N]=ramp:1 --check"),
    ("Run on `sim`", "run features.cl scale global=N f32[N]=ramp:1"),
    ("Run on `sim` with `--profile`", "run features.cl scale global=N f32[N]=ramp:1 --profile profile.json"),
    ("`printf` on `emu`", "run features.cl count N --on emu"),
    ("`printf` on `sim`", "run features.cl count N"),
    ("Channels on `emu`", "run features.cl sender N and receiver i32[1]=zero N --on emu"),
    ("Channels with `--check`", "run features.cl sender N and receiver i32[1]=zero N --check"),
    ("Channels on `sim`", "run features.cl sender N and receiver i32[1]=zero N"),
];
const SIZES: [u32; 2] = [16, 1 << 20];
const HOSTS: [(&str, &[&str]); 3] = [("C", &["./c"]), ("pyopencl", &["python3", "timings.py"]), ("SYCL", &["./sycl"])];

fn commands(folder: &Path) {
    print_heading(&["Command", "16 items, ms", "1,048,576 items, ms"]);
    for (name, line) in COMMANDS {
        let [small, large] = SIZES.map(|size| {
            let words = line.replace('N', &size.to_string());
            seconds(|| _ = run(sluice(folder).args(words.split(' ')))) * 1e3
        });
        println!("| {name} | {small:.0} | {large:.0} |");
    }
}

/// Each host prints its own times, as lines of a name, a colon and milliseconds.
fn hosts(folder: &Path) {
    run(sluice(folder).args(["exec", "--", "cc", "-O2", "timings.c", "-lOpenCL", "-o", "c"]));
    let build = seconds(|| _ = run(sluice(folder).args(["c++", "timings.cpp", "-O2", "-o", "sycl"])));
    let mut rows = BTreeMap::<String, [String; 6]>::new();
    let cases = HOSTS.iter().flat_map(|host| ["emu", "sim"].map(|engine| (host.1, engine)));
    for (column, (command, engine)) in cases.enumerate() {
        let printed = run(sluice(folder).args(["exec", "--on", engine, "--"]).args(command));
        for (name, time) in printed.lines().filter_map(|line| line.split_once(": ")) {
            rows.entry(name.into()).or_default()[column] = time.into();
        }
    }
    print_heading(&[
        "In ms",
        "C, `emu`",
        "C, `sim`",
        "pyopencl, `emu`",
        "pyopencl, `sim`",
        "SYCL, `emu`",
        "SYCL, `sim`",
    ]);
    rows.iter().for_each(|(name, times)| println!("| {name} | {} |", times.join(" | ")));
    println!("\n`sluice c++` builds the SYCL host in {build:.1} s.");
}

pub fn print() {
    let folder = files::scratch().unwrap();
    for name in ["features.cl", "timings.c", "timings.cpp", "timings.py"] {
        std::fs::copy(repository(&format!("tests/hosts/timings/{name}")), folder.path().join(name)).unwrap();
    }
    commands(folder.path());
    println!();
    hosts(folder.path());
}

/// How a build's time and memory grow with unrolling. Floats are DSP blocks on one board, and logic on the other.
pub fn scaling() {
    const LANES: [u32; 3] = [100, 1000, 10_000];
    print_heading(&["Filter", "Board", "100 lanes", "1,000", "10,000", "Largest step in time", "In memory"]);
    let folder = files::scratch().unwrap();
    for (sample, board) in [("int", "a10gx"), ("int", "ecp5-ddr"), ("float", "a10gx"), ("float", "ecp5-ddr")] {
        let build = |lanes: u32| {
            let mut command = sluice(folder.path());
            command.args(["build", "--allow-oversize", "--board", board]);
            command.args([format!("-DLANES={lanes}"), format!("-DSAMPLE={sample}")]);
            seconds_and_megabytes(command.arg(repository("tests/hosts/timings/features.cl")))
        };
        let turns = [(); 3].map(|()| LANES.map(build));
        let least = |size: usize, which: usize| turns.iter().map(|turn| turn[size][which]).fold(f64::MAX, f64::min);
        let costs = [0, 1, 2].map(|size| format!("{:.2} s, {:.0} MB", least(size, 0), least(size, 1))).join(" | ");
        let [time, memory] = [0, 1].map(|it| f64::max(least(1, it) / least(0, it), least(2, it) / least(1, it)));
        println!("| `{sample}` | `{board}` | {costs} | {time:.1} | {memory:.1} |");
    }
}
