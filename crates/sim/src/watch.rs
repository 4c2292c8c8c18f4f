//! Signals that are read from outside a circuit, packed into words so that a whole cycle's are quick to compare.

use sluice_ir::Value;
use sluice_netlist::Netlist;

/// The bits of `signal` from `low` up, as many as fit in the rest of a word.
pub struct Piece {
    pub signal: Value,
    pub low: u32,
}

pub struct Packing {
    pub words: Vec<Vec<Piece>>,
    /// Each signal's first bit and its width. One that does not fit in the rest of a word starts the next.
    places: Vec<(usize, u32)>,
}

impl Packing {
    pub fn of(netlist: &Netlist, signals: &[Value]) -> Self {
        let (mut words, mut places, mut used) = (Vec::<Vec<Piece>>::new(), Vec::new(), 64);
        for &signal in signals {
            let width = netlist.cells[signal].width;
            for low in (0..width).step_by(64) {
                if used + (width - low).min(64) > 64 {
                    words.push(Vec::new());
                    used = 0;
                }
                let last = words.len() - 1;
                places.extend((low == 0).then_some((last * 64 + used as usize, width)));
                words[last].push(Piece { signal, low });
                used += (width - low).min(64);
            }
        }
        Self { words, places }
    }
}

/// The signals of one cycle, by their index among those watched.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    pub(crate) packing: &'a Packing,
    pub(crate) words: &'a [u64],
}

impl Observed<'_> {
    pub fn bit(&self, index: usize) -> bool {
        let (first, _) = self.packing.places[index];
        self.words[first / 64] >> (first % 64) & 1 != 0
    }

    /// All of a signal's words, the lowest first.
    pub fn wide_value(&self, index: usize) -> impl Iterator<Item = u64> {
        let (first, width) = self.packing.places[index];
        let word = move |low: u32| {
            self.words[(first + low as usize) / 64] >> (first % 64) & u64::MAX >> 64u32.saturating_sub(width - low)
        };
        (0..width).step_by(64).map(word)
    }

    /// The lowest 64 bits.
    pub fn value(&self, index: usize) -> u64 {
        self.wide_value(index).next().unwrap_or(0)
    }
}
