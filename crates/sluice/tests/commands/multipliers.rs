//! The ECP5's multiplier blocks, as Yosys reads them.

use crate::*;
use serde_json::Value;

const PRODUCTS: &str = "kernel void k(global const int *restrict in, global long *restrict out) {
    for (int i = 0; i < 8; i++) {
        int a = in[2 * i], b = in[2 * i + 1];
        long wide = (long)a * b ^ (ulong)(uint)a * (ushort)b;
        out[i] = wide ^ (char)a * (short)b ^ a * 1664525 ^ b * b ^ as_int((a >> 4) * 0.3f);
    }
}";

fn built(source: &str) -> (Project, Value) {
    let project = Project::with(&[("k.cl", source)]);
    project.run("sluice build k.cl --board ecp5-ddr").succeeds();
    let report = serde_json::from_str(&project.read("k/reports/report.json")).unwrap();
    (project, report)
}

#[test]
fn the_blocks_give_what_the_plain_verilog_gives() {
    let (project, _) = built(PRODUCTS);
    project.run("sluice export k -o ip --testbench k 'i32[16]=bits' 'i64[8]=zero'").succeeds();
    assert!(project.read("ip/rtl/k_operators.v").contains("MULT18X18D"));
    for sources in ["", "-DYOSYS -DSLUICE_PLAIN", r#"-DYOSYS "$ROOT/tests/export/multiplier.v""#] {
        let printed =
            project.run(&format!("cd ip; iverilog -o bench {sources} rtl/*.v *_testbench.v; vvp bench")).succeeds();
        assert!(printed.contains("PASS"), "{printed}");
    }
}

#[test]
fn a_square_has_each_partial_product_once() {
    let blocks = |product: &str| {
        let (_, report) = built(&format!("kernel void k(global int *out, int a, int b) {{ *out = {product}; }}"));
        report["area"]["dsps"].as_u64().unwrap()
    };
    assert_eq!([blocks("a * b"), blocks("a * a")], [3, 2]);
}

#[test]
fn a_product_on_a_recurrence_does_not_wait_for_the_blocks_registers() {
    let (project, report) = built(
        "kernel void k(global ushort *out, ushort x, int n) { for (int i = 0; i < n; i++) x *= x + 1; *out = x; }",
    );
    assert!(report["loops"][0]["ii"].as_u64().unwrap() <= 2);
    assert!(!project.read("k/rtl/k_operators.v").contains("MULT18X18D"));
}
