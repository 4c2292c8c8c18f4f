//! How a build's time and memory grow with unrolling.

use crate::print_heading;
use crate::shapes::repository;
use crate::timing::{seconds_and_megabytes, sluice};
use sluice_flow::files;

/// What is unrolled, its macro, the board, and the most lanes, which for some is near a limit of the compiler.
const SHAPES: [(&str, &str, &str, u32); 11] = [
    ("Integer filter", "FILTER=int", "a10gx", 10_000),
    ("Strict `float` filter, in DSP blocks", "FILTER=float", "a10gx", 10_000),
    ("The same in logic, on `ecp5-ddr`", "FILTER=float", "ecp5-ddr", 10_000),
    ("Shift register with a computed tap", "TAP", "a10gx", 10_000),
    ("Inner loops", "LOOPS", "a10gx", 10_000),
    ("Channels", "CHANNELS", "a10gx", 10_000),
    ("Prefix sum", "PREFIXES", "a10gx", 5000),
    ("Strided loads and stores", "STRIDED", "a10gx", 1000),
    ("A copy without `restrict`", "OVERLAPPING", "a10gx", 500),
    ("Histogram", "HISTOGRAM", "a10gx", 500),
    ("Barriers", "BARRIERS", "a10gx", 500),
];

pub fn print() {
    print_heading(&["Unrolled", "Lanes", "A hundredth", "A tenth", "All", "Largest step in time", "In memory"]);
    let folder = files::scratch().unwrap();
    for (name, shape, board, most) in SHAPES {
        let build = |lanes: u32| {
            let mut command = sluice(folder.path());
            command.args(["build", "--allow-oversize", "--board", board]);
            command.args([format!("-DLANES={lanes}"), format!("-D{shape}")]);
            seconds_and_megabytes(command.arg(repository("tests/hosts/timings/unrolled.cl")))
        };
        let turns = [(); 3].map(|()| [most / 100, most / 10, most].map(build));
        let least = |size: usize, which: usize| turns.iter().map(|turn| turn[size][which]).fold(f64::MAX, f64::min);
        let costs = [0, 1, 2].map(|size| format!("{:.2} s, {:.0} MB", least(size, 0), least(size, 1))).join(" | ");
        let [time, memory] = [0, 1].map(|it| f64::max(least(1, it) / least(0, it), least(2, it) / least(1, it)));
        println!("| {name} | {most} | {costs} | {time:.1} | {memory:.1} |");
    }
}
