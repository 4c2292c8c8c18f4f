//! When a bank's DRAM moves each word. Times are in picoseconds, so the model keeps its own clock.
//!
//! Words move in the order of their commands. A row is opened as soon as its command has come and the row before it in
//! that part of the chip is done with, which hides the delay if enough other words are ahead.

use sluice_board::GlobalMemory;
use std::collections::VecDeque;
use std::ops::Range;

/// What a bank's data bus is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    Idle,
    Transfer,
    /// Changing between reading and writing.
    Turnaround,
    RowMiss,
    Refresh,
}

impl Activity {
    pub const ALL: [Self; 5] = [Self::Idle, Self::Transfer, Self::Turnaround, Self::RowMiss, Self::Refresh];
}

/// Evenly spaced times.
#[derive(Clone, Copy)]
pub struct Moves {
    pub start: u64,
    pub step: u64,
    pub count: u64,
}

#[derive(Clone, Copy, Default)]
struct OpenRow {
    row: Option<u64>,
    may_close: u64,
}

struct Times {
    word: u64,
    precharge: u64,
    activate: u64,
    activate_gap: u64,
    write_recovery: u64,
    read_to_write: u64,
    write_to_read: u64,
    refresh_interval: u64,
    refresh: u64,
    queue: u64,
}

pub struct Controller {
    times: Times,
    /// The words in a row, as a power of two.
    row_bits: u32,
    rows: Vec<OpenRow>,
    bus_free: u64,
    was_write: bool,
    may_activate: u64,
    next_refresh: u64,
    /// What is still to come, each with its end. It is kept once it has been asked for.
    agenda: Option<VecDeque<(u64, Activity)>>,
}

impl Controller {
    pub fn new(memory: &GlobalMemory) -> Self {
        let (dram, word, ps) = (&memory.dram, (1e6 / memory.clock_mhz).round() as u64, |ns: f64| (ns * 1e3) as u64);
        Self {
            times: Times {
                word,
                precharge: ps(dram.precharge_ns),
                activate: ps(dram.activate_ns),
                activate_gap: ps(dram.activate_gap_ns),
                write_recovery: ps(dram.write_recovery_ns),
                read_to_write: ps(dram.read_to_write_ns),
                write_to_read: ps(dram.write_to_read_ns),
                refresh_interval: ps(dram.refresh_interval_ns),
                refresh: ps(dram.refresh_ns),
                queue: word * u64::from(dram.queue_words),
            },
            row_bits: (dram.row_bytes / memory.word_bytes()).ilog2(),
            rows: vec![OpenRow::default(); dram.open_rows as usize],
            bus_free: 0,
            was_write: false,
            may_activate: 0,
            next_refresh: ps(dram.refresh_interval_ns),
            agenda: None,
        }
    }

    /// Whether it takes a command now.
    #[inline]
    pub fn has_room(&self, now: u64) -> bool {
        self.bus_free < now + self.times.queue
    }

    /// Whether a new command would wait behind others.
    pub fn is_behind(&self, now: u64) -> bool {
        self.bus_free > now + self.times.queue / 2
    }

    /// Queues accesses to as many of these words of the bank as can move one after another, which is at least one.
    /// Gives when each will move.
    #[inline(always)]
    pub fn access(&mut self, now: u64, words: Range<u64>, is_write: bool) -> Moves {
        let row = words.start >> self.row_bits;
        let place = row as usize & (self.rows.len() - 1);
        let follows_on = now <= self.bus_free && self.bus_free < self.next_refresh && self.was_write == is_write;
        if !follows_on || self.rows[place].row != Some(row) {
            self.prepare(now, row, place, is_write);
        }
        let (start, step, in_row) =
            (self.bus_free, self.times.word, words.end.min((row + 1) << self.row_bits) - words.start);
        let count = if start + (in_row - 1) * step < self.next_refresh { in_row } else { 1 };
        self.occupy(start + count * step, Activity::Transfer);
        let (open, recovery) = (&mut self.rows[place], if is_write { self.times.write_recovery } else { 0 });
        open.may_close = open.may_close.max(self.bus_free + recovery);
        Moves { start, step, count }
    }

    /// Waits for all that keeps a word of this row from moving.
    fn prepare(&mut self, now: u64, row: u64, place: usize, is_write: bool) {
        let last_use = self.bus_free;
        while self.next_refresh <= now.max(self.bus_free) {
            self.refresh();
        }
        self.occupy(now, Activity::Idle);
        if std::mem::replace(&mut self.was_write, is_write) != is_write {
            let gap = if is_write { self.times.read_to_write } else { self.times.write_to_read };
            self.occupy(last_use + gap, Activity::Turnaround);
        }
        let open = self.rows[place];
        if open.row != Some(row) {
            let closed = now.max(open.may_close) + open.row.map_or(0, |_| self.times.precharge);
            let opens = closed.max(self.may_activate);
            self.may_activate = opens + self.times.activate_gap;
            self.occupy(opens + self.times.activate, Activity::RowMiss);
            self.rows[place].row = Some(row);
        }
    }

    fn refresh(&mut self) {
        self.occupy(self.next_refresh, Activity::Idle);
        self.occupy(self.bus_free + self.times.refresh, Activity::Refresh);
        self.rows.fill(OpenRow { row: None, may_close: self.bus_free });
        self.next_refresh += self.times.refresh_interval;
    }

    #[inline(always)]
    fn occupy(&mut self, until: u64, activity: Activity) {
        if until > self.bus_free {
            self.bus_free = until;
            let Some(agenda) = &mut self.agenda else { return };
            match agenda.back_mut() {
                Some((end, last)) if *last == activity => *end = until,
                _ => agenda.push_back((until, activity)),
            }
        }
    }

    /// Forgets what came before, so `now` must not go back.
    pub fn activity(&mut self, now: u64) -> Activity {
        let agenda = self.agenda.get_or_insert_default();
        while let Some(&(end, activity)) = agenda.front() {
            if end > now {
                return activity;
            }
            agenda.pop_front();
        }
        Activity::Idle
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The picoseconds that each of these accesses takes on average, when all are there at once.
    fn pace(accesses: impl Iterator<Item = (u64, bool)>) -> u64 {
        let mut controller = Controller::new(&sluice_board::Board::find("p385a").unwrap().memory);
        let times: Vec<_> =
            accesses.take(41).map(|(word, is_write)| controller.access(0, word..word + 1, is_write).start).collect();
        (times[40] - times[0]) / 40
    }

    #[test]
    fn an_open_row_gives_a_word_each_cycle() {
        assert_eq!(pace((0..).map(|word| (word, false))), 3750);
    }

    #[test]
    fn a_burst_moves_as_its_words_would_across_rows_and_refreshes() {
        let memory = sluice_board::Board::find("p385a").unwrap().memory;
        let (mut by_word, mut by_burst, mut word) = (Controller::new(&memory), Controller::new(&memory), 0);
        while word < 10_000 {
            let Moves { start, step, count } = by_burst.access(0, word..word + 13, false);
            for at in 0..count {
                assert_eq!(by_word.access(0, word + at..word + at + 1, false).start, start + at * step);
            }
            word += count;
        }
    }

    #[test]
    fn rows_of_one_chip_bank_wait_for_each_other() {
        assert_eq!(pace((0..).map(|row| (row * 128 * 8, false))), 3750 + 13_100 + 13_100);
    }

    #[test]
    fn rows_of_different_chip_banks_open_side_by_side() {
        assert_eq!(pace((0..).map(|row| (row * 128, false))), 6300);
    }

    #[test]
    fn each_change_of_direction_costs_time() {
        assert_eq!(pace((0..).map(|word| (word, word % 2 == 0))), 3750 + (7500 + 22_500) / 2);
    }
}
