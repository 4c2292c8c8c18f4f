//! Compares the engines on random kernels, and shrinks each failure to a kernel test. See `docs/testing.md`.

#[allow(dead_code)]
#[path = "../kernels/case.rs"]
mod case;
mod checker;
mod compare;
mod draft;
#[allow(dead_code)]
#[path = "../kernels/execute.rs"]
mod execute;
mod expression;
mod idiom;
mod kernel;
#[path = "../kernels/pocl.rs"]
mod pocl;
mod statement;

use checker::fault;
use compare::POCL;
use libtest_mimic::{Arguments, Failed, Trial};

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

/// How many kernels had each feature, and how many agreed on each engine.
static TALLY: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn main() -> ExitCode {
    if std::env::args().nth(1).is_some_and(|flag| flag == checker::CHILD) {
        return checker::serve();
    }
    let (first, count) = (setting("FUZZ_FIRST", 0), setting("FUZZ_COUNT", 6));
    let trials = (first..first + count).map(|seed| Trial::test(format!("seed_{seed}"), move || try_seed(seed)));
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    checker::stop_all();
    for (what, kernels) in TALLY.lock().unwrap().iter() {
        println!("{kernels:>7}  {what}");
    }
    conclusion.exit_code()
}

/// The part of a fault that shrinking must keep: its words, without values and names.
fn symptom(fault: &str) -> String {
    let line = fault.lines().find(|line| line.contains("error") || line.contains("panicked"));
    let unquoted: String = line.or(fault.lines().next()).unwrap_or_default().split('`').step_by(2).collect();
    let before_values =
        if unquoted.contains("differs") { unquoted.split(['[', '(']).next().unwrap() } else { &unquoted };
    before_values.replace(|character: char| character.is_ascii_digit(), "")
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let kernel::Generated { draft, features } = kernel::generate(seed);
    let sampled = [
        ("sim", "FUZZ_SIM_EVERY", 1),
        ("emu", "FUZZ_EMU_EVERY", 1),
        (POCL, "FUZZ_POCL_EVERY", 1),
        ("rtl", "FUZZ_RTL_EVERY", 50),
    ];
    let is_due = |(_, name, every): &(&str, &str, u64)| (seed + 1).is_multiple_of(setting(name, *every));
    let mut judges: Vec<String> = sampled.into_iter().filter(is_due).map(|(engine, ..)| engine.into()).collect();
    let Some(first) = fault(&draft.text(), &judges) else {
        let engines = judges.iter().map(|judge| format!("agreed on {judge}"));
        for what in engines.chain(features.iter().map(|feature| format!("with {feature}"))) {
            *TALLY.lock().unwrap().entry(what).or_default() += 1;
        }
        return Ok(());
    };
    // Only the engine that fails is needed from here on.
    if let Some(engine) = judges.iter().position(|judge| first.contains(&format!("on {judge}: "))) {
        judges = vec![judges.swap_remove(engine)];
    }
    let mut last = first.clone();
    let smallest = draft.shrink(setting("FUZZ_SHRINK", 200) as usize, |smaller| {
        fault(&smaller.text(), &judges)
            .filter(|fault| symptom(fault) == symptom(&first))
            .map(|fault| last = fault)
            .is_some()
    });
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz_{seed}.cl"));
    std::fs::write(&path, smallest.text())?;
    Err(format!("{last}\nThe kernel is in {}", path.display()).into())
}
