//! The buffer in which a launch's `printf` calls leave their records.

use crate::memory::Allocator;
use crate::{Allocation, Job};
use sluice_ir::{Argument, Diagnostic, Signature, printf};
use std::io::Write;

const DEFAULT_BYTES: u64 = 1 << 20;
const VARIABLE: &str = "ACL_PRINTF_BUFFER_SIZE";

pub fn printf_buffer_bytes() -> u64 {
    let asked = std::env::var(VARIABLE).ok().and_then(|text| text.parse::<u64>().ok());
    asked.map_or(DEFAULT_BYTES, |bytes| bytes.clamp(DEFAULT_BYTES, 1 << 30))
}

pub(crate) struct Printout(Allocation);

impl Job {
    pub(crate) fn signature(&self) -> &Signature {
        &self.executable.program.kernels[self.kernel].signature
    }
}

impl Printout {
    /// Gives a launch of a kernel that prints its hidden last argument. `None` if device memory is full.
    pub fn attach(job: &mut Job, allocator: &Allocator, memory: &mut [u8]) -> Option<Self> {
        let allocation = allocator.allocate(printf_buffer_bytes(), 0)?;
        let Allocation { address, bytes, .. } = allocation;
        memory[address as usize..][..printf::HEADER_BYTES].copy_from_slice(&printf::header(bytes as usize));
        job.launch.arguments.push(Argument::Buffer { address, bytes });
        Some(Self(allocation))
    }

    pub fn print(&self, job: &Job, memory: &[u8]) {
        let (Signature { name, pos, prints, .. }, Allocation { address, bytes, .. }) = (job.signature(), &self.0);
        let output = printf::decode(prints, &memory[*address as usize..][..*bytes as usize]);
        let mut stdout = std::io::stdout().lock();
        // As with C's `printf`, a closed output is no error of the kernel's.
        _ = stdout.write_all(&output.text).and_then(|()| stdout.flush());
        if output.overflowed {
            let message =
                format!("kernel `{name}` printed more than its buffer of {bytes} bytes holds; the rest is lost");
            let warning =
                Diagnostic::warning("printf-overflow", *pos, message, format!("set {VARIABLE} to more bytes"));
            eprint!("{}", warning.render(&job.executable.program.sources));
        }
    }
}
