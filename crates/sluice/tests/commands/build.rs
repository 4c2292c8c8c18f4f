//! `sluice build`: its errors, its Verilog, and what it does to a folder.

use crate::*;

#[test]
fn bad_sources_name_their_line_and_a_fix() {
    let cases = [
        ("kernel void k(global int *x) {\n  *x = 1 +;\n}", "[syntax]"),
        (
            "int f(int n) {\n  return n ? f(n - 1) + f(n / 2) : 1;\n}\nkernel void k(global int *x) { *x = f(*x); }",
            "[recursion]",
        ),
        (
            "int f(int n) { return n; }\nkernel void k(global int *x) { int (*g)(int) = f; *x = g(1); }",
            "[function-pointer]",
        ),
    ];
    for (source, code) in cases {
        let project = Project::with(&[("bad.cl", source)]);
        project.run("sluice build bad.cl").fails(1, &["bad.cl:2: error", source.lines().nth(1).unwrap(), code, "fix:"]);
        assert!(!project.path("bad").exists());
    }
}

#[test]
fn bad_arguments_say_what_to_do() {
    let project = Project::with(&[("k.cl", KERNEL), ("none.cl", "int f(void) { return 1; }")]);
    project.run("sluice build k.cl --board a10xg").fails(1, &["unknown board", "fix:", "a10gx"]);
    project.run("sluice build k.cl --clock 90000").fails(1, &["out of range"]);
    project.run("sluice build absent.cl").fails(1, &["absent.cl", "fix:"]);
    project.run("sluice build none.cl").fails(1, &["[no-kernel]"]);
    project.run("sluice build k.cl -o k.cl").fails(1, &["k.cl", "fix:"]);
    project.run("sluice build k.cl --what").fails(2, &["--what"]);
    project.run("sluice synth .").fails(1, &["fix:"]);
}

#[test]
fn verilog_lints_clean_whatever_the_file_is_called() {
    let source = std::fs::read_to_string(repository("examples/bench/dot_f32.cl")).unwrap();
    for name in ["module", "3d-fft v1.2", "größe $(x) `y`"] {
        let project = Project::with(&[(&format!("{name}.cl"), &source)]);
        let top = sluice_compiler::top_module(name);
        project
            .run(&format!("sluice build *.cl -o out; verilator --lint-only --top-module {top} out/rtl/*.v"))
            .succeeds();
    }
}

#[test]
fn equal_input_gives_identical_files() {
    let script = "cp \"$ROOT\"/examples/bench/{spmv,gemm32,histogram}.cl .; cat *.cl >all.txt; mkdir a b
                  for place in a b; do (cd $place; cp ../all.txt k.cl; sluice build k.cl); done
                  diff -r a/k/rtl b/k/rtl; cmp a/k/k.aocx b/k/k.aocx";
    Project::with(&[]).run(script).succeeds();
}

#[test]
fn a_build_replaces_only_its_own_files() {
    let other = KERNEL.replace(" k(", " other(");
    let project = Project::with(&[("k.cl", KERNEL), ("j.cl", &other), ("out/rtl/mine.v", "// mine")]);
    project.run("sluice build k.cl -o out; cp out/rtl/k_top.v out/rtl/copy.v; sluice build j.cl -o out").succeeds();
    let exists =
        ["rtl/mine.v", "rtl/copy.v", "rtl/j_top.v", "rtl/k_top.v"].map(|name| project.path("out").join(name).exists());
    assert_eq!(exists, [true, true, true, false]);
    project.write("out/rtl/k_top.v", "// edited");
    project.run("sluice build k.cl -o out").fails(1, &["k_top.v", "did not write", "fix:"]);
    assert_eq!(project.read("out/rtl/k_top.v"), "// edited");
    assert!(project.path("out/rtl/j_top.v").exists());
}

#[test]
fn builds_at_once_leave_one_whole_result() {
    let script = "for n in 1 2 3 4; do sluice build k.cl -DNAME=k$n -o out >/dev/null & jobs+=($!); done
                  for job in ${jobs[@]}; do wait $job; done
                  name=$(grep -o 'void k[0-9]' out/k.aocx | cut -c6-)
                  sluice build k.cl -DNAME=$name -o alone; diff -r out/rtl alone/rtl";
    Project::with(&[("k.cl", &KERNEL.replace(" k(", " NAME("))]).run(script).succeeds();
}

/// A limit on the size of files fails a write as a full disk does or, unless its signal is ignored, kills the writer.
#[test]
fn a_build_cut_short_does_not_look_finished() {
    let project = Project::with(&[("k.cl", KERNEL)]);
    project.run("sluice build k.cl").succeeds();
    project.run("trap '' XFSZ; ulimit -f 2; sluice build k.cl").fails(1, &["cannot write"]);
    assert!(!project.path("k/k.aocx").exists());
    project.run("sluice build k.cl").succeeds();
    assert_ne!(project.run("ulimit -c 0 -f 2; sluice build k.cl").status, Some(0));
    assert!(!project.path("k/k.aocx").exists());
    project.run("sluice build k.cl; sluice build k.cl -o fresh; diff -r -x '.tmp*' k fresh").succeeds();
}

#[test]
fn stored_formats_still_open() {
    let project = Project::with(&[("k.cl", KERNEL)]).with_host("programs");
    assert_eq!(
        project.run("cp \"$ROOT/tests/formats/v1.aocx\" k.aocx; sluice exec -- ./programs stored").succeeds(),
        "7\n"
    );
    project.run("sluice build k.cl --board \"$ROOT/tests/formats/v1.toml\"").succeeds();
    let whole = project.read("k.aocx");
    for (damaged, message) in
        [(whole[..whole.len() / 2].into(), "damaged"), (whole.replacen(" 1 ", " 999 ", 1), "newer")]
    {
        project.write("k.aocx", &damaged);
        project.run("sluice aocl program acl0 k.aocx").fails(1, &[message, "fix:"]);
    }
    project.run("sluice aoc k.cl; sed -i 's/= 7/= 8/' k.aocx; sluice aocl program k.aocx").fails(1, &["damaged"]);
}
