//! What a chip is made of and how fast it is.

use serde::{Deserialize, Deserializer, Serialize, de::Error};

const DEVICES: &[(&str, &str)] = &[
    ("arria10-gx1150", include_str!("../devices/arria10-gx1150.toml")),
    ("ecp5-85f-8", include_str!("../devices/ecp5-85f-8.toml")),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub name: String,
    pub family: Family,
    pub lut_inputs: u32,
    /// Depth and width of a block with one write port and one read port.
    pub block_ram_shapes: Vec<(u32, u32)>,
    pub lut_ram_shape: (u32, u32),
    /// Smallest first.
    pub multipliers: Vec<Multiplier>,
    /// The arguments that select this part, where nextpnr can route it.
    #[serde(default)]
    pub nextpnr: Vec<String>,
    pub capacity: Resources,
    pub delays: Delays,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Ecp5,
    Arria10,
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

pub(crate) fn by_name<'de, D: Deserializer<'de>>(input: D) -> Result<Device, D::Error> {
    let name = String::deserialize(input)?;
    let known = || DEVICES.iter().map(|(known, _)| *known).collect::<Vec<_>>().join(", ");
    let (_, text) = DEVICES
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| D::Error::custom(format!("unknown device; choose one of: {}", known())))?;
    toml::from_str(text).map_err(D::Error::custom)
}
