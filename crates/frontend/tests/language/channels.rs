use crate::{assert_diagnostic, compile, ops};
use sluice_ir::*;

/// The channel, whether it blocks, and the index if that is constant, for each call.
fn calls(program: &Program, kernel: usize) -> Vec<(&str, bool, Option<u64>)> {
    let kernel = &program.kernels[kernel];
    let call = |value: Value| {
        let call = kernel[value].channel_call()?;
        Some((&program.channels[call.channel].name[..], call.blocks, kernel.constant_u64(kernel[value].args[1])))
    };
    kernel.walk(None).into_iter().filter_map(call).collect()
}

#[test]
fn channels_keep_their_shape_and_attributes() {
    let program = compile(
        r#"#pragma OPENCL EXTENSION cl_intel_channels : enable
        typedef struct { char tag; int value; float3 at; } Packet;
        typedef union { struct { char a; int b; } parts; char bytes[8]; } Word;
        channel Packet grid[2][1 + 2] __attribute__((depth(2 * 8))), single;
        __attribute__((io("rx"))) channel uchar4 port;
        channel Word words[4];
        int twice(channel Packet from) { int channel = read_channel_intel(from).value; return 2 * channel; }
        kernel void k(global int *out, int i) {
            bool valid;
            Packet packet = read_channel_nb_altera(grid[1][2], &valid);
            packet.value += twice(grid[i][1]) + read_channel_intel(port).y;
            *out = valid + write_channel_nb_intel(single, packet);
            write_channel_altera(words[3], (Word){ .bytes = {1, 2} });
        }"#,
    );
    let shapes: Vec<_> = program
        .channels
        .values()
        .map(|c| (&c.name[..], c.width, &c.dimensions[..], c.depth, c.io.as_deref()))
        .collect();
    assert_eq!(
        shapes,
        [
            ("grid", 136, &[2, 3][..], 16, None),
            ("port", 32, &[], 0, Some("rx")),
            ("single", 136, &[], 0, None),
            ("words", 64, &[4], 0, None)
        ]
    );
    let expected = [
        ("grid", false, Some(5)),
        ("grid", true, None),
        ("port", true, Some(0)),
        ("single", false, Some(0)),
        ("words", true, Some(3)),
    ];
    assert_eq!(calls(&program, 0), expected);
    let kernel = program.kernels[0].simplified();
    let is_private =
        |op: &Op| matches!(op, Op::Store(access) if kernel.memories[access.memory].space == Space::Private);
    assert!(!ops(&kernel).any(is_private), "payloads stay out of memory");
}

#[test]
fn pipes_are_wired_by_name() {
    let program = compile(
        "kernel void put(write_only pipe int __attribute__((blocking, depth(4))) p, int x) { write_pipe(p, &x); }
        kernel void get(global int *out, __attribute__((depth(8))) read_only pipe int p) { while (read_pipe(p, out)); }",
    );
    assert_eq!(program.channels.values().map(|pipe| (pipe.width, pipe.depth)).collect::<Vec<_>>(), [(32, 8)]);
    assert_eq!((calls(&program, 0), calls(&program, 1)), (vec![("p", true, Some(0))], vec![("p", false, Some(0))]));
}

#[test]
fn barriers_and_compute_ids_reach_the_ir() {
    let program = compile(
        "channel int c[4];
        __attribute__((autorun, max_global_work_dim(0), num_compute_units(4)))
        kernel void copy() { write_channel_intel(c[get_compute_id(0)], 1); mem_fence(CLK_CHANNEL_MEM_FENCE); }
        kernel void waits() { barrier(CLK_LOCAL_MEM_FENCE); }",
    );
    assert!(ops(&program.kernels[0]).any(|op| *op == Op::ComputeId(0)) && !program.kernels[0].signature.is_ndrange);
    assert!(ops(&program.kernels[1]).any(|op| *op == Op::Barrier) && program.kernels[1].signature.is_ndrange);
}

#[test]
fn misuse_is_refused_at_its_line() {
    assert_diagnostic("channel int c;\nkernel void k(global int *p) {\n*p = c[0]; }", "channel", 3, "as a variable");
    assert_diagnostic("kernel void k(pipe int p, int x) {\nwrite_pipe(p, &x); }", "channel", 2, "`write_only`");
    assert_diagnostic("kernel void k(constant int *p) {\nread_channel_intel(p); }", "channel", 2, "not a channel");
    assert_diagnostic("kernel void k(int c) {\nread_channel_intel(c); }", "channel", 2, "`read_channel_intel`");
    assert_diagnostic("channel int c[2];\nkernel void k() { read_channel_intel(c); }", "channel", 2, "an index");
    let unequal = "kernel void a(write_only pipe int p, int x) { write_pipe(p, &x); }
        kernel void b(pipe char p) { char x; read_pipe(p, &x); }";
    assert_diagnostic(unequal, "channel", 2, "32 bits");
    let negative = "channel int c __attribute__((depth(-1)));\nkernel void k() { read_channel_intel(c); }";
    assert_diagnostic(negative, "attribute", 1, "depth(-1)");
}
