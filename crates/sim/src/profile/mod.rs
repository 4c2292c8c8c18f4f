//! The profiler. Each cycle only counts the state that it sees; each distinct state is then explained once.

mod causes;
mod summary;
mod tally;

use crate::Observed;
use crate::dram::{Activity, Dram};
use crate::watch::Packing;
use causes::Moment;
use rustc_hash::FxHashMap;
use sluice_board::Board;
use sluice_ir::Program;
use sluice_netlist::Netlist;
use sluice_netlist::interface::Interface;
use sluice_report::Report;
use sluice_report::profile::Launch;
use std::sync::Arc;
use tally::Tally;

/// A period of the timeline has this many cycles, or else this share of the launch so far, which keeps the timeline small.
const LEAST_PERIOD: u64 = 1024;
const PERIODS: u64 = 32;
/// A period also ends once it has seen this many states.
const MAX_STATES: usize = 1 << 16;

/// The design that is profiled.
pub struct Subject {
    pub program: Arc<Program>,
    pub interface: Interface,
    pub report: Report,
    pub board: Board,
}

pub struct Profiler {
    subject: Subject,
    packing: Packing,
    /// The cycles of this period in each state: the observed signals, and a word for the banks' pressure.
    states: FxHashMap<Box<[u64]>, u64>,
    /// The latest state, and the cycles in it that `states` does not have yet.
    state: Vec<u64>,
    repeats: u64,
    period_end: u64,
    /// The banks' pressure in the last `latency` cycles. A load feels it that much later.
    history: Vec<Activity>,
    oldest: usize,
    /// The cycles in which each bank has moved data.
    transfers: Vec<u64>,
    running: Vec<Tally>,
}

impl Profiler {
    pub fn new(subject: Subject, netlist: &Netlist) -> Self {
        let (packing, memory) = (Packing::of(netlist, &netlist.observed), &subject.board.memory);
        Self {
            state: vec![0; packing.words.len() + 1],
            packing,
            states: FxHashMap::default(),
            repeats: 0,
            period_end: 0,
            history: vec![Activity::Idle; memory.latency as usize],
            oldest: 0,
            transfers: vec![0; memory.banks as usize],
            running: Vec::new(),
            subject,
        }
    }

    pub fn start(&mut self, kernel: usize, cycle: u64) {
        self.end_period(cycle);
        self.running.retain(|tally| tally.kernel != kernel);
        self.running.push(Tally::new(kernel, cycle, &self.subject.interface, self.transfers.clone()));
        self.period_end = cycle + LEAST_PERIOD;
    }

    /// The launch has the cycles up to the last [`Self::end_period`].
    pub fn finish(&mut self, kernel: usize) -> Option<Launch> {
        let tally = self.running.remove(self.running.iter().position(|tally| tally.kernel == kernel)?);
        Some(summary::launch(&self.subject, tally, &self.transfers))
    }

    pub fn sample(&mut self, cycle: u64, signals: Observed, dram: &Dram) {
        if cycle >= self.period_end || self.states.len() >= MAX_STATES {
            self.end_period(cycle);
        }
        // The banks take turns to speak for all, unless they are at ease.
        let (mut now, mut is_late) = (Activity::Idle, false);
        for (bank, (port, transfers)) in dram.ports.iter().zip(&mut self.transfers).enumerate() {
            *transfers += u64::from(port.activity == Activity::Transfer);
            is_late |= port.is_late;
            if now == Activity::Idle
                || port.pressure != Activity::Idle && cycle as usize & (dram.ports.len() - 1) == bank
            {
                now = port.pressure;
            }
        }
        let then = std::mem::replace(&mut self.history[self.oldest], now);
        self.oldest = if self.oldest + 1 == self.history.len() { 0 } else { self.oldest + 1 };
        let pressure = (if is_late { Activity::Transfer } else { then }) as u64 | (now as u64) << 8;
        let last = signals.words.len();
        if self.state[last] != pressure || self.state.iter().zip(signals.words).any(|(before, now)| before != now) {
            self.store_repeats();
            self.state[..last].copy_from_slice(signals.words);
            self.state[last] = pressure;
        }
        self.repeats += 1;
    }

    fn store_repeats(&mut self) {
        match (std::mem::take(&mut self.repeats), self.states.get_mut(&self.state[..])) {
            (0, _) => {}
            (repeats, Some(cycles)) => *cycles += repeats,
            (repeats, None) => _ = self.states.insert(self.state[..].into(), repeats),
        }
    }

    /// Explains the cycles before this one.
    pub fn end_period(&mut self, cycle: u64) {
        self.store_repeats();
        let interface = &self.subject.interface;
        for tally in self.running.iter_mut().filter(|_| !self.states.is_empty()) {
            tally.start_period();
            for (state, &cycles) in &self.states {
                let (&pressure, words) = state.split_last().expect("a state ends with the pressure");
                let moment = Moment {
                    kernel: tally.kernel,
                    probes: &interface.probes[tally.kernel],
                    sites: &interface.sites,
                    signals: Observed { packing: &self.packing, words },
                    pressure: [pressure & 0xff, pressure >> 8].map(|activity| Activity::ALL[activity as usize]),
                };
                tally.add(&moment, interface, cycles);
            }
        }
        self.states.clear();
        let youngest = self.running.iter().map(|tally| cycle - tally.start).min().unwrap_or(0);
        self.period_end = cycle + LEAST_PERIOD.max(youngest / PERIODS);
    }
}
