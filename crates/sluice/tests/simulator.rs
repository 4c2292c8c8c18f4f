//! The simulator's compiled code, optimised code and versions for steady states must act exactly as its interpreter does.

#[allow(dead_code)]
#[path = "kernels/case.rs"]
mod case;
#[path = "kernels/execute.rs"]
mod execute;

use case::Case;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runtime::{Executable, Settings, Tier};
use std::path::{Path, PathBuf};

/// With the soonest optimisation, there are several versions by then.
const CYCLES: u64 = 40_000;

fn kernel_tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/kernels")
}

fn compare(path: &Path, stall_seed: Option<u64>) {
    let (case, board) = (Case::read(path), Case::boards_of(path).pop());
    let settings = Settings { board, clock_mhz: case.clock_mhz, stall_seed, ..Settings::default() };
    let (options, log) = (Options::from_line(&case.options).unwrap(), &mut Log::default());
    let binary = Binary::from_source(Source::File(path), &options, &settings.board(None).unwrap(), log).unwrap();
    let engines = [Tier::Interpreted, Tier::Compiled, Tier::Optimized]
        .map(|tier| Executable::new(&binary, &Settings { tier: Some(tier), ..settings.clone() }, log).unwrap());
    let runs: Vec<_> = case.runs.iter().filter(|run| run.failure.is_empty()).collect();
    for (run, round) in runs.iter().cycle().zip(0..) {
        let [plain, later @ ..] = engines.each_ref().map(|engine| execute::execute(engine, run).unwrap());
        for fast in later {
            assert_eq!(plain.work.difference(["plain", "fast"], &fast.work), None, "{}: {}", path.display(), run.line);
            assert_eq!(plain.cycles, fast.cycles, "{}: {}", path.display(), run.line);
        }
        if round >= 2 * runs.len() && engines[0].engine.lock().unwrap().cycle() > CYCLES {
            break;
        }
    }
}

#[test]
fn later_code_counts_and_computes_the_same() {
    compare(&kernel_tests().join("cases/histogram.cl"), None);
    compare(&kernel_tests().join("loops/interleaved.cl"), Some(3));
}

#[test]
#[ignore = "`make test-rtl` runs it"]
fn later_code_is_the_same_for_every_kernel_test() {
    let folders =
        std::fs::read_dir(kernel_tests()).unwrap().flatten().flat_map(|folder| std::fs::read_dir(folder.path()));
    let paths = folders.flatten().flatten().map(|file| file.path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "cl")) {
        println!("{}", path.display());
        sluice_compiler::with_deep_stack(|| compare(&path, None));
    }
}
