//! Cuts a netlist into regions, gives each cell with state its place, and writes a clock edge as procedures.
//!
//! A region evaluates for itself all the logic that it needs. What it reads of other regions is first gathered into
//! its own block of the state, so regions can run in any order, an idle one can be skipped, and equal ones share code.

use super::procedure::{Buffer, Draft, Place, Procedure, bytes_for};
use crate::Pins;
use crate::watch::Piece;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{BigUint, Expr, Graph, Value};
use sluice_netlist::{Kind, ModuleId, Netlist, RamId};
use std::collections::BTreeMap;

/// A module with fewer cells that have state is worth a region only as one of very many.
const LEAST_REGION: usize = 100;
const MANY_MODULES: usize = 48;

/// The first words of a region's block: the cycle until which it runs, and the version of its code that it is in.
pub const UNTIL: usize = 0;
pub const VERSION: usize = 1;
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
    pins: Pins,
    pub regions: Vec<Region>,
    /// For registers and units, and for RAMs: the region, and the place in its block.
    cells: SecondaryMap<Value, Option<(usize, Place)>>,
    rams: SecondaryMap<RamId, Option<(usize, Place)>>,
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

fn allocate(end: &mut u64, width: u32, rows: u64) -> Place {
    let offset = end.next_multiple_of(bytes_for(width).next_power_of_two().min(32));
    *end = offset + bytes_for(width) * rows;
    Place { buffer: Buffer::State, offset, width, rows }
}

impl Layout {
    /// Also gives the distinct procedures of its regions.
    pub fn of(netlist: &Netlist) -> (Self, Vec<Procedure>) {
        let (modules, sinks): (Vec<_>, Vec<_>) = sinks_by_region(netlist).into_iter().unzip();
        let (cells, rams, pins) = (SecondaryMap::new(), SecondaryMap::new(), Pins::of(netlist));
        let mut layout = Self { pins, regions: Vec::new(), cells, rams, inboxes: Vec::new(), words: 0 };
        let mut ends = vec![HEADER_BYTES; sinks.len()];
        let mut region_of_ram = SecondaryMap::<RamId, Option<usize>>::new();
        for (region, &sink) in sinks.iter().enumerate().flat_map(|(at, sinks)| sinks.iter().map(move |it| (at, it))) {
            let cell = &netlist.cells[sink];
            let rows = match &cell.kind {
                Kind::Register { .. } | Kind::Read(_) => 1,
                // The results inside a unit's pipeline stay where they are, in a ring.
                Kind::Unit(unit) => (u64::from(unit.latency) + 1).next_power_of_two(),
                &Kind::Write(ram) => {
                    region_of_ram[ram] = Some(region);
                    continue;
                }
                _ => continue,
            };
            layout.cells[sink] = Some((region, allocate(&mut ends[region], cell.width, rows)));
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

    fn absolute(&self, (region, place): (usize, Place)) -> Place {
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
            let words = writer.value(*value).resize(netlist.cells[*value].width.next_multiple_of(64));
            let place = Place::word(Buffer::Pins, self.pins.outputs[name].word, words.width());
            draft.store(place, draft.flag(true), None, words);
        }
        draft.finish()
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
        self.regions.iter().for_each(|region| state[region.base + VERSION] = 0);
        for (value, cell) in &netlist.cells {
            if let (Kind::Register { reset: Some(bits) }, Some(place)) = (&cell.kind, self.cells[value]) {
                write(state, self.absolute(place), 0, bits);
            }
        }
    }
}

fn write(state: &mut [u64], place: Place, row: u64, bits: &BigUint) {
    let (size, bytes) = (bytes_for(place.width), bits.to_bytes_le().into_iter().chain(std::iter::repeat(0)));
    for (at, byte) in (place.offset + row * size..).zip(bytes).take(size as usize) {
        let (word, shift) = (&mut state[at as usize / 8], at % 8 * 8);
        *word = *word & !(0xff << shift) | u64::from(byte) << shift;
    }
}

/// Turns cells into the nodes and stores of a procedure.
struct Writer<'a> {
    netlist: &'a Netlist,
    layout: &'a Layout,
    draft: &'a Draft,
    /// The region and the end of its block, unless the procedure sees the whole state.
    region: Option<(usize, u64)>,
    inbox: Vec<(Value, Place)>,
    known: FxHashMap<Value, Expr<'a>>,
}

impl<'a> Writer<'a> {
    fn new(netlist: &'a Netlist, layout: &'a Layout, draft: &'a Draft, region: Option<(usize, u64)>) -> Self {
        Self { netlist, layout, draft, region, inbox: Vec::new(), known: FxHashMap::default() }
    }

    /// Reads `place`, at the row that `row` gives, or else has `value` gathered.
    fn read(
        &mut self,
        value: Value,
        place: Option<(usize, Place)>,
        row: impl FnOnce(&mut Self) -> Option<Expr<'a>>,
    ) -> Expr<'a> {
        let (owner, place) = place.expect("all that is live has a place");
        match &mut self.region {
            Some((region, end)) if *region != owner => {
                let copy = allocate(end, place.width, 1);
                self.inbox.push((value, copy));
                self.draft.load(copy, None)
            }
            Some(_) => self.draft.load(place, row(self)),
            None => self.draft.load(self.layout.absolute((owner, place)), row(self)),
        }
    }

    /// The word at the address of a `Peek` or a `Read`.
    fn addressed(&mut self, port: Value) -> Expr<'a> {
        let cell = &self.netlist.cells[port];
        let (Kind::Peek(ram) | Kind::Read(ram)) = cell.kind else { unreachable!("only a RAM's port has an address") };
        self.read(port, self.layout.rams[ram], |writer| Some(writer.value(cell.args[0])))
    }

    fn operands(&mut self, value: Value) -> Vec<Expr<'a>> {
        self.netlist.cells[value].args.iter().map(|&arg| self.value(arg)).collect()
    }

    fn value(&mut self, value: Value) -> Expr<'a> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let (cell, draft) = (&self.netlist.cells[value], self.draft);
        let result = match &cell.kind {
            Kind::Const(bits) => draft.constant(bits.clone(), cell.width),
            Kind::Input => {
                let word = self.layout.pins.word(cell.name.as_deref().unwrap_or_default());
                draft.load(Place::word(Buffer::Pins, word, cell.width), None)
            }
            Kind::Register { .. } | Kind::Read(_) => self.read(value, self.layout.cells[value], |_| None),
            Kind::Unit(unit) if unit.latency > 0 => {
                self.read(value, self.layout.cells[value], |_| Some(draft.cycle().plus(-i64::from(unit.latency))))
            }
            Kind::Unit(unit) => Expr::apply(unit.key.operator, &self.operands(value), cell.width),
            Kind::Logic(operator) => Expr::apply(*operator, &self.operands(value), cell.width),
            Kind::Peek(_) => self.addressed(value),
            _ => self.value(cell.args[0]),
        };
        self.known.insert(value, result);
        result
    }

    fn clock(&mut self, sink: Value) {
        let (cell, draft, layout) = (&self.netlist.cells[sink], self.draft, self.layout);
        let own = |place: Option<(usize, Place)>| place.expect("all that is live has a place").1;
        if let Kind::Read(_) = cell.kind {
            return draft.store(own(layout.cells[sink]), self.value(cell.args[1]), None, self.addressed(sink));
        }
        let args = self.operands(sink);
        match &cell.kind {
            Kind::Register { .. } => draft.store(own(layout.cells[sink]), args[1], None, args[0]),
            Kind::Unit(unit) => {
                let result = Expr::apply(unit.key.operator, &args, cell.width);
                draft.store(own(layout.cells[sink]), draft.flag(true), Some(draft.cycle()), result);
            }
            &Kind::Write(ram) => draft.store(own(layout.rams[ram]), args[0], Some(args[1]), args[2]),
            &Kind::Check { site } => {
                let (pin, range) =
                    (|word, width| Place::word(Buffer::Pins, word, width), layout.pins.ranges + 2 * site as usize);
                let moved = (args[1] + draft.load(pin(range, 32), None)).resize(64);
                let fails = args[0] & !moved.below(draft.load(pin(range + 1, 64), None));
                draft.store_rarely(pin(Pins::FAULT, 64), fails, moved.like(u64::from(site) + 1));
                draft.store_rarely(pin(Pins::FAULT + 1, 64), fails, moved);
            }
            _ => unreachable!("only cells with state are clocked"),
        }
    }
}
