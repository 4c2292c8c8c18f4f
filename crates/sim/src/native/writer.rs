//! Turns cells into the nodes and stores of a procedure.

use super::layout::{Layout, allocate};
use super::procedure::{Buffer, Draft, Place};
use crate::Pins;
use rustc_hash::FxHashMap;
use sluice_ir::{Expr, Graph, Value};
use sluice_netlist::{Kind, Netlist};

/// Whether a signal depends on no input, RAM or unit.
pub fn is_of_registers(netlist: &Netlist, value: Value) -> bool {
    let cell = &netlist.cells[value];
    match cell.kind {
        Kind::Const(_) | Kind::Register { .. } => true,
        Kind::Wire | Kind::Logic(_) => cell.args.iter().all(|&arg| is_of_registers(netlist, arg)),
        _ => false,
    }
}

pub struct Writer<'a> {
    netlist: &'a Netlist,
    layout: &'a Layout,
    draft: &'a Draft,
    /// The region and the end of its block, unless the procedure sees the whole state.
    pub region: Option<(usize, u64)>,
    pub inbox: Vec<(Value, Place)>,
    known: FxHashMap<Value, Expr<'a>>,
}

impl<'a> Writer<'a> {
    pub fn new(netlist: &'a Netlist, layout: &'a Layout, draft: &'a Draft, region: Option<(usize, u64)>) -> Self {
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
                let copy = allocate(end, self.netlist.cells[value].width, 1);
                self.inbox.push((value, copy));
                self.draft.load(copy, None)
            }
            Some(_) => self.draft.load(place, row(self)),
            None => self.draft.load(self.layout.absolute((owner, place)), row(self)),
        }
    }

    /// The word at the address of a `Peek` or a `Read`.
    pub fn addressed(&mut self, port: Value) -> Expr<'a> {
        let cell = &self.netlist.cells[port];
        let (Kind::Peek(ram) | Kind::Read(ram)) = cell.kind else { unreachable!("only a RAM's port has an address") };
        self.read(port, self.layout.rams[ram], |writer| Some(writer.value(cell.args[0])))
    }

    fn operands(&mut self, value: Value) -> Vec<Expr<'a>> {
        self.netlist.cells[value].args.iter().map(|&arg| self.value(arg)).collect()
    }

    pub fn value(&mut self, value: Value) -> Expr<'a> {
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
            Kind::Register { .. } | Kind::Read(_) => {
                let held = self.read(value, self.layout.cells[value], |_| None);
                let lane = self.layout.lane_of[value].filter(|_| held.width() > cell.width);
                held.slice(lane.map_or(0, |(_, lane)| 8 * lane), cell.width)
            }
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

    /// Whether a register behind a signal that [`is_of_registers`] is enabled.
    pub fn changes(&mut self, value: Value) -> Expr<'a> {
        let cell = &self.netlist.cells[value];
        match cell.kind {
            Kind::Register { .. } => self.value(cell.args[1]),
            _ => cell.args.iter().fold(self.draft.flag(false), |any, &arg| any | self.changes(arg)),
        }
    }

    /// Such a signal after the edge, where `given` is set.
    pub fn next(&mut self, value: Value, given: Expr<'a>) -> Expr<'a> {
        let cell = &self.netlist.cells[value];
        match cell.kind {
            Kind::Register { .. } => match self.operands(value)[..] {
                [next, enable] if enable != given => enable.select(next, self.value(value)),
                ref args => args[0],
            },
            Kind::Logic(operator) => Expr::apply(
                operator,
                &cell.args.iter().map(|&arg| self.next(arg, given)).collect::<Vec<_>>(),
                cell.width,
            ),
            Kind::Wire => self.next(cell.args[0], given),
            _ => self.value(value),
        }
    }

    pub fn clock(&mut self, sink: Value) {
        let (cell, draft, layout) = (&self.netlist.cells[sink], self.draft, self.layout);
        let own = |place: Option<(usize, Place)>| place.expect("all that is live has a place").1;
        if let Kind::Read(_) = cell.kind {
            return draft.store(own(layout.cells[sink]), self.value(cell.args[1]), None, self.addressed(sink));
        }
        if let Some(lanes) = layout.lanes.get(&sink) {
            let [data, enables] = [0, 1].map(|at| {
                Expr::concat(
                    &lanes.iter().map(|&lane| self.value(self.netlist.cells[lane].args[at])).collect::<Vec<_>>(),
                )
            });
            let place = own(layout.cells[sink]);
            return draft.store(place, enables.any(), None, draft.blend(enables, data, draft.load(place, None)));
        }
        let args = self.operands(sink);
        match &cell.kind {
            Kind::Register { .. } if layout.lane_of[sink].is_some() => {}
            Kind::Register { reset } => {
                reset.iter().for_each(|_| draft.note_control(own(layout.cells[sink])));
                draft.store(own(layout.cells[sink]), args[1], None, args[0]);
            }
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
