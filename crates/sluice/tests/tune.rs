//! `sluice tune`, `--settings` and `--clock auto`, as a user runs them.

use serde_json::Value;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const SOURCE: &str = "\
kernel void product(global const int *restrict a, global const int *restrict b, global int *restrict c) {
  for (int i = 0; i < 40; i++)
    for (int j = 0; j < 7; j++) {
      int sum = 0;
      for (int k = 0; k < 3; k++) sum += a[i * 3 + k] * b[k * 7 + j];
      c[i * 7 + j] = sum;
    }
}
kernel void tally(global const uchar *restrict keys, global int *restrict totals, int n) {
  int count[32];
  for (int b = 0; b < 32; b++) count[b] = totals[b];
  for (int i = 0; i < n; i++)
    if (keys[i] < 200) count[keys[i] % 32] -= i;
  for (int b = 0; b < 32; b++) totals[b] = count[b];
}
kernel void guarded(global const int *restrict a, global int *restrict c, int n) {
  for (int i = 0; i < 64; i++) c[i] = i < n ? a[i] : 0;
}
kernel void scale(global const int *restrict a, global int *restrict c) {
  c[get_global_id(0)] = a[get_global_id(0)] * 3;
}
";
const SUM: &str = "\
kernel void sum(global const TYPE *restrict x, global TYPE *restrict total) {
  TYPE sum = 0;
  for (int i = 0; i < 1024; i++) sum += x[i];
  *total = sum;
}
";
const TUNE_SUM: &str =
    "tune sum.cl -DTYPE=int sum i32[1024]=bits i32[1]=zero --board ecp5-ddr --clock 125 --finalists 0";

struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("all.cl", SOURCE);
        project.write("sum.cl", SUM);
        project
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn json(&self, name: &str) -> Value {
        sluice_flow::files::read_json(&self.0.path().join(name)).unwrap()
    }

    /// All that it prints.
    #[track_caller]
    fn sluice(&self, status: i32, words: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sluice"));
        let path = format!("{}:{}", self.0.path().join("bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("SLUICE_CACHE", self.0.path().join("cache"));
        let output = command.args(words.split(' ')).current_dir(self.0.path()).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    /// The cycles of a launch with these choices, whose results must be those of the untuned source.
    #[track_caller]
    fn cycles(&self, choices: &str, launch: &str) -> u64 {
        self.write("settings.toml", &format!("format = 1\nboard = 'ecp5-ddr'\n[kernels]\n{choices}"));
        let printed = self.sluice(0, &format!("run all.cl {launch} --settings settings.toml -o tuned"));
        self.sluice(0, &format!("run all.cl {launch} --on interpreter -o plain"));
        for file in std::fs::read_dir(self.0.path().join("plain")).unwrap().flatten() {
            let tuned = self.0.path().join("tuned").join(file.file_name());
            assert_eq!(std::fs::read(tuned).unwrap(), std::fs::read(file.path()).unwrap());
        }
        printed.split(" cycles").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    }
}

#[test]
fn the_choice_is_faster_fits_the_budget_and_builds() {
    let project = Project::new();
    project.sluice(0, TUNE_SUM);
    let front = project.json("sum-tuning/front.json");
    let cycles = |candidate: &Value| candidate["cycles"].as_u64().unwrap();
    assert!(cycles(&front["chosen"]) * 5 < cycles(&front["untouched"]) * 2, "{front}");
    project.sluice(0, "build sum.cl -DTYPE=int --settings sum-tuning/settings.toml -o built");
    assert_eq!(project.json("built/reports/report.json")["area"], front["chosen"]["area"]);

    let again = project.sluice(0, TUNE_SUM);
    assert!(again.lines().filter(|line| line.starts_with('[')).all(|line| line.ends_with("(resumed)")), "{again}");
    assert_eq!(project.json("sum-tuning/front.json"), front);

    let most = front["chosen"]["area"]["registers"].as_u64().unwrap() - 1;
    project.sluice(0, &format!("{TUNE_SUM} --budget registers={most}"));
    assert!(project.json("sum-tuning/front.json")["chosen"]["area"]["registers"].as_u64().unwrap() <= most);
    assert!(project.sluice(1, &format!("{TUNE_SUM} --budget luts=10")).contains("over budget"));
}

#[test]
fn a_design_that_misses_its_clock_is_scheduled_for_one_that_it_meets() {
    let project = Project::new();
    std::fs::create_dir(project.0.path().join("bin")).unwrap();
    // Stand-ins for the tools, with which every design reaches 104 MHz.
    let yosys = r#"echo '{"modules": {"sum_top": {"ports": {}, "cells": {}, "netnames": {}}}}' >design.json"#;
    let nextpnr = r#"echo '{"fmax": {"clock": {"achieved": 104}}}' >timing.json; echo '{}' >placed.json"#;
    for (name, script) in [("bin/yosys", yosys), ("bin/nextpnr-ecp5", nextpnr)] {
        project.write(name, &format!("#!/bin/sh\n[ $1 = --version ] && echo 99.0 && exit\n{script}\n"));
        std::fs::set_permissions(project.0.path().join(name), Permissions::from_mode(0o755)).unwrap();
    }
    let printed = project.sluice(0, &TUNE_SUM.replace("--clock 125 --finalists 0", "--finalists 1"));
    assert_eq!(printed.matches("Routing: ").count(), 2, "{printed}");
    let chosen = &project.json("sum-tuning/front.json")["chosen"];
    assert_eq!([&chosen["clock_mhz"], &chosen["mhz"]], [113.0, 104.0], "{printed}");
}

#[test]
fn each_kind_of_choice_keeps_results_and_saves_cycles() {
    let project = Project::new();
    let product = "product.unroll.5 = 3\nproduct.on_chip.b = 4\nproduct.banks.'copy of b' = 4";
    let tally = "tally.unroll.12 = 4\ntally.partial_sums.count = 4";
    for (choices, launch) in [
        (product, "product i32[120]=bits i32[21]=bits i32[280]=zero"),
        (tally, "tally u8[1023]=bits i32[32]=bits 1023"),
        ("scale.simd.'16,1,1' = 4", "scale global=1024 i32[1024]=bits i32[1024]=zero"),
        ("scale.units.groups = 2", "scale global=4096 group=128 i32[4096]=bits i32[4096]=zero"),
    ] {
        let (tuned, plain) = (project.cycles(choices, launch), project.cycles("", launch));
        assert!(tuned * 10 < plain * 8, "{choices}: {tuned} cycles against {plain}");
    }
}

#[test]
fn settings_that_do_not_suit_the_source_are_refused() {
    let project = Project::new();
    for (choices, reason) in [
        ("product.unroll.4 = 2", "no loop starts at line 4"),
        ("product.unroll.5 = 0", "from 1 to"),
        ("product.on_chip.c = 1", "not a read-only buffer"),
        // A copy would read past the end of a short buffer.
        ("guarded.on_chip.a = 1", "of a known size"),
        ("scale.simd.'6,1,1' = 4", "cannot run groups"),
        ("product.units.groups = 2", "cannot deal"),
        ("gone.unroll.1 = 2", "a kernel `gone`"),
        ("product.magic.a = 2", "unknown variant"),
    ] {
        project.write("settings.toml", &format!("format = 1\n[kernels]\n{choices}"));
        assert!(project.sluice(1, "build all.cl --settings settings.toml").contains(reason), "{choices}");
    }
}

#[test]
fn the_automatic_clock_weighs_ii_against_speed() {
    let project = Project::new();
    let microseconds = |clock: &str| -> f64 {
        let launch = "sum f32[1024]=within:9 f32[1]=zero";
        let printed = project.sluice(0, &format!("run sum.cl -DTYPE=float {launch} --board ecp5-ddr --clock {clock}"));
        printed.split(" us").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    };
    let automatic = microseconds("auto");
    ["75", "125", "163"].iter().for_each(|clock| assert!(automatic <= microseconds(clock) * 1.02, "{clock}"));
    project.sluice(0, "build sum.cl -DTYPE=int --board ecp5-ddr --clock auto");
    assert_eq!(project.json("sum/reports/report.json")["clock_mhz"], 163.0);
}

#[test]
#[ignore = "needs a cluster; `make slurm-test` starts one"]
fn slurm_finds_what_this_machine_finds() {
    let project = Project::new();
    project.sluice(0, &format!("{TUNE_SUM} --sweep 12 -o here"));
    project.sluice(0, &format!("{TUNE_SUM} --sweep 12 -o it's;$there --slurm"));
    assert_eq!(project.json("here/front.json"), project.json("it's;$there/front.json"));
}
