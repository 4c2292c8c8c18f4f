//! The counts of one launch.

use super::causes::{Moment, Source};
use sluice_netlist::interface::Interface;
use sluice_report::profile::{Cause, CyclesByCause, Period};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct UnitTally {
    pub requests: u64,
    /// Those with a lane enabled, and the bytes of such lanes.
    pub active: u64,
    pub bytes: u64,
    pub words: u64,
    pub bursts: u64,
    pub idle: u64,
    pub stalls: CyclesByCause,
    pub held_up_by: BTreeMap<Source, u64>,
}

pub struct Tally {
    pub kernel: usize,
    pub start: u64,
    pub stalls: BTreeMap<Source, u64>,
    pub units: Vec<UnitTally>,
    /// For the whole design: the cycles that each channel site waits, and the sum and the greatest of each channel's fill.
    pub waits: Vec<u64>,
    pub fills: Vec<(u64, u64)>,
    /// The cycles in which each bank had moved data when the launch began.
    pub transfers_before: Vec<u64>,
    /// The last is the one being counted.
    pub timeline: Vec<Period>,
}

impl Tally {
    pub fn new(kernel: usize, start: u64, interface: &Interface, transfers_before: Vec<u64>) -> Self {
        Self {
            kernel,
            start,
            stalls: BTreeMap::new(),
            units: vec![UnitTally::default(); interface.probes[kernel].units.len()],
            waits: vec![0; interface.sites.len()],
            fills: vec![(0, 0); interface.channels.len()],
            transfers_before,
            timeline: Vec::new(),
        }
    }

    pub fn start_period(&mut self) {
        self.timeline.push(Period { words: vec![0; self.units.len()], ..Period::default() });
    }

    /// Counts `cycles` that were all like this one.
    pub fn add(&mut self, moment: &Moment, interface: &Interface, cycles: u64) {
        let (source, when) = (moment.source(), |signal: usize| u64::from(moment.signals.bit(signal)) * cycles);
        let period = self.timeline.last_mut().expect("a period has been started");
        period.cycles += cycles;
        if let Some(source) = source {
            *self.stalls.entry(source).or_default() += cycles;
            *period.stalls.entry(source.cause()).or_default() += cycles;
        }
        for (index, (unit, probe)) in self.units.iter_mut().zip(&moment.probes.units).enumerate() {
            unit.requests += when(probe.request);
            unit.active += probe.lanes.iter().map(|&(signal, _)| when(signal)).max().unwrap_or(0);
            unit.bytes += probe.lanes.iter().map(|&(signal, bytes)| when(signal) * u64::from(bytes)).sum::<u64>();
            unit.words += when(probe.word);
            unit.bursts += when(probe.opens_burst);
            period.words[index] += when(probe.word);
            match moment.stall_of(index, source).zip(source) {
                Some((cause, source)) => {
                    *unit.stalls.entry(cause).or_default() += cycles;
                    if cause == Cause::HeldUp {
                        *unit.held_up_by.entry(source).or_default() += cycles;
                    }
                }
                None => unit.idle += cycles - when(probe.request),
            }
        }
        self.waits.iter_mut().zip(&interface.sites).for_each(|(waits, site)| *waits += when(site.waits));
        for ((sum, most), channel) in self.fills.iter_mut().zip(&interface.channels) {
            let fill = moment.signals.value(channel.fill);
            (*sum, *most) = (*sum + fill * cycles, fill.max(*most));
        }
    }
}
