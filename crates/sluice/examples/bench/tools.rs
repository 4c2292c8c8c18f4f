//! The compiler beside clang, and the simulator beside Verilator.

use crate::execute::execute;
use crate::shapes::{BOARD, Shape, source};
use crate::timing::{run, side_by_side, sluice};
use crate::{geometric_mean, print_heading};
use sluice_flow::{files, verilator};
use sluice_runtime::{Ended, Executable, Target};
use std::process::Command;
use std::time::Instant;

/// Enough for the simulator to have made its versions for steady states before it is timed.
const WARM_CYCLES: u64 = 4_000_000;
const TURN_CYCLES: u64 = 200_000;
/// The runs that are timed from source to result are just under this long.
const COLD_CYCLES: u64 = 150_000;
const COLD_TURNS: usize = 3;

pub fn compiler(kernels: &[&str]) {
    print_heading(&["Kernel", "`sluice build`, ms", "Times `clang -O2 -c`"]);
    let (folder, mut ratios) = (files::scratch().unwrap(), Vec::new());
    for kernel in kernels {
        let [build, clang] = side_by_side([
            &|| _ = run(sluice(folder.path()).args(["build", "--board", BOARD]).arg(source(kernel))),
            &|| _ = run(Command::new("clang-19").current_dir(&folder).args(["-O2", "-c"]).arg(source(kernel))),
        ]);
        println!("| `{kernel}` | {:.0} | {:.1} |", build * 1e3, build / clang);
        ratios.push(build / clang);
    }
    println!("| Geometric mean | | {:.1} |", geometric_mean(&ratios));
}

/// Launches a kernel again and again on the same buffers.
fn repeat(executable: &Executable, shape: &Shape, launches: u64) {
    let (work, mut memory) = (shape.run.script.bind(&executable.program).unwrap(), Vec::new());
    let mut addresses = Vec::new();
    for buffer in &work.buffers {
        addresses.push(memory.len() as u64);
        memory.extend(&buffer.array.bytes);
        memory.resize(memory.len().next_multiple_of(128), 0);
    }
    let (step, mut engine) = (&work.stages[0][0], executable.engine.lock().unwrap());
    let launch = work.launch(step, &addresses);
    for _ in 0..launches {
        engine.start(step.kernel, &launch, &mut memory);
        assert!(matches!(engine.run(u32::MAX.into(), &mut memory), Some(Ended::Finished { .. })));
    }
}

pub fn simulator(kernels: &[&str]) {
    println!("Verilator's C++ is compiled with `{}`.\n", std::env::var(verilator::FLAGS).unwrap_or("-O1".into()));
    print_heading(&["Kernel", "`sim`, million cycles a second", "Verilator", "Times Verilator"]);
    let mut ratios = Vec::new();
    for kernel in kernels {
        let shape = Shape::of_peer(kernel);
        let engines = [Target::Simulator, Target::Verilog].map(|target| shape.on(target));
        let right = execute(&engines[1], &shape.run).unwrap();
        repeat(&engines[0], &shape, WARM_CYCLES / right.cycles);
        let launches = TURN_CYCLES.div_ceil(right.cycles);
        let times =
            side_by_side([&|| repeat(&engines[0], &shape, launches), &|| repeat(&engines[1], &shape, launches)]);
        assert_eq!(execute(&engines[0], &shape.run).unwrap().work.difference(["sim", "rtl"], &right.work), None);
        let [native, verilator] = times.map(|time| (launches * right.cycles) as f64 / time / 1e6);
        println!("| `{kernel}` | {native:.1} | {verilator:.1} | {:.1} |", native / verilator);
        ratios.push(native / verilator);
    }
    println!("| Geometric mean | | | {:.2} |", geometric_mean(&ratios));
}

/// In elapsed time, because Verilator's build uses every core.
pub fn cold(kernels: &[&str]) {
    print_heading(&["Kernel", "Cycles", "`--on sim`, s", "Cold `--on rtl`, s", "Times as fast"]);
    for kernel in kernels {
        let (shape, folder) = (Shape::of_peer(kernel), files::scratch().unwrap());
        let cycles = execute(&shape.on(Target::Simulator), &shape.run).unwrap().cycles;
        let launches = vec![shape.words(folder.path()); (COLD_CYCLES / cycles) as usize];
        let time = |turn: usize, engine: &str| {
            let (mut command, start) = (sluice(folder.path()), Instant::now());
            command.env("SLUICE_CACHE", folder.path().join(format!("{engine}{turn}"))).env_remove(verilator::FLAGS);
            command.arg("run").arg(source(kernel)).args(launches.join(&"then".to_owned()));
            let printed = run(command.args(["--board", BOARD, "--on", engine]));
            (start.elapsed().as_secs_f64(), printed.replace(&format!(" on {engine}:"), ":"))
        };
        let [native, verilator] = (0..COLD_TURNS).fold([f64::MAX; 2], |best, turn| {
            let [(native, found), (verilator, right)] = ["sim", "rtl"].map(|engine| time(turn, engine));
            assert_eq!(found, right);
            [best[0].min(native), best[1].min(verilator)]
        });
        let cycles = cycles * launches.len() as u64;
        println!("| `{kernel}` | {cycles} | {native:.3} | {verilator:.1} | {:.1} |", verilator / native);
    }
}
