//! Channels and the kernels at their ends.

use crate::Place;
use serde::{Deserialize, Serialize};

/// Each element of an array of channels has a row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub width_bits: u32,
    pub depth: u32,
    pub implementation: String,
    /// The board's port, for an I/O channel.
    pub io: Option<String>,
    pub ends: Vec<ChannelEnd>,
}

/// A line that calls a channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChannelEnd {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    /// `read` or `write`.
    pub kind: String,
}
