//! Cycle-accurate simulation. A [`Machine`] drives a circuit through its ports, beside a model of global memory. The
//! circuit is either the netlist compiled to native code or its Verilog under Verilator, so both count the same cycles.

mod circuit;
mod codegen;
pub mod dram;
mod machine;
mod native;
mod standstill;
mod streams;
pub mod verilated;
mod watch;

pub use circuit::{Circuit, Pins};
pub use machine::{Machine, Outcome};
pub use native::Native;
pub use watch::Observed;
