//! Divides a shifted array into taps, which become registers, and the gaps between them, which become rings.
//!
//! An array that shifts by `n` words is `n` lanes that each shift by one.

use super::sweep::{Source, Sweep};
use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// A shorter gap is cheaper in registers.
const MIN_GAP: i64 = 16;
const MIN_RING: i64 = 8;
/// The most registers that a computed index chooses among.
const MAX_CHOICES: usize = 1024;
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

impl Span {
    pub fn cells(&self) -> RangeInclusive<Cell> {
        (self.lane, self.low)..=(self.lane, self.high)
    }

    fn shifts(&self) -> bool {
        matches!(self.source, Source::Shift(_))
    }
}

/// A loop that steps or fills a gap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct User {
    site: LoopId,
    predicate: Value,
    /// For a step that can share its visit to the rings with others: the body that it is in.
    body: Option<Scope>,
}

fn share_visit(a: &User, b: &User) -> bool {
    a.body.is_some() && a.body == b.body
}

pub struct Gap {
    pub length: i64,
    pub rings: u32,
    /// In program order. Gaps with the same length and users move together.
    pub users: Vec<User>,
}

impl Gap {
    pub fn ring_words(&self) -> u64 {
        self.length as u64 / u64::from(self.rings)
    }

    pub fn steps_again_after(&self, site: LoopId) -> bool {
        self.users.windows(2).any(|pair| pair[0].site == site && share_visit(&pair[0], &pair[1]))
    }
}

pub struct Line {
    pub word: u32,
    lanes: i64,
    /// Each cell takes the word of its neighbour on this side. Zero if the array is only filled.
    pub side: i64,
    pub spans: Vec<Span>,
    pub taps: BTreeSet<Cell>,
    /// By their lowest cell. Each lies between two taps, and wholly inside or outside each span.
    pub gaps: BTreeMap<Cell, Gap>,
}

impl Line {
    /// `others` are the array's accesses outside its sweeps.
    pub fn new(kernel: &Kernel, word: u32, sweeps: &[(LoopId, Sweep)], others: &[Value]) -> Option<Self> {
        let shift = |(_, sweep): &(LoopId, Sweep)| if let Source::Shift(by) = sweep.source { Some(by) } else { None };
        let (distance, id) = (sweeps.iter().find_map(shift).unwrap_or(0), sweeps[0].1.memory);
        let (memory, lanes, side) = (&kernel.memories[id], distance.abs().max(1), distance.signum());
        let index = |value: &Value| Some(kernel.constant_u64(kernel[*value].args[1])? as i64 / i64::from(word));
        let computed: Vec<&Value> = others.iter().filter(|value| index(value).is_none()).collect();
        let is_read = |value: &&Value| distance.abs() == 1 && !kernel[**value].is_store();
        if sweeps.iter().filter_map(shift).any(|other| other != distance) || !computed.iter().all(is_read) {
            return None;
        }
        let words = i64::from(memory.bytes / word);
        let mut line = Self { word, lanes, side, spans: Vec::new(), taps: BTreeSet::new(), gaps: BTreeMap::new() };
        for &(site, sweep) in sweeps {
            line.add_spans(site, sweep, words)?;
        }
        line.join_spans();
        line.taps =
            others.iter().filter_map(index).filter(|&index| index < words).map(|index| line.cell(index)).collect();
        for span in &line.spans {
            let feeds = if side > 0 { span.high + 1 } else { span.low - 1 };
            line.taps.extend([span.low, span.high].map(|place| (span.lane, place)));
            line.taps.extend(span.shifts().then_some((span.lane, feeds)));
        }
        line.find_gaps(if memory.attributes.get("register").is_some() { i64::MAX } else { MIN_GAP });
        // Nothing else may look at the rings, or restart them, between the steps that share a visit.
        let declarations = kernel.insts.values().filter(|inst| inst.op == Op::Declare(id)).count();
        line.add_users(kernel, computed.is_empty() && declarations <= 1);
        if !computed.is_empty() {
            line.tap_the_rest(words)?;
        }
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
        for span in self.spans.iter().filter(|span| span.shifts()) {
            let places: Vec<i64> = self.taps.range(span.cells()).map(|tap| tap.1).collect();
            for pair in places.windows(2) {
                let length = pair[1] - pair[0] - 1;
                if length < least {
                    self.taps.extend((pair[0] + 1..pair[1]).map(|place| (span.lane, place)));
                } else {
                    self.gaps.insert((span.lane, pair[0] + 1), Gap { length, rings: 1, users: Vec::new() });
                }
            }
        }
    }

    fn add_users(&mut self, kernel: &Kernel, shares_visits: bool) {
        for span in &self.spans {
            let body =
                Some(kernel.loops[span.site].parent).filter(|body| shares_visits && span.shifts() && body.is_some());
            let user = User { site: span.site, predicate: span.predicate, body };
            self.gaps.range_mut(span.cells()).for_each(|(_, gap)| gap.users.push(user));
        }
        self.gaps.retain(|&(lane, start), gap| {
            let rings = gap.users.chunk_by(share_visit).map(<[User]>::len).max().unwrap_or(1) as i64;
            let kept = if gap.length / rings < MIN_RING { 0 } else { gap.length - gap.length % rings };
            self.taps.extend((start + kept..start + gap.length).map(|place| (lane, place)));
            (gap.length, gap.rings) = (kept, rings as u32);
            kept > 0
        });
    }

    /// A computed index can name any word, so each that is in no gap must be a register.
    fn tap_the_rest(&mut self, words: i64) -> Option<()> {
        let starts = std::iter::once(0).chain(self.gaps.iter().map(|(cell, gap)| cell.1 + gap.length));
        let rest = starts.zip(self.gaps.keys().map(|cell| cell.1).chain([words])).flat_map(|(start, end)| start..end);
        let cells: Vec<Cell> = rest.take(MAX_CHOICES + 1).map(|place| (0, place)).collect();
        (cells.len() <= MAX_CHOICES).then(|| self.taps.extend(cells))
    }
}
