//! The processor's own treatment of subnormals and rounding, which a host program may have changed.
#![allow(unsafe_code)]

/// Whether [`FloatMode::flushing_results`] exists on this processor.
pub const CAN_FLUSH_RESULTS: bool = cfg!(target_arch = "x86_64");

/// Holds this thread in a mode until it is dropped.
pub struct FloatMode {
    before: Control,
}

impl FloatMode {
    /// IEEE 754 with its defaults, as Rust and LLVM assume. `-ffast-math` starts a program in another mode.
    pub fn standard() -> Self {
        Self { before: replace(STANDARD) }
    }

    /// As the standard, but a result that is tiny once rounded is a zero of its sign. Only compiled kernels may do
    /// arithmetic in this mode.
    pub fn flushing_results() -> Self {
        Self { before: replace(STANDARD | FLUSH_RESULTS) }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        replace(self.before);
    }
}

#[cfg(target_arch = "x86_64")]
use x86::*;
#[cfg(target_arch = "x86_64")]
mod x86 {
    pub type Control = u32;
    pub const STANDARD: Control = 0x1f80;
    pub const FLUSH_RESULTS: Control = 0x8000;
    /// The bits of MXCSR that only record what has happened.
    const FLAGS: Control = 0x3f;

    pub fn replace(control: Control) -> Control {
        let mut before: Control = 0;
        // Safety: these touch only MXCSR and the named word, and `control` sets no reserved bit.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", in(reg) &mut before, options(nostack));
            if (before ^ control) & !FLAGS != 0 {
                std::arch::asm!("ldmxcsr [{}]", in(reg) &control, options(nostack, readonly));
            }
        }
        before
    }
}

#[cfg(target_arch = "aarch64")]
use arm::*;
#[cfg(target_arch = "aarch64")]
mod arm {
    pub type Control = u64;
    pub const STANDARD: Control = 0;
    /// Arm flushes operands too, and before rounding.
    pub const FLUSH_RESULTS: Control = 0;

    pub fn replace(control: Control) -> Control {
        let before: Control;
        // Safety: these touch only FPCR, and `control` is zero or what it held.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) before, in(reg) control, options(nostack)) };
        before
    }
}
