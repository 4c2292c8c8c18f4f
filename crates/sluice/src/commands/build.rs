//! `sluice build`.

use super::target::TargetArguments;
use crate::{Failure, Outcome, progress};
use sluice_board::Budget;
use sluice_compiler::{Binary, Design, Log, Options, output};
use sluice_ir::{Diagnostic, Pos, Program, Severity};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "It also takes -D, -U, -I and the OpenCL build options, such as -cl-single-precision-constant.")]
pub struct Arguments {
    /// An OpenCL C, SYCL or HLS C++ file
    pub source: PathBuf,
    /// The folder to write [default: the source's name without its extension]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print each kernel's optimised IR
    #[arg(long)]
    print_ir: bool,
    /// Compile the pragmas, attributes and options that might help, and report those that do
    #[arg(long, conflicts_with = "settings")]
    advise: bool,
    /// The most RAM blocks to use; the compiler moves its own storage into logic to meet it
    #[arg(long, value_name = "BLOCKS")]
    ram_budget: Option<u64>,
    /// Build a design that cannot fit its device or budget, for simulation
    #[arg(long)]
    allow_oversize: bool,
    #[command(flatten)]
    target: TargetArguments,
}

/// Removes the OpenCL build options, whose spelling the parser of the rest cannot describe.
pub fn take_options(words: &mut Vec<OsString>) -> Result<Options, Failure> {
    let (mut options, mut rest) = (Options::default(), std::mem::take(words).into_iter());
    let text = |word: OsString| word.to_string_lossy().into_owned();
    while let Some(word) = rest.next() {
        if !options.take(&text(word.clone()), &mut rest.by_ref().map(text)).map_err(Failure::Usage)? {
            words.push(word);
        }
    }
    Ok(options)
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let Arguments { source, .. } = arguments;
    let folder = arguments.output.clone().unwrap_or_else(|| source.file_stem().unwrap_or_default().into());
    let mut target = arguments.target.read()?;
    let (board, mut log) = (target.settings.board(None)?, Log::default());
    board.note().iter().for_each(|note| eprintln!("note: {note}"));
    let budget = Budget {
        ram_blocks: arguments.ram_budget.or(board.budget.ram_blocks),
        allow_oversize: arguments.allow_oversize || board.budget.allow_oversize,
    };
    let board = board.with_budget(budget)?;
    let binary = target.binary(source, options, &board)?;
    let board = board.at_clock(binary.clock_mhz)?;
    let Built { program, mut design } = checked(Built::new(&binary, &mut log), &mut log)?;
    if arguments.advise {
        let advice =
            progress::during("Trying edits", || sluice_compiler::advise(source, options, &board, &design.report));
        design.report.advice = Some(advice);
    }
    output::write(&folder, &binary, &program, &design, Vec::new())?;
    program.kernels.iter().filter(|_| arguments.print_ir).for_each(|kernel| println!("{kernel}"));
    println!("{}\nReport: {}", design.report, folder.join("reports/report.html").display());
    Ok(())
}

/// Prints the diagnostics of a step that has just ended.
pub fn checked<T>(result: Option<T>, log: &mut Log) -> Result<T, Failure> {
    eprint!("{}", sluice_compiler::render(log));
    log.diagnostics.clear();
    result.ok_or(Failure::Diagnosed)
}

pub struct Built {
    pub program: Program,
    pub design: Design,
}

impl Built {
    pub fn new(binary: &Binary, log: &mut Log) -> Option<Self> {
        let error = |code, message, fix| Diagnostic::error(code, Pos::default(), message, fix);
        let board = log.check(binary.board().map_err(|message| error("setup", message, "compile its source again")))?;
        let program = progress::during("Optimising", || binary.program(log))?;
        if program.kernels.is_empty() {
            let message = format!("`{}` has no kernel", binary.name);
            return log.check(Err(error("no-kernel", message, "mark a function `__kernel`")));
        }
        let design = progress::during("Scheduling", || sluice_compiler::hardware(&binary.name, &program, &board, log))?;
        log.diagnostics.extend(design.diagnostics.iter().cloned());
        let fits = design.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
        fits.then_some(Self { program, design })
    }
}
