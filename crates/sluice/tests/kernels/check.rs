//! Runs one case on an engine, and compares it with a judge and with PoCL.

#[path = "profile.rs"]
mod profile;

use crate::case::{Case, Run};
use crate::execute::{Outcome, execute};
use crate::pocl;
use libtest_mimic::Failed;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_ir::{Inst, Kernel};
use sluice_runner::Work;
use sluice_runtime::{Executable, Settings, Target, Tier};
use std::collections::HashMap;

/// Holds an outcome to what the run claims. `failure` is what the error must contain, if there is to be one.
fn as_claimed(run: &Run, outcome: Result<Outcome, String>, failure: &[String]) -> Result<Option<Outcome>, Failed> {
    let outcome = match outcome {
        Ok(outcome) if failure.is_empty() => outcome,
        Err(error) if !failure.is_empty() && failure.iter().all(|text| error.contains(text)) => return Ok(None),
        Ok(_) => Err(format!("`{}` should fail with {failure:?}", run.line))?,
        Err(error) => Err(format!("`{}` should not fail like this:\n{error}", run.line))?,
    };
    for (name, values) in &run.results {
        let array = &outcome.work.buffers.iter().find(|buffer| buffer.name == *name).ok_or("no such buffer")?.array;
        if !array.bytes.starts_with(&array.element.parse(values)?) {
            Err(format!("`{}`: `{name}` should start with {values}, and is {array}", run.line))?;
        }
    }
    Ok(Some(outcome))
}

fn compare(run: &Run, engine: &str, found: &Work, expected: Option<&Outcome>) -> Result<(), Failed> {
    let difference = expected.and_then(|expected| found.difference([engine, "the judge"], &expected.work));
    difference.map_or(Ok(()), |difference| Err(format!("`{}`: {difference}", run.line).into()))
}

/// PoCL keeps subnormals, so it judges the program as built for a board that does too.
fn compare_with_pocl(case: &Case, binary: &Binary) -> Result<(), Failed> {
    let (settings, mut log) =
        (Settings { target: Target::Interpreter, board: Some("de5net".into()), ..Settings::default() }, Log::default());
    let (mut binary, board) = (binary.clone(), settings.board(None)?);
    (binary.board, binary.clock_mhz) = (board.text, board.clock_mhz);
    let interpreter = Executable::new(&binary, &settings, &mut log).ok_or_else(|| log.render())?;
    for (run, found) in case.runs.iter().zip(pocl::run(case)) {
        let mut work = run.script.bind(&interpreter.program)?;
        work.buffers.iter_mut().zip(found).for_each(|(buffer, bytes)| buffer.array.bytes = bytes);
        compare(run, "PoCL", &work, Some(&execute(&interpreter, run)?))?;
    }
    Ok(())
}

/// The IR's text form must give a kernel that is sound and that prints as the same instructions.
fn reads_back(kernel: &Kernel) -> Result<(), String> {
    let read: Kernel = kernel.to_string().parse()?;
    let shape = |kernel: &Kernel| {
        let order = kernel.walk(None);
        let places: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let describe =
            |inst: &Inst| (inst.op.clone(), inst.width, inst.args.iter().map(|arg| places[arg]).collect::<Vec<u32>>());
        order.iter().map(|&value| describe(&kernel[value])).collect::<Vec<_>>()
    };
    assert!(shape(&read) == shape(kernel), "`{}` reads back differently", kernel.signature.name);
    sluice_ir::verify(&read)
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
    let mut load = |target, stall_seed, check| {
        Executable::new(&binary, &Settings { target, stall_seed, check, ..settings.clone() }, &mut log)
            .ok_or_else(|| log.render())
    };
    let interpreter = load(Target::Interpreter, None, false)?;
    interpreter.program.kernels.iter().try_for_each(reads_back)?;
    // The interpreter cannot take turns, nor tell that a kernel will never end.
    let may_wait = |run: &Run| !run.failure.is_empty() || run.script.stages.iter().any(|stage| stage.len() > 1);
    let needs_emulator = !interpreter.program.channels.is_empty() || case.runs.iter().any(may_wait);
    let emulator = needs_emulator.then(|| load(Target::Emulator, None, false)).transpose()?;
    let judged = |run| as_claimed(run, execute(emulator.as_ref().unwrap_or(&interpreter), run), &run.failure);
    let expected = case.runs.iter().map(judged).collect::<Result<Vec<_>, _>>()?;
    let runs = || case.runs.iter().zip(expected.iter().map(Option::as_ref));
    if case.is_portable && !needs_emulator && board == Case::boards_of(&case.path)[0] && target == Target::Simulator {
        compare_with_pocl(case, &binary)?;
    }
    if target == Target::Emulator {
        let (plain, checking) = (load(target, None, false)?, load(target, None, true)?);
        let optimized = Settings { target, tier: Some(Tier::Optimized), ..settings.clone() };
        let optimized = Executable::new(&binary, &optimized, &mut log).ok_or_else(|| log.render())?;
        for (run, expected) in runs() {
            let checked = execute(&checking, run);
            let checked = match &run.finding[..] {
                [] => checked.ok(),
                [clean] if clean == "clean" => as_claimed(run, checked, &[])?,
                finding => as_claimed(run, checked, finding)?,
            };
            let plain = as_claimed(run, execute(&plain, run), &run.failure)?;
            // What `--check` objects to has no one right result.
            if run.finding.iter().all(|text| text == "clean") {
                plain.iter().try_for_each(|found| compare(run, "emu", &found.work, expected))?;
                let optimized = as_claimed(run, execute(&optimized, run), &run.failure)?;
                optimized.iter().try_for_each(|found| compare(run, "optimised emu", &found.work, expected))?;
                checked.iter().try_for_each(|found| compare(run, "emu --check", &found.work, expected))?;
            }
        }
        return Ok(());
    }
    for stall_seed in [None, Some(case.stall_seed)] {
        let (tested, twin) = (
            load(target, stall_seed, false)?,
            (target == Target::Verilog).then(|| load(Target::Simulator, stall_seed, false)).transpose()?,
        );

        let is_defined = |run: &Run| run.finding.iter().all(|text| text == "clean");
        for (run, expected) in runs().filter(|(run, _)| is_defined(run)) {
            let Some(found) = as_claimed(run, execute(&tested, run), &run.failure)? else { continue };
            compare(run, &format!("{target} with stalls {stall_seed:?}"), &found.work, expected)?;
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
    if case.runs.iter().any(|run| !run.profile.is_empty()) && board == Case::boards_of(&case.path)[0] {
        profile::check(case, &binary, &Settings { target, ..settings })?;
    }
    let design = sluice_compiler::hardware("test", &interpreter.program, &interpreter.board, &mut log)
        .ok_or_else(|| log.render())?;
    case.check_report(board, &serde_json::to_value(&design.report)?)
}
