//! The options that say what hardware `build` and `run` make of a source.

use super::BoardArguments;
use super::build::checked;
use crate::{Failure, progress};
use sluice_board::Board;
use sluice_compiler::tuning::{SettingsFile, Tuning};
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runtime::Settings;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Auto,
    Mhz(f64),
}

fn clock(text: &str) -> Result<Clock, &'static str> {
    if text == "auto" { Ok(Clock::Auto) } else { text.parse().map(Clock::Mhz).or(Err("give a number or `auto`")) }
}

#[derive(clap::Args)]
pub struct TargetArguments {
    /// A built-in board or a board file [default: a10gx]
    #[arg(long)]
    board: Option<String>,
    /// The clock to schedule for, in MHz, or `auto` for the one with the shortest run time [default: the board's]
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    clock: Option<Clock>,
    /// A file that `sluice tune` wrote; it also gives the default board and clock
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

pub struct Target {
    pub settings: Settings,
    tuning: Tuning,
    picks_clock: bool,
}

impl TargetArguments {
    pub fn read(&self) -> Result<Target, String> {
        let file = self.settings.as_deref().map(SettingsFile::read).transpose()?;
        let (board, clock, tuning) = file.map(|file| (file.board, file.clock_mhz, file.kernels)).unwrap_or_default();
        let clock = match self.clock {
            Some(Clock::Mhz(clock)) => Some(clock),
            Some(Clock::Auto) => None,
            // A clock that was found for another board means nothing here.
            None => clock.filter(|_| self.board.is_none() || self.board == board),
        };
        let settings = BoardArguments { board: self.board.clone().or(board), clock }.settings()?;
        Ok(Target { settings, tuning, picks_clock: self.clock == Some(Clock::Auto) })
    }
}

impl Target {
    /// Preprocesses a source, and settles the clock.
    pub fn binary(&mut self, source: &Path, options: &Options, board: &Board) -> Result<Binary, Failure> {
        let mut log = Log::default();
        let binary = checked(Binary::from_source(Source::File(source), options, board, &mut log), &mut log)?;
        let mut binary = Binary { tuning: self.tuning.clone(), ..binary };
        if self.picks_clock {
            let program_at = |clock_mhz| Binary { clock_mhz, ..binary.clone() }.program(&mut Log::default());
            let pick = || sluice_tune::clock::fastest(&binary.name, board, program_at);
            binary.clock_mhz = progress::during("Trying clocks", pick);
            self.settings.clock_mhz = Some(binary.clock_mhz);
            eprintln!("note: the run time is modelled to be shortest at {} MHz", binary.clock_mhz);
        }
        Ok(binary)
    }
}
