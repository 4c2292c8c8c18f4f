//! SYCL, HLS C++ and lasting state. The programs are in `tests/cxx`.

use crate::Project;
use serde_json::{Value, json};

const FILTERED: &str = "4 3\n4 5\n6 8\n3.5 5\n";

fn built(command: &str, name: &str) -> Project {
    let project = Project::with(&[]);
    project
        .run(&format!("sluice {command} -Wall -Werror \"$ROOT/crates/sluice/tests/cxx/{name}.cpp\" -o p"))
        .succeeds();
    project
}

fn prints_on(command: &str, name: &str, engines: &[&str], expected: &str) -> Project {
    let project = built(command, name);
    for engine in engines {
        assert_eq!(project.run(&format!("sluice exec --on {engine} -- ./p")).succeeds(), expected, "on {engine}");
    }
    project
}

#[track_caller]
fn row<'a>(rows: &'a Value, name: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no `{name}` in {rows}"))
}

#[track_caller]
fn obeys_attributes(report: &str) {
    let report: Value = serde_json::from_str(report).unwrap();
    let memory = |name: &str| row(&report["memories"], name);
    assert_eq!(memory("last")["implementation"], "registers");
    assert_eq!(memory("seen")["implementation"], "block_ram");
    assert_eq!(memory("seen")["banks"], 2);
}

#[test]
fn buffers_pointers_and_pipes() {
    let project = prints_on("c++ -Xssimulation", "basics", &["emu", "sim"], "1\n51 15001\n285\n89700\n");
    let report = project.read("p.prj/reports/report.json");
    assert!(!report.contains("\"retval\""), "an accessor leaves a temporary behind");
}

#[test]
fn numbers_of_any_width() {
    prints_on("c++", "numbers", &["emu"], "250000000000000000000000 112 4.0625 7.9375\n1.125 (-40, -42) 1\n");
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
fn local_memory_atomics_ranges_and_pipes_off_the_chip() {
    let project = built("c++", "library");
    project.write("0", "A\0");
    for engine in ["emu", "sim"] {
        let printed = project.run(&format!("sluice exec --on {engine} -- ./p")).succeeds();
        assert_eq!(printed, "-2 39 56 1408\n2 25769803776\n6 25769803776\n65\n", "on {engine}");
    }
}

#[test]
fn each_attribute_shapes_a_device_global() {
    let project = prints_on("c++ -Xssimulation", "attributes", &["emu", "sim"], "52 155 172 288 11 22 31\n");
    let report: Value = serde_json::from_str(&project.read("p.prj/reports/report.json")).unwrap();
    let claims = [
        ("in_registers", "implementation", json!("registers")),
        ("datapath", "implementation", json!("registers")),
        ("in_memory", "implementation", json!("lut_ram")),
        ("in_lut_ram", "implementation", json!("lut_ram")),
        ("in_block_ram", "implementation", json!("block_ram")),
        ("typed", "implementation", json!("block_ram")),
        ("mixed.byte0", "implementation", json!("block_ram")),
        ("mixed.small", "implementation", json!("registers")),
        ("typed", "banks", json!(2)),
        ("banked", "banks", json!(4)),
        ("banked", "bank_width_bits", json!(16)),
        ("wide", "bank_width_bits", json!(64)),
        ("by_bits", "banks", json!(8)),
        ("single", "replicates", json!(1)),
        ("replicated", "replicates", json!(2)),
        ("rounded", "bank_depth", json!(128)),
        ("first", "bank_depth", json!(256)),
        ("second", "ram_blocks", json!(0)),
        ("copied", "copies", json!(1)),
    ];
    for (name, field, expected) in claims {
        assert_eq!(row(&report["memories"], name)[field], expected, "`{field}` of `{name}`");
    }
    let warnings = report["warnings"].to_string();
    assert!(
        warnings.contains("`doublepump` on `pumped` is refused")
            && warnings.contains("`copied` lasts between launches")
    );
    let mut ports: Vec<_> =
        report["channels"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
    ports.sort_unstable();
    assert_eq!(ports, ["watched_to_host", "weights_from_host"]);
}

#[test]
fn launches_overlap_up_to_the_recurrence() {
    let project = built("c++ -Xssimulation", "overlap");
    let report: Value = serde_json::from_str(&project.read("p.prj/reports/report.json")).unwrap();
    assert_eq!(report["loops"][0]["limit"]["name"], "last");
    assert_eq!(project.run("./p").succeeds(), format!("{} 2\n", report["loops"][0]["ii"]));
    assert!(report["warnings"].to_string().contains("`buffer_location` has no effect"));
    let module = project.read("p.prj/components/Filter/Filter.v");
    for port in ["Filter_streaming_start", "Filter_streaming_ready_in", "[31:0] Filter_arg_sample", "AveragesId_valid"]
    {
        assert!(module.contains(&format!("wire {port}")), "no `{port}` in:\n{module}");
    }
}

#[test]
fn components_have_the_vendors_ports() {
    const CALLS: &str = "93 87 -5\n10 2 4 8\n1< 4 9\n298 304 1\n68";
    let project = prints_on("i++ -march=CycloneV", "components", &["emu"], &format!("{CALLS} 0 70 -5\n"));
    assert_eq!(project.run("./p").succeeds(), format!("{CALLS} 1 69 100\n"));
    let report: Value = serde_json::from_str(&project.read("p.prj/reports/report.json")).unwrap();
    assert_eq!(row(&report["memories"], "line")["implementation"], "block_ram");
    let bench = r#"iverilog -o bench "$ROOT/crates/sluice/tests/cxx/ports.v" p.prj/components/{accumulate,packet}/*.v; vvp bench"#;
    let printed = project.run(bench).succeeds();
    assert!(printed.starts_with("1 1 0\n4 0 0\n9 0 1\n200 calls in 200 cycles\ntotal -700\n"), "{printed}");
}

#[test]
#[ignore = "each design takes Verilator a quarter of a minute"]
fn the_filter_on_rtl() {
    prints_on("c++", "filter_sycl", &["rtl"], FILTERED);
    prints_on("c++", "filter_hls", &["rtl"], FILTERED);
    opencl_filter_prints_on(&["rtl"]);
}

#[test]
fn program_scope_variables_last() {
    opencl_filter_prints_on(&["emu", "sim"]);
}

fn opencl_filter_prints_on(engines: &[&str]) {
    let project = Project::with(&[]);
    let script = r#"cp "$ROOT"/crates/sluice/tests/cxx/filter{.cl,_host.c} .
        sluice build filter.cl && sluice exec -- cc filter_host.c -lOpenCL -o p"#;
    project.run(script).succeeds();
    obeys_attributes(&project.read("filter/reports/report.json"));
    for engine in engines {
        assert_eq!(project.run(&format!("sluice exec --on {engine} -- ./p < filter/filter.aocx")).succeeds(), FILTERED);
    }
}

#[test]
fn what_hardware_cannot_do_is_an_error_at_its_line() {
    for (helper, mentions) in [
        ("int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }", &["recursion", "a.cpp:2", "a.cpp:3"][..]),
        (
            "struct B { virtual int g() { return 1; } }; int f(int) { B b, *p = &b; return p->g(); }",
            &["virtual", "a.cpp:2", "a.cpp:3"],
        ),
        ("int f(int n) { return *new int(n); }", &["allocate", "a.cpp:2", "a.cpp:3"]),
        ("int gain; void set() { gain = 2; } int f(int n) { return n * gain; }", &["`gain`", "a.cpp:2"]),
        ("int f(int n) { if (n) throw n; return 0; }", &["exception", "a.cpp:2", "a.cpp:3"]),
    ] {
        let source = format!("#include <HLS/hls.h>\n{helper}\ncomponent int k(int n) {{ return f(n); }}\n");
        Project::with(&[("a.cpp", &source)]).run("sluice build a.cpp").fails(1, mentions);
    }
}

#[test]
fn a_capture_that_cannot_be_copied_is_one_error() {
    let source = "#include <sycl/sycl.hpp>\nint main() {\n    std::vector<int> all(4);\n    \
        sycl::queue().single_task([=] { (void)all[0]; });\n}\n";
    let ran = Project::with(&[("a.cpp", source)]).run("sluice c++ a.cpp");
    assert!(ran.errors.starts_with("a.cpp:4:") && ran.errors.matches("error:").count() == 1, "{}", ran.errors);
    ran.fails(1, &["copied byte by byte"]);
}

#[test]
fn kernels_share_a_program_scope_variable() {
    let source = "global int table[4] = {1, 2};\nkernel void set(int x) { table[2] += x; }\n\
        kernel void get(global int *out) { printf(\"%d\\n\", *out = table[1] + table[2]); }\n";
    let project = Project::with(&[("a.cl", source)]);
    for engine in ["emu", "sim"] {
        let printed = project.run(&format!("sluice run a.cl set 30 then set 400 then get 'i32[1]=zero' --on {engine}"));
        assert!(printed.succeeds().starts_with("432\n"), "on {engine}");
    }
}

#[test]
fn an_image_is_linked_later_and_an_option_names_a_component() {
    let main = "#include <cstdio>\nint next(int);\nint main() { next(2); std::printf(\"%d\\n\", next(3)); }\n";
    let project = Project::with(&[("a.cpp", "int next(int by) { static int n; return n += by; }\n"), ("b.cpp", main)]);
    project
        .run("sluice i++ --component next -fsycl-link=image a.cpp -o a.a; sluice i++ -march=Arria10 b.cpp a.a -o p")
        .succeeds();
    assert!(project.read("p.prj/components/next/next.v").contains("returndata"));
    assert_eq!(project.run("./p").succeeds(), "5\n");
}
