//! The words that a bank has read and its port has yet to deliver.

use super::controller::Moves;

pub struct Replies {
    /// Rings of one length, which is a power of two: when each is due, and its data in `stride` parts.
    due: Vec<u64>,
    data: Vec<u64>,
    stride: usize,
    word_bytes: usize,
    /// How many have been pushed, and popped.
    tail: usize,
    head: usize,
    /// When the first is due, which is never if there is none.
    pub next_due: u64,
}

impl Replies {
    pub fn new(capacity: usize, word_bytes: u32) -> Self {
        let (length, stride) = (capacity.next_power_of_two(), word_bytes.div_ceil(8) as usize);
        Self {
            due: vec![0; length],
            data: vec![0; length * stride],
            stride,
            word_bytes: word_bytes as usize,
            tail: 0,
            head: 0,
            next_due: u64::MAX,
        }
    }

    pub fn clear(&mut self) {
        (self.head, self.next_due) = (self.tail, u64::MAX);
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

    /// Words that follow each other in `bytes`. Bytes that are missing are zero.
    #[inline]
    pub fn push(&mut self, due: Moves, bytes: &[u8]) {
        self.next_due = self.next_due.min(due.start);
        match (self.word_bytes, bytes.len() == due.count as usize * self.word_bytes) {
            (16, true) => self.push_whole::<2>(due, bytes),
            (64, true) => self.push_whole::<8>(due, bytes),
            _ => (0..due.count).for_each(|at| {
                let (rest, size) = (bytes.get(at as usize * self.word_bytes..).unwrap_or_default(), self.word_bytes);
                let (slot, word) = (self.add(due.start + at * due.step), &rest[..rest.len().min(size)]);
                let entry = &mut self.data[slot * self.stride..][..self.stride];
                entry.fill(0);
                for (part, chunk) in entry.iter_mut().zip(word.chunks(8)) {
                    let mut bytes = [0; 8];
                    bytes[..chunk.len()].copy_from_slice(chunk);
                    *part = u64::from_le_bytes(bytes);
                }
            }),
        }
    }

    /// A copy whose length the compiler knows is a few moves, not a call.
    #[inline(always)]
    fn push_whole<const PARTS: usize>(&mut self, due: Moves, bytes: &[u8]) {
        for (word, at) in bytes.as_chunks::<8>().0.as_chunks::<PARTS>().0.iter().zip(0..) {
            let slot = self.add(due.start + at * due.step);
            self.data.as_chunks_mut().0[slot] = word.map(u64::from_le_bytes);
        }
    }

    #[inline(always)]
    fn add(&mut self, due: u64) -> usize {
        let slot = self.slot(self.tail);
        (self.due[slot], self.tail) = (due, self.tail + 1);
        slot
    }

    /// In one move, because the circuit reads it in one, and would wait for several.
    #[inline(always)]
    fn copy<const PARTS: usize>(&self, slot: usize, into: &mut [u64]) {
        into.as_chunks_mut().0[0] = self.data.as_chunks::<PARTS>().0[slot];
    }

    #[inline(always)]
    pub fn pop(&mut self, into: &mut [u64]) {
        let slot = self.slot(self.head);
        match self.stride {
            2 => self.copy::<2>(slot, into),
            8 => self.copy::<8>(slot, into),
            parts => into[..parts].copy_from_slice(&self.data[slot * parts..][..parts]),
        }
        self.head += 1;
        self.next_due = if self.len() == 0 { u64::MAX } else { self.due[self.slot(self.head)] };
    }
}
