//! The words that a bank has read and its port has yet to deliver.

pub struct Replies {
    /// Rings of one length, which is a power of two: when each is due, and its data in `stride` parts.
    due: Vec<u64>,
    data: Vec<u64>,
    stride: usize,
    /// How many have been pushed, and popped.
    tail: usize,
    head: usize,
}

/// A copy whose length the compiler knows is a few moves, not a call.
#[inline(always)]
fn with_length(words: usize, mut copy: impl FnMut(usize)) {
    match words {
        2 => copy(2),
        8 => copy(8),
        other => copy(other),
    }
}

impl Replies {
    pub fn new(capacity: usize, word_bytes: u32) -> Self {
        let (length, stride) = (capacity.next_power_of_two(), word_bytes.div_ceil(8) as usize);
        Self { due: vec![0; length], data: vec![0; length * stride], stride, tail: 0, head: 0 }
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

    /// Bytes that are missing from the word are zero.
    #[inline]
    pub fn push(&mut self, due: u64, bytes: &[u8]) {
        let slot = self.slot(self.tail);
        (self.due[slot], self.tail) = (due, self.tail + 1);
        let (parts, (whole, rest)) = (&mut self.data[slot * self.stride..][..self.stride], bytes.as_chunks());
        if whole.len() < parts.len() {
            parts.fill(0);
            parts[whole.len()] = rest.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        }
        with_length(whole.len(), |length| (0..length).for_each(|at| parts[at] = u64::from_le_bytes(whole[at])));
    }

    #[inline]
    pub fn pop(&mut self, into: &mut [u64]) {
        let slot = self.slot(self.head);
        with_length(self.stride, |length| into[..length].copy_from_slice(&self.data[slot * length..][..length]));
        self.head += 1;
    }
}
