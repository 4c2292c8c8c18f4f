//! Runs outside tools and reads their results.

pub mod files;
mod harness;
pub mod synth;
pub mod tool;
pub mod verilator;
