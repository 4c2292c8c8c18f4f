//! `sluice exec`.

use super::BoardArguments;
use super::engine::EngineArguments;
use crate::Outcome;
use crate::installation::{Installation, OTHER_DRIVERS};
use sluice_runtime::Settings;
use std::os::unix::process::CommandExt;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    board: BoardArguments,
    /// Make global memory stall at random, from this seed
    #[arg(long, value_name = "SEED")]
    random_stalls: Option<u64>,
    /// The host program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<std::ffi::OsString>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let inherited = arguments.engine.apply(arguments.board.settings()?)?;
    let settings = Settings { stall_seed: arguments.random_stalls.or(inherited.stall_seed), ..inherited };
    settings.board(None)?;
    let mut command = std::process::Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]).envs(settings.to_environment()).envs(Installation::unpack()?.environment()?);
    command.env_remove(OTHER_DRIVERS);
    if arguments.engine.names_no_engine() {
        // The command may itself ask for the emulator, with the vendor's variable.
        command.env_remove("SLUICE_ON");
    }
    Err(format!("cannot run `{}`: {}", arguments.command[0].display(), command.exec()).into())
}
