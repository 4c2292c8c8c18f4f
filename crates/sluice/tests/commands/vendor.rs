//! `aoc` and `aocl`.

use crate::*;

#[test]
fn example_runs_through_make() {
    let out = Project::with(&[]).run("sluice new demo; cd demo; sluice exec -- make run").succeeds();
    assert!(out.contains("Estimated Resource Usage Summary") && out.contains("cycles"), "{out}");
}

#[test]
fn separate_steps_and_libraries() {
    let files =
        [("k.cl", "int f(void);\nkernel void k(global int *x) { *x = f(); }"), ("f.cl", "int f(void) { return N; }")];
    let project = Project::with(&files).with_host("programs");
    let script = "eval \"$(sluice env)\"
                  aoc -c -DN=5 k.cl f.cl --board de5net_a7; rm *.cl; mkdir lib; mv f.aoco lib
                  aoc -rtl -L lib -l f.aoco k.aoco -seed=9; test ! -e k.aocx; test -e k/reports/report.html
                  aoc k.aocr; aocl env k.aocx; ./programs stored";
    let out = project.run(script).succeeds();
    assert!(out.contains("Board: de5net") && out.contains("-seed=9") && out.ends_with("\n5\n"), "{out}");
    project.run("sluice aoc k.aoco").fails(1, &["k.cl:2", "`f`"]);
}

#[test]
fn emulator_binaries_need_no_hardware() {
    let project = Project::with(&[("device/k.cl", KERNEL)]).with_host("programs");
    assert_eq!(
        project.run("sluice aoc -march=emulator device/k.cl; sluice exec -- ./programs stored").succeeds(),
        "7\n"
    );
    assert!(!project.path("k").exists());
}

#[test]
fn scripts_find_what_they_read() {
    let script = "sluice aoc k.cl -o bin/x --fp-relaxed --fpc --no-interleaving default -v -g; test -e bin/x.aocx
                  grep -qE 'Logic utilization +; *[0-9]+%' bin/x/x.log
                  grep -qE '^RAM blocks: [0-9,]+ / 2,713 \\( [0-9]+ % \\)' bin/x/acl_quartus_report.txt
                  test $(sluice aoc --version | grep Build | cut -c 9-10) = 19
                  test $(sluice aoc --list-boards | grep Board -A 2 | sed -n 2p) = a10gx";
    let project = Project::with(&[("k.cl", KERNEL)]);
    project.run(script).succeeds();
    project.run("sluice aoc k.cl -march=x86").fails(2, &["emulator"]);
    project.run("sluice aocl flash").fails(2, &["compile-config"]);
}

#[test]
fn build_systems_find_each_named_folder_and_library() {
    let project = Project::with(&[]);
    let [compile, link] = ["compile", "link"].map(|step| project.run(&format!("sluice aocl {step}-config")).succeeds());
    let value = |flags: &str, flag: &str| flags.split(' ').find_map(|word| word.strip_prefix(flag)).unwrap().to_owned();
    assert!(Path::new(&value(&compile, "-I")).join("CL/cl.h").is_file(), "{compile:?}");
    let library = Path::new(&value(&link, "-L")).join(format!("lib{}.so", value(&link, "-l").trim_end()));
    assert!(std::fs::read(library).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn profiles_are_written_and_shown() {
    let project = Project::with(&[("k.cl", KERNEL)]).with_host("programs");
    let script =
        "sluice aoc -profile=all k.cl; sluice exec -- ./programs stored; sluice aocl report k.aocx profile.mon";
    assert!(project.run(script).succeeds().contains("cycles"));
    project.run("sluice aocl profile ./programs stored; grep -q launches profile.json").succeeds();
}

#[test]
fn the_vendors_variable_chooses_the_emulator() {
    let project = Project::with(&[]);
    let out = project.run("sluice exec -- env CL_CONTEXT_EMULATOR_DEVICE_ALTERA=1 aocl list-devices").succeeds();
    assert!(out.contains("(Sluice emu)"), "{out}");
    let out =
        project.run("CL_CONTEXT_EMULATOR_DEVICE_INTELFPGA=1 sluice exec --on sim -- aocl list-devices").succeeds();
    assert!(out.contains("(Sluice sim)"), "{out}");
}
