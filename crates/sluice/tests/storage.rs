//! The controls over a design's storage and size, through the command line.

use serde_json::Value;
use std::path::Path;
use std::process::Command;

const WIDE_VALUES: &str = include_str!("../../../tests/area/wide_values.cl");
/// Where `wide_values` makes the value that waits.
const KEY_LINE: u64 = 9;
const HUGE: &str = "__kernel void k(__global int *restrict out, int n) {
  int huge[1 << 18];
  for (int i = 0; i < n; i++) huge[i] = i * n;
  for (int i = 0; i < n; i++) out[i] = huge[n - 1 - i];
}";

/// The exit status and the standard error.
fn sluice(folder: &Path, words: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_sluice")).current_dir(folder).args(words).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The report, if the build succeeds, and the diagnostics.
fn build(source: &str, options: &[&str]) -> (Option<Value>, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), source).unwrap();
    let (status, errors) = sluice(folder.path(), &[&["build", "k.cl"], options].concat());
    let report = std::fs::read(folder.path().join("k/reports/report.json")).ok();
    assert_eq!(status, Some(i32::from(report.is_none())), "{errors}");
    (report.map(|text| serde_json::from_slice(&text).unwrap()), errors)
}

/// The deepest queue for `key`, and the design's blocks.
fn key_storage(source: &str, options: &[&str]) -> (Value, u64) {
    let report = build(source, &[&["--board", "de5net"], options].concat()).0.unwrap();
    let rows = report["storage"].as_array().unwrap().iter();
    let key = rows.filter(|row| row["purpose"].as_str().unwrap().starts_with("queue for `key`"));
    (key.max_by_key(|row| row["depth"].as_u64()).unwrap().clone(), report["area"]["ram_blocks"].as_u64().unwrap())
}

#[test]
fn a_waiting_value_shows_its_blocks_at_its_line() {
    let (key, _) = key_storage(WIDE_VALUES, &[]);
    assert_eq!((key["line"].as_u64(), key["ram_blocks"].as_u64()), (Some(KEY_LINE), Some(2)));
}

#[test]
fn pipeline_storage_moves_them_on_a_kernel_and_on_a_loop() {
    let (key, blocks) = key_storage(WIDE_VALUES, &["-DSTORAGE=__attribute__((pipeline_storage(\"registers\")))"]);
    assert_eq!((key["implementation"].as_str(), blocks), (Some("registers"), 0));
    let (key, blocks) = key_storage(&WIDE_VALUES.replace("  for (", "#pragma pipeline_storage lut_ram\n  for ("), &[]);
    assert_eq!((key["implementation"].as_str(), blocks), (Some("lut_ram"), 0));
}

#[test]
fn a_budget_is_met_and_its_cost_is_told() {
    let (_, blocks) = key_storage(WIDE_VALUES, &[]);
    let (report, errors) = build(WIDE_VALUES, &["--board", "de5net", "--ram-budget", &(blocks - 1).to_string()]);
    assert!((1..blocks).contains(&report.unwrap()["area"]["ram_blocks"].as_u64().unwrap()));
    assert!(errors.contains("[storage-moved]") && errors.contains("LUT RAMs"), "{errors}");
}

#[test]
fn a_design_that_cannot_fit_names_its_largest_user() {
    for (options, code) in [(["--board", "ecp5-ddr"], "[does-not-fit]"), (["--ram-budget", "10"], "[over-budget]")] {
        let (report, errors) = build(HUGE, &options);
        assert!(report.is_none() && errors.contains("k.cl:2: error") && errors.contains(code), "{errors}");
        assert!(errors.contains("RAM blocks: array `huge`"), "{errors}");
    }
    let (report, errors) = build(HUGE, &["--board", "ecp5-ddr", "--allow-oversize"]);
    assert!(report.is_some() && errors.contains("k.cl:2: warning"), "{errors}");
}

#[test]
fn units_far_past_the_device_count_as_the_first_do() {
    const CHAIN: &str = "__kernel void k(__global float *restrict x, float step) {
      float sum = x[get_global_id(0)];
      #pragma unroll
      for (int lane = 0; lane < LANES; lane++) sum = sum * sum + step;
      x[get_global_id(0)] = sum;
    }";
    let [few, more, many] = [20, 40, 440].map(|lanes| {
        let options = ["--board", "ecp5-ddr", "--allow-oversize", &format!("-DLANES={lanes}")];
        build(CHAIN, &options).0.unwrap()["area"].clone()
    });
    for resource in ["luts", "registers", "dsps"] {
        let [few, more, many] = [&few, &more, &many].map(|area| area[resource].as_f64().unwrap());
        let ratio = (many - more) / (more - few) / 20.0;
        assert!((0.97..1.05).contains(&ratio), "{resource}: {few}, {more}, {many}");
    }
}

#[test]
fn a_vendors_board_name_is_defined_as_typed() {
    let source = "#if AOCL_BOARD_de5net_a7\n__kernel void k(__global int *out) { *out = 1; }\n#endif";
    let (report, errors) = build(source, &["--board", "de5net_a7"]);
    assert!(report.unwrap()["board"] == "de5net" && errors.contains("note:"), "{errors}");
}

#[test]
fn an_exported_project_keeps_a_hostile_name_as_text() {
    let (folder, source) = (tempfile::tempdir().unwrap(), "a [exit] $b.cl");
    std::fs::write(folder.path().join(source), "__kernel void k(__global int *out) { *out = 1; }").unwrap();
    for words in
        [&["build", source, "--board", "de10nano", "-o", "k"][..], &["export", "k", "--quartus", "--no-compile"]]
    {
        assert_eq!(sluice(folder.path(), words), (Some(0), String::new()));
    }
    let read = |name: &str| std::fs::read_to_string(folder.path().join("k/export").join(name)).unwrap();
    let settings = read("a__exit___b.qsf");
    assert!(settings.contains("DEVICE 5CSEBA6U23I7") && settings.contains("TOP_LEVEL_ENTITY a__exit___b_top"));
    assert!(!(settings + &read("a__exit___b_hw.tcl")).contains(['[', '$']));
    assert!(read("rtl/a__exit___b_top.v").contains("module a__exit___b_top"));
    assert!(read("a__exit___b.sdc").contains("-period 6.667"));
}
