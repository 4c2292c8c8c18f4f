//! What `sluice exec` passes to the driver, through the environment.

#[cfg(feature = "llvm")]
use crate::{Recordings, Tier};
use crate::{Target, hardware};
use sluice_board::{Board, DEFAULT_BOARD};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub target: Target,
    /// Without one, an `.aocx` runs on the board that it was built for, and a source on the default one.
    pub board: Option<String>,
    pub clock_mhz: Option<f64>,
    /// Makes global memory stall at random.
    pub stall_seed: Option<u64>,
    /// Holds the simulator to one kind of code, for a test. The emulator follows only `Optimized`.
    #[cfg(feature = "llvm")]
    pub tier: Option<Tier>,
    /// For the emulator: to check kernels as they run, and to show them to a debugger.
    pub check: bool,
    pub debug: bool,
    #[cfg(feature = "llvm")]
    pub recordings: Recordings,
    /// For a board: its serial port or UIO device, and the longest that a launch may take.
    pub device: Option<PathBuf>,
    pub timeout: Option<Duration>,
}

impl Settings {
    pub fn from_environment() -> Result<Self, String> {
        fn read<T: std::str::FromStr>(name: &str) -> Result<Option<T>, String> {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            value.map(|value| value.parse().map_err(|_| format!("{name} cannot be `{value}`"))).transpose()
        }
        let is_set = |vendor| {
            std::env::var(format!("CL_CONTEXT_EMULATOR_DEVICE_{vendor}"))
                .is_ok_and(|count| !["", "0"].contains(&&*count))
        };
        let asks_for_emulator = ["INTELFPGA", "ALTERA"].into_iter().any(is_set);
        Ok(Self {
            target: read("SLUICE_ON")?.unwrap_or(if asks_for_emulator { Target::Emulator } else { Target::default() }),
            board: read("SLUICE_BOARD")?,
            clock_mhz: read("SLUICE_CLOCK")?,
            stall_seed: read("SLUICE_STALL_SEED")?,
            #[cfg(feature = "llvm")]
            tier: None,
            check: read("SLUICE_CHECK")?.unwrap_or_default(),
            debug: read("SLUICE_DEBUG")?.unwrap_or_default(),
            device: read("SLUICE_DEVICE")?,
            timeout: read("SLUICE_TIMEOUT")?.map(Duration::from_secs),
            #[cfg(feature = "llvm")]
            recordings: Recordings { profile: read("SLUICE_PROFILE")?, waves: read("SLUICE_WAVES")? },
        })
    }

    #[cfg(feature = "llvm")]
    pub fn to_environment(&self) -> [(&'static str, String); 10] {
        let text = |value: Option<String>| value.unwrap_or_default();
        [
            ("SLUICE_ON", self.target.to_string()),
            ("SLUICE_BOARD", text(self.board.clone())),
            ("SLUICE_CLOCK", text(self.clock_mhz.map(|clock| clock.to_string()))),
            ("SLUICE_CHECK", self.check.to_string()),
            ("SLUICE_DEBUG", self.debug.to_string()),
            ("SLUICE_PROFILE", text(self.recordings.profile.as_ref().map(|path| path.display().to_string()))),
            ("SLUICE_WAVES", text(self.recordings.waves.as_ref().map(|path| path.display().to_string()))),
            ("SLUICE_DEVICE", text(self.device.as_ref().map(|path| path.display().to_string()))),
            ("SLUICE_TIMEOUT", text(self.timeout.map(|timeout| timeout.as_secs().to_string()))),
            ("SLUICE_STALL_SEED", text(self.stall_seed.map(|seed| seed.to_string()))),
        ]
    }

    /// The board to run on, given the one that a program was built for.
    pub fn board(&self, built_for: Option<Board>) -> Result<Board, String> {
        let board = match (&self.board, built_for) {
            (Some(name), built_for) => Board::find(name)
                .map(|named| built_for.filter(|built| built.is_same_hardware(&named)).unwrap_or(named))?,
            (None, Some(board)) => board,
            (None, None) => Board::find(match self.target {
                Target::Board if sluice_hardware::is_uio(&hardware::device(self)) => "de10nano",
                Target::Board | Target::System => "ulx3s",
                _ => DEFAULT_BOARD,
            })?,
        };
        let clock_mhz = self.clock_mhz.unwrap_or(board.clock_mhz);
        board.at_clock(clock_mhz)
    }
}
