//! What a chip is made of and how fast it is.

use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// A device's file, followed by the table of delays for its family and speed grade.
macro_rules! device {
    ($name:literal, $delays:literal) => {
        (
            $name,
            concat!(
                include_str!(concat!("../devices/", $name, ".toml")),
                include_str!(concat!("../delays/", $delays, ".toml"))
            ),
        )
    };
}

const DEVICES: &[(&str, &str)] = &[
    device!("agilex7-agf014", "agilex7"),
    device!("arria10-gx1150", "arria10"),
    device!("arria10-sx660", "arria10"),
    device!("cyclone5-sea6", "cyclone5"),
    device!("ecp5-85f-6", "ecp5-6"),
    device!("ecp5-85f-8", "ecp5-8"),
    device!("stratix10-gx2800", "stratix10"),
    device!("stratix5-gxa7", "stratix5"),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub name: String,
    pub family: Family,
    /// The ordering code, as the vendor's tools name it.
    pub part: String,
    pub lut_inputs: u32,
    /// The LUTs that synthesis uses for each one that a cover for least area needs.
    pub lut_factor: f64,
    /// Depth and width of a block with one write port and one read port.
    pub block_ram_shapes: Vec<(u32, u32)>,
    pub lut_ram_shape: (u32, u32),
    /// Smallest first.
    pub multipliers: Vec<Multiplier>,
    /// The arguments that select this part, where nextpnr can route it.
    #[serde(default)]
    pub nextpnr: Vec<String>,
    pub fabric: Fabric,
    pub capacity: Resources,
    pub delays: Delays,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Ecp5,
    Cyclone5,
    Stratix5,
    Arria10,
    Stratix10,
    Agilex7,
}

impl Family {
    /// The name in the vendor's tools.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ecp5 => "ECP5",
            Self::Cyclone5 => "Cyclone V",
            Self::Stratix5 => "Stratix V",
            Self::Arria10 => "Arria 10",
            Self::Stratix10 => "Stratix 10",
            Self::Agilex7 => "Agilex 7",
        }
    }

    /// The name of its RAM block.
    pub fn block_ram(self) -> &'static str {
        match self {
            Self::Ecp5 => "DP16KD",
            Self::Cyclone5 => "M10K",
            _ => "M20K",
        }
    }
}

/// The rectangle of the chip in which compute units are given regions, in the tiles of its place-and-route tool.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fabric {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    /// The mean over the rectangle, whose RAM and DSP blocks have none.
    pub luts_per_tile: u32,
    #[serde(default)]
    pub rows_without_logic: Vec<u32>,
}

/// A mode of a DSP block: how many square multipliers of this size it gives.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Multiplier {
    pub bits: u32,
    pub per_block: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Resources {
    pub luts: u64,
    pub registers: u64,
    pub ram_blocks: u64,
    pub lut_rams: u64,
    pub dsps: u64,
}

/// Picoseconds, each with its share of routing.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Delays {
    /// From the clock to a register's output, plus the set-up time of the next.
    pub register: u32,
    pub lut: u32,
    /// Into and out of a carry chain.
    pub carry: u32,
    pub carry_per_bit: u32,
    pub multiplier: u32,
    /// From the clock to a block RAM's data.
    pub block_ram: u32,
    /// From the address to a LUT RAM's data.
    pub lut_ram: u32,
}

impl Device {
    /// Whether a DSP block can add and multiply `float`s. Those blocks flush subnormals.
    pub fn has_hard_float(&self) -> bool {
        matches!(self.family, Family::Arria10 | Family::Stratix10 | Family::Agilex7)
    }
}

impl Delays {
    pub(crate) fn are_plausible(&self) -> bool {
        let Self { register, lut, carry, carry_per_bit, multiplier, block_ram, lut_ram } = *self;
        [register, lut, carry, carry_per_bit, multiplier, block_ram, lut_ram]
            .iter()
            .all(|delay| (1..=100_000).contains(delay))
    }
}

pub(crate) fn by_name<'de, D: Deserializer<'de>>(input: D) -> Result<Device, D::Error> {
    let name = String::deserialize(input)?;
    let known = || DEVICES.iter().map(|(known, _)| *known).collect::<Vec<_>>().join(", ");
    let (_, text) = DEVICES
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| D::Error::custom(format!("unknown device; choose one of: {}", known())))?;
    toml::from_str(text).map_err(D::Error::custom)
}
