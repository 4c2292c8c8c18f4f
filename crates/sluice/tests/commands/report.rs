//! `sluice diff`, `sluice report`, and advice. The page itself is tested in a browser, from `crates/report/web`.

use crate::{KERNEL, Project};

const FAST: &str = "kernel void k(global const int *restrict slots, global int *restrict totals, int n) {
    #pragma ivdep array(totals)
    for (int i = 0; i < n; i++)
        totals[slots[i]] += i;
}
";

fn slow() -> String {
    FAST.replace("    #pragma ivdep array(totals)\n", "")
}

#[test]
fn diff_fails_only_on_what_is_asked_and_worse() {
    let moved = format!("\n\n{}", FAST.replace("+= i", "+= i / n"));
    let project = Project::with(&[("fast.cl", FAST), ("slow.cl", &slow()), ("large.cl", &moved)]);
    project.run("for name in fast slow large; do sluice build $name.cl; done").succeeds();
    assert!(project.run("sluice diff fast slow").succeeds().contains("slow.cl:2  II 1 -> II "));
    project.run("sluice diff fast slow --fail-on ii").fails(1, &["the II at slow.cl:2"]);
    project.run("sluice diff slow fast/reports/report.json --fail-on ii").succeeds();
    assert!(!project.run("sluice diff fast large --fail-on ii").succeeds().contains("II"));
    project.run("sluice diff fast large --fail-on ii,area").fails(1, &["LUTs"]);
    project.run("sluice diff fast large --fail-on area --tolerance 10000").succeeds();
    assert!(project.run("sluice diff fast fast --fail-on ii,area").succeeds().contains("No change"));
    project.run("sluice diff fast fast.cl").fails(1, &["fast.cl", "fix:"]);
}

#[test]
fn advice_has_the_effect_that_it_claims_and_leaves_the_source_alone() {
    let project = Project::with(&[("k.cl", &slow()), ("fast.cl", FAST)]);
    let printed = project.run("sluice build k.cl --advise").succeeds();
    assert!(printed.contains("+     #pragma ivdep array(totals)") && printed.contains("a promise"), "{printed}");
    assert_eq!(project.read("k.cl"), slow());
    assert!(project.run("sluice build fast.cl --advise").succeeds().contains("Report"));
    let read = |name: &str| sluice_compiler::output::read_report(&project.path(name)).unwrap();
    let effect = &read("k").advice.unwrap()[0].effect;
    assert_eq!((effect.loops[0].after, effect.area_after), (Some(1), read("fast").area));
}

#[test]
fn a_profile_of_something_else_is_refused() {
    let project = Project::with(&[("k.cl", KERNEL), ("empty.json", "{\"launches\": []}")]);
    project.run("sluice build k.cl; sluice report k --profile empty.json").fails(1, &["no launch", "fix:"]);
    project.run("sluice report k --profile k.cl").fails(1, &["not a profile"]);
}

#[test]
fn the_interval_of_a_loop_that_waits_for_memory_is_what_it_takes() {
    const ITERATIONS: f64 = 300.0;
    for body in [
        "last = table[(last + 67 * i) & 16383];",
        "table[keys[i] & 63] += i;",
        "table[keys[i] & 63] = i; table[keys[i] >> 6 & 63] = -i;",
    ] {
        let source = format!(
            "kernel void k(global int *restrict table, global int *restrict keys, int n) {{
                int last = 0;
                for (int i = 0; i < n; i++) {{ {body} }}
                *keys = last;
            }}"
        );
        let project = Project::with(&[("k.cl", &source)]);
        let number_after = |script: &str, words: &str| -> f64 {
            let printed = project.run(&format!("sluice {script} --board ecp5-ddr")).succeeds();
            printed.split_once(words).unwrap().1.split([' ', ':']).next().unwrap().parse().unwrap()
        };
        let cycles = number_after(&format!("run k.cl k i32[16384]=bits i32[300]=bits {ITERATIONS}"), "on sim: ");
        let ratio = number_after("build k.cl", "II ") * ITERATIONS / cycles;
        assert!((0.9..1.1).contains(&ratio), "{body} {ratio}");
    }
}
