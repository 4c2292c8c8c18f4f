//! The contents of `report.json` and `synth.json`.

use crate::*;
use serde::{Deserialize, Serialize};

pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    /// The source's stem. The top module is `<name>_top`.
    pub name: String,
    pub board: String,
    pub device: String,
    pub clock_mhz: f64,
    pub area: Area,
    pub capacity: Area,
    pub loops: Vec<Loop>,
    pub memories: Vec<crate::Memory>,
    pub storage: Vec<Storage>,
    pub accesses: Vec<Access>,
    pub bandwidths: Vec<Bandwidth>,
    pub channels: Vec<Channel>,
    pub kernels: Vec<Kernel>,
    /// Empty unless autorun kernels form an array that fits the chip.
    #[serde(default)]
    pub regions: Vec<Region>,
    /// In the order of kernel and line. They add up to `area`.
    pub uses: Vec<Use>,
    pub schedules: Vec<Schedule>,
    pub warnings: Vec<Warning>,
    /// `None` unless the build was asked to try edits.
    pub advice: Option<Vec<Advice>>,
    pub sources: Vec<SourceFile>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub luts: u64,
    pub registers: u64,
    pub ram_blocks: u64,
    pub lut_rams: u64,
    pub dsps: u64,
}

impl Area {
    pub fn rows(&self) -> [(&'static str, u64); 5] {
        [
            ("LUTs", self.luts),
            ("Registers", self.registers),
            ("RAM blocks", self.ram_blocks),
            ("LUT RAMs", self.lut_rams),
            ("DSP blocks", self.dsps),
        ]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.line == 0 { Ok(()) } else { write!(out, "{}:{}", self.file, self.line) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Storage {
    pub instance: String,
    pub purpose: String,
    #[serde(flatten)]
    pub place: Place,
    pub implementation: String,
    pub width: u32,
    pub depth: u32,
    pub ram_blocks: u64,
}

pub fn to_json(data: &impl Serialize) -> String {
    serde_json::to_string_pretty(data).expect("plain data can be written") + "\n"
}

impl Report {
    pub fn from_json(text: &str) -> Result<Self, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
}
