//! Each feature, small and large, through the command line and through hosts in C, Python and SYCL.

use crate::print_heading;
use crate::shapes::repository;
use crate::timing::{run, seconds, sluice};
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
