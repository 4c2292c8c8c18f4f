//! Devices and boards, read from data files.

mod board_spec;
mod device;
mod memory;
mod vendor;

pub use device::{Delays, Device, Fabric, Family, Multiplier, Resources};
pub use memory::{DramTimings, GlobalMemory};

use serde::{Deserialize, Serialize};

pub const DEFAULT_BOARD: &str = "a10gx";
const FORMAT: u32 = 1;

const BOARDS: &[(&str, &str)] = &[
    ("a10gx", include_str!("../boards/a10gx.toml")),
    ("p385a", include_str!("../boards/p385a.toml")),
    ("a10soc", include_str!("../boards/a10soc.toml")),
    ("de5net", include_str!("../boards/de5net.toml")),
    ("s10gx", include_str!("../boards/s10gx.toml")),
    ("agilex7", include_str!("../boards/agilex7.toml")),
    ("de10nano", include_str!("../boards/de10nano.toml")),
    ("ecp5-ddr", include_str!("../boards/ecp5-ddr.toml")),
    ("ulx3s", include_str!("../boards/ulx3s.toml")),
];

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
    #[serde(default)]
    pub streams: Vec<Stream>,
    #[serde(default)]
    pub budget: Budget,
    /// Replaces the device's table.
    delays: Option<Delays>,
    /// The file's text, which an `.aocx` keeps.
    #[serde(skip)]
    pub text: String,
    /// The vendor's name that selected this board, as it was typed.
    #[serde(skip)]
    pub alias: Option<String>,
}

/// A port of the board that a channel binds to with `io("name")`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stream {
    pub name: String,
    pub width_bits: u32,
}

/// How much of the device a design may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// `None` allows all that the device has.
    pub ram_blocks: Option<u64>,
    /// Whether a design that cannot fit is still built, for simulation.
    pub allow_oversize: bool,
}

impl Board {
    pub fn built_in() -> impl Iterator<Item = Board> {
        BOARDS.iter().map(|(_, text)| Self::parse(text).expect("built-in boards are valid"))
    }

    /// A built-in board, or else the board file or `board_spec.xml` at that path, or else the board that a vendor's name stands for.
    pub fn find(name: &str) -> Result<Self, String> {
        let built_in = |name: &str| BOARDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        if let Some((_, text)) = BOARDS.iter().find(|(known, _)| *known == name) {
            return Self::parse(text);
        }
        if let Ok(bytes) = std::fs::read(name) {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let text = if name.ends_with(".xml") { board_spec::import(&text) } else { Ok(text) };
            return text.and_then(|text| Self::parse(&text)).map_err(|error| format!("{name}: {error}"));
        }
        if name.ends_with(".toml") || name.ends_with(".xml") {
            return Err(format!("cannot read the board file `{name}`\n  fix: check its path"));
        }
        if let Some((_, text)) = built_in(name).or_else(|| built_in(&vendor::board_for(name)?)) {
            return Ok(Self { alias: Some(vendor::without_package(name).to_owned()), ..Self::parse(text)? });
        }
        let names: Vec<_> = BOARDS.iter().map(|(known, _)| *known).collect();
        let likeness = |known: &str| strsim::jaro_winkler(known, &name.to_lowercase());
        let nearest = names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let guess = nearest
            .filter(|known| likeness(known) > 0.85)
            .map_or(String::new(), |known| format!("did you mean `{known}`? "));
        Err(format!("unknown board `{name}`\n  fix: {guess}name a board file, or one of: {}", names.join(", ")))
    }

    /// Says which board a vendor's name selected.
    pub fn note(&self) -> Option<String> {
        Some(format!("`{}` selects the board `{}` ({})", self.alias.as_ref()?, self.name, self.device.name))
    }

    /// The names that a source may test for, as `AOCL_BOARD_<name>`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name.as_str()).chain(self.alias.as_deref())
    }

    /// The budget goes into the board's text, so an `.aocx` keeps it.
    pub fn with_budget(self, budget: Budget) -> Result<Self, String> {
        if budget == self.budget {
            return Ok(self);
        }
        let mut table: toml::Table = toml::from_str(&self.text).map_err(|error| error.to_string())?;
        table.insert("budget".into(), toml::Value::try_from(budget).map_err(|error| error.to_string())?);
        Ok(Self { budget, text: table.to_string(), ..self })
    }

    /// Whether the two differ in no more than their budgets and clocks.
    pub fn is_same_hardware(&self, other: &Self) -> bool {
        let hardware = |board: &Self| {
            let mut table: toml::Table = toml::from_str(&board.text).unwrap_or_default();
            table.remove("budget");
            table
        };
        hardware(self) == hardware(other)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut board: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        if board.format != FORMAT {
            return Err("`format` must be 1; a higher one needs a newer Sluice".into());
        }
        board.device.delays = board.delays.unwrap_or(board.device.delays);
        if !board.device.delays.are_plausible() {
            return Err("each of `delays` must be from 1 to 100000 picoseconds".into());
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
