//! The OpenCL API, as host programs use it.

use crate::*;

macro_rules! scenarios {
    ($($host:ident $options:literal: $($name:ident),*;)*) => {$($(
        #[test]
        fn $name() {
            let command = concat!("sluice exec ", $options, " -- ./", stringify!($host), " ", stringify!($name));
            Project::with(&[]).with_host(stringify!($host)).run(command).succeeds();
        }
    )*)*};
}

scenarios! {
    memory "": mapping, host_pointer, sub_buffers, rectangles, shared_memory, unified_memory, large_local_argument;
    memory "--board de5net": banks;
    events "": user_events, out_of_order, sleeping_host, polling_host, threads, early_release;
    events "--on emu": long_chain;
    programs "": linking, pipes, wrong_calls;
}

#[test]
fn stray_access_names_its_line_and_fails_the_host() {
    let project = Project::with(&[]).with_host("programs");
    for target in ["emu", "sim", "rtl"] {
        let ran = project.run(&format!("sluice exec --on {target} -- ./programs out_of_bounds"));
        ran.fails(1, &["<source>:3: error", "offset 16", "[out-of-bounds]", "fix:"]);
    }
    project.run("SLUICE_KEEP_STATUS=1 sluice exec -- ./programs out_of_bounds").succeeds();
}

#[test]
fn kernel_output_keeps_its_place_among_the_hosts() {
    let out = Project::with(&[]).with_host("programs").run("sluice exec -- ./programs printing").succeeds();
    assert_eq!(out, "1 argument\nitem 0 of k\nitem 1 of k\ndone\n");
}

#[test]
fn host_pipes_and_deadlocks() {
    let project = Project::with(&[]).with_host("programs");
    for target in ["emu", "sim"] {
        project.run(&format!("sluice exec --on {target} -- ./programs host_pipes")).succeeds();
        let ran = project.run(&format!("sluice exec --on {target} -- ./programs deadlock"));
        ran.fails(1, &["<source>:3: error: deadlock", "`put`"]);
        let ran = project.run(&format!("sluice exec --on {target} -- ./programs failed_partner"));
        ran.fails(1, &["<source>:2: error: deadlock", "`put`, whose launch has failed"]);
    }
}

#[test]
fn exec_gives_the_status_of_its_command() {
    let project = Project::with(&[]);
    project.run("sluice exec -- sh -c 'exit 42'").fails(42, &[]);
    project.run("sluice exec -- touch $'caf\\xe9'; test -e $'caf\\xe9'").succeeds();
    project.run("sluice boards >/dev/full").fails(1, &["No space"]);
    project.run("sluice exec -- ./absent").fails(1, &["./absent"]);
    project.run("sluice exec --on moon -- true").fails(2, &["sim"]);
}

#[test]
fn old_cpp_bindings() {
    let script = "sluice exec -- c++ -std=c++11 -Wall -Werror \"$ROOT/tests/hosts/bindings.cpp\" -lOpenCL -o host
                  sluice exec -- ./host";
    let out = Project::with(&[]).run(script).succeeds();
    assert!(out.starts_with("42 -46 Sluice") && out.contains("Intel(R) FPGA SDK for OpenCL(TM)"), "{out}");
}

#[test]
fn pyopencl_arrays_and_cache() {
    let project = Project::with(&[]);
    let script =
        "XDG_CACHE_HOME=$PWD sluice exec --on emu -- \"$ROOT/.venv/bin/python\" -B \"$ROOT/tests/hosts/arrays.py\"";
    project.run(script).succeeds();
    project.run("grep -rq SLUICE-AOCX pyopencl").succeeds();
    project.run(script).succeeds();
}

/// The two that are left out fail on PoCL too; `docs/hosts.md` says why.
#[test]
#[ignore = "needs Debian's piglit"]
fn piglit_api() {
    let script = "for test in /usr/lib/*/piglit/bin/cl-{api,custom}-*; do
                      case $test in *use-sub-buffer-in-kernel | *function-address-for-platform) continue; esac
                      sluice exec -- $test | grep -qE '^PIGLIT: .\"result\": \"(pass|skip)' || echo $test
                  done";
    assert_eq!(Project::with(&[]).run(script).succeeds(), "");
}
