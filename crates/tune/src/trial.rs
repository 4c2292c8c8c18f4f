//! Measures one candidate. Each trial is a file, run by a process of its own, which leaves its result beside it.

use crate::budget;
use serde::{Deserialize, Serialize};
use sluice_board::Board;
use sluice_compiler::{Binary, Design, Log};
use sluice_flow::{files, synth, tool};
use sluice_ir::{Program, Severity};
use sluice_report::{Area, Synthesis, to_json};
use sluice_runner::{Script, Work};
use sluice_runtime::{Device, Executable, Settings, Target};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The launches that are timed, as `sluice run` takes them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    pub launches: Vec<String>,
    pub seed: u64,
    /// Where its files are found.
    pub folder: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub binary: Binary,
    pub sample: Sample,
    /// Digests of the buffers before the run and after it. Where floats may be reassociated, each candidate has its own
    /// right result.
    pub data: String,
    pub expected: Option<String>,
    pub limit: Area,
    pub routes: bool,
    /// Tells builds of Sluice apart, so that one does not resume with another's results.
    pub tool: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub cycles: u64,
    /// The routed clock if there is one, and else the scheduled.
    pub mhz: f64,
    pub is_routed: bool,
    pub area: Area,
    pub highest_ii: u64,
}

impl Measured {
    pub fn microseconds(&self) -> f64 {
        self.cycles as f64 / self.mhz
    }
}

/// The error says why the candidate is of no use.
pub type Verdict = Result<Measured, String>;

pub(crate) fn digest(work: &Work) -> String {
    let mut hasher = blake3::Hasher::new();
    work.buffers.iter().for_each(|buffer| _ = hasher.update(&buffer.array.bytes));
    hasher.finalize().to_hex().to_string()
}

fn first_error(log: &Log) -> String {
    let error = log.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    error.map_or("it does not compile".into(), |error| error.message.clone())
}

impl Sample {
    pub(crate) fn script(&self) -> Result<Script, String> {
        Script::parse(&self.launches.iter().map(String::as_str).collect::<Vec<_>>(), self.seed)
    }

    /// A digest of the results, and the nanoseconds.
    fn run(&self, executable: Executable, settings: Settings) -> Result<(String, u64), String> {
        let (mut work, target) = (self.script()?.bind(&executable.program)?, settings.target);
        let timings = work.execute(&*Device::new(settings)?, &Arc::new(executable))?;
        let mut timings = timings.ok_or(format!("the sample does not run to its end on `{target}`"))?.into_iter();
        let longest = |stage: &Vec<_>| timings.by_ref().take(stage.len()).map(|timing| timing.nanoseconds).max();
        Ok((digest(&work), work.stages.iter().filter_map(longest).sum()))
    }

    /// A digest of the right results.
    pub(crate) fn emulate(&self, binary: &Binary) -> Result<String, String> {
        let (settings, mut log) = (Settings { target: Target::Emulator, ..Settings::default() }, Log::default());
        let executable = Executable::new(binary, &settings, &mut log).ok_or_else(|| first_error(&log))?;
        Ok(self.run(executable, settings)?.0)
    }
}

/// Equal Verilog is routed once, whichever search asks.
fn route(design: &Design, program: &Program, board: &Board) -> Result<Synthesis, String> {
    const RESULT: &str = "synth.json";
    let verilog = sluice_compiler::write_verilog(design, program);
    let tools = format!("{} {:?} {:?}", board.clock_mhz, tool::YOSYS.find(), tool::NEXTPNR.find());
    let key: Vec<_> = verilog.iter().map(|(_, text)| text).chain([&board.text, &tools]).map(String::as_bytes).collect();
    let folder = files::cached("route", &key, |folder| {
        let top = sluice_compiler::top_module(&design.report.name);
        let job = synth::Job { verilog: &verilog, top: &top, board, route: Some(1) };
        files::write(&folder.join(RESULT), to_json(&synth::synthesize(&job, files::scratch()?.path())?))
    })?;
    serde_json::from_value(files::read_json(&folder.join(RESULT))?).map_err(|error| error.to_string())
}

impl Trial {
    /// The outer error is no fault of the candidate's, so it is not kept.
    fn measure(&self) -> Result<Verdict, String> {
        let (mut board, mut log) = (self.binary.board()?, Log::default());
        let compiled = self.binary.program(&mut log).and_then(|program| {
            Some((sluice_compiler::hardware(&self.binary.name, &program, &board, &mut log)?, Arc::new(program)))
        });
        let Some((design, program)) = compiled else { return Ok(Err(first_error(&log))) };
        let misfit = design.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        if let Some(reason) = budget::excess(&design.report.area, &self.limit).or(misfit.map(|it| it.message.clone())) {
            return Ok(Err(reason));
        }
        let highest_ii = design.report.loops.iter().filter_map(|row| row.ii).max().unwrap_or(1);
        let mut area = design.report.area;
        if self.routes {
            let routed = route(&design, &program, &board)?;
            // Memory keeps its own clock, so cycles are counted again at the one that was reached.
            board.clock_mhz = routed.fmax_mhz.ok_or("the router reported no clock")?;
            area = routed.area;
        }
        let (mhz, settings) = (board.clock_mhz, Settings::default());
        let engine = sluice_runtime::simulator(program.clone(), design, &board, &settings)?.into();
        let verdict = self.sample.run(Executable { program, board, engine }, settings).and_then(|(found, time)| {
            if found != self.expected.clone().map_or_else(|| self.sample.emulate(&self.binary), Ok)? {
                return Err("its results differ from the emulator's".into());
            }
            let cycles = (time as f64 * mhz / 1e3).round().max(1.0) as u64;
            Ok(Measured { cycles, mhz, is_routed: self.routes, area, highest_ii })
        });
        Ok(budget::excess(&area, &self.limit).map_or(verdict, Err))
    }
}

pub(crate) fn result_path(trial: &Path) -> PathBuf {
    trial.with_extension("result")
}

/// Runs the trial in a file.
pub fn work(path: &Path) -> Result<(), String> {
    let trial: Trial = serde_json::from_value(files::read_json(path)?).map_err(|error| error.to_string())?;
    let folder = &trial.sample.folder;
    std::env::set_current_dir(folder).map_err(|error| files::failure("enter", folder, error))?;
    files::write(&result_path(path), to_json(&trial.measure()?))
}
