//! SYCL, HLS C++ and lasting state. The programs are in `tests/cxx`.

use crate::Project;
use serde_json::Value;

const FILTERED: &str = "4 3\n4 5\n6 8\n3.5 5\n";

fn prints_on(command: &str, name: &str, engines: &[&str], expected: &str) -> Project {
    let project = Project::with(&[]);
    project
        .run(&format!("sluice {command} -Wall -Werror \"$ROOT/crates/sluice/tests/cxx/{name}.cpp\" -o p"))
        .succeeds();
    for engine in engines {
        assert_eq!(project.run(&format!("sluice exec --on {engine} -- ./p")).succeeds(), expected, "on {engine}");
    }
    project
}

#[track_caller]
fn obeys_attributes(report: &str) {
    let report: Value = serde_json::from_str(report).unwrap();
    let memory = |name: &str| report["memories"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(memory("last")["implementation"], "registers");
    assert_eq!(memory("seen")["implementation"], "block_ram");
    assert_eq!(memory("seen")["banks"], 2);
}

#[test]
fn buffers_pointers_and_pipes() {
    prints_on("c++", "basics", &["emu", "sim"], "1\n51 15001\n285\n89700\n");
}

#[test]
fn numbers_of_any_width() {
    prints_on("c++", "numbers", &["emu"], "250000000000000000000000 112 4.0625 7.9375\n");
}

#[test]
fn device_globals_last() {
    let project =
        prints_on("icpx -fintelfpga -Xssimulation -Xstarget=Arria10", "filter_sycl", &["emu", "sim"], FILTERED);
    obeys_attributes(&project.read("p.prj/reports/report.json"));
}

#[test]
fn statics_of_components_last() {
    let project = prints_on("i++ -march=Arria10", "filter_hls", &["emu", "sim"], FILTERED);
    obeys_attributes(&project.read("p.prj/reports/report.json"));
}

#[test]
fn program_scope_variables_last() {
    let project = Project::with(&[]);
    let script = r#"cp "$ROOT"/crates/sluice/tests/cxx/filter{.cl,_host.c} .
        sluice build filter.cl && sluice exec -- cc filter_host.c -lOpenCL -o p"#;
    project.run(script).succeeds();
    obeys_attributes(&project.read("filter/reports/report.json"));
    for engine in ["emu", "sim"] {
        assert_eq!(project.run(&format!("sluice exec --on {engine} -- ./p < filter/filter.aocx")).succeeds(), FILTERED);
    }
}

#[test]
fn what_hardware_cannot_do_is_an_error_at_its_line() {
    for (helper, mentions) in [
        ("int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }", &["recursion", "a.cpp:2"][..]),
        ("int f(int n) { return *new int(n); }", &["allocate", "a.cpp:2", "a.cpp:3"]),
        ("int gain; void set() { gain = 2; } int f(int n) { return n * gain; }", &["`gain`", "a.cpp:2"]),
        ("int f(int n) { if (n) throw n; return 0; }", &["exception", "a.cpp:2", "a.cpp:3"]),
    ] {
        let source = format!("#include <HLS/hls.h>\n{helper}\ncomponent int k(int n) {{ return f(n); }}\n");
        Project::with(&[("a.cpp", &source)]).run("sluice build a.cpp").fails(1, mentions);
    }
}
