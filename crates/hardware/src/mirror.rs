//! Keeps the board's memory equal to the host's copy of it, sending only what has changed.

use crate::{Link, Result};
use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroU64;
use std::ops::Range;

/// No two buffers share a block, so one is never sent while a running kernel writes another part of it.
const BLOCK: usize = sluice_ir::BUFFER_ALIGNMENT as usize;

/// A hash of each block as the board holds it, where that is known.
#[derive(Default)]
pub struct Mirror(Vec<Option<NonZeroU64>>);

fn hash(block: &[u8]) -> Option<NonZeroU64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(block);
    NonZeroU64::new(hasher.finish())
}

impl Mirror {
    fn blocks(&mut self, bytes: &Range<usize>) -> Range<usize> {
        let blocks = bytes.start / BLOCK..bytes.end.div_ceil(BLOCK);
        self.0.resize(self.0.len().max(blocks.end), None);
        blocks
    }

    pub fn send(&mut self, link: &mut dyn Link, memory: &[u8], bytes: Range<usize>) -> Result {
        let blocks = self.blocks(&bytes);
        let is_stale = |block: &usize| {
            let now = hash(&memory[block * BLOCK..][..BLOCK]);
            (std::mem::replace(&mut self.0[*block], now) != now) || now.is_none()
        };
        let stale: Vec<_> = blocks.filter(is_stale).collect();
        stale
            .chunk_by(|block, next| block + 1 == *next)
            .try_for_each(|run| link.upload((run[0] * BLOCK) as u64, &memory[run[0] * BLOCK..][..run.len() * BLOCK]))
    }

    pub fn fetch(&mut self, link: &mut dyn Link, memory: &mut [u8], bytes: Range<usize>) -> Result {
        let blocks = self.blocks(&bytes);
        let (start, mut fetched) = (blocks.start * BLOCK, vec![0; blocks.len() * BLOCK]);
        link.download(start as u64, &mut fetched)?;
        self.0[blocks].iter_mut().zip(fetched.chunks(BLOCK)).for_each(|(known, block)| *known = hash(block));
        memory[bytes.clone()].copy_from_slice(&fetched[bytes.start - start..][..bytes.len()]);
        Ok(())
    }
}
