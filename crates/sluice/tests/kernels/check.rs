//! Runs one case on an engine, and compares it with the interpreter and with PoCL.

#[path = "profile.rs"]
mod profile;

use crate::case::{Case, Run, Value};
use crate::pocl;
use libtest_mimic::Failed;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_ir::{Argument, Launch};
use sluice_runtime::{Ended, Executable, Settings, Target};

const MAX_CYCLES: u64 = 5_000_000;

pub struct Outcome {
    buffers: Vec<Vec<u8>>,
    pub cycles: u64,
}

pub fn execute(executable: &Executable, run: &Run) -> Result<Outcome, Failed> {
    let (mut memory, mut arguments) = (vec![0xa5; 1024], Vec::<Argument>::new());
    for value in &run.values {
        arguments.push(match value {
            Value::Scalar(bytes) => Argument::Value(bytes.clone()),
            Value::Local(bytes) => Argument::Local { bytes: *bytes },
            Value::Same(index) => arguments[*index].clone(),
            Value::Buffer(bytes) => {
                let address = memory.len() as u64;
                memory.extend(bytes);
                memory.resize(memory.len().next_multiple_of(128) + 128, 0xa5);
                Argument::Buffer { address, bytes: bytes.len() as u64 }
            }
        });
    }
    let kernel = executable
        .program
        .kernels
        .iter()
        .position(|kernel| kernel.signature.name == run.kernel)
        .ok_or("no such kernel")?;
    let (launch, mut engine) = (Launch { arguments, range: run.range }, executable.engine.lock().unwrap());
    engine.start(kernel, &launch, &mut memory);
    let cycles = match engine.run(MAX_CYCLES, &mut memory).ok_or(format!("`{}` does not finish", run.line))? {
        Ended::Finished { cycles, .. } => cycles,
        Ended::Strayed { access, .. } => {
            Err(access.diagnostic(&executable.program.kernels[kernel], &launch).render(&executable.program.sources))?
        }
        Ended::Faulted(diagnostic) => Err(diagnostic.render(&executable.program.sources))?,
        Ended::Stuck(standstill) => Err(format!("`{}` is stuck: {standstill:?}", run.line))?,
    };
    let mut buffers = Vec::new();
    for (value, argument) in run.values.iter().zip(&launch.arguments) {
        if let (Value::Buffer(_), &Argument::Buffer { address, bytes }) = (value, argument) {
            buffers.push(
                memory.splice(address as usize..(address + bytes) as usize, vec![0xa5; bytes as usize]).collect(),
            );
        }
    }
    if memory.iter().any(|&byte| byte != 0xa5) {
        Err(format!("`{}` writes outside its buffers", run.line))?;
    }
    Ok(Outcome { buffers, cycles })
}

fn compare(run: &Run, engine: &str, found: &[Vec<u8>], expected: &[Vec<u8>]) -> Result<(), Failed> {
    for (buffer, (found, expected)) in found.iter().zip(expected).enumerate() {
        if let Some(at) = (0..expected.len()).find(|&at| found[at] != expected[at]) {
            let near = at / 4 * 4..(at / 4 * 4 + 8).min(expected.len());
            Err(format!(
                "`{}`: buffer {buffer} differs at byte {at}: {engine} {:02x?}, interpreter {:02x?}",
                run.line,
                &found[near.clone()],
                &expected[near]
            ))?;
        }
    }
    Ok(())
}

pub fn check(case: &Case, board: &str, target: Target) -> Result<(), Failed> {
    let mut log = Log::default();
    let settings = Settings { board: Some(board.into()), clock_mhz: case.clock_mhz, ..Settings::default() };
    let binary = Binary::from_source(
        Source::File(&case.path),
        &Options::from_line(&case.options)?,
        &settings.board(None)?,
        &mut log,
    )
    .ok_or_else(|| log.render())?;
    let mut load = |target, stall_seed| {
        Executable::new(&binary, &Settings { target, stall_seed, ..settings.clone() }, &mut log)
            .ok_or_else(|| log.render())
    };
    let interpreter = load(Target::Interpreter, None)?;
    let expected =
        case.runs.iter().map(|run| Ok(execute(&interpreter, run)?.buffers)).collect::<Result<Vec<_>, Failed>>()?;
    if case.is_portable && board == Case::boards_of(&case.path)[0] && target == Target::Simulator {
        for ((run, found), expected) in case.runs.iter().zip(pocl::run(case)).zip(&expected) {
            compare(run, "PoCL", &found, expected)?;
        }
    }
    for stall_seed in [None, Some(case.stall_seed)] {
        let (tested, twin) = (
            load(target, stall_seed)?,
            (target == Target::Verilog).then(|| load(Target::Simulator, stall_seed)).transpose()?,
        );
        for (run, expected) in case.runs.iter().zip(&expected) {
            let found = execute(&tested, run)?;
            compare(run, &format!("{target} with stalls {stall_seed:?}"), &found.buffers, expected)?;
            if let Some(twin) = &twin {
                assert_eq!(found.cycles, execute(twin, run)?.cycles, "`{}`: cycles on rtl and sim", run.line);
            } else if stall_seed.is_none() {
                println!("{board} `{}`: {} cycles", run.line, found.cycles);
                if let Some((_, most)) = run.cycles.iter().find(|(on, most)| on == board && found.cycles > *most) {
                    Err(format!("`{}` takes {} cycles, more than {most}", run.line, found.cycles))?;
                }
            }
        }
    }
    let has_claims = case.runs.iter().any(|run| !run.profile.is_empty());
    if has_claims && board == Case::boards_of(&case.path)[0] && target != Target::Emulator {
        profile::check(case, &binary, &Settings { target, ..settings })?;
    }
    let design = sluice_compiler::hardware("test", &interpreter.program, &interpreter.board, &mut log)
        .ok_or_else(|| log.render())?;
    case.check_report(board, &serde_json::to_value(&design.report)?)
}
