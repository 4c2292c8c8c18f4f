//! The one description of a design's hardware. Verilog, the simulator and the area ledger all come from it.

pub mod area;
mod arithmetic;
pub mod budget;
mod builder;
mod cell;
pub mod copies;
mod fifo;
pub mod interface;
mod pipeline;
pub mod probes;
mod rtl;
mod storage;
mod tiling;
pub mod timing;
pub mod trim;
pub mod verilog;

pub use builder::{Net, Register};
pub use cell::*;
pub use fifo::Fifo;
pub use pipeline::{Unit, UnitKey, Units};
pub use storage::{Implementation, StorageSpec};
pub use tiling::{Strip, Tiling};
