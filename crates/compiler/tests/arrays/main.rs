//! On-chip arrays: their attributes, and that shift registers and banks compute what the source does.

mod attributes;
mod random;

use sluice_board::Board;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_ir::Program;
use sluice_opt::Purpose;

fn board() -> Board {
    Board::find("a10gx").unwrap()
}

fn compile(source: &str, purpose: Purpose) -> (Option<Program>, Log) {
    let mut log = Log::default();
    let binary = Binary::from_source(Source::Text(source), &Options::default(), &board(), &mut log);
    (binary.and_then(|binary| binary.program_for(purpose, &mut log)), log)
}

#[track_caller]
fn program(source: &str, purpose: Purpose) -> Program {
    let (program, log) = compile(source, purpose);
    program.unwrap_or_else(|| panic!("{}", log.render()))
}

fn line_buffer(words: u32) -> Program {
    let source = format!(
        "__kernel void k(__global const int *restrict x, __global int *restrict y, int n) {{
           int line[{words}] = {{0}};
           for (int i = 0; i < n; i++) {{
             #pragma unroll
             for (int k = 0; k < {words} - 1; k++) line[k] = line[k + 1];
             line[{words} - 1] = x[i];
             y[i] = line[0] + line[{words} / 2];
           }}
         }}"
    );
    program(&source, Purpose::Hardware)
}

#[test]
fn a_longer_shift_register_has_no_more_operations() {
    // The long one is above the limit for unrolling.
    let [short, long] = [400, 4_000_000].map(|words| line_buffer(words).kernels[0].insts.len());
    assert_eq!(short, long);
}

#[test]
fn an_array_too_large_to_copy_says_so() {
    let source = "__kernel void k(__global const int *restrict x, __global int *restrict y, int jobs) {
      for (int job = 0; job < jobs; job++) {
        int pad[1 << 20];
        for (int i = 0; i < 1 << 20; i++) pad[i] = x[i] + job;
        for (int i = 0; i < 1 << 20; i++) y[i] = pad[x[i] & 0xfffff];
      }
    }";
    let design = sluice_compiler::hardware("k", &program(source, Purpose::Hardware), &board(), &mut Log::default());
    let report = design.unwrap().report;
    let pad = &report.memories[0];
    assert!(pad.copies == 1 && pad.ram_blocks <= 2048 && pad.why[2].contains("RAM size limits the overlap"), "{pad:?}");
    assert!(report.loops.iter().filter(|row| row.place.line > 2).all(|row| row.ii == Some(1)));
}
