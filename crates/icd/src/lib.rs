//! The OpenCL installable client driver: a thin C layer over `sluice-runtime`.
//!
//! Safety of the whole crate: each entry point trusts a pointer that is not a handle to be what the OpenCL
//! specification says that it is, after checking it for null. Handles are looked up before they are used.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, non_snake_case, clippy::too_many_arguments)]

#[macro_use]
mod entry;

mod buffer;
mod build;
mod context;
mod cxx;
mod dispatch;
mod event;
mod handle;
mod info;
mod kernel;
mod launch;
mod pipe;
mod platform;
mod process;
mod program;
mod queue;
mod rectangle;
mod svm;
mod transfer;
mod usm;
