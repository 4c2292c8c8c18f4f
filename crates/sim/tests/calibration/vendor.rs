//! The requests that the vendor's units make for a loop over several streams. All that those units cost is here; what
//! the DRAM costs is in the controller, which is the one that Sluice's own designs run against.

use sluice_board::{Board, GlobalMemory};
use sluice_sim::dram::Controller;
use std::collections::VecDeque;

const CYCLES: u64 = 60_000;
const WARM_UP: u64 = 4_000;
const WORD: u64 = 64;
const BURST: u64 = 16;
/// The words that a unit holds or has asked for.
const BUFFER: u64 = 512;
/// Fitted on sheet STD: the words that a unit moves before the next has its turn.
const READ_TURN: u64 = 48;
const WIDE_READ_TURN: u64 = 32;
const WRITE_TURN: u64 = 128;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub kernel_mhz: f64,
    pub is_interleaved: bool,
    pub floats: u64,
    pub pad_floats: u64,
    /// The bank of each stream, where they are not interleaved.
    pub reads: &'static [u64],
    pub writes: &'static [u64],
}

#[derive(Default)]
struct Stream {
    is_write: bool,
    bank: u64,
    /// The first word of its array.
    base: u64,
    /// The words that have been asked for or written, and the words left in its turn.
    issued: u64,
    turn: u64,
    due: VecDeque<u64>,
}

struct Bank {
    controller: Controller,
    /// The stream whose turn it is.
    owner: usize,
}

impl Stream {
    /// The bank of its next word, and that word's place there.
    fn next(&self, point: &Point) -> (u64, u64) {
        let word = self.base + self.issued;
        if point.is_interleaved {
            (word / BURST % 2, word / (2 * BURST) * BURST + word % BURST)
        } else {
            (self.bank, word)
        }
    }

    /// Starts a turn if it has the data or the room for a whole one. The loop has passed `used` words.
    fn prepare(&mut self, point: &Point, used: u64) {
        let (turn, spare) = match self.is_write {
            true => (WRITE_TURN, used - self.issued),
            false => (if point.floats * 4 > WORD { WIDE_READ_TURN } else { READ_TURN }, used + BUFFER - self.issued),
        };
        if self.turn == 0 && spare >= turn {
            self.turn = turn;
        }
    }
}

/// In GB/s, over all streams.
pub fn bandwidth(point: &Point) -> f64 {
    let memory: GlobalMemory = Board::find("p385a").unwrap().memory;
    let kinds = point.reads.iter().map(|&bank| (false, bank)).chain(point.writes.iter().map(|&bank| (true, bank)));
    let mut streams: Vec<_> = kinds
        .zip(0..)
        .map(|((is_write, bank), index)| Stream { is_write, bank, base: (index << 30) / WORD, ..Stream::default() })
        .collect();
    let mut banks = [(); 2].map(|()| Bank { controller: Controller::new(&memory), owner: 0 });
    let (period, bytes) = (1e6 / point.kernel_mhz, point.floats * 4);
    let (mut position, mut at_start, mut is_straddling) = (point.pad_floats * 4, 0, false);
    // All writes share one path, which a unit keeps for its whole turn.
    let mut writer = None;
    for cycle in 0..CYCLES {
        let now = (cycle as f64 * period) as u64;
        streams.iter_mut().for_each(|stream| stream.prepare(point, position / WORD));
        let places: Vec<_> = streams.iter().map(|stream| stream.next(point)).collect();
        for (bank, index) in banks.iter_mut().zip(0..) {
            let is_ready = |&at: &usize| {
                let is_blocked = streams[at].is_write && writer.is_some_and(|writer| writer != at);
                streams[at].turn > 0 && places[at].0 == index && !is_blocked
            };
            let mut turns = (0..streams.len()).map(|step| (bank.owner + step) % streams.len());
            let Some(owner) = turns.find(is_ready).filter(|_| bank.controller.has_room(now)) else { continue };
            let stream = &mut streams[owner];
            let moves = bank.controller.access(now, places[owner].1..places[owner].1 + 1, stream.is_write).start;
            (stream.issued, stream.turn) = (stream.issued + 1, stream.turn - 1);
            if stream.is_write {
                writer = Some(owner).filter(|_| stream.turn > 0);
            } else {
                stream.due.push_back(moves + (f64::from(memory.latency) * period) as u64);
            }
            bank.owner = owner + usize::from(stream.turn == 0);
        }
        let end = (position + bytes).div_ceil(WORD);
        let is_ready = |stream: &mut Stream| {
            stream.due.drain(..stream.due.iter().take_while(|&&due| due <= now).count());
            if stream.is_write { end <= stream.issued + BUFFER } else { end <= stream.issued - stream.due.len() as u64 }
        };
        if streams.iter_mut().all(is_ready) {
            // An access that straddles two words takes a second cycle.
            is_straddling = !is_straddling && end - position / WORD > bytes.div_ceil(WORD);
            position += if is_straddling { 0 } else { bytes };
        }
        at_start = if cycle == WARM_UP { position } else { at_start };
    }
    ((position - at_start) * streams.len() as u64) as f64 / ((CYCLES - WARM_UP) as f64 * period) * 1e3
}
