//! The ways to run a program's kernels.

pub use sluice_ir::Ended;
use sluice_ir::{ChannelId, Launch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The interpreter that defines what is right. It counts no cycles.
    Interpreter,
    /// Native code. It counts no cycles either.
    Emulator,
    #[cfg_attr(feature = "llvm", default)]
    Simulator,
    /// The written Verilog, under Verilator.
    Verilog,
    /// A board's whole system under Verilator, through the driver of the real board.
    System,
    #[cfg_attr(not(feature = "llvm"), default)]
    Board,
}

const TARGETS: [(&str, Target); 6] = [
    ("interpreter", Target::Interpreter),
    ("emu", Target::Emulator),
    ("sim", Target::Simulator),
    ("rtl", Target::Verilog),
    ("system", Target::System),
    ("board", Target::Board),
];

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = TARGETS.iter().find(|(known, _)| *known == name);
        found
            .map(|&(_, target)| target)
            .ok_or_else(|| format!("choose one of: {}", TARGETS.map(|(name, _)| name).join(", ")))
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        TARGETS.iter().filter(|(_, target)| target == self).try_for_each(|(name, _)| out.write_str(name))
    }
}

/// A program's kernels, each of which can have [`Engine::launches`] running. `memory` is all of device memory.
pub trait Engine: Send {
    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]);
    /// How many launches a kernel takes at a time. They end in order.
    fn launches(&self, _kernel: usize) -> usize {
        1
    }
    /// Runs until a launch ends, for about `cycles` at most.
    fn run(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended>;
    /// Drops every running launch, empties the channels and restarts the autorun kernels.
    fn abort(&mut self) {}
    /// Whether a channel that the host writes had room for the packet.
    fn write_pipe(&mut self, _channel: ChannelId, _packet: &[u8]) -> bool {
        false
    }
    /// Whether a channel that the host reads had a packet.
    fn read_pipe(&mut self, _channel: ChannelId, _packet: &mut [u8]) -> bool {
        false
    }
    /// The kernel cycles that have passed.
    fn cycle(&self) -> u64;
}
