//! `--profile` and `--waves` round an unchanged host program.

use crate::*;

fn example() -> Project {
    let project = Project::with(&[]);
    project.run("cp \"$ROOT\"/examples/vector_add/{Makefile,host.c,vector_add.cl} .; sluice exec -- make").succeeds();
    project
}

#[test]
fn a_profile_is_printed_written_and_read_back() {
    let project = example();
    let ran = project.run("sluice exec --profile p.json -- bin/host bin/vector_add.aocx");
    assert!(ran.errors.contains("The limit is the pipeline itself"), "{}", ran.errors);
    assert!(project.read("p.trace.json").contains("\"working\""));
    let printed = project.run("sluice exec -- aocl report p.json").succeeds();
    assert!(ran.errors.contains(&printed), "{printed}");

    project
        .run("sluice exec --profile absent/p.json -- bin/host bin/vector_add.aocx")
        .fails(1, &["cannot write absent/p.json"]);
    project.run("sluice exec --on emu --profile p.json -- bin/host bin/vector_add.aocx").fails(2, &["`sim`"]);
}

#[test]
fn waves_have_source_names() {
    let script = "sluice exec --waves w.vcd -- bin/host bin/vector_add.aocx >&2; grep -m1 'scope module vector_add' w.vcd; tail -n1 w.vcd";
    let out = example().run(script).succeeds();
    assert!(out.lines().last().is_some_and(|line| line.starts_with(['#', 'b'])), "{out}");
}
