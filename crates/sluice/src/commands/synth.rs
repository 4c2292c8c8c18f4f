//! `sluice synth`.

use crate::{Outcome, progress};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `sluice build` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also place and route, and measure the clock
    #[arg(long)]
    route: bool,
    /// The placer's seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let work = || sluice_compiler::output::synthesize(&arguments.folder, arguments.route.then_some(arguments.seed));
    print!("{}", progress::during(if arguments.route { "Synthesising and routing" } else { "Synthesising" }, work)?);
    Ok(())
}
