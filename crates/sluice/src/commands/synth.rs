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
    /// Do not hold the compute units of an array in adjoining regions
    #[arg(long, requires = "route")]
    no_placement: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let seed = arguments.route.then_some(arguments.seed);
    let work = || sluice_compiler::output::synthesize_with(&arguments.folder, seed, !arguments.no_placement);
    print!("{}", progress::during(if arguments.route { "Synthesising and routing" } else { "Synthesising" }, work)?);
    Ok(())
}
