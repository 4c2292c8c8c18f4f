//! Divides a shifted array into taps, which become registers, and the gaps between them, which become rings.
//!
//! An array that shifts by `n` words is `n` lanes that each shift by one.

use super::sweep::{Source, Sweep};
use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// A shorter gap is cheaper in registers.
const MIN_GAP: i64 = 16;
/// The most lanes, or stray words, that a sweep is taken apart into.
const MAX_PIECES: i64 = 1 << 19;

/// A word, as its lane and its place in the lane.
pub type Cell = (i64, i64);

/// The part of a loop's work that lies in one lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub site: LoopId,
    pub source: Source,
    pub predicate: Value,
    pub lane: i64,
    pub low: i64,
    pub high: i64,
}

pub struct Gap {
    pub length: i64,
    /// The loops that step it or fill it, with their conditions. Gaps with the same length and users move together.
    pub users: Vec<(LoopId, Value, bool)>,
}

pub struct Line {
    pub word: u32,
    lanes: i64,
    pub spans: Vec<Span>,
    pub taps: BTreeSet<Cell>,
    /// By their lowest cell. Each lies between two taps, and wholly inside or outside each span.
    pub gaps: BTreeMap<Cell, Gap>,
}

impl Line {
    /// `tapped` are the words that the kernel names one by one.
    pub fn new(memory: &Memory, word: u32, sweeps: &[(LoopId, Sweep)], tapped: &[i64]) -> Option<Self> {
        let shift = |(_, sweep): &(LoopId, Sweep)| if let Source::Shift(by) = sweep.source { Some(by) } else { None };
        let distance = sweeps.iter().find_map(shift).unwrap_or(1);
        if sweeps.iter().filter_map(shift).any(|other| other != distance) {
            return None;
        }
        let (lanes, words) = (distance.abs(), i64::from(memory.bytes / word));
        let mut line = Self { word, lanes, spans: Vec::new(), taps: BTreeSet::new(), gaps: BTreeMap::new() };
        for &(site, sweep) in sweeps {
            line.add_spans(site, sweep, words)?;
        }
        line.join_spans();
        line.taps = tapped.iter().map(|&index| line.cell(index)).collect();
        for span in &line.spans {
            let feeds = if distance > 0 { span.high + 1 } else { span.low - 1 };
            line.taps.extend([span.low, span.high].map(|place| (span.lane, place)));
            line.taps.extend(matches!(span.source, Source::Shift(_)).then_some((span.lane, feeds)));
        }
        line.find_gaps(if memory.attributes.get("register").is_some() { i64::MAX } else { MIN_GAP });
        Some(line)
    }

    fn cell(&self, index: i64) -> Cell {
        (index.rem_euclid(self.lanes), index.div_euclid(self.lanes))
    }

    /// In bytes.
    pub fn offset(&self, (lane, place): Cell) -> i64 {
        (place * self.lanes + lane) * i64::from(self.word)
    }

    /// Writes outside the array are dropped.
    fn add_spans(&mut self, site: LoopId, sweep: Sweep, words: i64) -> Option<()> {
        let pieces = if self.lanes % sweep.step == 0 { sweep.count.min(self.lanes / sweep.step) } else { sweep.count };
        if self.spans.len() as i64 + pieces > MAX_PIECES {
            return None;
        }
        for piece in 0..pieces {
            let (lane, low) = self.cell(sweep.first + piece * sweep.step);
            let high = (low + (sweep.count - 1 - piece) / pieces).min((words - 1 - lane).div_euclid(self.lanes));
            let span = Span { site, source: sweep.source, predicate: sweep.predicate, lane, low: low.max(0), high };
            self.spans.extend(Some(span).filter(|span| span.low <= span.high));
        }
        Some(())
    }

    fn join_spans(&mut self) {
        self.spans.sort();
        self.spans.dedup_by(|next, span| {
            let joins = Span { low: span.low, high: span.high, ..*next } == *span && next.low <= span.high + 1;
            if joins {
                span.high = span.high.max(next.high);
            }
            joins
        });
    }

    fn find_gaps(&mut self, least: i64) {
        for span in self.spans.iter().filter(|span| matches!(span.source, Source::Shift(_))) {
            let places: Vec<i64> =
                self.taps.range((span.lane, span.low)..=(span.lane, span.high)).map(|tap| tap.1).collect();
            for pair in places.windows(2) {
                let length = pair[1] - pair[0] - 1;
                if length < least {
                    self.taps.extend((pair[0] + 1..pair[1]).map(|place| (span.lane, place)));
                } else {
                    self.gaps.insert((span.lane, pair[0] + 1), Gap { length, users: Vec::new() });
                }
            }
        }
        for span in &self.spans {
            let user = (span.site, span.predicate, matches!(span.source, Source::Shift(_)));
            self.gaps
                .range_mut((span.lane, span.low)..=(span.lane, span.high))
                .for_each(|(_, gap)| gap.users.push(user));
        }
    }
}
