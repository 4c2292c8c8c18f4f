//! What the front end makes of sources, seen in its IR and its diagnostics.

mod builtins;
mod channels;
mod dialect;
mod files;
mod printf;

use sluice_frontend::{Log, Source, preprocess, translate};
use sluice_ir::{Argument, Kernel, Launch, NdRange, Op, Program};

fn try_compile(source: Source, options: &[&str]) -> (Option<Program>, Log) {
    let (options, mut log): (Vec<_>, _) = (options.iter().map(|&option| option.to_owned()).collect(), Log::default());
    let program = preprocess(source, &options, &mut log).and_then(|text| translate(&text, &options, &mut log));
    (program, log)
}

/// A source that must give no diagnostic.
fn compile(source: &str) -> Program {
    let (program, log) = try_compile(Source::Text(source), &[]);
    assert_eq!(log.render(), "");
    let program = program.unwrap();
    program.kernels.iter().for_each(|kernel| sluice_ir::verify(kernel).unwrap());
    program
}

/// Holds the one diagnostic of a source to its code, its line and a part of its text.
#[track_caller]
fn assert_diagnostic(source: &str, code: &str, line: u32, part: &str) {
    let (_, log) = try_compile(Source::Text(source), &[]);
    let found: Vec<_> = log.diagnostics.iter().map(|diagnostic| (diagnostic.code, diagnostic.pos.line)).collect();
    assert!(found == [(code, line)] && log.render().contains(part), "{}", log.render());
}

fn ops(kernel: &Kernel) -> impl Iterator<Item = &Op> {
    kernel.walk(None).into_iter().map(|value| &kernel[value].op)
}

/// Interprets the first kernel, a task whose parameters are all buffers, and gives what those then hold.
fn run(program: &Program, buffers: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut address = 0;
    let place = |buffer: &&[u8]| {
        address += buffer.len() as u64;
        Argument::Buffer { address: address - buffer.len() as u64, bytes: buffer.len() as u64 }
    };
    let launch = Launch { arguments: buffers.iter().map(place).collect(), range: NdRange::TASK };
    let mut memory = buffers.concat();
    sluice_ir::interpret::run(&program.kernels[0].simplified(), &launch, &mut memory).unwrap();
    buffers.iter().map(|buffer| memory.drain(..buffer.len()).collect()).collect()
}
