//! Functions written in Verilog. The library is in `tests/library`.

use crate::*;

const RUN: &str = "sluice run caller.cl --board ecp5-ddr k u32[50]=ramp:1 u32[50]=zero u32[1]=zero 50";

fn project() -> Project {
    let project = Project::with(&[]);
    project.run("cp \"$ROOT\"/tests/library/* .").succeeds();
    project
}

#[test]
fn a_packed_library_needs_none_of_its_files() {
    let script = format!(
        "mkdir lib; sluice aocl library hdl-comp-pkg library.xml -o parts.aoco
         sluice aocl library create -name lib/mine parts.aoco; rm library.xml models.cl functions.v
         sluice aocl library list lib/mine.aoclib
         sluice aoc -Werror -L lib -l mine caller.cl; grep -q scale_pair caller/rtl/functions.v
         {RUN} -L lib -l mine.aoclib --on sim --compare emu; {RUN} -L lib -l mine --on interpreter --compare emu"
    );
    let out = project().run(&script).succeeds();
    assert!(out.contains("scale: module scale_pair, latency 2") && out.contains("1610612736"), "{out}");
}

/// The Verilog is made to add one more than its model does, in the last of 50 calls.
#[test]
fn rtl_runs_the_verilog_and_not_the_model() {
    let project = project();
    project.write(
        "functions.v",
        &project.read("functions.v").replace("+ factors[15:8]", "+ factors[15:8] + (factors[15:8] == 49)"),
    );
    project.run(&format!("{RUN} -l library.xml --on rtl --compare emu")).fails(1, &["out", "49"]);
}

#[test]
fn what_cannot_be_built_says_so() {
    let project = project();
    let manifest = project.read("library.xml");
    let build = |old: &str, new: &str| {
        project.write("library.xml", &manifest.replace(old, new));
        project.run("sluice build caller.cl -l library.xml")
    };
    build("\"16\"", "\"8\"").fails(1, &["`factors`", "16"]);
    build("scale_pair", "a); $finish(").fails(1, &["library.xml:15", "not a name"]);
    build("functions.v", "gone.v").fails(1, &["library.xml:13", "gone.v"]);
    build("</INTERFACE>", "").fails(1, &["library.xml:14"]);
    build("EFFECTS value=\"no", "EFFECTS value=\"yes").fails(1, &["caller.cl:6", "side effects"]);
    build("value=\"yes", "value=\"no").fails(0, &["caller.cl:6", "from its C model", "can stall"]);
    project.run("sluice build caller.cl -l absent").fails(1, &["`absent`", "-L"]);
}
