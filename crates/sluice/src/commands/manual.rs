//! `sluice manual` and `sluice completions`, both made from the parser of the command line.

use crate::Outcome;
use sluice_flow::files;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for sluice.1 and a page for each command, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments, command: clap::Command) -> Outcome {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    Ok(written.map_err(|error| files::failure("write in", folder, error))?)
}

pub fn completions(shell: clap_complete::Shell, mut command: clap::Command) -> Outcome {
    clap_complete::generate(shell, &mut command, "sluice", &mut std::io::stdout());
    Ok(())
}
