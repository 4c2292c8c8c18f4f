//! Runs each file in `tests/kernels` on every engine and compares the results. `docs/testing.md` has the file format.

mod case;
mod check;
mod execute;
mod pocl;

use case::Case;
use check::check;
use libtest_mimic::{Arguments, Trial};
use sluice_runtime::Target;
use std::path::{Path, PathBuf};

/// Verilator takes long over each design, so the others run on `rtl` only under `make test-rtl`.
const QUICK_RTL: [&str; 5] =
    ["streams/tasks", "arrays/copies", "cases/histogram", "channels/ordering", "loops/interleaved"];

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
        let boards = Case::boards_of(&path);
        let on_sim = boards.iter().map(|board| (board.clone(), Target::Simulator));
        let on_emu = [(boards[0].clone(), Target::Emulator)];
        for (board, target) in on_sim.chain(on_emu).chain(boards.last().map(|board| (board.clone(), Target::Verilog))) {
            let path = path.clone();
            let trial =
                Trial::test(format!("{name}::{board}::{target}"), move || check(&Case::read(&path), &board, target));
            trials.push(trial.with_ignored_flag(target == Target::Verilog && !QUICK_RTL.contains(&&*name)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
