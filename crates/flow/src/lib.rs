//! Runs outside tools and reads their results.

pub mod calibrate;
pub mod files;
mod harness;
mod nextpnr;
mod origin;
pub mod placement;
pub mod quartus;
pub mod synth;
mod tethers;
pub mod tool;
pub mod ulx3s;
pub mod verilator;
mod yosys;
