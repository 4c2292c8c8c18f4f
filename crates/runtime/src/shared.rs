//! The buffers of the program-scope variables that several kernels use. Each lasts as long as its program.

use crate::memory::Allocator;
use crate::{Allocation, Executable, Job};
use sluice_ir::Argument;
use std::sync::{Arc, Weak};

#[derive(Default)]
pub(crate) struct SharedVariables(Vec<(Weak<Executable>, String, Allocation)>);

impl SharedVariables {
    /// Gives a launch the hidden arguments for those that it uses. `None` if device memory is full.
    pub fn attach(&mut self, job: &mut Job, allocator: &Allocator, memory: &mut [u8]) -> Option<()> {
        self.0.retain(|(program, ..)| program.strong_count() > 0);
        let (program, signature) =
            (Arc::downgrade(&job.executable), &job.executable.program.kernels[job.kernel].signature);
        for param in &signature.params[signature.host_params().len()..] {
            let is_its = |(other, name, _): &&(Weak<_>, String, _)| other.ptr_eq(&program) && *name == param.name;
            if !self.0.iter().any(|known| is_its(&known)) {
                let Some((bytes, initial)) = param.as_shared() else { continue };
                let (allocation, mut initial) = (allocator.allocate(bytes, 0)?, initial.to_bytes_le());
                initial.resize(bytes as usize, 0);
                memory[allocation.address as usize..][..initial.len()].copy_from_slice(&initial);
                self.0.push((program.clone(), param.name.clone(), allocation));
            }
            let &(.., Allocation { address, bytes, .. }) = self.0.iter().find(is_its)?;
            job.launch.arguments.push(Argument::Buffer { address, bytes });
        }
        Some(())
    }
}
