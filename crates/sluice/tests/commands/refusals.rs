//! Designs that cannot be built as asked.

use crate::Project;

fn refuses(source: &str, mentions: &[&str]) {
    Project::with(&[("k.cl", source)]).run("sluice build k.cl").fails(1, mentions);
}

#[test]
fn an_ii_out_of_reach_shows_the_cycle() {
    let source = "kernel void k(global const double *x, global double *out, int n) {
        double total = 0;
        #pragma ii 1
        for (int i = 0; i < n; i++)
            total += x[i];
        *out = total;
    }";
    refuses(source, &["k.cl:3: error", "[ii]", "k.cl:5: note", "floating-point addition", "write `#pragma ii "]);
}

#[test]
fn a_channel_has_one_kernel_at_each_end() {
    let writer = "channel int c;\nkernel void w(int x) { write_channel_intel(c, x); }\n";
    let reader = |name: &str| format!("kernel void {name}(global int *x) {{ *x = read_channel_intel(c); }}\n");
    refuses(writer, &["`c`", "k.cl:2", "[channel-ends]"]);
    refuses(&(writer.to_owned() + &reader("a") + &reader("b")), &["`c`", "k.cl:3", "k.cl:4", "[channel-ends]"]);
}

#[test]
fn a_constant_index_stays_inside_its_array_of_channels() {
    let source = "channel int c[2];
        kernel void w(int x) { write_channel_intel(c[2], x); }
        kernel void r(global int *x) { *x = read_channel_intel(c[0]); }";
    refuses(source, &["`c`", "k.cl:2", "[channel-index]"]);
}

#[test]
fn an_io_channel_is_as_wide_as_its_port() {
    let source = "channel WORD samples __attribute__((depth(4))) __attribute__((io(\"link_rx\")));
        kernel void capture(global WORD *restrict dst, int n) {
            for (int i = 0; i < n; i++) dst[i] = read_channel_intel(samples);
        }";
    let board = include_str!("../../../board/boards/a10gx.toml").to_owned()
        + "\n[[streams]]\nname = \"link_rx\"\nwidth_bits = 256\n";
    let project = Project::with(&[("k.cl", source), ("linked.toml", &board)]);
    let build = |word: &str| project.run(&format!("sluice build k.cl -o out --board linked.toml -DWORD={word}"));
    build("uint").fails(1, &["k.cl:1: error", "`samples` has 32 bits", "\"link_rx\"", "256"]);
    assert!(!project.path("out/rtl").exists());
    build("uint8").succeeds();
}
