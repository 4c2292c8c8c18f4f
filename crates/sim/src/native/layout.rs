//! Cuts a netlist into regions, gives each cell with state its place, and writes a clock edge as procedures.
//!
//! A region evaluates for itself all the logic that it needs. What it reads of other regions is first gathered into
//! its own block of the state, so regions can run in any order, an idle one can be skipped, and equal ones share code.

use super::procedure::{Buffer, Draft, Place, Procedure};
use super::writer::{Writer, is_of_registers};
use crate::Pins;
use crate::watch::Piece;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{BigUint, Expr, Graph, Value};
use sluice_netlist::{Cell, Kind, ModuleId, Netlist, RamId};
use std::collections::BTreeMap;

/// A module with fewer cells that have state is worth a region only as one of very many.
const LEAST_REGION: usize = 100;
const MANY_MODULES: usize = 48;

/// The first words of a region's block: the cycle until which it runs, and whether it is in a steady state.
pub const UNTIL: usize = 0;
pub const IS_STEADY: usize = 1;
const HEADER_BYTES: u64 = 16;

pub struct Region {
    /// One region has all that the others do not.
    pub module: Option<ModuleId>,
    /// The first word of its block.
    pub base: usize,
    /// Its procedure, in which places count from the block.
    pub edge: usize,
}

pub struct Layout {
    pub pins: Pins,
    pub regions: Vec<Region>,
    /// Whether the edge itself writes each output as the registers behind it change.
    pub edge_has_outputs: bool,
    /// For registers and units, and for RAMs: the region, and the place in its block.
    pub cells: SecondaryMap<Value, Option<(usize, Place)>>,
    pub rams: SecondaryMap<RamId, Option<(usize, Place)>>,
    /// Registers of a byte that share a place, under the first of them, and for each, that first one and its own number.
    pub lanes: FxHashMap<Value, Vec<Value>>,
    pub lane_of: SecondaryMap<Value, Option<(Value, u32)>>,
    /// What each region reads of others, and where.
    inboxes: Vec<Vec<(Value, Place)>>,
    words: usize,
}

/// The cells of each region that act on the clock's edge.
fn sinks_by_region(netlist: &Netlist) -> BTreeMap<Option<ModuleId>, Vec<Value>> {
    let has_several = netlist.modules.values().filter(|module| module.compute_unit.is_some()).count() > 1;
    let mut by_module: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for value in netlist.live_cells(true) {
        let cell = &netlist.cells[value];
        if cell.width == 0 || cell.is_source() && !cell.args.is_empty() {
            by_module.entry(netlist.holder(cell.module).filter(|_| has_several)).or_default().push(value);
        }
    }
    let (mut regions, are_many) = (BTreeMap::from([(None, Vec::new())]), by_module.len() >= MANY_MODULES);
    for (module, sinks) in by_module {
        regions.entry(module.filter(|_| are_many || sinks.len() >= LEAST_REGION)).or_default().extend(sinks);
    }
    regions.values_mut().for_each(|sinks| sinks.sort());
    regions
}

/// Runs of registers that are the bytes of a word, each with an enable of its own. One instruction updates them all.
fn byte_lanes(netlist: &Netlist, sinks: &[Value]) -> Vec<Vec<Value>> {
    let is_byte = |cell: &Cell| matches!(cell.kind, Kind::Register { reset: None }) && cell.width == 8;
    let are_lanes = |a: &Cell, b: &Cell| is_byte(a) && is_byte(b) && a.module == b.module && a.args[1] != b.args[1];
    let runs = sinks.chunk_by(|&a, &b| are_lanes(&netlist.cells[a], &netlist.cells[b])).flat_map(|run| run.chunks(64));
    runs.filter(|run| run.len() >= 8 && run.len().is_power_of_two()).map(<[Value]>::to_vec).collect()
}

pub fn allocate(end: &mut u64, width: u32, rows: u64) -> Place {
    let mut place = Place { buffer: Buffer::State, offset: 0, width, rows };
    place.offset = end.next_multiple_of(place.bytes().next_power_of_two().min(32));
    *end = place.offset + place.bytes() * rows;
    place
}

impl Layout {
    /// Also gives the distinct procedures of its regions.
    pub fn of(netlist: &Netlist) -> (Self, Vec<Procedure>) {
        let (modules, sinks): (Vec<_>, Vec<_>) = sinks_by_region(netlist).into_iter().unzip();
        let (cells, rams, pins) = (SecondaryMap::new(), SecondaryMap::new(), Pins::of(netlist));
        let lanes: FxHashMap<_, _> =
            sinks.iter().flat_map(|it| byte_lanes(netlist, it)).map(|run| (run[0], run)).collect();
        let mut lane_of = SecondaryMap::new();
        lanes.values().for_each(|run| run.iter().zip(0..).for_each(|(&lane, at)| lane_of[lane] = Some((run[0], at))));
        let edge_has_outputs =
            sinks.len() == 1 && netlist.outputs.iter().all(|&(_, output)| is_of_registers(netlist, output));
        let mut layout = Self {
            pins,
            regions: Vec::new(),
            edge_has_outputs,
            cells,
            rams,
            lanes,
            lane_of,
            inboxes: Vec::new(),
            words: 0,
        };
        let mut ends = vec![HEADER_BYTES; sinks.len()];
        let mut region_of_ram = SecondaryMap::<RamId, Option<usize>>::new();
        for (region, &sink) in sinks.iter().enumerate().flat_map(|(at, sinks)| sinks.iter().map(move |it| (at, it))) {
            let cell = &netlist.cells[sink];
            let rows = match &cell.kind {
                Kind::Register { .. } | Kind::Read(_) => 1,
                Kind::Unit(unit) if unit.latency == 1 => 1,
                // The results inside a unit's pipeline stay where they are, in a ring.
                Kind::Unit(unit) => (u64::from(unit.latency) + 1).next_power_of_two(),
                &Kind::Write(ram) => {
                    region_of_ram[ram] = Some(region);
                    continue;
                }
                _ => continue,
            };
            layout.cells[sink] = match layout.lane_of[sink] {
                Some((first, 1..)) => layout.cells[first],
                Some(_) => Some((region, allocate(&mut ends[region], 8 * layout.lanes[&sink].len() as u32, 1))),
                None => Some((region, allocate(&mut ends[region], cell.width, rows))),
            };
        }
        for (id, ram) in netlist.rams.iter().filter(|(_, ram)| ram.chain.is_empty()) {
            let region = region_of_ram[id].unwrap_or(modules.binary_search(&netlist.holder(ram.module)).unwrap_or(0));
            let rows = ram.depth.max(2).next_power_of_two().into();
            layout.rams[id] = Some((region, allocate(&mut ends[region], ram.width, rows)));
        }
        let mut numbers = FxHashMap::default();
        for (region, module) in modules.into_iter().enumerate() {
            let draft = Draft::default();
            let mut writer = Writer::new(netlist, &layout, &draft, Some((region, ends[region])));
            sinks[region].iter().for_each(|&sink| writer.clock(sink));
            netlist.outputs.iter().filter(|_| edge_has_outputs).for_each(|(name, output)| {
                let changes = writer.changes(*output);
                layout.show(name, changes, writer.next(*output, changes), &draft);
            });
            let (inbox, end) = (writer.inbox, writer.region.map_or(0, |(_, end)| end));
            let fresh = numbers.len();
            let edge = *numbers.entry(draft.finish()).or_insert(fresh);
            layout.regions.push(Region { module, base: layout.words, edge });
            layout.inboxes.push(inbox);
            layout.words += end.next_multiple_of(64) as usize / 8;
        }
        let edges: BTreeMap<usize, Procedure> = numbers.into_iter().map(|(edge, number)| (number, edge)).collect();
        (layout, edges.into_values().collect())
    }

    pub fn absolute(&self, (region, place): (usize, Place)) -> Place {
        Place { offset: self.regions[region].base as u64 * 8 + place.offset, ..place }
    }

    /// Fills the inbox of each region that runs.
    pub fn gather(&self, netlist: &Netlist) -> Procedure {
        let draft = Draft::default();
        let mut writer = Writer::new(netlist, self, &draft, None);
        for (at, (region, inbox)) in self.regions.iter().zip(&self.inboxes).enumerate() {
            let runs = draft.cycle().below(draft.load(Place::word(Buffer::State, region.base + UNTIL, 64), None));
            for &(value, place) in inbox {
                // A region's own `Read` is in its inbox for the word that it is to take.
                let is_own = self.cells[value].is_some_and(|(owner, _)| owner == at);
                let data = if is_own { writer.addressed(value) } else { writer.value(value) };
                draft.store(self.absolute((at, place)), runs, None, data);
            }
        }
        draft.finish()
    }

    pub fn outputs(&self, netlist: &Netlist) -> Procedure {
        let draft = Draft::default();
        let mut writer = Writer::new(netlist, self, &draft, None);
        for (name, value) in &netlist.outputs {
            self.show(name, draft.flag(true), writer.value(*value), &draft);
        }
        draft.finish()
    }

    fn show(&self, output: &str, enable: Expr, value: Expr, draft: &Draft) {
        let words = value.resize(value.width().next_multiple_of(64));
        draft.store(Place::word(Buffer::Pins, self.pins.outputs[output].word, words.width()), enable, None, words);
    }

    /// Each word that it writes is the signals in one entry of `words`, side by side from the lowest bit.
    pub fn watch(&self, netlist: &Netlist, words: &[Vec<Piece>]) -> Procedure {
        let draft = Draft::default();
        let mut writer = Writer::new(netlist, self, &draft, None);
        for (index, pieces) in words.iter().enumerate() {
            let pieces: Vec<_> = pieces.iter().map(|piece| writer.value(piece.signal).above(piece.low)).collect();
            draft.store(
                Place::word(Buffer::Watched, index, 64),
                draft.flag(true),
                None,
                Expr::concat(&pieces).resize(64),
            );
        }
        draft.finish()
    }

    /// Every region runs, each ROM has its contents, and the rest is zero.
    pub fn initial_state(&self, netlist: &Netlist) -> Vec<u64> {
        let mut state = vec![0; self.words];
        self.regions.iter().for_each(|region| state[region.base + UNTIL] = u64::MAX);
        for (id, ram) in &netlist.rams {
            let rows =
                self.rams[id].iter().flat_map(|&place| ram.contents.iter().zip(0..).map(move |row| (place, row)));
            rows.for_each(|(place, (bits, row))| write(&mut state, self.absolute(place), row, bits));
        }
        state
    }

    pub fn reset(&self, netlist: &Netlist, state: &mut [u64]) {
        for (value, cell) in &netlist.cells {
            if let (Kind::Register { reset: Some(bits) }, Some(place)) = (&cell.kind, self.cells[value]) {
                write(state, self.absolute(place), 0, bits);
            }
        }
    }
}

fn write(state: &mut [u64], place: Place, row: u64, bits: &BigUint) {
    let (size, bytes) = (place.bytes(), bits.to_bytes_le().into_iter().chain(std::iter::repeat(0)));
    for (at, byte) in (place.offset_of(row)..).zip(bytes).take(size as usize) {
        let (word, shift) = (&mut state[at as usize / 8], at % 8 * 8);
        *word = *word & !(0xff << shift) | u64::from(byte) << shift;
    }
}
