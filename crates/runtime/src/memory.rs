//! The allocation of device memory.

use crate::device::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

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

    /// Whether no allocation is live.
    pub fn is_unused(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub fn free_bytes(&self, within: std::ops::Range<u64>) -> u64 {
        lock(&self.0)
            .iter()
            .map(|(&start, size)| (start + size).min(within.end).saturating_sub(start.max(within.start)))
            .sum()
    }

    /// The first free range at or above `lowest`.
    pub fn allocate(&self, bytes: u64, lowest: u64) -> Option<Allocation> {
        let (mut free, needed) = (lock(&self.0), bytes.max(1).checked_next_multiple_of(ALIGNMENT)?);
        let lowest = lowest.next_multiple_of(ALIGNMENT);
        let (&start, &size) =
            free.iter().find(|&(&start, &size)| (start + size).saturating_sub(start.max(lowest)) >= needed)?;
        let address = start.max(lowest);
        free.remove(&start);
        let rest = [(start, address - start), (address + needed, start + size - address - needed)];
        free.extend(rest.into_iter().filter(|&(_, size)| size > 0));
        Some(Allocation { address, bytes, allocator: self.clone() })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut free = lock(&self.allocator.0);
        let size = self.bytes.max(1).next_multiple_of(ALIGNMENT);
        let size = size + free.remove(&(self.address + size)).unwrap_or(0);
        match free.range_mut(..self.address).next_back().filter(|(start, before)| **start + **before == self.address) {
            Some((_, before)) => *before += size,
            None => _ = free.insert(self.address, size),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_ranges_merge_in_any_order() {
        let allocator = Allocator::new(1 << 20);
        let mut parts: Vec<_> = (1..=20).map(|n| allocator.allocate(n * 700, n % 2 * (1 << 19)).unwrap()).collect();
        assert!(parts.iter().step_by(2).all(|part| part.address >= 1 << 19));
        parts.sort_by_key(|part| part.address);
        assert!(parts.windows(2).all(|pair| pair[0].address + pair[0].bytes <= pair[1].address));
        parts.sort_by_key(|part| part.bytes * 7 % 11);
        drop(parts);
        assert!(allocator.allocate((1 << 20) - ALIGNMENT, 0).is_some());
    }
}
