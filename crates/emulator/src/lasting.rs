//! The lasting variables of one kernel. Compiled code reaches them by their addresses, as it does buffers.

use cranelift_entity::SecondaryMap;
use sluice_ir::{Kernel, MemoryId};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

#[derive(Default)]
pub struct Lasting(SecondaryMap<MemoryId, Option<Arc<[AtomicU8]>>>);

impl Lasting {
    pub fn initial(kernel: &Kernel) -> Self {
        let memories = kernel.memories.iter().filter(|(_, memory)| memory.is_lasting());
        let filled = |bytes: &[u8]| bytes.iter().map(|&byte| byte.into()).collect();
        Self(memories.map(|(id, memory)| (id, memory.space.contents().map(filled))).collect())
    }

    pub fn address(&self, memory: MemoryId) -> Option<u64> {
        self.0[memory].as_ref().map(|bytes| bytes.as_ptr() as u64)
    }
}
