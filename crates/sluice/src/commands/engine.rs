//! The options that choose where kernels run.

use crate::Failure;
use sluice_runtime::{Recordings, Settings, Target};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct EngineArguments {
    /// Where kernels run: emu, sim, rtl (the Verilog under Verilator), interpreter, board, or system (the whole board under Verilator) [default: sim]
    #[arg(long)]
    on: Option<Target>,
    /// On emu, stop at uninitialised reads, stray indices, races, divergent barriers and broken ivdep promises
    #[arg(long)]
    check: bool,
    /// On emu, let a debugger stop in kernels
    #[arg(short = 'g')]
    debug: bool,
    /// On sim or rtl, explain each launch's stalls, and write the profile here and a timeline beside it
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// On sim or rtl, write waveforms as VCD
    #[arg(long, value_name = "FILE")]
    waves: Option<PathBuf>,
    /// The board's serial port or UIO device [default: Sluice's UIO device, or else /dev/ttyUSB0]
    #[arg(long, value_name = "FILE")]
    device: Option<PathBuf>,
    /// On board or system, fail a launch that takes longer [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

impl EngineArguments {
    pub fn names_no_engine(&self) -> bool {
        self.on.is_none()
            && self.device.is_none()
            && !self.check
            && !self.debug
            && self.profile.is_none()
            && self.waves.is_none()
    }

    pub fn apply(&self, settings: Settings) -> Result<Settings, Failure> {
        let needs_emulator = self.check || self.debug;
        let target = self.on.or(self.device.as_ref().map(|_| Target::Board)).unwrap_or(if needs_emulator {
            Target::Emulator
        } else {
            Target::default()
        });
        if needs_emulator && target != Target::Emulator {
            return Err(Failure::Usage(format!("`--check` and `-g` work on `emu`, not on `{target}`")));
        }
        let recordings = Recordings { profile: self.profile.clone(), waves: self.waves.clone() };
        if (self.profile.is_some() || self.waves.is_some()) && !matches!(target, Target::Simulator | Target::Verilog) {
            return Err(Failure::Usage(format!(
                "`--profile` and `--waves` work on `sim` and `rtl`, not on `{target}`"
            )));
        }
        let device = self.device.as_ref().and_then(|path| std::path::absolute(path).ok()).or(settings.device.clone());
        let timeout = self.timeout.map(std::time::Duration::from_secs).or(settings.timeout);
        Ok(Settings {
            target,
            device,
            timeout,
            check: self.check,
            debug: self.debug,
            recordings: recordings.prepare()?,
            ..settings
        })
    }
}
