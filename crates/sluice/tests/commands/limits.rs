//! Input past a limit of `docs/limits.md` is refused at its line, in 4 GB of address space.

use crate::Project;

fn refuses(source: &str, mentions: &[&str]) {
    Project::with(&[("k.cl", source)]).run("ulimit -v 4000000; sluice build k.cl").fails(1, mentions);
}

fn in_kernel(body: &str) -> String {
    format!("kernel void k(global int *x, int n) {{\n{body}\n}}")
}

#[test]
fn unrolling() {
    for head in [
        "#pragma unroll\nfor (int i = 0; i < 2000000000; i++)",
        "#pragma unroll 2000000000\nfor (int i = 0; i < n; i++)",
    ] {
        refuses(&in_kernel(&format!("{head} x[i] += i;")), &["k.cl:3: error", "2000000000", "[limit]"]);
    }
}

#[test]
fn arrays() {
    refuses(&in_kernel("char big[1099511627776]; big[n] = 1; *x = big[*x];"), &["k.cl:2: error", "`big`", "[limit]"]);
    refuses(
        &in_kernel("int a[64] __attribute__((numbanks(0))); a[n] = 1; *x = a[*x];"),
        &["k.cl:2: error", "numbanks(0)"],
    );
}

#[test]
fn nesting() {
    let nest = |depth| in_kernel(&("for (int i = 0; i < n; i++)\n".repeat(depth) + "x[i] = i;"));
    refuses(&nest(33), &["k.cl:34: error", "[limit]"]);
    Project::with(&[("k.cl", &nest(32))]).run("sluice build k.cl").succeeds();
}

#[test]
fn accesses_that_may_collide() {
    refuses(
        &in_kernel("#pragma unroll\nfor (int i = 0; i < 2000; i++) x[x[i]] = i;"),
        &["k.cl:3: error", "`x`", "[limit]"],
    );
}

#[test]
fn lanes_and_compute_units() {
    for attribute in ["num_simd_work_items(4096)", "num_compute_units(4096)"] {
        let head = format!("__attribute__((reqd_work_group_size(4096, 1, 1), {attribute})) ");
        refuses(&(head + &in_kernel("x[get_global_id(0)] = n;")), &["k.cl:1: error", attribute, "[limit]"]);
    }
}
