//! What an engine knows when its kernels have stopped moving. The runtime judges whether that is a deadlock.

use crate::{ChannelId, Diagnostic, Pos, Stray};
use cranelift_entity::SecondaryMap;

/// Why an engine has stopped running.
pub enum Ended {
    /// `cycles` run from the write that starts it to its interrupt.
    Finished { kernel: usize, cycles: u64 },
    /// Every kernel that was running has stopped with it.
    Strayed { kernel: usize, access: Stray },
    /// The same, for a finding of `--check` or an I/O channel whose file failed.
    Faulted(Diagnostic),
    /// No launch can move. All are still running, and a further launch may free them.
    Stuck(Standstill),
}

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
