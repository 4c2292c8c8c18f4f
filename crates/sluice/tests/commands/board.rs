//! The driver of real boards, against their systems under Verilator. `make board-test` runs the slow tests too.

use crate::*;
use sluice_compiler::{Binary, Log};
use sluice_runtime::SerialBoard;

/// `--timeout` is in real seconds, so each launch that should end has very little to do.
const RECOVERS: &str = "SLUICE_KEEP_STATUS=1 sluice exec --timeout 2";

/// The status of a host whose call failed.
const EXPECTATION: i32 = 3;

/// The same host under QEMU, with the driver that has no compiler.
const ON_ARM: &str = "mkdir include; ln -s /usr/include/CL include
    arm-linux-gnueabihf-gcc -isystem include $ROOT/tests/hosts/board.c /usr/lib/arm-linux-gnueabihf/libOpenCL.so.1 -o arm
    OCL_ICD_VENDORS=$ARM_DRIVER qemu-arm ./arm";

fn project(board: &str) -> Project {
    let project = Project::with(&[]).with_host("board");
    project.run(&format!("cp \"$ROOT/tests/hosts/board.cl\" .; sluice aoc -board={board} board.cl -o built/board; cp built/board.aocx .")).succeeds();
    project
}

fn recovers(ran: Ran) {
    assert!(ran.out.contains("filled 2\n"), "{}{}", ran.out, ran.errors);
    ran.fails(0, &["`fill` has not finished after 2 seconds"]);
}

#[test]
fn a_host_runs_through_uio_with_counters() {
    let project = project("de10nano -profile");
    let ran = project.run("sluice exec --on system --random-stalls 1 -- ./board vector_add");
    assert_eq!(ran.out, "300 sums are right\n", "{}", ran.errors);
    // 1,200 bytes are 38 words of 32.
    ran.fails(0, &[" 300 add board.cl:1: iterations", " 38 add board.cl:2: words of the store unit for `sum`"]);
    recovers(project.run(&format!("{RECOVERS} --on system --random-stalls 2 -- ./board recovers")));
    let out = project.run("sluice exec --on system --random-stalls 3 -- ./board last_writes").succeeds();
    assert_eq!(out, (2..=200).map(|count| format!("filled {count}\n")).collect::<String>());
    project.run("sluice exec --on system -- ./board strays").fails(1, &["wrote outside device memory"]);
}

#[test]
#[ignore = "slow"]
fn a_host_runs_on_the_arria_soc() {
    assert_eq!(
        project("a10soc").run("sluice exec --on system -- ./board vector_add").succeeds(),
        "300 sums are right\n"
    );
}

#[test]
fn a_missing_board_is_an_error() {
    let project = project("ulx3s");
    project
        .run("sluice exec --device absent -- ./board vector_add")
        .fails(EXPECTATION, &["cannot open", "absent", "--device"]);
    project.run("sluice exec --device board.cl -- ./board vector_add").fails(EXPECTATION, &["as a serial port"]);
    let stored =
        "cp \"$ROOT/tests/formats/v1-system.aocx\" board.aocx; sluice exec --device absent -- ./board vector_add";
    project.run(stored).fails(EXPECTATION, &["cannot open"]);
    project.run("sluice build board.cl -o big; sluice export big --system").fails(1, &["a10gx", "ulx3s"]);
}

/// A ULX3S that holds the project's kernels.
fn plug_in(project: &Project) -> SerialBoard {
    let (binary, log) = (Binary::from_bytes(project.read("board.aocx").as_bytes()).unwrap(), &mut Log::default());
    let (board, program) = (binary.board().unwrap(), binary.program(log).unwrap());
    let sluice_compiler::Design { netlist, interface, .. } =
        &sluice_compiler::hardware("board", &program, &board, log).unwrap();
    let design = sluice_export::Design { stem: "board", program: &program, netlist, interface, board: &board };
    SerialBoard::start(&design.system(false).unwrap(), &board).unwrap()
}

#[test]
#[ignore = "needs LiteX"]
fn a_host_runs_through_the_serial_link() {
    let project = project("ulx3s");
    assert_eq!(project.run("sluice exec --on system -- ./board vector_add").succeeds(), "300 sums are right\n");
    let board = plug_in(&project);
    let exec = format!("sluice exec --device {}", board.port.display());
    recovers(project.run(&format!("SLUICE_DEVICE={} {RECOVERS} --on board -- ./board recovers", board.port.display())));
    let edited = format!(
        "sed -i 's/] + y/] - y/' board.cl; sluice aoc -board=ulx3s board.cl -o other/board; cd other; {exec} -- ../board vector_add"
    );
    project.run(&edited).fails(EXPECTATION, &["bitstream does not match `board`"]);

    project.run("sluice export built/board --system; cp built/board/export/board.aocx .").succeeds();
    let host = if std::env::var_os("ARM_DRIVER").is_some() { ON_ARM } else { "./board" };
    assert_eq!(project.run(&format!("{exec} -- sh -ec '{host} vector_add'")).succeeds(), "300 sums are right\n");

    std::thread::scope(|scope| {
        let host = scope.spawn(|| project.run(&format!("{exec} -- sh -c 'touch started; ./board never_ends'")));
        while !project.path("started").exists() && !host.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        std::thread::sleep(std::time::Duration::from_secs(3));
        drop(board);
        host.join().unwrap().fails(1, &["does not answer", "check the cable"]);
    });
}

#[test]
#[ignore = "needs LiteX, and routes"]
fn the_system_routes_and_packs() {
    let project = project("ulx3s");
    project.write("bin/openFPGALoader", "#!/bin/sh\necho \"$@\" >loaded\n");
    let out = project.run("chmod +x bin/*; PATH=$PWD/bin:$PATH sluice bitstream built/board --load").succeeds();
    assert!(project.read("loaded").starts_with("--board ulx3s /") && project.read("loaded").ends_with("/board.bit\n"));
    println!("{out}");
    let bits = std::fs::read(project.path("built/board/bitstream/board.bit")).unwrap();
    assert!(bits.windows(9).any(|part| part == b"LFE5U-85F") && out.contains("runs at 75 MHz"), "{out}");
}

#[test]
fn names_stay_text_and_arrays_get_regions() {
    let project = Project::with(&[]);
    let script = r#"name='a b";[exec x]$(y)`z'; cp "$ROOT/tests/report/systolic.cl" "$name.cl"
        sluice build "$name.cl" --board de10nano -DSIDE=3 -o built
        sluice export built --system --counters -o system; test -e "system/$name.aocx"; rm system/*.aocx
        sluice export built --bus axi --quartus --no-compile -o project
        grep -q 'LL_MEMBER_OF .* -to kernels|u_' project/*.qsf
        cat system/*.{tcl,dtso} system/rtl/* project/*.{tcl,qsf,sdc,core,h} project/rtl/* | sed "s|//.*||" >code"#;
    let out = project.run(script).succeeds();
    assert!(out.contains("profile counters take") && !project.read("code").contains("[exec"), "{out}");
}

#[test]
fn a_failure_of_quartus_gives_its_cause() {
    let quartus = "#!/bin/sh\ntest -e $3.qsf && echo 'Error (170048): too many RAM blocks'; seq 100; exit 3\n";
    let project = Project::with(&[("k.cl", KERNEL), ("bin/quartus_sh", quartus)]);
    let script = "chmod +x bin/*; sluice build k.cl; PATH=$PWD/bin:$PATH sluice export k --quartus";
    project.run(script).fails(1, &["too many RAM blocks", "quartus.log"]);
}
