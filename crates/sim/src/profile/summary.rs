//! Puts a launch's counts into the profile's plain data, under their source names.

use super::Subject;
use super::causes::Source;
use super::tally::{Tally, UnitTally};
use cranelift_entity::EntityRef;
use sluice_ir::Pos;
use sluice_netlist::probes::Blocker;
use sluice_report::profile::*;
use sluice_report::{self as report, Place};
use std::cmp::Reverse;

struct Summary<'a> {
    subject: &'a Subject,
    tally: &'a Tally,
    cycles: u64,
    /// The report's rows for the kernel's units.
    rows: &'a [report::Access],
}

/// `transfers` are the cycles in which each bank has moved data.
pub fn launch(subject: &Subject, mut tally: Tally, transfers: &[u64]) -> Launch {
    let (timeline, board) = (std::mem::take(&mut tally.timeline), &subject.board);
    let cycles = timeline.iter().map(|period| period.cycles).sum();
    let earlier: usize = subject.interface.probes[..tally.kernel].iter().map(|probes| probes.units.len()).sum();
    let summary =
        Summary { subject, tally: &tally, cycles, rows: &subject.report.accesses[earlier..][..tally.units.len()] };
    let mut stalls: Vec<Stall> = Vec::new();
    for stall in tally.stalls.iter().map(|(&source, &cycles)| summary.stall(source, cycles)) {
        let is_alike = |known: &&mut Stall| {
            (known.cause, &known.place, &known.subject) == (stall.cause, &stall.place, &stall.subject)
        };
        match stalls.iter_mut().find(is_alike) {
            Some(known) => known.cycles += stall.cycles,
            None => stalls.push(stall),
        }
    }
    stalls.sort_by_key(|stall| Reverse(stall.cycles));
    let [read_mb_s, write_mb_s] = ["load", "store"].map(|kind| {
        let words =
            tally.units.iter().zip(summary.rows).filter(|(_, row)| row.kind == kind).map(|(unit, _)| unit.words);
        summary.mb_s(words.sum::<u64>() * u64::from(board.memory.word_bytes()))
    });
    let peak_mb_s = board.memory.bank_peak_mb_s() * f64::from(board.memory.banks);
    let launch = Launch {
        kernel: summary.kernel_name(tally.kernel),
        start_cycle: tally.start,
        cycles,
        clock_mhz: board.clock_mhz,
        working_cycles: cycles - tally.stalls.values().sum::<u64>(),
        stalls,
        accesses: tally.units.iter().zip(summary.rows).map(|(unit, row)| summary.access(unit, row)).collect(),
        channels: summary.channels(),
        memory: Memory {
            banks: board.memory.banks,
            word_bytes: board.memory.word_bytes(),
            latency: board.memory.latency,
            peak_mb_s,
            read_mb_s,
            write_mb_s,
            peak_pct: 100.0 * (read_mb_s + write_mb_s) / peak_mb_s,
            bank_busy_pct: transfers
                .iter()
                .zip(&tally.transfers_before)
                .map(|(now, before)| percent(now - before, cycles))
                .collect(),
        },
        verdict: Verdict::default(),
        timeline,
    };
    Launch { verdict: launch.judge(), ..launch }
}

impl Summary<'_> {
    fn place(&self, pos: Pos) -> Place {
        Place { file: self.subject.program.sources.name(pos).into(), line: pos.line }
    }

    fn kernel_name(&self, kernel: usize) -> String {
        self.subject.program.kernels[kernel].signature.display_name()
    }

    fn mb_s(&self, bytes: u64) -> f64 {
        bytes as f64 * self.subject.board.clock_mhz / self.cycles.max(1) as f64
    }

    fn stall(&self, source: Source, cycles: u64) -> Stall {
        let (program, interface) = (&self.subject.program, &self.subject.interface);
        let (probes, signature) = (&interface.probes[self.tally.kernel], &program.kernels[self.tally.kernel].signature);
        let limit = |island: usize| {
            let place = self.place(probes.islands[island].pos);
            let rows =
                self.subject.report.loops.iter().filter(|row| row.kernel == signature.name && row.place == place);
            rows.filter_map(|row| row.limit.clone()).next()
        };
        let at = |pos: Pos, subject: &str| Stall {
            cause: source.cause(),
            place: self.place(pos),
            subject: subject.into(),
            cycles,
            waits_for_line: None,
            pace_set_by: None,
            limit: None,
        };
        match source {
            Source::Unit(unit, cause) => Stall {
                limit: limit(probes.units[unit].requester).filter(|_| !cause.is_from_bank()),
                ..at(probes.units[unit].pos, &self.rows[unit].buffer)
            },
            Source::Dependence(island, index) => match &probes.islands[island].conditions[index].0 {
                Blocker::Dependence { memory, lines: [earlier, later], .. } => {
                    Stall { waits_for_line: Some(earlier.line), limit: limit(island), ..at(*later, memory) }
                }
                _ => unreachable!("the condition is a dependence"),
            },
            Source::Interval(island) => Stall { limit: limit(island), ..at(probes.islands[island].pos, "") },
            Source::Channel(site) => Stall {
                pace_set_by: self.pace_setter(site).map(|kernel| self.kernel_name(kernel)),
                ..at(interface.sites[site].pos, &program.channels[interface.sites[site].call.channel].name)
            },
            Source::Filling => at(signature.pos, ""),
        }
    }

    /// Goes to the other end of the site's channel, and on from each kernel that waits about as long itself.
    fn pace_setter(&self, first: usize) -> Option<usize> {
        let (sites, waits) = (&self.subject.interface.sites, &self.tally.waits);
        let other_end = |site: usize| {
            let site = &sites[site];
            sites
                .iter()
                .find(|other| other.call.channel == site.call.channel && other.is_send != site.is_send)
                .map(|other| other.kernel)
        };
        let mut chain = vec![sites[first].kernel, other_end(first)?];
        loop {
            let kernel = chain[chain.len() - 1];
            let longest = (0..sites.len()).filter(|&site| sites[site].kernel == kernel).max_by_key(|&site| waits[site]);
            match longest.filter(|&site| 2 * waits[site] > waits[first]).and_then(other_end) {
                Some(next) if !chain.contains(&next) => chain.push(next),
                _ => return Some(kernel),
            }
        }
    }

    fn access(&self, unit: &UnitTally, row: &report::Access) -> Access {
        let (stall_cycles, word_bytes) =
            (unit.stalls.values().sum(), u64::from(self.subject.board.memory.word_bytes()));
        let culprit = unit.held_up_by.iter().max_by_key(|(_, cycles)| **cycles);
        Access {
            place: row.place.clone(),
            buffer: row.buffer.clone(),
            kind: row.kind.clone(),
            unit: row.unit.clone(),
            stall_pct: percent(stall_cycles, self.cycles),
            occupancy_pct: percent(unit.requests, self.cycles),
            activity_pct: percent(unit.active, self.cycles),
            idle_pct: percent(unit.idle, self.cycles),
            bandwidth_mb_s: self.mb_s(unit.bytes),
            efficiency_pct: percent(unit.bytes, unit.words * word_bytes).min(100.0),
            bus_words: unit.words,
            burst_size: unit.words as f64 / unit.bursts.max(1) as f64,
            cache_hit_pct: (row.unit == "cached").then(|| percent(unit.active.saturating_sub(unit.words), unit.active)),
            stall_cycles,
            stall_cycles_by_cause: unit.stalls.clone(),
            held_up_by_line: culprit.map(|(&source, _)| self.stall(source, 0).place.line),
        }
    }

    fn channels(&self) -> Vec<Channel> {
        let sites = self.subject.interface.sites.iter().zip(&self.tally.waits);
        let own = sites.filter(|(site, _)| site.kernel == self.tally.kernel);
        own.map(|(site, &waits)| {
            let (channel, (sum, max_fill)) =
                (&self.subject.program.channels[site.call.channel], self.tally.fills[site.call.channel.index()]);
            Channel {
                place: self.place(site.pos),
                name: channel.name.clone(),
                kind: if site.is_send { "write" } else { "read" }.into(),
                stall_pct: percent(waits, self.cycles),
                depth: channel.depth,
                mean_fill: sum as f64 / self.cycles.max(1) as f64,
                max_fill,
            }
        })
        .collect()
    }
}
