//! The bits of a RAM's read port, with the tiles and logic behind them.

use super::gates::{Bit, Gates, Part};
use crate::{Implementation, Ram};
use sluice_board::{Device, Family};

/// A deeper RAM in logic is estimated as a whole.
const MAX_LISTED_WORDS: u32 = 256;

pub struct Port<'a> {
    pub ram: &'a Ram,
    /// The write port's enable, address and data.
    pub write: Option<&'a [Bit]>,
    pub address: &'a [Bit],
    /// `None` if the read is not clocked.
    pub enable: Option<Bit>,
}

impl Port<'_> {
    pub fn expand(&self, gates: &mut Gates, device: &Device) -> Vec<Bit> {
        let ram = self.ram;
        let mut data: Vec<_> = (0..ram.width).map(|lane| self.fixed(lane)).collect();
        for &strip in &ram.tiling.strips {
            let lanes: Vec<u32> =
                (strip.low..strip.low + strip.width).filter(|&lane| data[lane as usize].is_none()).collect();
            let bits = match (ram.implementation, self.write) {
                (Implementation::BlockRam, _) => self.stacks(gates, &lanes, strip.rows, Part::Block),
                (Implementation::LutRam, Some(_)) => continue,
                _ => lanes.iter().map(|&lane| self.in_logic(gates, lane)).collect(),
            };
            lanes.iter().zip(bits).for_each(|(&lane, bit)| data[lane as usize] = Some(bit));
        }
        let (rows, columns) = device.lut_ram_shape;
        let lanes: Vec<u32> = (0..ram.width).filter(|&lane| data[lane as usize].is_none()).collect();
        for lanes in lanes.chunks(columns as usize) {
            let bits = self.stacks(gates, lanes, rows, Part::LutRam);
            lanes.iter().zip(bits).for_each(|(&lane, bit)| data[lane as usize] = Some(bit));
        }
        let late = self.enable.filter(|_| ram.implementation != Implementation::BlockRam);
        let held = |bit: Bit| late.map_or(bit, |enable| gates.hold(bit, enable));
        data.into_iter().flatten().map(held).collect()
    }

    fn written(&self, lane: u32) -> Option<Bit> {
        self.write.map(|write| write[1 + self.address.len() + lane as usize])
    }

    /// The constant that this bit of every word is, if it is one. Synthesis stores no such bit.
    fn fixed(&self, lane: u32) -> Option<Bit> {
        let initial = self.ram.contents.iter().map(|word| Bit::constant(word.bit(lane.into())));
        let mut values = self.written(lane).into_iter().chain(initial);
        let first = values.next().unwrap_or(Bit::ZERO);
        (first.is_constant() && values.all(|bit| bit == first)).then_some(first)
    }

    /// The write port's enable for the words whose address, without its `low` bits, is `row`.
    fn write_enable(&self, gates: &mut Gates, low: usize, row: u32) -> Bit {
        let Some(write) = self.write else { return Bit::ZERO };
        let is_chosen = gates.decode(&write[1 + low..1 + self.address.len()], row);
        gates.and(write[0], is_chosen)
    }

    /// Reads `lanes` from a stack of tiles that each have `rows` words.
    fn stacks(&self, gates: &mut Gates, lanes: &[u32], rows: u32, tile: Part) -> Vec<Bit> {
        let low = self.address.len().min(rows.next_power_of_two().ilog2() as usize);
        let early = self.enable.filter(|_| self.ram.implementation == Implementation::BlockRam);
        let held = |&bit: &Bit| early.map_or(bit, |enable| gates.hold(bit, enable));
        let choice: Vec<_> = self.address[low..].iter().map(held).collect();
        let mut shared = self.address[..low].to_vec();
        shared.extend(early.into_iter().chain(self.write.into_iter().flat_map(|write| write[1..=low].iter().copied())));
        shared.extend(lanes.iter().filter_map(|&lane| self.written(lane)));
        let shared = gates.fresh(Part::Pin(0), &shared);
        let tiles: Vec<_> = (0..self.ram.depth.div_ceil(rows).max(1))
            .map(|row| {
                let enable = self.write_enable(gates, low, row);
                gates.fresh(tile, &[shared, enable])
            })
            .collect();
        let read = |_| {
            let words: Vec<_> = tiles.iter().map(|&tile| gates.fresh(Part::Pin(0), &[tile])).collect();
            gates.pick(&choice, &words)
        };
        lanes.iter().map(read).collect()
    }

    fn in_logic(&self, gates: &mut Gates, lane: u32) -> Bit {
        let ram = self.ram;
        if ram.depth > MAX_LISTED_WORDS {
            let controls = self.write.map_or(&[][..], |write| &write[..=self.address.len()]);
            // On the Cyclone V the words are separate registers, among which synthesis chooses by decoding too.
            let decodes_reads = self.write.is_some() && ram.tiling.family == Family::Cyclone5;
            let decoded =
                [controls, if decodes_reads { self.address } else { &[] }].into_iter().filter(|bits| !bits.is_empty());
            let decoders: Vec<_> = decoded.map(|bits| gates.shared(Part::Decoder { words: ram.depth }, bits)).collect();
            let inputs = [self.address, &decoders, self.written(lane).as_slice()].concat();
            return gates.fresh(Part::Column { words: ram.depth, is_constant: self.write.is_none() }, &inputs);
        }
        let word = |row: u32| match self.written(lane) {
            Some(data) => {
                let enable = self.write_enable(gates, 0, row);
                gates.hold(data, enable)
            }
            None => Bit::constant(ram.contents.get(row as usize).is_some_and(|word| word.bit(lane.into()))),
        };
        let words: Vec<_> = (0..ram.depth.max(1)).map(word).collect();
        gates.pick(self.address, &words)
    }
}
