//! `sluice build`.

use super::BoardArguments;
use crate::{Failure, Outcome};
use sluice_compiler::{Binary, Log, Options, Source, output};
use sluice_ir::Program;
use sluice_report::Report;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "It also takes -D, -U, -I and the OpenCL build options, such as -cl-single-precision-constant.")]
pub struct Arguments {
    /// An OpenCL C file
    source: PathBuf,
    /// The folder to write [default: the source's name without its extension]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print each kernel's optimised IR
    #[arg(long)]
    print_ir: bool,
    #[command(flatten)]
    board: BoardArguments,
}

/// Removes the OpenCL build options, whose spelling the parser of the rest cannot describe.
pub fn take_options(words: &mut Vec<String>) -> Result<Options, Failure> {
    let (mut options, mut rest) = (Options::default(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        if !options.take(&word, &mut rest).map_err(Failure::Usage)? {
            words.push(word);
        }
    }
    Ok(options)
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let folder = arguments.output.clone().unwrap_or_else(|| arguments.source.file_stem().unwrap_or_default().into());
    let (_, program, report) = build(&arguments.source, &folder, &arguments.board, options)?;
    program.kernels.iter().filter(|_| arguments.print_ir).for_each(|kernel| println!("{kernel}"));
    println!("{report}\nReport: {}", folder.join("reports/report.html").display());
    Ok(())
}

pub fn build(
    source: &Path,
    folder: &Path,
    board: &BoardArguments,
    options: &Options,
) -> Result<(Binary, Program, Report), Failure> {
    let (board, mut log) = (board.settings()?.board(None)?, Log::default());
    let built = Binary::from_source(Source::File(source), options, &board, &mut log).and_then(|binary| {
        let program = binary.program(&mut log)?;
        let design = sluice_compiler::hardware(&binary.name, &program, &board, &mut log)?;
        Some((binary, program, design))
    });
    eprint!("{}", sluice_compiler::render(&mut log));
    let (binary, program, design) = built.ok_or(Failure::Diagnosed)?;
    if program.kernels.is_empty() {
        return Err(format!("{} has no kernel\n  fix: mark a function `__kernel`", source.display()).into());
    }
    output::write(folder, &binary, &program, &design)?;
    Ok((binary, program, design.report))
}
