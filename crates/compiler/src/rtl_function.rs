//! What an `.aoclib` or `.aocx` keeps of a function that is written in Verilog.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RtlFunction {
    pub name: String,
    pub module: String,
    /// Given only if it is fixed, and the module takes an input in every cycle.
    pub latency: Option<u32>,
    pub has_side_effects: bool,
    pub reaches_memory: bool,
    /// The name and width of each port.
    pub inputs: Vec<(String, u32)>,
    pub output: Option<(String, u32)>,
    /// The name of each other port, and its `type` in the manifest.
    pub controls: Vec<(String, String)>,
    /// The preprocessed sources of its C model.
    pub model: Vec<String>,
    /// The name and text of each file of HDL.
    pub files: Vec<(String, String)>,
}
