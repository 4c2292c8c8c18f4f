//! The command line: arguments and printing.

mod commands;
mod cxx;
mod installation;
mod progress;
mod vendor;

use clap::{CommandFactory, Parser};
use commands::{
    bitstream, boards, build, calibrate, diff, doctor, env, exec, export, manual, new, report, run, synth, tune,
};
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

/// A compiler from OpenCL to FPGA hardware
#[derive(Parser)]
#[command(name = "sluice", version)]
enum Command {
    /// Compile kernels to an .aocx, Verilog and a report
    Build(build::Arguments),
    /// Run kernels with no host program, on .npy files or generated data
    Run(run::Arguments),
    /// Run an OpenCL host program with Sluice as its only platform
    Exec(exec::Arguments),
    /// Search for the settings that make a sample run fastest within an area
    Tune(tune::Arguments),
    #[command(name = tune::WORKER, hide = true)]
    Trial { file: std::path::PathBuf },
    /// Synthesise a build with open tools
    Synth(synth::Arguments),
    /// Package a build as an IP core, a Quartus project or the system of a board
    Export(export::Arguments),
    /// Make a bitstream for the ulx3s with open tools, and load it
    Bitstream(bitstream::Arguments),
    /// Fit a table of delays to routed circuits, and print it
    Calibrate(calibrate::Arguments),
    /// Show a profiled run in a build's report
    Report(report::Arguments),
    /// Compare the II and area of two builds
    Diff(diff::Arguments),
    /// List the built-in boards
    Boards,
    /// Check the installation, and say how to mend it
    Doctor,
    /// Start a project: a kernel, a host program and a Makefile
    New(new::Arguments),
    /// Print the variables of `sluice exec`, for `eval "$(sluice env)"`
    Env,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages
    Manual(manual::Arguments),
    /// Build a SYCL or HLS C++ program; takes clang's options, --board and --clock
    #[command(name = "c++", disable_help_flag = true)]
    Cxx(vendor::Words),
    /// The vendor's SYCL compiler command
    #[command(disable_help_flag = true)]
    Icpx(vendor::Words),
    /// The vendor's HLS compiler command
    #[command(name = "i++", disable_help_flag = true)]
    Hls(vendor::Words),
    /// The vendor's compiler command
    #[command(disable_help_flag = true)]
    Aoc(vendor::Words),
    /// The vendor's utility command
    #[command(disable_help_flag = true)]
    Aocl(vendor::Words),
}

pub enum Failure {
    /// The user's input is at fault.
    Input(String),
    /// The same, and the diagnostics have been printed.
    Diagnosed,
    Usage(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Input(message)
    }
}

pub type Outcome = Result<(), Failure>;

const INTERNAL_ERROR: u8 = 70;

fn run(mut words: Vec<OsString>) -> Outcome {
    let name = words.first().and_then(|path| Path::new(path).file_name());
    if let Some(tool) = vendor::TOOLS.into_iter().find(|&tool| name.is_some_and(|name| name == tool)) {
        words.splice(..1, ["sluice", tool].map(OsString::from));
    }
    let options = if words.get(1).is_some_and(|word| word == "build" || word == "run" || word == "tune") {
        build::take_options(&mut words)?
    } else {
        Default::default()
    };
    match Command::parse_from(words) {
        Command::Build(arguments) => build::run(&arguments, &cxx::with_headers(options, &arguments.source)?),
        Command::Run(arguments) => run::run(&arguments, &options),
        Command::Exec(arguments) => exec::run(arguments),
        Command::Tune(arguments) => tune::run(&arguments, &options),
        Command::Trial { file } => Ok(sluice_tune::trial::work(&file)?),
        Command::Synth(arguments) => synth::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Bitstream(arguments) => bitstream::run(&arguments),
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Boards => boards::run(),
        Command::Doctor => doctor::run(),
        Command::New(arguments) => new::run(&arguments),
        Command::Env => env::run(),
        Command::Completions { shell } => manual::completions(shell, Command::command()),
        Command::Manual(arguments) => manual::run(&arguments, Command::command()),
        Command::Cxx(words) => cxx::run(cxx::Dialect::Sluice, words),
        Command::Icpx(words) => cxx::run(cxx::Dialect::Icpx, words),
        Command::Hls(words) => cxx::run(cxx::Dialect::Hls, words),
        Command::Aoc(words) => vendor::aoc::run(words),
        Command::Aocl(words) => vendor::aocl::run(&words),
    }
}

/// Printing panics where the output is a closed pipe or a full disk, which is no fault of Sluice's.
fn stop_when_output_fails() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.payload().downcast_ref::<String>() {
        Some(message) if message.starts_with("failed printing to std") => {
            if !message.contains("Broken pipe") {
                _ = writeln!(std::io::stderr(), "error: {message}");
            }
            std::process::exit(1)
        }
        _ => usual(panic),
    }));
}

/// A large build spends a third of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    stop_when_output_fails();
    let outcome =
        std::panic::catch_unwind(|| sluice_compiler::with_deep_stack(|| run(std::env::args_os().collect()))).ok();
    let (status, message) = match outcome {
        Some(Ok(())) => return ExitCode::SUCCESS,
        Some(Err(Failure::Diagnosed)) => return ExitCode::FAILURE,
        Some(Err(Failure::Input(message))) => (1, message),
        Some(Err(Failure::Usage(message))) => (2, message),
        None => {
            (INTERNAL_ERROR, "this is a fault in Sluice; please report it with the source that caused it".to_owned())
        }
    };
    eprintln!("error: {message}");
    ExitCode::from(status)
}
