//! Launches kernels with no host program, for `sluice run` and for the kernel tests.

mod array;
mod bind;
mod execute;
pub mod npy;
mod patterns;
mod script;

pub use array::{Array, Element};
pub use bind::{Buffer, Step, Work};
pub use execute::Timing;
pub use script::{Call, Script, Value};
