//! What an engine knows when its kernels have stopped moving. The runtime judges whether that is a deadlock.

use crate::{ChannelId, Pos};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standstill {
    /// Those of autorun kernels too. A kernel with several moves again when any one ends; one with none is busy.
    pub waits: Vec<Wait>,
    /// The elements that each channel holds.
    pub fills: SecondaryMap<ChannelId, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub kernel: usize,
    pub pos: Pos,
    pub cause: WaitCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    Full(ChannelId),
    Empty(ChannelId),
    /// A loop that repeats the same iteration until something else changes memory.
    Spin,
}
