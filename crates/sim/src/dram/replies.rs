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

impl Replies {
    pub fn new(capacity: usize, word_bytes: u32) -> Self {
        let (length, stride) = (capacity.next_power_of_two(), word_bytes.div_ceil(8) as usize);
        Self { due: vec![0; length], data: vec![0; length * stride], stride, tail: 0, head: 0 }
    }

    pub fn clear(&mut self) {
        self.head = self.tail;
    }

    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    fn slot(&self, count: usize) -> usize {
        count & (self.due.len() - 1)
    }

    /// Whether there is one with this many ahead of it, whose time has come.
    pub fn is_due(&self, ahead: usize, now: u64) -> bool {
        ahead < self.len() && self.due[self.slot(self.head + ahead)] <= now
    }

    /// Bytes that are missing from the word are zero.
    pub fn push(&mut self, due: u64, bytes: &[u8]) {
        let slot = self.slot(self.tail);
        (self.due[slot], self.tail) = (due, self.tail + 1);
        for (at, part) in self.data[slot * self.stride..][..self.stride].iter_mut().enumerate() {
            let rest = bytes.get(at * 8..).unwrap_or_default();
            let short = || rest.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
            *part = rest.first_chunk().map_or_else(short, |&whole| u64::from_le_bytes(whole));
        }
    }

    pub fn pop(&mut self, into: &mut [u64]) {
        into[..self.stride].copy_from_slice(&self.data[self.slot(self.head) * self.stride..][..self.stride]);
        self.head += 1;
    }
}
