//! `sluice run`.

use super::build::checked;
use super::engine::EngineArguments;
use super::target::TargetArguments;
use crate::{Failure, Outcome, progress};
use sluice_compiler::{Binary, Log, Options};
use sluice_runner::{Script, Work, npy};
use sluice_runtime::{Device, Executable, Settings, Target};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LAUNCH_HELP: &str = "\
A launch is a kernel's name, then an argument for each parameter, in order:
  5  1.5  1,2,3,4  i32=5     a value
  in.npy  f32[64,64]=zero    a buffer, from a file or a pattern: zero, bits, fill:X, ramp:STEP,
                             below:N, within:X, runs:N or steps:N
  @out                       the buffer last given to a parameter `out`
  local=1024                 bytes of __local memory
  global=64,64 group=8,8     the NDRange, anywhere among them; also offset=
Put `and` before a launch that runs at the same time, and `then` before one that runs afterwards.

Example: sluice run add.cl add global=1000 x.npy 'f32[1000]=ramp:1' 'f32[1000]=zero' --compare emu

It also takes -D, -U, -I and the OpenCL build options.";

#[derive(clap::Args)]
#[command(after_help = LAUNCH_HELP)]
pub struct Arguments {
    /// An OpenCL C file
    source: PathBuf,
    /// The kernels to launch, with their arguments
    #[arg(required = true, allow_negative_numbers = true, value_name = "LAUNCH")]
    launches: Vec<String>,
    /// Run on this engine too, and show the first value that differs
    #[arg(long, value_name = "ENGINE")]
    compare: Option<Target>,
    /// Write each buffer that kernels store to, as DIR/NAME.npy
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Where random patterns start
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let mut target = arguments.target.read()?;
    target.settings = arguments.engine.apply(target.settings)?;
    let script = Script::parse(&arguments.launches.iter().map(String::as_str).collect::<Vec<_>>(), arguments.seed)?;
    let binary = target.binary(&arguments.source, options, &target.settings.board(None)?)?;
    let settings = target.settings;
    let work = execute(&binary, &script, settings.clone())?;
    for buffer in work.buffers.iter().filter(|buffer| buffer.is_written) {
        println!("{}: {}", buffer.name, buffer.array);
    }
    arguments.output.iter().try_for_each(|folder| {
        save(&work, folder).map_err(|error| format!("cannot write to `{}`: {error}", folder.display()))
    })?;
    if let Some(target) = arguments.compare {
        let other = execute(&binary, &script, Settings { target, recordings: Default::default(), ..settings.clone() })?;
        let [first, second] = [settings.target, target].map(|target| target.to_string());
        work.difference([&first, &second], &other).map_or(Ok(()), Err)?;
        println!("{first} and {second} agree");
    }
    Ok(())
}

fn execute(binary: &Binary, script: &Script, settings: Settings) -> Result<Work, Failure> {
    let (target, mut log) = (settings.target, Log::default());
    let executable = progress::during("Compiling", || Executable::new(binary, &settings, &mut log));
    let executable = Arc::new(checked(executable, &mut log)?);
    let mut work = script.bind(&executable.program)?;
    let timings = work.execute(&*Device::new(settings)?, &executable)?.ok_or(Failure::Diagnosed)?;
    for timing in timings.iter().filter(|_| matches!(target, Target::Simulator | Target::Verilog)) {
        let (name, clock) = (&executable.program.kernels[timing.kernel].signature.name, executable.board.clock_mhz);
        let microseconds = timing.nanoseconds as f64 / 1e3;
        println!("{name} on {target}: {:.0} cycles, {microseconds:.2} us at {clock} MHz", microseconds * clock);
    }
    Ok(work)
}

fn save(work: &Work, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut written = work.buffers.iter().filter(|buffer| buffer.is_written);
    written
        .try_for_each(|buffer| std::fs::write(folder.join(format!("{}.npy", buffer.name)), npy::encode(&buffer.array)))
}
