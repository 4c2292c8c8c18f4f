//! `sluice diff`.

use crate::Outcome;
use sluice_compiler::output::read_report;
use sluice_report::Difference;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `sluice build` wrote, or its report.json
    before: PathBuf,
    /// The build to compare with it
    after: PathBuf,
    /// Exit with status 1 if one of these is worse
    #[arg(long, value_delimiter = ',', value_name = "WHAT")]
    fail_on: Vec<Measure>,
    /// How much each resource may grow before it counts as worse
    #[arg(long, value_name = "PERCENT", default_value_t = 0)]
    tolerance: u32,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Measure {
    Ii,
    Area,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (before, after) = (read_report(&arguments.before)?, read_report(&arguments.after)?);
    if (&before.board, before.clock_mhz) != (&after.board, after.clock_mhz) {
        println!("{} at {} MHz -> {} at {} MHz", before.board, before.clock_mhz, after.board, after.clock_mhz);
    }
    let difference = Difference::between(&before, &after);
    match difference.to_string() {
        text if text.is_empty() => println!("No change in II or area."),
        text => print!("{text}"),
    }
    let mut worse = Vec::new();
    if arguments.fail_on.contains(&Measure::Ii) {
        let slower = difference.loops.iter().filter(|change| change.is_worse());
        worse.extend(slower.map(|change| format!("the II at {}", change.place)));
    }
    if arguments.fail_on.contains(&Measure::Area) {
        worse.extend(difference.grown(arguments.tolerance.into()).map(String::from));
    }
    if worse.is_empty() { Ok(()) } else { Err(format!("worse than before: {}", worse.join(", ")).into()) }
}
