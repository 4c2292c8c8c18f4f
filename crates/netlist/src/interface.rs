//! How a host drives a design: its register map, and the checks that a simulator sets up for each launch.
//!
//! The top module has an Avalon-MM agent `csr_*` of 32-bit words, an Avalon-MM host `mem_*`, and `irq`.

use sluice_ir::{ChannelCall, Input, Pos, Stray};

/// Written to a kernel's control register to start it.
pub const START: u32 = 1;
/// Written to clear [`DONE`].
pub const ACKNOWLEDGE: u32 = 2;
/// Written with [`START`], where launches overlap, to follow those that are running. Each then needs its own
/// [`ACKNOWLEDGE`], and at most [`MAX_LAUNCHES`] may lack one.
pub const QUEUE: u32 = 4;
pub const MAX_LAUNCHES: u32 = 16;
/// Starts the name of each port that a component's source asks for.
pub const COMPONENT_PREFIX: &str = "port_";
/// Read while the kernel runs.
pub const BUSY: u32 = 1;
/// Read once it has finished. `irq` is set while any kernel shows this.
pub const DONE: u32 = 2;

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub kernels: Vec<KernelRegisters>,
    pub checks: Vec<BoundsCheck>,
    pub channels: Vec<ChannelProbe>,
    pub sites: Vec<SiteProbe>,
    pub spins: Vec<SpinProbe>,
    /// For each kernel, the observed signal that it admits a token anywhere but in a spin loop.
    pub activity: Vec<usize>,
    pub probes: Vec<crate::probes::KernelProbes>,
}

/// Addresses count words. An autorun kernel has no registers.
#[derive(Clone, Debug, Default)]
pub struct KernelRegisters {
    pub name: String,
    pub control: u32,
    pub inputs: Vec<InputRegister>,
    /// How many launches it takes at a time.
    pub launches: u32,
}

/// The lowest word comes first.
#[derive(Clone, Debug)]
pub struct InputRegister {
    pub input: Input,
    pub address: u32,
    pub words: u32,
}

/// The site of a `Check` cell, whose value plus `access.offset` is the offset of an access.
#[derive(Clone, Debug)]
pub struct BoundsCheck {
    pub kernel: usize,
    pub access: Stray,
}

/// The numbers are those of observed signals.
#[derive(Clone, Debug)]
pub struct ChannelProbe {
    pub fill: usize,
    /// A word enters or leaves.
    pub moves: usize,
    /// For a channel that leads off the chip, what its `_valid`, `_ready` and `_data` ports start with.
    pub port: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SiteProbe {
    pub kernel: usize,
    pub call: ChannelCall,
    pub is_send: bool,
    pub pos: Pos,
    /// The observed signal that a call is made and the channel cannot serve it.
    pub waits: usize,
}

/// A load in a loop that repeats itself for as long as its loads give the same.
#[derive(Clone, Debug)]
pub struct SpinProbe {
    pub kernel: usize,
    pub pos: Pos,
    /// The observed signals that the load gives a value, and the value.
    pub loads: usize,
    pub value: usize,
}
