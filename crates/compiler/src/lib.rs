//! The whole way from a source to an `.aocx`, a kernel program, hardware, and the files of a build.
//!
//! Without the feature `llvm`, only the `.aocx` is left. That is for the driver of an SoC.
#![cfg_attr(not(feature = "llvm"), allow(dead_code))]

mod binary;
mod options;
mod rtl_function;
mod stack;

pub use binary::{Binary, Stage};
pub use options::{NO_INTERLEAVING, Options, PROFILE};
pub use rtl_function::RtlFunction;
pub use sluice_ir::Log;
pub use stack::{STACK_BYTES, with_deep_stack};

#[cfg(feature = "llvm")]
mod advice;
#[cfg(feature = "llvm")]
mod folder;
#[cfg(feature = "llvm")]
mod library;
#[cfg(feature = "llvm")]
pub mod output;
#[cfg(feature = "llvm")]
mod steps;
#[cfg(feature = "llvm")]
pub mod tuning;
#[cfg(feature = "llvm")]
pub mod vendor_tables;

#[cfg(feature = "llvm")]
pub use {
    advice::advise,
    sluice_frontend::{EXTENSIONS, Source, cxx},
    sluice_hls::Design,
    sluice_opt::Purpose,
    steps::{hardware, render, top_module, write_verilog},
};

#[cfg(not(feature = "llvm"))]
mod absent;
#[cfg(not(feature = "llvm"))]
pub use absent::{EXTENSIONS, Source, refuse, render};
