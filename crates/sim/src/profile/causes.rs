//! Follows the stalls of one cycle from their victims to their source.

use crate::Observed;
use crate::dram::Activity;
use sluice_netlist::interface::SiteProbe;
use sluice_netlist::probes::{Blocker, KernelProbes};
use sluice_report::profile::Cause;

/// Where a kernel's stall begins. The numbers are those of its units and islands, and of the design's channel sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Unit(usize, Cause),
    /// An island, and which of its conditions.
    Dependence(usize, usize),
    Interval(usize),
    Channel(usize),
    Filling,
}

impl Source {
    pub fn cause(self) -> Cause {
        match self {
            Self::Unit(_, cause) => cause,
            Self::Dependence(..) => Cause::Dependence,
            Self::Interval(_) => Cause::LoopInterval,
            Self::Channel(_) => Cause::Channel,
            Self::Filling => Cause::Filling,
        }
    }
}

/// One cycle of one kernel.
pub struct Moment<'a> {
    pub kernel: usize,
    pub probes: &'a KernelProbes,
    pub sites: &'a [SiteProbe],
    pub signals: Observed<'a>,
    /// What kept the banks from serving the loads that are due now, and from taking more stores.
    pub pressure: [Activity; 2],
}

impl Moment<'_> {
    /// `None` if an innermost loop starts an iteration.
    pub fn source(&self) -> Option<Source> {
        let islands = &self.probes.islands;
        if islands.iter().any(|island| island.sets_pace && self.signals.bit(island.admits)) {
            return None;
        }
        let mut seen = vec![false; islands.len()];
        let mut starts = (0..islands.len()).filter(|&island| islands[island].sets_pace).chain(0..islands.len());
        Some(starts.find_map(|island| self.follow(island, &mut seen)).unwrap_or(Source::Filling))
    }

    fn follow(&self, island: usize, seen: &mut [bool]) -> Option<Source> {
        if std::mem::replace(&mut seen[island], true) {
            return None;
        }
        for (index, (blocker, holds)) in self.probes.islands[island].conditions.iter().enumerate() {
            let found = match *blocker {
                // An island that is admitting tokens as fast as its II allows is what others wait for.
                Blocker::Interval if self.signals.bit(self.probes.islands[island].admits) => {
                    Some(Source::Interval(island))
                }
                _ if self.signals.bit(*holds) => None,
                Blocker::Launch => return None,
                Blocker::Interval => Some(Source::Interval(island)),
                Blocker::Dependence { .. } => Some(Source::Dependence(island, index)),
                Blocker::Receiver(other) | Blocker::Sender(other) => self.follow(other, seen),
                Blocker::Iteration(other) => self.follow(other, seen).or(Some(Source::Interval(island))),
                Blocker::UnitRoom(unit) if self.is_held_up(unit) => {
                    self.follow(self.probes.units[unit].receiver?, seen)
                }
                Blocker::UnitRoom(unit) => Some(Source::Unit(unit, self.cause(unit))),
                Blocker::Reply(unit) if self.awaits_memory(unit) => Some(Source::Unit(unit, self.cause(unit))),
                Blocker::Reply(unit) => self.follow(self.probes.units[unit].requester, seen),
                Blocker::Channel => self
                    .sites
                    .iter()
                    .position(|site| site.kernel == self.kernel && self.signals.bit(site.waits))
                    .map(Source::Channel),
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// Whether the unit's replies come faster than they are taken.
    fn is_held_up(&self, unit: usize) -> bool {
        let probe = &self.probes.units[unit];
        let is_refused = probe.receiver.is_some_and(|island| !self.signals.bit(self.probes.islands[island].admits));
        self.signals.bit(probe.has_reply) && (is_refused || self.cause(unit) == Cause::Latency)
    }

    fn awaits_memory(&self, unit: usize) -> bool {
        self.signals.bit(self.probes.units[unit].awaits_memory) && !self.signals.bit(self.probes.units[unit].has_reply)
    }

    /// Why the unit is not going faster.
    fn cause(&self, unit: usize) -> Cause {
        let probe = &self.probes.units[unit];
        match self.pressure[usize::from(probe.is_store)] {
            Activity::Transfer => Cause::BankFull,
            Activity::Turnaround => Cause::Turnaround,
            Activity::RowMiss => Cause::RowMiss,
            Activity::Refresh => Cause::Refresh,
            Activity::Idle if probe.is_store && self.signals.bit(probe.awaits_memory) => Cause::Dependence,
            Activity::Idle if self.signals.bit(probe.is_splitting) => Cause::UnitWidth,
            Activity::Idle => Cause::Latency,
        }
    }

    /// Why an access stalls, if it does. A load that is merely on its way stalls nothing.
    pub fn stall_of(&self, unit: usize, source: Option<Source>) -> Option<Cause> {
        let is_its_own = |island: usize, index: usize| matches!(self.probes.islands[island].conditions[index].0, Blocker::Dependence { unit: Some(waiter), .. } if waiter == unit);
        match source? {
            Source::Unit(culprit, cause) if culprit == unit => Some(cause),
            Source::Dependence(island, index) if is_its_own(island, index) => Some(Cause::Dependence),
            Source::Unit(_, cause) if cause.is_from_bank() && self.awaits_memory(unit) => Some(self.cause(unit)),
            _ if self.signals.bit(self.probes.units[unit].has_room) => None,
            _ if self.is_held_up(unit) => Some(Cause::HeldUp),
            _ => Some(self.cause(unit)),
        }
    }
}
