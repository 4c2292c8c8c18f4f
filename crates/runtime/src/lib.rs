//! Devices, buffers, programs and queues, in safe Rust. The OpenCL driver is a thin layer over this.

mod agenda;
mod chip;
pub mod deadlock;
mod device;
mod engine;
mod event;
mod hardware;
mod memory;
mod pipe;
mod printing;
mod program;
mod settings;
mod shared;

#[cfg(feature = "llvm")]
mod compiled;
#[cfg(feature = "llvm")]
mod emulated;
#[cfg(feature = "llvm")]
mod recording;
#[cfg(feature = "llvm")]
mod simulated;
#[cfg(feature = "llvm")]
mod system;

pub use agenda::{Action, Held, Job};
pub use device::{Device, lock};
pub use engine::{Ended, Engine, Target};
pub use event::{Event, Status, Times};
pub use memory::Allocation;
pub use pipe::HostPipe;
pub use printing::printf_buffer_bytes;
pub use program::Executable;
pub use settings::Settings;
#[cfg(feature = "llvm")]
pub use {
    simulated::simulator,
    sluice_sim::{Recordings, Tier},
    system::SerialBoard,
};
