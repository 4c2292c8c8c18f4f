//! The words that a bank has read and its port has yet to deliver.

use super::controller::Moves;

pub struct Replies {
    /// Rings of one length, which is a power of two: when each is due, and its data in `stride` parts.
    due: Vec<u64>,
    data: Vec<[u8; 8]>,
    stride: usize,
    word_bytes: usize,
    /// How many have been pushed, and popped.
    tail: usize,
    head: usize,
}

impl Replies {
    pub fn new(capacity: usize, word_bytes: u32) -> Self {
        let (length, stride) = (capacity.next_power_of_two(), word_bytes.div_ceil(8) as usize);
        Self {
            due: vec![0; length],
            data: vec![[0; 8]; length * stride],
            stride,
            word_bytes: word_bytes as usize,
            tail: 0,
            head: 0,
        }
    }

    pub fn clear(&mut self) {
        self.head = self.tail;
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline]
    fn slot(&self, count: usize) -> usize {
        count & (self.due.len() - 1)
    }

    /// Whether there is one with this many ahead of it, whose time has come.
    #[inline]
    pub fn is_due(&self, ahead: usize, now: u64) -> bool {
        ahead < self.len() && self.due[self.slot(self.head + ahead)] <= now
    }

    #[inline]
    pub fn next_due(&self) -> u64 {
        if self.len() == 0 { u64::MAX } else { self.due[self.slot(self.head)] }
    }

    /// Words that follow each other in `bytes`. Bytes that are missing are zero.
    #[inline]
    pub fn push(&mut self, due: Moves, bytes: &[u8]) {
        match (self.word_bytes, bytes.len() == due.count as usize * self.word_bytes) {
            (16, true) => self.push_whole::<16>(due, bytes),
            (64, true) => self.push_whole::<64>(due, bytes),
            _ => (0..due.count).for_each(|at| {
                let (rest, size) = (bytes.get(at as usize * self.word_bytes..).unwrap_or_default(), self.word_bytes);
                let (slot, word) = (self.add(due.start + at * due.step), &rest[..rest.len().min(size)]);
                let entry = self.data[slot * self.stride..][..self.stride].as_flattened_mut();
                entry.fill(0);
                entry[..word.len()].copy_from_slice(word);
            }),
        }
    }

    /// A copy whose length the compiler knows is a few moves, not a call.
    #[inline(always)]
    fn push_whole<const BYTES: usize>(&mut self, due: Moves, bytes: &[u8]) {
        for (word, at) in bytes.as_chunks::<BYTES>().0.iter().zip(0..) {
            let slot = self.add(due.start + at * due.step);
            self.data.as_flattened_mut().as_chunks_mut().0[slot] = *word;
        }
    }

    #[inline(always)]
    fn add(&mut self, due: u64) -> usize {
        let slot = self.slot(self.tail);
        (self.due[slot], self.tail) = (due, self.tail + 1);
        slot
    }

    #[inline(always)]
    pub fn pop(&mut self, into: &mut [u64]) {
        let slot = self.slot(self.head);
        let mut copy = |parts: usize| {
            let entry = &self.data[slot * parts..][..parts];
            into[..parts].iter_mut().zip(entry).for_each(|(part, &bytes)| *part = u64::from_le_bytes(bytes));
        };
        match self.stride {
            2 => copy(2),
            8 => copy(8),
            other => copy(other),
        }
        self.head += 1;
    }
}
