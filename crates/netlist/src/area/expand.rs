//! Turns the cells that a netlist's outputs need into bits. Units are flattened, as synthesis flattens them.

use super::gates::{Bit, Gates, Part};
use super::{logic, ram};
use crate::*;
use cranelift_entity::SecondaryMap;
use sluice_board::{Device, Family};
use sluice_ir::{Operator, Value};

/// With more nodes than this for each LUT and register of its device, a design cannot fit. What its further units
/// share then hardly matters, so they are not flattened.
const MOST_NODES_PER_CELL: u64 = 4;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    Open,
    /// Its users have pins that stand for its bits, because it is on a cycle.
    Promised,
    Done,
}

pub struct Expansion<'a> {
    netlist: &'a Netlist,
    device: &'a Device,
    gates: &'a mut Gates,
    /// In a unit's body, the bits of its operands.
    operands: Option<&'a [&'a [Bit]]>,
    writes: SecondaryMap<RamId, Option<Value>>,
    uses: SecondaryMap<Value, u32>,
    marks: SecondaryMap<Value, Mark>,
    promised: Vec<Value>,
    bits: SecondaryMap<Value, Vec<Bit>>,
}

impl<'a> Expansion<'a> {
    /// The bits of every cell. Those of a cell that no output needs are empty.
    pub fn of(
        netlist: &'a Netlist,
        device: &'a Device,
        gates: &'a mut Gates,
        operands: Option<&'a [&'a [Bit]]>,
    ) -> SecondaryMap<Value, Vec<Bit>> {
        let (mut writes, mut uses) = (SecondaryMap::new(), SecondaryMap::new());
        for (value, cell) in &netlist.cells {
            cell.args.iter().for_each(|&arg| uses[arg] += 1);
            if let Kind::Write(ram) = cell.kind {
                writes[ram] = Some(value);
            }
        }
        let (marks, bits) = (SecondaryMap::new(), SecondaryMap::new());
        let mut this = Self { netlist, device, gates, operands, writes, uses, marks, promised: Vec::new(), bits };
        netlist.outputs.iter().for_each(|&(_, value)| this.visit(value));
        while let Some(value) = this.promised.pop() {
            let mut index = 0;
            while let Some(needed) = this.needed(value, index) {
                this.visit(needed);
                index += 1;
            }
            let real = this.build(value);
            this.bits[value].iter().zip(real).for_each(|(pin, bit)| this.gates.fulfil(*pin, bit));
        }
        this.bits
    }

    /// The cells that this one's bits are made from, by number.
    fn needed(&self, value: Value, index: usize) -> Option<Value> {
        let cell = &self.netlist.cells[value];
        match cell.kind {
            Kind::Peek(ram) | Kind::Read(ram) if index == cell.args.len() => self.writes[ram],
            _ => cell.args.get(index).copied(),
        }
    }

    /// Builds a cell after all that it needs, through registers too, so that constants pass down a pipeline.
    fn visit(&mut self, root: Value) {
        let mut stack = vec![(root, 0)];
        while let Some(&(value, index)) = stack.last() {
            let cell = &self.netlist.cells[value];
            match self.marks[value] {
                // Control state is nearly always on a cycle. Cutting there spares the data.
                Mark::New if matches!(cell.kind, Kind::Register { reset: Some(_) }) => self.promise(value),
                Mark::New => self.marks[value] = Mark::Open,
                Mark::Promised | Mark::Done => _ = stack.pop(),
                Mark::Open => match self.needed(value, index) {
                    Some(needed) if self.marks[needed] == Mark::Open => self.cut_cycle(&mut stack),
                    Some(needed) => {
                        stack.last_mut().into_iter().for_each(|(_, next)| *next += 1);
                        stack.push((needed, 0));
                    }
                    None => (self.bits[value], self.marks[value]) = (self.build(value), Mark::Done),
                },
            }
        }
    }

    /// Backs out to the last cell that holds state.
    fn cut_cycle(&mut self, stack: &mut Vec<(Value, usize)>) {
        while let Some((value, _)) = stack.pop() {
            let cell = &self.netlist.cells[value];
            if cell.is_source() || matches!(cell.kind, Kind::Write(_)) {
                return self.promise(value);
            }
            self.marks[value] = Mark::New;
        }
        panic!("there is a combinational loop");
    }

    fn promise(&mut self, value: Value) {
        let (cells, cell) = (&self.netlist.cells, &self.netlist.cells[value]);
        let is_write = matches!(cell.kind, Kind::Write(_));
        let width = if is_write { cell.args.iter().map(|&arg| cells[arg].width).sum() } else { cell.width };
        self.bits[value] = (0..width).map(|_| self.gates.promise()).collect();
        self.marks[value] = Mark::Promised;
        self.promised.push(value);
    }

    fn is_far_too_large(&self) -> bool {
        let room = self.device.capacity;
        self.gates.nodes.len() as u64 > MOST_NODES_PER_CELL * (room.luts + room.registers)
    }

    fn build(&mut self, value: Value) -> Vec<Bit> {
        let cell = &self.netlist.cells[value];
        if self.operands.is_none() {
            self.gates.owner = value;
        }
        if let Kind::Register { reset } = &cell.kind {
            return self.register(value, reset.is_some());
        }
        let args: Vec<&[Bit]> = cell.args.iter().map(|&arg| &self.bits[arg][..]).collect();
        match (&cell.kind, self.operands) {
            (Kind::Const(bits), _) => (0..cell.width).map(|place| Bit::constant(bits.bit(place.into()))).collect(),
            (Kind::Input, Some(operands)) => {
                let position = self.netlist.inputs().position(|(_, input)| input == value);
                operands[position.expect("it is an input")].to_vec()
            }
            (Kind::Input, None) => (0..cell.width).map(|_| self.gates.fresh(Part::Pin(0), &[])).collect(),
            (Kind::Logic(operator), _) => logic::expand(self.gates, self.device, *operator, &args, cell.width as usize),
            (Kind::Unit(unit), _) if unit.primitive.is_some() => {
                let shape = self.gates.shared(Part::Pin(unit.latency), &args.concat());
                let block = self.gates.fresh(Part::Multiplier { per_block: 1 }, &[shape]);
                (0..cell.width).map(|_| self.gates.fresh(Part::Pin(0), &[block])).collect()
            }
            (Kind::Unit(_), None) if self.is_far_too_large() => {
                let unit = self.gates.fresh(Part::Unit, &args.concat());
                (0..cell.width).map(|_| self.gates.fresh(Part::Pin(0), &[unit])).collect()
            }
            (Kind::Unit(unit), _) => std::mem::take(
                &mut Expansion::of(&unit.body, self.device, self.gates, Some(&args))[unit.body.outputs[0].1],
            ),
            (&(Kind::Peek(ram) | Kind::Read(ram)), _) => ram::Port {
                ram: &self.netlist.rams[ram],
                write: self.writes[ram].map(|write| &self.bits[write][..]),
                address: args[0],
                enable: args.get(1).map(|enable| enable[0]),
            }
            .expand(self.gates, self.device),
            _ => args.concat(),
        }
    }

    fn register(&mut self, value: Value, has_reset: bool) -> Vec<Bit> {
        let (cells, cell) = (&self.netlist.cells, &self.netlist.cells[value]);
        let (next, mut enable) = (cell.args[0], self.bits[cell.args[1]][0]);
        if has_reset {
            let reset = self.gates.shared(Part::Pin(0), &[]);
            // An Intel register clears only when it is enabled.
            enable = if self.device.family == Family::Ecp5 { enable } else { self.gates.or(enable, reset) };
            // Equal registers are not shared here, because their reset values may differ.
            return self.bits[next]
                .iter()
                .map(|&data| self.gates.fresh(Part::Register, &[data, enable, reset]))
                .collect();
        }
        // A choice of a constant, or of the register itself, becomes its own clear or enable.
        let choice = Some(&cells[next])
            .filter(|cell| matches!(cell.kind, Kind::Logic(Operator::Select)) && self.uses[next] == 1);
        let is_free = |place: usize, bit: Bit| {
            bit == Bit::ZERO
                || bit == Bit::ONE && self.device.family == Family::Ecp5
                || self.bits[value].get(place) == Some(&bit)
        };
        let mut bits = Vec::new();
        for (place, &data) in self.bits[next].iter().enumerate() {
            let arm = |index: usize| choice.map(|cell| self.bits[cell.args[index]][if index == 0 { 0 } else { place }]);
            bits.push(match (arm(0), arm(1), arm(2)) {
                _ if data.is_constant() => data,
                (Some(when), Some(free), Some(other)) | (Some(when), Some(other), Some(free))
                    if !when.is_constant() && !other.is_constant() && is_free(place, free) =>
                {
                    self.gates.shared(Part::Register, &[other, enable, when, free])
                }
                _ => self.gates.shared(Part::Register, &[data, enable]),
            });
        }
        bits
    }
}
