//! Devices and boards, read from data files.

mod device;
mod memory;

pub use device::{Delays, Device, Family, Multiplier, Resources};
pub use memory::{DramTimings, GlobalMemory};

use serde::Deserialize;

pub const DEFAULT_BOARD: &str = "a10gx";
const FORMAT: u32 = 1;

const BOARDS: &[(&str, &str)] =
    &[("a10gx", include_str!("../boards/a10gx.toml")), ("ecp5-ddr", include_str!("../boards/ecp5-ddr.toml"))];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    format: u32,
    pub name: String,
    pub description: String,
    #[serde(deserialize_with = "device::by_name")]
    pub device: Device,
    /// The clock that kernels are scheduled for.
    pub clock_mhz: f64,
    pub memory: GlobalMemory,
    /// The file's text, which an `.aocx` keeps.
    #[serde(skip)]
    pub text: String,
}

impl Board {
    pub fn built_in() -> impl Iterator<Item = Board> {
        BOARDS.iter().map(|(_, text)| Self::parse(text).expect("built-in boards are valid"))
    }

    /// A built-in board, or else the board file at that path.
    pub fn find(name: &str) -> Result<Self, String> {
        if let Some((_, text)) = BOARDS.iter().find(|(known, _)| *known == name) {
            return Self::parse(text);
        }
        match std::fs::read(name) {
            Ok(bytes) => Self::parse(&String::from_utf8_lossy(&bytes)).map_err(|error| format!("{name}: {error}")),
            Err(_) => {
                let names: Vec<_> = BOARDS.iter().map(|(known, _)| *known).collect();
                let similar = names.iter().find(|known| strsim::jaro_winkler(known, &name.to_lowercase()) > 0.85);
                let guess = similar.map_or(String::new(), |known| format!("did you mean `{known}`? "));
                Err(format!("unknown board `{name}`\n  fix: {guess}name a board file, or one of: {}", names.join(", ")))
            }
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let board: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        if board.format != FORMAT {
            return Err("`format` must be 1; a higher one needs a newer Sluice".into());
        }
        board.memory.check()?;
        Self { text: text.to_owned(), ..board.clone() }.at_clock(board.clock_mhz)
    }

    pub fn at_clock(self, clock_mhz: f64) -> Result<Self, String> {
        let fastest = (1e6 / f64::from(self.device.delays.register + self.device.delays.lut)).floor();
        if !(1.0..=fastest).contains(&clock_mhz) {
            return Err(format!(
                "a clock of {clock_mhz} MHz is out of range\n  fix: choose from 1 to {fastest} MHz on `{}`",
                self.name
            ));
        }
        Ok(Self { clock_mhz, ..self })
    }

    /// The picoseconds that logic may take between two registers.
    pub fn logic_budget(&self) -> u32 {
        (1e6 / self.clock_mhz) as u32 - self.device.delays.register
    }
}
