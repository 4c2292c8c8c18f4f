//! `sluice tune`.

use super::BoardArguments;
use super::build::checked;
use crate::Outcome;
use crate::installation::quote;
use clap::value_parser;
use sluice_compiler::{Binary, Log, Options, Source, output};
use sluice_flow::files;
use sluice_tune::trial::Sample;
use sluice_tune::{Budget, Effort, Farm, Search, Workers};
use std::ffi::OsStr;
use std::num::NonZero;
use std::path::{Path, PathBuf};

/// The hidden command that runs one trial.
pub const WORKER: &str = "tune-trial";

const HELP: &str = "\
Launches are written as for `sluice run`. With `--clock`, only that clock is tried.

Example: sluice tune add.cl add 'f32[4096]=ramp:1' 'f32[4096]=zero' --board ecp5-ddr --budget 50%
         sluice build add.cl --settings add-tuning/settings.toml

It also takes -D, -U, -I and the OpenCL build options.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// An OpenCL C file
    source: PathBuf,
    /// The sample run: the kernels to launch, with their arguments
    #[arg(required = true, allow_negative_numbers = true, value_name = "LAUNCH")]
    launches: Vec<String>,
    /// The folder to write, and to resume from [default: the source's name, then -tuning]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The area to stay within, as in `50%` or `luts=20000,dsps=25%` [default: 80% of logic, all RAM and DSPs]
    #[arg(long)]
    budget: Option<Budget>,
    /// How many designs to place and route, where an open tool can
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = value_parser!(u16).range(..=1000))]
    finalists: u16,
    /// Stop climbing after about this many trials
    #[arg(long, default_value_t = 200, value_name = "N")]
    trials: u32,
    /// Try this many random points first
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = value_parser!(u32).range(..=100_000))]
    sweep: u32,
    /// Give up on a candidate that takes more processor time to compile and simulate
    #[arg(long, default_value_t = 600, value_name = "S", value_parser = value_parser!(u32).range(1..))]
    trial_seconds: u32,
    /// The same for synthesis, and for place and route
    #[arg(long, default_value_t = 3600, value_name = "S", value_parser = value_parser!(u32).range(1..))]
    route_seconds: u32,
    /// How many trials run at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run the trials as Slurm job arrays
    #[arg(long, conflicts_with = "jobs")]
    slurm: bool,
    /// Where random patterns start
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    board: BoardArguments,
}

fn absolute(path: &Path) -> Result<PathBuf, String> {
    std::path::absolute(path).map_err(|error| files::failure("find", path, error))
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let (settings, mut log) = (arguments.board.settings()?, Log::default());
    let binary = Binary::from_source(Source::File(&arguments.source), options, &settings.board(None)?, &mut log);
    let binary = checked(binary, &mut log)?;
    let program = checked(binary.program(&mut log), &mut log)?;
    let design = checked(sluice_compiler::hardware(&binary.name, &program, &binary.board()?, &mut log), &mut log)?;
    let folder = arguments.output.clone().unwrap_or_else(|| format!("{}-tuning", binary.name).into());
    let jobs = arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let farm = Farm {
        folder: absolute(&folder.join("trials"))?,
        worker: (std::env::current_exe().map_err(|error| error.to_string())?, WORKER),
        workers: if arguments.slurm { Workers::Slurm } else { Workers::Local(jobs) },
    };
    let effort = Effort {
        varies_clock: settings.clock_mhz.is_none(),
        sweep: arguments.sweep as usize,
        trials: arguments.trials as usize,
        finalists: arguments.finalists.into(),
        trial_seconds: arguments.trial_seconds,
        route_seconds: arguments.route_seconds,
    };
    let sample = Sample { launches: arguments.launches.clone(), seed: arguments.seed, folder: absolute(".".as_ref())? };
    let (budget, progress) = (arguments.budget.clone().unwrap_or_default(), |line: &str| eprintln!("{line}"));
    let front = Search::new((&binary, &program, &design.report), sample, &budget, effort, &farm, &progress)?.run()?;
    output::write_files(&folder, front.files(settings.board.as_deref()))?;
    let [source, chosen, plot] = [arguments.source.clone(), folder.join("settings.toml"), folder.join("front.svg")];
    println!("{front}Plot:      {}", plot.display());
    let options = options.preprocessor.iter().chain(&options.language).map(OsStr::new);
    let words = [source.as_os_str(), "--settings".as_ref(), chosen.as_os_str()].into_iter().chain(options);
    println!("Build it:  sluice build {}", words.map(quote).collect::<Vec<_>>().join(" "));
    Ok(())
}
