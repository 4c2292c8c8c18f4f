//! Runs one file on some engines. The judge is the interpreter, on the kernel as written and with no channels.

use crate::case::Case;
use crate::execute::execute;
use crate::pocl;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runner::Work;
use sluice_runtime::{Executable, Settings, Target, Tier};
use std::path::Path;

pub const POCL: &str = "PoCL";

fn load(binary: &Binary, settings: &Settings) -> Result<Executable, String> {
    let mut log = Log::default();
    Executable::new(binary, settings, &mut log).ok_or_else(|| log.render())
}

pub fn compare(path: &Path, engines: &[String]) -> Result<(), String> {
    let case = Case::read(path);
    let settings = Settings { board: Case::boards_of(path).pop(), clock_mhz: case.clock_mhz, ..Settings::default() };
    let build = |options: &str| {
        let mut log = Log::default();
        Binary::from_source(Source::File(path), &Options::from_line(options)?, &settings.board(None)?, &mut log)
            .ok_or_else(|| log.render())
    };
    let portable = build("-UINTELFPGA_CL")?;
    let results = |executable: &Executable| -> Result<Vec<Work>, String> {
        case.runs.iter().map(|run| Ok(execute(executable, run)?.work)).collect()
    };
    let judge = load(&portable, &Settings { target: Target::Interpreter, check: true, ..settings.clone() })?;
    let expected = results(&judge)?;
    let is_portable = !std::fs::read_to_string(path).is_ok_and(|text| text.contains("INTELFPGA_CL"));
    let binary = if is_portable { portable } else { build("")? };
    for engine in engines {
        let found = if engine == POCL {
            let bind = |(run, buffers): (&crate::case::Run, Vec<Vec<u8>>)| {
                let mut work = run.script.bind(&judge.program)?;
                work.buffers.iter_mut().zip(buffers).for_each(|(buffer, bytes)| buffer.array.bytes = bytes);
                Ok(work)
            };
            case.runs.iter().zip(pocl::run(&case)).map(bind).collect()
        } else {
            let stall_seed = Some(case.stall_seed).filter(|seed| seed % 3 > 0);
            let target = engine.parse()?;
            // Optimising takes the simulator thirty times as long as the rest of a test.
            let tier = match (target, case.stall_seed % 256) {
                (Target::Emulator, turn) if turn % 4 == 0 => Some(Tier::Optimized),
                (_, 0 | 1) => Some(Tier::Optimized),
                (_, 2..34) => Some(Tier::Compiled),
                _ => None,
            };
            load(&binary, &Settings { target, stall_seed, tier, ..settings.clone() })
                .and_then(|executable| results(&executable))
        };
        let found = found.map_err(|error| format!("on {engine}: {error}"))?;
        if let Some(difference) =
            found.iter().zip(&expected).find_map(|(found, expected)| found.difference([engine, "the judge"], expected))
        {
            return Err(format!("on {engine}: {difference}"));
        }
    }
    Ok(())
}
