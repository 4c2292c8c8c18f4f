//! The allocation of device memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// As on the vendor's boards. It also keeps address 0 for the null pointer.
const ALIGNMENT: u64 = 1024;

/// The start and size of each free range.
#[derive(Clone)]
pub(crate) struct Allocator(Arc<Mutex<BTreeMap<u64, u64>>>);

/// A range of device memory, which is freed when this is dropped.
pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    allocator: Allocator,
}

impl Allocator {
    pub fn new(bytes: u64) -> Self {
        Self(Arc::new(Mutex::new([(ALIGNMENT, bytes - ALIGNMENT)].into())))
    }

    pub fn allocate(&self, bytes: u64) -> Option<Allocation> {
        let (mut free, needed) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), bytes.max(1).checked_next_multiple_of(ALIGNMENT)?);
        let (&address, &size) = free.iter().find(|(_, size)| **size >= needed)?;
        free.remove(&address);
        free.extend((size > needed).then_some((address + needed, size - needed)));
        Some(Allocation { address, bytes, allocator: self.clone() })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut free = self.allocator.0.lock().unwrap_or_else(PoisonError::into_inner);
        let size = self.bytes.max(1).next_multiple_of(ALIGNMENT);
        let size = size + free.remove(&(self.address + size)).unwrap_or(0);
        match free.range_mut(..self.address).next_back().filter(|(start, before)| **start + **before == self.address) {
            Some((_, before)) => *before += size,
            None => _ = free.insert(self.address, size),
        }
    }
}
