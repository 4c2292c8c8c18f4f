//! Runs each file in `tests/kernels` on every engine and compares the results. `docs/testing.md` has the file format.

mod case;
mod pocl;

use case::{Case, Run, Value};
use libtest_mimic::{Arguments, Failed, Trial};
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_ir::{Argument, Launch};
use sluice_runtime::{Ended, Executable, Settings, Target};
use std::path::{Path, PathBuf};

const MAX_CYCLES: u64 = 5_000_000;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    found.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    found.sort();
    found
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/kernels");
    let mut trials = Vec::new();
    for path in files(&root) {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        for (board, target) in
            [("a10gx", Target::Simulator), ("ecp5-ddr", Target::Simulator), ("ecp5-ddr", Target::Verilog)]
        {
            let path = path.clone();
            trials.push(Trial::test(format!("{name}::{board}::{target}"), move || {
                check(&Case::read(&path), board, target)
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

struct Outcome {
    buffers: Vec<Vec<u8>>,
    cycles: u64,
}

fn execute(executable: &Executable, run: &Run) -> Result<Outcome, Failed> {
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

fn check(case: &Case, board: &str, target: Target) -> Result<(), Failed> {
    let mut log = Log::default();
    let settings = Settings { board: Some(board.into()), ..Settings::default() };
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
    if board == "a10gx" && case.is_portable {
        for ((run, found), expected) in case.runs.iter().zip(pocl::run(case)).zip(&expected) {
            compare(run, "PoCL", &found, expected)?;
        }
    }
    for stall_seed in [None, Some(7)] {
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
    let design = sluice_compiler::hardware("test", &interpreter.program, &interpreter.board, &mut log)
        .ok_or_else(|| log.render())?;
    case.check_report(board, &serde_json::to_value(&design.report)?)
}
