//! Cycles, area and routed clock of single kernels, which come from the kernel tests.

use crate::case::{Case, Run};
use crate::execute::execute;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_flow::{files, synth};
use sluice_ir::{Launch, Program, interpret};
use sluice_runner::{Value, npy};
use sluice_runtime::{Ended, Engine, Executable, Settings, Target};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const BOARD: &str = "ecp5-ddr";

/// The kernels that Bambu 2024.10 was measured on, with its microseconds by default and at its best setting.
pub const PEERS: [(&str, f64, f64); 9] = [
    ("vadd_f32", 268.0, 22.0),
    ("dot_i32", 42.0, 22.7),
    ("dot_f32", 558.0, 288.0),
    ("fir16", 242.0, 136.0),
    ("histogram", 66.0, 40.8),
    ("gemm32", 704.0, 282.0),
    ("stencil3x3", 388.0, 330.0),
    ("spmv", 77.0, 52.5),
    ("crc32", 56.0, 29.3),
];

const OTHERS: [(&str, &[&str]); 6] = [
    ("cases/histogram", &["tally"]),
    ("cases/line_buffer", &["box_sum"]),
    ("loops/interleaved", &["horner", "escape"]),
    ("loops/nests", &["sparse_rows", "triangle", "rows_from_rows", "grand_total"]),
    ("loops/recurrences", &["rotating", "weighted"]),
    ("loops/shapes", &["prefix_sum", "largest", "compact", "copy_string"]),
];

const PEERS_FILE: &str = "loops/benchmarks";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn source(peer: &str) -> PathBuf {
    repository(&format!("examples/bench/{peer}.cl"))
}

/// Where each row of the matrix starts that Bambu was measured on. Row r holds 1 + 7r mod 16 entries.
fn sparse_rows() -> Vec<u8> {
    (0..=256).flat_map(|row| (0..row).map(|before| 1 + 7 * before % 16).sum::<i32>().to_le_bytes()).collect()
}

fn kernel_of(run: &Run) -> &str {
    &run.script.stages[0][0].kernel
}

/// One kernel of a test file, with the file's first launch of it.
pub struct Shape {
    pub run: Run,
    pub binary: Binary,
}

impl Shape {
    pub fn load(file: &str, kernel: &str) -> Self {
        let case = Case::read(&repository(&format!("tests/kernels/{file}.cl")));
        let (board, options) =
            (Self::settings(Target::Simulator).board(None).unwrap(), Options::from_line(&case.options).unwrap());
        let mut binary = Binary::from_source(Source::File(&case.path), &options, &board, &mut Log::default()).unwrap();
        // The file's other kernels become unused functions.
        for other in case.runs.iter().filter(|run| kernel_of(run) != kernel) {
            binary.source = binary
                .source
                .replace(&format!("__kernel void {}(", kernel_of(other)), &format!("void {}(", kernel_of(other)));
        }
        let mut run = case.runs.into_iter().find(|run| kernel_of(run) == kernel).unwrap();
        if let ("spmv", Value::Buffer(rows)) = (kernel, &mut run.script.stages[0][0].values[0]) {
            rows.bytes = sparse_rows();
        }
        Self { run, binary }
    }

    pub fn of_peer(kernel: &str) -> Self {
        Self::load(PEERS_FILE, kernel)
    }

    /// The launch of a peer for a command line, with its buffers as files in `folder`.
    pub fn words(&self, folder: &Path) -> Vec<String> {
        let call = &self.run.script.stages[0][0];
        let save = |(at, value): (usize, &Value)| {
            let (Value::Buffer(array), name) = (value, format!("{at}.npy")) else { panic!("peers take only buffers") };
            files::write(&folder.join(&name), npy::encode(array)).map(|()| name).unwrap()
        };
        [call.kernel.clone()].into_iter().chain(call.values.iter().enumerate().map(save)).collect()
    }

    fn settings(target: Target) -> Settings {
        Settings { target, board: Some(BOARD.into()), ..Settings::default() }
    }

    pub fn on(&self, target: Target) -> Executable {
        Executable::new(&self.binary, &Self::settings(target), &mut Log::default()).unwrap()
    }
}

/// The interpreter, giving the bound as its cycles.
struct Bound(Arc<Program>, Option<Launch>);

impl Engine for Bound {
    fn start(&mut self, _: usize, launch: &Launch, _: &mut [u8]) {
        self.1 = Some(launch.clone());
    }

    fn run(&mut self, _: u64, memory: &mut [u8]) -> Option<Ended> {
        Some(Ended::Finished {
            kernel: 0,
            cycles: interpret::run_for_bound(&self.0.kernels[0], self.1.as_ref()?, memory).ok()?,
        })
    }

    fn cycle(&self) -> u64 {
        0
    }
}

pub fn print(names: &[&str], routes: bool) {
    println!(
        "| Kernel | Cycles | Bound | Ratio | LUTs | RAM blocks | DSPs | MHz | µs | Times Bambu's speed |\n|---|---|---|---|---|---|---|---|---|---|"
    );
    let others = OTHERS.iter().flat_map(|&(file, kernels)| kernels.iter().map(move |&kernel| (file, kernel)));
    let mut gains = Vec::new();
    for (file, kernel) in PEERS
        .iter()
        .map(|peer| (PEERS_FILE, peer.0))
        .chain(others)
        .filter(|(_, kernel)| names.is_empty() || names.contains(kernel))
    {
        let shape = Shape::load(file, kernel);
        let judge = shape.on(Target::Interpreter);
        *judge.engine.lock().unwrap() = Box::new(Bound(judge.program.clone(), None));
        let (bound, found) =
            (execute(&judge, &shape.run).unwrap(), execute(&shape.on(Target::Simulator), &shape.run).unwrap());
        assert!(found.work.difference(["sim", "interpreter"], &bound.work).is_none(), "{kernel} gives wrong results");

        let design = sluice_compiler::hardware(kernel, &judge.program, &judge.board, &mut Log::default()).unwrap();
        let (verilog, top) =
            (sluice_compiler::write_verilog(&design, &judge.program), sluice_compiler::top_module(kernel));
        let job = synth::Job { verilog: &verilog, top: &top, board: &judge.board, route: Some(1) };
        let routed = routes.then(|| synth::synthesize(&job, files::scratch().unwrap().path()).unwrap());
        let (area, mhz) = routed
            .map_or((design.report.area, judge.board.clock_mhz), |routed| (routed.area, routed.fmax_mhz.unwrap()));
        let microseconds = found.cycles as f64 / mhz;
        let gain =
            PEERS.iter().find(|peer| peer.0 == kernel).map(|peer| [peer.1 / microseconds, peer.2 / microseconds]);
        gains.extend(gain);
        println!(
            "| `{kernel}` | {} | {} | {:.2} | {} | {} | {} | {mhz:.0} | {microseconds:.1} | {} |",
            found.cycles,
            bound.cycles,
            found.cycles as f64 / bound.cycles as f64,
            area.luts,
            area.ram_blocks,
            area.dsps,
            gain.map_or(String::new(), |gain| format!("{:.2}", gain[0]))
        );
    }
    if gains.len() == PEERS.len() {
        let [default, best] =
            [0, 1].map(|column| crate::geometric_mean(&gains.iter().map(|gain| gain[column]).collect::<Vec<_>>()));
        println!(
            "\nGeometric mean: {default:.2} times the speed of Bambu's default, and {best:.2} times that of its best setting."
        );
    }
}
