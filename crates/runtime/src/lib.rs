//! Devices, buffers, programs and queues, in safe Rust. The OpenCL driver is a thin layer over this.

mod agenda;
mod chip;
pub mod deadlock;
mod device;
mod emulated;
mod engine;
mod event;
mod memory;
mod pipe;
mod printing;
mod program;
mod settings;

pub use agenda::{Action, Held, Job};
pub use device::{Device, lock};
pub use engine::{Ended, Engine, Target, simulator};
pub use event::{Event, Status, Times};
pub use memory::Allocation;
pub use pipe::HostPipe;
pub use printing::printf_buffer_bytes;
pub use program::Executable;
pub use settings::Settings;
pub use sluice_sim::Recordings;
