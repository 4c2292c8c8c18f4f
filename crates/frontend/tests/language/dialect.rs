use crate::{assert_diagnostic, compile, run, try_compile};
use sluice_frontend::Source;
use sluice_ir::*;

fn memory<'k>(kernel: &'k Kernel, name: &str) -> &'k Memory {
    kernel.memories.values().find(|memory| memory.name == name).unwrap()
}

fn attributes(memory: &Memory) -> Vec<(&str, &[i64])> {
    memory.attributes.0.iter().map(|attribute| (&attribute.name[..], &attribute.numbers[..])).collect()
}

#[test]
fn attributes_reach_their_memories() {
    let program = compile(
        r#"constant int __attribute__((max_replicates(3))) table[4] = {1, 2, 3, 4};
        struct Pair { int plain[4]; int __attribute__((numbanks(2), bankwidth(4))) banked[8]; };
        kernel void k(global int *p, __attribute__((local_mem_size(256))) local int *q) {
            struct Pair pair;
            const int fixed[3] = {5, 6, 7};
            pair.banked[p[0]] = pair.plain[p[1]] = table[p[2]] + fixed[p[3]];
            *q = pair.banked[p[4]];
        }"#,
    );
    let kernel = &program.kernels[0];
    assert_eq!(kernel.signature.params[1].kind, ParamKind::Local { bytes: 256 });
    assert_eq!(attributes(memory(kernel, "table")), [("max_replicates", &[3][..])]);
    let member = attributes(memory(kernel, "pair"));
    assert!(member[0] == ("member", &[16, 32, 2]) && member.contains(&("numbanks", &[2])) && member.len() == 3);
    assert!(matches!(&memory(kernel, "fixed").space, Space::Constant(bytes) if bytes[4] == 6));
}

#[test]
fn an_array_is_declared_in_the_loop_that_declares_it() {
    let program = compile(
        "kernel void k(global int *p) { for (int j = 0; j < 9; j++) {
            int sums[16];
            for (int k = 0; k < 16; k++) p[k] = sums[p[j]] += k;
        } }",
    );
    let kernel = &program.kernels[0];
    let declared: Vec<_> = kernel.insts.values().filter(|inst| matches!(inst.op, Op::Declare(_))).collect();
    assert!(matches!(declared[..], [only] if kernel.enclosing(only.scope).count() == 1));
    assert_eq!(memory(kernel, "sums").pos.line, 2);
}

#[test]
fn an_array_that_llvm_splits_is_still_listed() {
    let program = compile(
        "typedef short Row[3];
        kernel void k(global short *p) { Row row = {p[0], p[1], p[2]}; int2 v = p[3]; *p = row[0] * row[2] + v.y; }",
    );
    let listed: Vec<_> = program.kernels[0].promoted.iter().map(|array| (&array.name[..], array.bytes)).collect();
    assert_eq!(listed, [("row", 6)]);
}

#[test]
fn a_helper_may_have_local_variables() {
    let program = compile(
        "struct S { int tile; };
        int helper(int i) {
            local int tile[4][2], count;
            local int *row = tile[1];
            struct S s = { .tile = sizeof tile };
            count = s.tile;
            row[i] = count;
            return tile[1][1];
        }
        kernel void k(global int *p) { *p = helper(*p); }",
    );
    assert_eq!(
        [&memory(&program.kernels[0], "tile").space, &memory(&program.kernels[0], "count").space],
        [&Space::Local; 2]
    );
    assert_eq!(run(&program, &[&[1, 0, 0, 0]]), [[32, 0, 0, 0]]);
}

#[test]
fn integers_of_any_width_are_not_promoted() {
    let program = compile(
        r#"#include "ihc_apint.h"
        typedef unsigned int __attribute__((__ap_int(100))) Wide;
        kernel void k(global uchar *p) {
            uint5_t a = p[0], pair[2] = {a, 1};
            ap_int<4> b = p[0];
            p[0] = a * pair[p[1]];
            p[1] = __fpga_reg(b);
            __pipelined_store(p + 2, ((Wide)__burst_coalesced_load(p + 2) << 98) >> 96);
        }"#,
    );
    assert_eq!(run(&program, &[&[9, 0, 7]]), [[81 % 32, -7i8 as u8, 12]]);
}

#[test]
fn the_user_allows_reassociation_by_pragma_or_option() {
    let source =
        "kernel void k(global float *p) {\np[0] += p[1];\n{\n#pragma clang fp reassociate(on)\np[2] += p[3];\n}}";
    let relaxed_lines = |options| -> Vec<u32> {
        let program = try_compile(Source::Text(source), options).0.unwrap();
        program.kernels[0].insts.values().filter(|inst| inst.is_relaxed).map(|inst| inst.pos.line).collect()
    };
    assert_eq!((relaxed_lines(&[]), relaxed_lines(&["-ffp-reassociate"])), (vec![5], vec![2, 5]));
}

#[test]
fn a_compound_test_moves_to_the_bottom_of_its_loop() {
    let program = compile(
        "kernel void k(global float *p, int n, float x) {
            for (int i = 0; i < n && fabs(x * x - 1) < 4; i++) p[i] = x *= 2;
        }",
    );
    let kernel = &program.kernels[0];
    let store = kernel.insts.values().find(|inst| inst.is_store()).unwrap();
    assert_eq!(kernel.constant_u64(store.args[0]), Some(1));
}

#[test]
fn a_kernel_is_a_task_unless_it_involves_other_items() {
    let is_ndrange = |attributes, body| {
        compile(&format!("{attributes} kernel void k(global int *p) {{ {body}; }}")).kernels[0].signature.is_ndrange
    };
    assert!(!is_ndrange("", "*p = get_global_size(0)") && is_ndrange("", "*p = get_group_id(1)"));
    assert!(is_ndrange("", "atomic_inc(p)") && !is_ndrange("__attribute((task))", "atomic_inc(p)"));
    assert!(!is_ndrange("__attribute__((max_global_work_dim(0)))", "*p = get_global_id(0)"));
}

#[test]
fn the_vendors_macros_are_defined() {
    compile(
        "#include <stdint.h>
        uint8_t narrow(int64_t);
        #if !(INTELFPGA_CL && ALTERA_CL && cl_intel_channels && cl_khr_fp64 && __ENDIAN_LITTLE__) || __IMAGE_SUPPORT__
        #error
        #endif
        kernel void k() { char unsuffixed_is_double[sizeof(1.0) - 7]; }",
    );
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let in_kernel =
        |lines: &str| format!("kernel void k(global int *p) {{\n{lines}\nfor (int i = 0; i < 4; i++) p[i] = 1; }}");
    assert_diagnostic(&in_kernel("#pragma unrol 2"), "unknown-pragma", 2, "`#pragma unroll`");
    assert_diagnostic(&in_kernel("#pragma ivdep safelength(2)"), "unknown-pragma", 2, "`safelength`");
    assert_diagnostic(&in_kernel("#pragma ii 2\nwhile (*p) break;"), "no-effect", 2, "never repeats");
    assert_diagnostic(&in_kernel("#pragma ii 1\np[0] = 1;"), "no-effect", 2, "no loop follows");
    assert_diagnostic(&in_kernel("int __attribute__((num_banks(2))) a[4];"), "unknown-attribute", 2, "`numbanks`");
    assert_diagnostic(&in_kernel("int __attribute__((depth(2))) a[4];"), "no-effect", 2, "put it on a channel");
    assert_diagnostic(
        &in_kernel("#pragma OPENCL EXTENSION cl_intel_chanels : enable"),
        "no-effect",
        2,
        "cl_intel_channels",
    );
    assert_diagnostic("__attribute__((autorun)) void f() {}", "no-effect", 1, "not a kernel");
}

#[test]
fn unset_variables_can_stay_in_memory() {
    let source = "kernel void k(global int *p) { int unset, set = p[1]; global int *q; q = p; *q = unset + set; }";
    let program = try_compile(Source::Text(source), &[sluice_frontend::KEEP_UNSET]).0.unwrap();
    assert_eq!(program.kernels[0].memories.values().map(|memory| &memory.name).collect::<Vec<_>>(), ["p", "unset"]);
}

#[test]
fn a_vendors_attribute_that_changes_nothing_is_never_an_error() {
    let source = "__attribute__((uses_global_work_offset(0), scheduler_target_fmax_mhz(300))) kernel void k() {}";
    let (program, log) = try_compile(Source::Text(source), &["-Werror"]);
    assert!(program.is_some());
    assert!(
        matches!(&log.diagnostics[..], [only] if only.severity == Severity::Warning && only.message.contains("fmax"))
    );
}

#[test]
fn options_silence_warnings_or_make_them_errors() {
    let compiled = |option| try_compile(Source::Text("#pragma odd\nkernel void k() {}"), &[option]);
    assert!(matches!(compiled("-w"), (Some(_), log) if log.diagnostics.is_empty()));
    assert!(matches!(compiled("-Werror"), (None, log) if log.diagnostics[0].severity == Severity::Error));
}

#[test]
fn bad_input_is_an_error_at_its_line() {
    assert_diagnostic("kernel void k(global int *p) {\n#pragma ii 0\nwhile (*p) ++p; }", "attribute", 2, "1 or more");
    assert_diagnostic("kernel void k(int n) {\n#pragma unroll n\nwhile (n--); }", "attribute", 2, "a constant");
    assert_diagnostic("int f(int);\nkernel void k(global int *p) {\n*p = f(1); }", "undefined", 3, "`f`");
    assert_diagnostic("int f(int n) {\nreturn f(n); }\nkernel void k() { f(1); }", "recursion", 2, "f calls f");
    assert_diagnostic("kernel void k(image2d_t picture) {}", "unsupported", 1, "`picture`");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (0..40).map(|n| format!("void f{}() {{ f{n}(); f{n}(); }}", n + 1)).collect();
    assert_diagnostic(&format!("void f0() {{}} {doubling}\nkernel void k() {{ f40(); }}"), "limit", 2, "inlined");
    assert_diagnostic("kernel void k(int i) {\nlocal int a[1 << 28]; a[i] = 1; }", "limit", 2, "`a`");
    assert_diagnostic("channel int c[1 << 20];\nkernel void k() { read_channel_intel(c[0]); }", "limit", 1, "`c`");
    assert_diagnostic("__attribute__((reqd_work_group_size(999, 999, 1))) kernel void k() {}", "limit", 1, "998001");
}
