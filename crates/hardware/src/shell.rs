//! The registers of the shell that a system puts around its kernels, numbered in words. Stored bitstreams fix them.

/// Reads [`SLUICE`].
pub const MAGIC: u32 = 0;
pub const SLUICE: u32 = u32::from_be_bytes(*b"SLC1");
/// Two words, the lower first: a hash of the kernels' Verilog.
pub const IDENTITY: u32 = 1;
/// How many profile counters are built.
pub const COUNTER_COUNT: u32 = 3;
/// Write 1 to let the kernels out of reset, and 0 to stop them. It reads 0 once memory has answered all that they asked.
pub const RUN: u32 = 4;
/// Added to each address.
pub const BASE: u32 = 5;
/// A burst that starts at or above this writes nothing, and reads from the base.
pub const LIMIT: u32 = 6;
/// Reads 1 from such a write until the kernels are stopped.
pub const STRAYED: u32 = 7;
/// After any write to a register, this reads 0 until memory has taken what the shell then held.
pub const FLUSHED: u32 = 8;
/// Two words for each counter, the lower first.
pub const COUNTERS: u32 = 16;
/// The kernels' own register map starts here.
pub const KERNELS: u32 = 0x2000;
pub const WORDS: u32 = 2 * KERNELS;
