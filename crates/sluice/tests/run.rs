//! `sluice run`, as a user meets it.

use std::path::Path;
use std::process::Command;

const SCALE: &str = "
kernel void scale(global const float *in, global float *out, float factor) {
    size_t i = get_global_id(0);
    float scaled = in[i] * factor;
    out[i] = scaled;
}
kernel void sum(global const float *in, global float *total, int n) {
    for (int i = 0; i < n; i++)
        *total += in[i];
}";

/// The exit status, and all that was printed.
fn output(command: &mut Command, folder: &Path, source: &str, words: &str) -> (i32, String) {
    std::fs::write(folder.join("k.cl"), source).unwrap();
    let output = command.current_dir(folder).args(["run", "k.cl"]).args(words.split_whitespace()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn expect(folder: &Path, source: &str, words: &str, status: i32, texts: &[&str]) {
    let (found, text) = output(&mut Command::new(env!("CARGO_BIN_EXE_sluice")), folder, source, words);
    assert!(found == status && texts.iter().all(|wanted| text.contains(wanted)), "`{words}` gave {found}:\n{text}");
}

#[test]
fn buffers_pass_through_launches_and_files() {
    let folder = tempfile::tempdir().unwrap();
    let both = "scale global=4 f32[2,2]=ramp:1 f32[2,2]=zero -2 then sum @out f32[1]=zero 4 -o made --compare emu";
    let printed = ["out: f32[2,2] = -0.0 -2.0 -4.0 -6.0", "total: f32[1] = -12.0", "cycles", "sim and emu agree"];
    expect(folder.path(), SCALE, both, 0, &printed);
    expect(folder.path(), SCALE, "--on emu sum made/out.npy made/total.npy 3", 0, &["total: f32[1] = -18.0"]);
}

/// A producer and a consumer that take turns with `mailbox`, declared at `GLOBAL` or at `PARAMETER`.
const HANDOVER: &str = "
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE)
channel int filled, emptied;
GLOBAL
kernel void post(PARAMETER int n) {
    for (int i = 0; i < n; i++) {
        read_channel_intel(emptied);
        FENCE;
        for (int j = 0; j < 40; j++)
            mailbox[j] = i + j + 1;
        FENCE;
        write_channel_intel(filled, i);
    }
}
kernel void collect(PARAMETER global int *restrict out, int n) {
    for (int i = 0; i < n; i++) {
        int before = mailbox[0];
        FENCE;
        write_channel_intel(emptied, i);
        read_channel_intel(filled);
        FENCE;
        int sum = 0;
        for (int j = 0; j < 40; j++)
            sum += mailbox[j];
        out[3 * i] = before;
        out[3 * i + 1] = mailbox[0];
        out[3 * i + 2] = sum;
    }
}";

#[test]
fn a_fence_and_a_channel_hand_memory_over() {
    let folder = tempfile::tempdir().unwrap();
    let with_buffer = "collect i32[40]=zero i32[9]=zero 3 and post @mailbox 3";
    for (global, parameter, launches) in [
        ("global int mailbox[40];", "", "collect i32[9]=zero 3 and post 3"),
        ("", "global int *mailbox,", with_buffer),
        ("", "volatile global int *restrict mailbox,", with_buffer),
    ] {
        let source = HANDOVER.replace("GLOBAL\n", global).replace("PARAMETER", parameter);
        let printed = ["out: i32[9] = 0 1 820 1 2 860 2 3 900", "sim and emu agree"];
        expect(folder.path(), &source, &format!("{launches} --compare emu"), 0, &printed);
    }
}

#[test]
fn work_items_hand_memory_over_too() {
    let source = "#pragma OPENCL EXTENSION cl_intel_channels : enable
    channel int filled;
    kernel void post(global int *mailbox) {
        int i = get_global_id(0);
        mailbox[i] = 10 + i;
        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);
        write_channel_intel(filled, i);
    }
    kernel void collect(global int *mailbox, global int *restrict out) {
        int i = read_channel_intel(filled);
        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);
        out[get_global_id(0)] = mailbox[i];
    }";
    let launches = "collect global=6 i32[6]=zero i32[6]=zero and post global=6 @mailbox --compare emu";
    let printed = ["out: i32[6] = 10 11 12 13 14 15", "sim and emu agree"];
    expect(tempfile::tempdir().unwrap().path(), source, launches, 0, &printed);
}

#[test]
fn a_comparison_shows_the_first_difference() {
    // What a group leaves in local memory reaches the next only where they run one after the other.
    let source = "kernel void stale(global int *out) {
        local int last[64];
        out[get_group_id(0)] = last[out[3]];
        last[out[3]] = 5;
    }";
    let words = "--on emu stale global=3 i32[4]=zero --compare interpreter";
    let shown = "out[1] is 0 on emu and 5 on interpreter; 1 later";
    expect(tempfile::tempdir().unwrap().path(), source, words, 1, &[shown]);
}

#[test]
fn bad_launches_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    for (words, text) in [
        ("scal", "scale(float* in, float* out, float factor)"),
        ("sum f32[1]=zero", "takes 3 arguments, not 1"),
        ("sum 1 f32[1]=zero 1", "`in` of `sum` needs a buffer"),
        ("sum f32[1]=zero f32[1]=zero 1.5", "`1.5` is not a number of type i32"),
        ("sum f32[1]=zero f32[1]=zero i64=1", "of 4 bytes, and is given 8"),
        ("sum f32[1]=noise", "`noise` is not a pattern"),
        ("sum f32[9999999999]=zero", "smaller than 4 GiB"),
        ("sum absent.npy", "in `absent.npy`"),
        ("sum @in @in 1", "no earlier buffer has that name"),
        ("scale global=5 group=2 f32[5]=zero f32[5]=zero 1", "not made of whole groups"),
    ] {
        expect(folder.path(), SCALE, &format!("--on emu {words}"), 1, &[text]);
    }
    expect(folder.path(), SCALE, "--on sim --check sum", 2, &["work on `emu`"]);
}

#[test]
fn a_long_launch_stops_at_its_first_stray_access() {
    let words = "--on emu scale global=4000000 f32[3000001]=zero f32[4000000]=zero 2";
    let error = "k.cl:4: error: kernel `scale` reads 4 bytes at offset 12000128, outside the 12000004 bytes of `in`";
    expect(tempfile::tempdir().unwrap().path(), SCALE, words, 1, &[error]);
}

#[test]
fn a_read_of_a_buffers_padding_is_only_warned_of() {
    let (folder, launch) = (tempfile::tempdir().unwrap(), "scale global=4 f32[2]=fill:3 f32[4]=fill:1 2");
    let texts = ["k.cl:4: warning: kernel `scale` reads 4 bytes at offset 8", "= 6.0 6.0 0.0 0.0"];
    expect(folder.path(), SCALE, &format!("--on emu {launch}"), 0, &texts);
    expect(folder.path(), SCALE, &format!("--check {launch}"), 1, &["k.cl:4: error"]);
    expect(folder.path(), SCALE, "--on emu scale global=4 f32[4]=zero f32[3]=zero 2", 1, &["k.cl:5: error"]);
}

#[test]
fn a_spinning_barrier_between_groups_is_a_deadlock() {
    let source = "kernel void meet(volatile global uint *arrived) {
        if (get_local_id(0) == 0)
            atomic_inc(arrived);
        while (atomic_add(arrived, 0) < get_num_groups(0))
            ;
    }";
    let folder = tempfile::tempdir().unwrap();
    expect(folder.path(), source, "--on emu meet global=4 group=4 u32[1]=zero", 0, &["arrived: u32[1] = 1"]);
    let texts = ["k.cl:4: error: deadlock", "`meet` spins on memory"];
    expect(folder.path(), source, "--on emu meet global=8 group=4 u32[1]=zero", 1, &texts);
}

#[test]
fn waiting_for_a_later_work_item_is_a_deadlock_in_a_long_launch_too() {
    let source = "kernel void relay(global int *out) {
        volatile local int turn[64];
        turn[get_local_id(0)] = 1;
        while (turn[63 - get_local_id(0)] == 0)
            ;
        out[get_global_id(0)] = 1;
    }";
    let words = "--on emu relay global=65536 group=64 i32[65536]=zero";
    expect(tempfile::tempdir().unwrap().path(), source, words, 1, &["k.cl:4: error: deadlock"]);
}

#[test]
fn a_timer_does_not_hide_kernels_that_poll_each_other() {
    let source = "channel int ticks, east, west;
    __attribute__((autorun, max_global_work_dim(0))) kernel void timer() {
        for (int now = 0;; now++)
            write_channel_nb_intel(ticks, now);
    }
    kernel void a() {
        int start = read_channel_intel(ticks);
        for (bool has = false; !has;)
            read_channel_nb_intel(west, &has);
        write_channel_intel(east, start);
    }
    kernel void b() { write_channel_intel(west, read_channel_intel(east)); }";
    let texts = ["deadlock", "k.cl:9: note: `a` waits to read from empty channel `west`"];
    expect(tempfile::tempdir().unwrap().path(), source, "--on emu a and b", 1, &texts);
}

#[test]
fn io_channels_are_files() {
    let source = r#"channel ushort in __attribute__((io("from"))), out __attribute__((io("to")));
    channel ushort inner __attribute__((depth(4)));
    kernel void feed(int n) {
        for (int i = 0; i < n; i++)
            write_channel_intel(inner, read_channel_intel(in));
    }
    __attribute__((autorun, max_global_work_dim(0))) kernel void twice() {
        write_channel_intel(out, 2 * read_channel_intel(inner));
    }"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("from"), [1, 0, 0, 1, 3, 0, 9]).unwrap();
    expect(folder.path(), source, "--on emu feed 3", 0, &[]);
    assert_eq!(std::fs::read(folder.path().join("to")).unwrap(), [2, 0, 0, 2, 6, 0]);
}

#[test]
fn gdb_stops_at_a_line_and_shows_variables() {
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"]);
    for command in ["set breakpoint pending on", "break k.cl:5", "run", "continue", "print scaled"] {
        gdb.args(["-ex", command]);
    }
    gdb.args(["--args", env!("CARGO_BIN_EXE_sluice")]);
    let words = "--on emu -g scale global=2 f32[2]=ramp:3 f32[2]=zero 0.5";
    let (_, text) = output(&mut gdb, tempfile::tempdir().unwrap().path(), SCALE, words);
    assert!(text.contains("scale () at k.cl:5") && text.contains("$1 = 1.5"), "{text}");
}

const WRITER: &str = "channel int c;
kernel void w(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
";

#[test]
fn polling_for_a_word_that_never_comes_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    for body in [
        "for (int i = 0; i < n;) { x = read_channel_nb_intel(c, &ok); if (ok) out[i++] = x; }",
        "for (int i = 0; i < n; i++) { do x = read_channel_nb_intel(c, &ok); while (!ok); out[i] = x; }",
        "for (int i = 0; i < n;) { if (ok) { out[i++] = x; ok = false; } else x = read_channel_nb_intel(c, &ok); }",
    ] {
        let source = format!("{WRITER}kernel void r(global int *out, int n) {{ bool ok = false; int x; {body} }}");
        for engine in ["emu", "sim"] {
            let texts = ["k.cl:3: error: deadlock", "`r` waits to read from empty channel `c`"];
            expect(folder.path(), &source, &format!("--on {engine} w 3 and r i32[4]=zero 4"), 1, &texts);
        }
    }
}

#[test]
fn a_loop_that_counts_its_polls_is_not_stuck() {
    let source = format!(
        "{WRITER}kernel void r(global int *out) {{
            bool ok = false;
            int tries = 0;
            while (!ok && tries < 40000) {{ read_channel_nb_intel(c, &ok); tries++; }}
            while (!ok && out[1] < 5000) {{ read_channel_nb_intel(c, &ok); out[1]++; }}
            *out = tries;
        }}"
    );
    let folder = tempfile::tempdir().unwrap();
    expect(folder.path(), &source, "--on sim w 0 and r i32[2]=zero", 0, &["out: i32[2] = 40000 5000"]);
}

#[test]
fn a_kernel_that_would_poll_does_not_wait_before_it_is_launched() {
    let source = format!("{WRITER}kernel void r(global int *out) {{ bool ok; *out = read_channel_nb_intel(c, &ok); }}");
    let folder = tempfile::tempdir().unwrap();
    expect(folder.path(), &source, "--on sim w 1000", 1, &["read by `r`, which is not running"]);
}
