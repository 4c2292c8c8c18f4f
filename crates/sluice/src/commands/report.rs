//! `sluice report`.

use crate::Outcome;
use sluice_compiler::output;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `sluice build` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// What `--profile` recorded of a run of this build
    #[arg(long, value_name = "FILE")]
    profile: PathBuf,
}

pub fn run(arguments: &Arguments) -> Outcome {
    println!("Report: {}", output::add_profile(&arguments.folder, &arguments.profile)?.display());
    Ok(())
}
