//! One module for each command.

pub mod bitstream;
pub mod boards;
pub mod build;
pub mod calibrate;
pub mod diff;
pub mod doctor;
mod engine;
pub mod env;
pub mod exec;
pub mod export;
pub mod manual;
pub mod new;
pub mod report;
pub mod run;
pub mod synth;
mod target;
pub mod tune;

use sluice_runtime::Settings;

#[derive(clap::Args, Default)]
pub struct BoardArguments {
    /// A built-in board or a board file [default: a10gx]
    #[arg(long)]
    pub board: Option<String>,
    /// The clock to schedule for, in MHz [default: the board's]
    #[arg(long, value_name = "MHZ")]
    pub clock: Option<f64>,
}

impl BoardArguments {
    /// Under `sluice exec`, what is not given here comes from its options.
    pub fn settings(&self) -> Result<Settings, String> {
        let outer = Settings::from_environment()?;
        // A host may change its folder before it reads the file.
        let absolute = |name: &String| {
            std::fs::canonicalize(name)
                .ok()
                .filter(|path| path.is_file())
                .map_or(name.clone(), |path| path.display().to_string())
        };
        Ok(Settings {
            board: self.board.as_ref().map(absolute).or(outer.board.clone()),
            clock_mhz: self.clock.or(outer.clock_mhz),
            ..outer
        })
    }
}
