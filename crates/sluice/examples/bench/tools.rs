//! The compiler beside clang, and the simulator beside Verilator.

use crate::check::execute;
use crate::shapes::{BOARD, PEERS, Shape};
use sluice_flow::files;
use sluice_runtime::Target;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

/// Enough for the simulator to have optimised its code before it is timed.
const WARM_CYCLES: u64 = 300_000;

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The best of several turns, taken alternately so that both sides meet the same machine.
fn side_by_side(sides: [&dyn Fn(); 2]) -> [f64; 2] {
    (0..7).fold([f64::MAX; 2], |best, _| [0, 1].map(|side| best[side].min(seconds(sides[side]))))
}

pub fn print() {
    println!(
        "\n| Kernel | `sluice build`, ms | Times `clang -O2 -c` | `sim`, million cycles a second | Times Verilator |\n|---|---|---|---|---|"
    );
    let (folder, mut ratios) = (files::scratch().unwrap(), [Vec::new(), Vec::new()]);
    let sluice = std::env::current_exe().unwrap().with_file_name("../sluice");
    for (kernel, ..) in PEERS {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/bench/{kernel}.cl"));
        let command = |program: &str, words: &[&str]| {
            assert!(
                Command::new(program).args(words).arg(&source).current_dir(&folder).output().unwrap().status.success()
            )
        };
        let [build, clang] =
            side_by_side([&|| command(&sluice.to_string_lossy(), &["build", "--board", BOARD]), &|| {
                command("clang-19", &["-O2", "-c"])
            }]);

        let shape = Shape::load("loops/benchmarks", kernel);
        let engines = [Target::Simulator, Target::Verilog].map(|target| shape.on(target));
        let cycles = execute(&engines[0], &shape.run).unwrap().cycles;
        let launches = WARM_CYCLES.div_ceil(cycles);
        let run = |engine: usize| (0..launches).for_each(|_| _ = execute(&engines[engine], &shape.run).unwrap());
        let [native, verilator] = side_by_side([&|| run(0), &|| run(1)]);
        println!(
            "| `{kernel}` | {:.0} | {:.1} | {:.1} | {:.1} |",
            build * 1e3,
            build / clang,
            (launches * cycles) as f64 / native / 1e6,
            verilator / native
        );
        ratios[0].push(build / clang);
        ratios[1].push(verilator / native);
    }
    println!(
        "| Geometric mean | | {:.1} | | {:.1} |",
        crate::geometric_mean(&ratios[0]),
        crate::geometric_mean(&ratios[1])
    );
}
