//! Devices and boards, read from data files.

mod device;

pub use device::{Delays, Device, Family, Multiplier, Resources};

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

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalMemory {
    pub banks: u32,
    pub bank_bytes: u64,
    pub width_bits: u32,
    /// A bank moves one word in each cycle of this clock.
    pub clock_mhz: f64,
    /// Kernel cycles from a read command to its first word.
    pub latency: u32,
    pub max_burst: u32,
}

impl GlobalMemory {
    pub fn bytes(&self) -> u64 {
        u64::from(self.banks) * self.bank_bytes
    }

    pub fn word_bytes(&self) -> u32 {
        self.width_bits / 8
    }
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
        let memory = &board.memory;
        let rules = [
            (board.format == FORMAT, "`format` must be 1; a higher one needs a newer Sluice"),
            (
                memory.width_bits.is_power_of_two() && (16..=1024).contains(&memory.width_bits),
                "`width_bits` must be a power of two from 16 to 1024",
            ),
            (
                memory.max_burst.is_power_of_two() && (8..=256).contains(&memory.max_burst),
                "`max_burst` must be a power of two from 8 to 256",
            ),
            ((1..=32).contains(&memory.banks), "`banks` must be from 1 to 32"),
            ((1 << 16..=1 << 40).contains(&memory.bank_bytes), "`bank_bytes` must be from 64 KiB to 1 TiB"),
            ((8..=10_000).contains(&memory.latency), "`latency` must be from 8 to 10000 cycles"),
            (memory.clock_mhz >= 1.0, "the memory's `clock_mhz` must be at least 1"),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err((*rule).to_owned()),
            None => Self { text: text.to_owned(), ..board.clone() }.at_clock(board.clock_mhz),
        }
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
