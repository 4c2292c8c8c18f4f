//! Cycle-accurate simulation. A [`Machine`] drives a circuit through its ports, beside a model of global memory. The
//! circuit is either the netlist compiled to native code or its Verilog under Verilator, so both count the same cycles.

mod circuit;
pub mod dram;
mod instruments;
mod machine;
mod native;
mod profile;
mod standstill;
mod streams;
pub mod verilated;
mod watch;
mod waves;

pub use circuit::{Circuit, Pins, Shadowed};
pub use instruments::{Instruments, Recordings};
pub use machine::Machine;
pub use native::{Native, Tier};
pub use profile::Subject;
pub use watch::Observed;
