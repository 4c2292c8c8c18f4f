//! What the profiler watches in a kernel. A [`Signal`] exists only in simulation, so none of this costs area.

use crate::ModuleId;
use sluice_ir::Pos;

/// An index into [`crate::Netlist::observed`].
pub type Signal = usize;

#[derive(Clone, Debug)]
pub struct KernelProbes {
    /// The kernel's module, unless it is autorun and so never idle.
    pub launched: Option<ModuleId>,
    pub islands: Vec<IslandProbe>,
    /// In the order of the kernel's accesses in the report.
    pub units: Vec<UnitProbe>,
}

#[derive(Clone, Debug)]
pub struct IslandProbe {
    /// Where its loop is, or else its kernel.
    pub pos: Pos,
    /// Whether it starts the iterations of an innermost loop.
    pub sets_pace: bool,
    pub admits: Signal,
    /// It admits a token when all of these are set. The likeliest causes of a stall come first.
    pub conditions: Vec<(Blocker, Signal)>,
}

/// What an island waits for while a condition is clear. The numbers are those of islands and of units.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blocker {
    /// It is not its turn in the launch.
    Launch,
    /// Its loop's II.
    Interval,
    /// An access to this memory waits for an earlier one.
    Dependence {
        memory: String,
        lines: [Pos; 2],
        unit: Option<usize>,
    },
    UnitRoom(usize),
    Receiver(usize),
    /// The iteration before has yet to pass this island.
    Iteration(usize),
    Sender(usize),
    Reply(usize),
    Channel,
}

#[derive(Clone, Debug)]
pub struct UnitProbe {
    pub module: ModuleId,
    pub pos: Pos,
    pub is_store: bool,
    /// The islands that make its requests and take its replies.
    pub requester: usize,
    pub receiver: Option<usize>,
    pub request: Signal,
    /// Set for a request whose lanes are enabled, with the bytes of those lanes.
    pub lanes: Vec<(Signal, u32)>,
    pub has_room: Signal,
    pub has_reply: Signal,
    /// It has a request whose reply waits for memory.
    pub awaits_memory: Signal,
    /// It is slowed by a request that needs several bus words.
    pub is_splitting: Signal,
    /// It asks for a bus word or writes one, and that word starts a burst.
    pub word: Signal,
    pub opens_burst: Signal,
}
