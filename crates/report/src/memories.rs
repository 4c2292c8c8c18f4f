//! On-chip arrays, and why each has its shape.

use crate::Place;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub kernel: String,
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    /// `array`, `table` or `shift register`.
    pub kind: String,
    pub implementation: String,
    /// For a shift register, its delay lines.
    pub banks: u32,
    pub bank_width_bits: u32,
    /// The words of one copy of the deepest bank.
    pub bank_depth: u32,
    pub replicates: u32,
    pub copies: u32,
    pub ram_blocks: u64,
    pub stall_free: bool,
    /// A sentence for each of banks, replicas and copies, naming its control.
    pub why: Vec<String>,
    pub ports: Vec<Port>,
}

/// The accesses of one line that go through the same port of some banks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    /// `load` or `store`.
    pub kind: String,
    pub line: u32,
    pub banks: Vec<u32>,
    /// The replica that a load reads. A store writes all of them.
    pub replica: Option<u32>,
}
