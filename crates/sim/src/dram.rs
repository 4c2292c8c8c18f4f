//! Global memory behind an Avalon-MM port: the board's latency, width and rate, and random stalls on request.

use crate::Pins;
use sluice_board::Board;
use std::collections::VecDeque;

/// Time on the memory's own clock is counted in these parts of a word.
const WORD: u32 = 1 << 16;

struct Port {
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

pub struct Dram {
    port: Port,
    word_bytes: usize,
    latency: u64,
    /// The words that it can move in each kernel cycle, and those that it can move now.
    rate: u32,
    budget: u32,
    /// The cycle at which each word that has been read is due, and their data.
    due: VecDeque<u64>,
    data: VecDeque<u64>,
    /// The next address of a write burst, and the beats that are left.
    burst: (usize, u64),
    stalls: Option<Stalls>,
}

/// Spells of calm and of trouble, so that queues both fill and drain.
struct Stalls {
    random: fastrand::Rng,
    percent: [u8; 2],
}

impl Stalls {
    /// Whether to hold back a command, and a reply.
    fn next(&mut self) -> [bool; 2] {
        if self.random.u8(..) < 3 {
            self.percent = [(); 2].map(|()| [0, 0, 10, 50, 90, 100][self.random.usize(..6)]);
        }
        self.percent.map(|percent| self.random.u8(..100) < percent)
    }
}

impl Dram {
    pub fn new(board: &Board, pins: &Pins, stall_seed: Option<u64>) -> Self {
        let pin = |name: &str| pins.word(&format!("mem_{name}"));
        Self {
            port: Port {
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
            word_bytes: board.memory.word_bytes() as usize,
            latency: board.memory.latency.into(),
            rate: (f64::from(board.memory.banks * WORD) * board.memory.clock_mhz / board.clock_mhz)
                .min(f64::from(2 * WORD))
                .ceil() as u32,
            budget: 0,
            due: VecDeque::new(),
            data: VecDeque::new(),
            burst: (0, 0),
            stalls: stall_seed.map(|seed| Stalls { random: fastrand::Rng::with_seed(seed), percent: [50; 2] }),
        }
    }

    /// Forgets all that is under way, as after a reset.
    pub fn clear(&mut self) {
        self.due.clear();
        self.data.clear();
        self.burst = (0, 0);
    }

    fn spend(&mut self) -> bool {
        self.budget.checked_sub(WORD).map(|left| self.budget = left).is_some()
    }

    /// Reads the port's outputs and sets its inputs for this cycle.
    pub fn serve(&mut self, cycle: u64, pins: &mut [u64], memory: &mut [u8]) {
        let [holds_command, holds_reply] = self.stalls.as_mut().map_or([false; 2], Stalls::next);
        self.budget = (self.budget + self.rate).min(3 * WORD);
        let words = self.word_bytes.div_ceil(8);
        let replies = !holds_reply && self.due.front().is_some_and(|&due| due <= cycle) && self.spend();
        pins[self.port.has_read_data] = replies.into();
        if replies {
            self.due.pop_front();
            pins[self.port.read_data..][..words]
                .iter_mut()
                .zip(self.data.drain(..words))
                .for_each(|(pin, word)| *pin = word);
        }
        let (reads, writes) = (pins[self.port.read] != 0, pins[self.port.write] != 0);
        let waits = holds_command || reads && self.due.len() as u64 > 4 * self.latency || writes && !self.spend();
        pins[self.port.waits] = waits.into();
        let (address, length) = (pins[self.port.address] as usize, pins[self.port.length]);
        if reads && !waits {
            for beat in 0..length as usize {
                let word = memory
                    .get(address + beat * self.word_bytes..)
                    .and_then(|rest| rest.get(..self.word_bytes))
                    .unwrap_or_default();
                self.data.extend((0..words).map(|at| match word.get(at * 8..).and_then(|bytes| bytes.first_chunk()) {
                    Some(bytes) => u64::from_le_bytes(*bytes),
                    None => word.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)),
                }));
                self.due.push_back(cycle + self.latency);
            }
        } else if writes && !waits {
            let (address, left) = if self.burst.1 == 0 { (address, length) } else { self.burst };
            self.burst = (address + self.word_bytes, left.saturating_sub(1));
            for (at, byte) in memory.iter_mut().skip(address).take(self.word_bytes).enumerate() {
                if pins[self.port.enables + at / 64] >> (at % 64) & 1 != 0 {
                    *byte = (pins[self.port.write_data + at / 8] >> (at % 8 * 8)) as u8;
                }
            }
        }
    }
}
