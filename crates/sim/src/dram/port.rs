//! One bank's Avalon-MM port. A command acts on memory when it is taken, so the port keeps order.

use super::replies::Replies;
use super::{Activity, Controller, Moves};
use crate::Pins;
use sluice_board::{Board, GlobalMemory};

/// The places of the port's signals among the pins.
struct Signals {
    address: usize,
    length: usize,
    read: usize,
    write: usize,
    write_data: usize,
    enables: usize,
    waits: usize,
    read_data: usize,
    has_read_data: usize,
}

pub struct Port {
    signals: Signals,
    bank: u32,
    word_bytes: u32,
    /// A power of two.
    run_words: u64,
    memory: GlobalMemory,
    controller: Controller,
    /// In picoseconds.
    latency: u64,
    replies: Replies,
    /// With more replies than this waiting, it takes no read.
    most_replies: usize,
    /// The next word of a write burst, and the beats that are left.
    burst: (u64, u64),
    stalls: Option<Stalls>,
    /// What the DRAM does in this cycle.
    pub activity: Activity,
    /// The same while commands are queueing for the DRAM or the port, and otherwise idle.
    pub pressure: Activity,
    /// Whether words that have been read are queueing for the port.
    pub is_late: bool,
    /// For how many cycles the port has had a command.
    streak: u32,
}

/// Spells of calm and of trouble, so that queues both fill and drain.
struct Stalls {
    random: fastrand::Rng,
    percent: [u8; 2],
}

impl Stalls {
    /// Whether to hold back a command, and a reply.
    #[cold]
    fn next(&mut self) -> [bool; 2] {
        if self.random.u8(..) < 3 {
            self.percent = [(); 2].map(|()| [0, 0, 10, 50, 90, 100][self.random.usize(..6)]);
        }
        self.percent.map(|percent| self.random.u8(..100) < percent)
    }
}

impl Port {
    pub fn new(board: &Board, bank: u32, pins: &Pins, stall_seed: Option<u64>) -> Self {
        let pin = |name: &str| pins.word(&board.memory.port_name(bank, name));
        let most_replies = 2 * board.memory.latency as usize + board.memory.dram.queue_words as usize;
        Self {
            signals: Signals {
                address: pin("address"),
                length: pin("burstcount"),
                read: pin("read"),
                write: pin("write"),
                write_data: pin("writedata"),
                enables: pin("byteenable"),
                waits: pin("waitrequest"),
                read_data: pin("readdata"),
                has_read_data: pin("readdatavalid"),
            },
            bank,
            word_bytes: board.memory.word_bytes(),
            run_words: board.memory.run_bytes().next_power_of_two() / u64::from(board.memory.word_bytes()),
            memory: board.memory.clone(),
            controller: Controller::new(&board.memory),
            // Half a cycle less, so that rounding never adds one.
            latency: ((f64::from(board.memory.latency) - 0.5) * 1e6 / board.clock_mhz) as u64,
            replies: Replies::new(most_replies + 2 * board.memory.max_burst as usize, board.memory.word_bytes()),
            most_replies,
            burst: (0, 0),
            stalls: stall_seed.map(|seed| Stalls { random: fastrand::Rng::with_seed(seed), percent: [50; 2] }),
            activity: Activity::Idle,
            pressure: Activity::Idle,
            is_late: false,
            streak: 0,
        }
    }

    pub fn clear(&mut self) {
        self.replies.clear();
        self.burst = (0, 0);
    }

    /// The words of the pins that give a command.
    pub fn strobes(&self) -> [usize; 2] {
        [self.signals.read, self.signals.write]
    }

    #[inline(always)]
    pub fn has_command(&self, pins: &[u64]) -> bool {
        pins[self.signals.read] | pins[self.signals.write] != 0
    }

    /// Gives a time until which only a command can change the inputs that it has set.
    #[inline(always)]
    pub fn serve(&mut self, now: u64, pins: &mut [u64], memory: &mut [u8]) -> u64 {
        let [holds_command, holds_reply] = self.stalls.as_mut().map_or([false; 2], Stalls::next);
        let replies = !holds_reply && self.replies.next_due <= now;
        pins[self.signals.has_read_data] = replies.into();
        if replies {
            self.replies.pop(&mut pins[self.signals.read_data..]);
        }
        let waits = holds_command || self.has_command(pins) && !self.try_command(now, pins, memory);
        pins[self.signals.waits] = waits.into();
        if replies || waits || self.stalls.is_some() { 0 } else { self.replies.next_due }
    }

    #[inline(never)]
    fn try_command(&mut self, now: u64, pins: &[u64], memory: &mut [u8]) -> bool {
        let is_clogged = pins[self.signals.read] != 0 && self.replies.len() > self.most_replies;
        let is_taken = !is_clogged && self.controller.has_room(now);
        if is_taken {
            self.take_command(now, pins, memory);
        }
        is_taken
    }

    fn take_command(&mut self, now: u64, pins: &[u64], memory: &mut [u8]) {
        let (first, length) = (pins[self.signals.address] >> self.word_bytes.ilog2(), pins[self.signals.length]);
        if pins[self.signals.read] != 0 {
            let mut words = first..first + length;
            while !words.is_empty() {
                // Only so far do the bank's words follow each other in memory.
                let end = words.end.min((words.start | (self.run_words - 1)) + 1);
                let moves = self.controller.access(now, words.start..end, false);
                let bytes = self.bytes(words.start, moves.count, memory);
                self.replies.push(Moves { start: moves.start + self.latency, ..moves }, bytes);
                words.start += moves.count;
            }
        } else {
            let (word, left) = if self.burst.1 == 0 { (first, length) } else { self.burst };
            self.burst = (word + 1, left.saturating_sub(1));
            self.write(now, word, pins, memory);
        }
    }

    pub fn survey(&mut self, now: u64, pins: &[u64]) {
        self.activity = self.controller.activity(now);
        self.streak = if self.has_command(pins) { self.streak.saturating_add(1) } else { 0 };
        self.is_late = self.replies.is_due(self.memory.max_burst as usize, now);
        self.pressure = match self.controller.is_behind(now) {
            true => self.activity,
            false if self.streak > self.memory.max_burst => Activity::Transfer,
            false => Activity::Idle,
        };
    }

    /// The bytes of some words, or as many as there are.
    fn bytes<'m>(&self, word: u64, count: u64, memory: &'m mut [u8]) -> &'m mut [u8] {
        let word_bytes = u64::from(self.word_bytes);
        let offset = word * word_bytes;
        let start = if self.memory.banks == 1 { offset } else { self.memory.address_of(self.bank, offset) };
        let [start, end] = [start, start + count * word_bytes].map(|address| memory.len().min(address as usize));
        &mut memory[start..end]
    }

    fn write(&mut self, now: u64, word: u64, pins: &[u64], memory: &mut [u8]) {
        self.controller.access(now, word..word + 1, true);
        for (at, chunk) in self.bytes(word, 1, memory).chunks_mut(8).enumerate() {
            let enables = (pins[self.signals.enables + at / 8] >> (at % 8 * 8)) as u8;
            let data = pins[self.signals.write_data + at].to_le_bytes();
            if let (u8::MAX, Some(whole)) = (enables, chunk.first_chunk_mut()) {
                *whole = data;
            } else if enables != 0 {
                (0..chunk.len()).filter(|byte| enables >> byte & 1 != 0).for_each(|byte| chunk[byte] = data[byte]);
            }
        }
    }
}
