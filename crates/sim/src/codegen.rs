//! Emits one clock cycle of a netlist as code, in the order and with the buffers of its [`Layout`].
#![allow(unsafe_code)]

use crate::Pins;
use crate::layout::{Layout, Task, bytes_for, ring_size, rows};
use crate::watch::Piece;
use inkwell::values::{BasicValue, FunctionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator, Value};
use sluice_jit::{Emitted, Emitter};
use sluice_netlist::{Kind, Netlist};

pub const STEP: &str = "step";

#[derive(Clone, Copy)]
enum Buffer {
    Pins,
    Now,
    Next,
    Shared,
}

pub fn emit(emitter: &Emitter, netlist: &Netlist, layout: &Layout) -> Emitted<()> {
    let mut functions = Vec::new();
    for part in &layout.parts {
        let mut body = Body::new(emitter, netlist, layout, "part", Moment::Edge);
        part.tasks.iter().try_for_each(|task| body.perform(task))?;
        emitter.builder.build_return(None)?;
        functions.push(body.function);
    }
    let mut body = Body::new(emitter, netlist, layout, STEP, Moment::AfterEdge);
    let args: Vec<_> = body.function.get_param_iter().map(Into::into).collect();
    for (function, part) in functions.into_iter().zip(&layout.parts) {
        let until = body.load(body.place(Buffer::Shared, part.region as u64 * 8)?, 64)?;
        let is_awake = emitter.builder.build_int_compare(IntPredicate::ULT, body.cycle(), until, "")?;
        body.branch(is_awake, |_| emitter.builder.build_call(function, &args, "").map(drop), |_| Ok(()))?;
    }
    let is_reset = body.load(body.place(Buffer::Pins, Pins::RESET as u64 * 8)?, 1)?;
    body.branch(is_reset, |body| body.reset(), |_| Ok(()))?;
    for (name, value) in &netlist.outputs {
        let output = body.value(*value)?;
        let words = emitter.resize(output, netlist.cells[*value].width.next_multiple_of(64), false)?;
        body.store(body.place(Buffer::Pins, layout.pins.outputs[name].word as u64 * 8)?, words)?;
    }
    emitter.builder.build_return(None).map(drop)
}

/// Emits a function that only writes signals, as they are between two edges, to the buffer in place of `Next`. Each
/// word of it is the signals in one entry of `words`, side by side from the lowest bit.
pub fn emit_watch(emitter: &Emitter, netlist: &Netlist, layout: &Layout, words: &[Vec<Piece>]) -> Emitted<()> {
    let mut body = Body::new(emitter, netlist, layout, STEP, Moment::Between);
    for (pieces, index) in words.iter().zip(0..) {
        let mut word = emitter.number(0, 64);
        for &Piece { signal, low, shift } in pieces {
            let value = body.value(signal)?;
            let from_low = emitter.number(low.into(), netlist.cells[signal].width);
            let piece = emitter.resize(emitter.builder.build_right_shift(value, from_low, false, "")?, 64, false)?;
            let placed = emitter.builder.build_left_shift(piece, emitter.number(shift.into(), 64), "")?;
            word = emitter.builder.build_or(word, placed, "")?;
        }
        body.store(body.place(Buffer::Next, index * 8)?, word)?;
    }
    emitter.builder.build_return(None).map(drop)
}

/// When a function runs.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    /// It is part of the clock edge, and finds earlier parts' values in the shared buffer.
    Edge,
    /// It computes the outputs, from the registers as they are after the edge.
    AfterEdge,
    Between,
}

struct Body<'a, 'c> {
    emitter: &'a Emitter<'c>,
    netlist: &'a Netlist,
    layout: &'a Layout,
    function: FunctionValue<'c>,
    moment: Moment,
    known: FxHashMap<Value, IntValue<'c>>,
}

impl<'a, 'c> Body<'a, 'c> {
    fn new(emitter: &'a Emitter<'c>, netlist: &'a Netlist, layout: &'a Layout, name: &str, moment: Moment) -> Self {
        let pointer = emitter.context.ptr_type(AddressSpace::default()).into();
        let signature =
            emitter.context.void_type().fn_type(&[pointer, pointer, pointer, pointer, emitter.int(64).into()], false);
        let function = emitter.module.add_function(name, signature, None);
        emitter.builder.position_at_end(emitter.context.append_basic_block(function, ""));
        Self { emitter, netlist, layout, function, moment, known: FxHashMap::default() }
    }

    fn offset(&self, base: PointerValue<'c>, bytes: IntValue<'c>) -> Emitted<PointerValue<'c>> {
        // Safety: this only emits an address; `Layout` keeps it inside its buffer.
        unsafe { self.emitter.builder.build_gep(self.emitter.int(8), base, &[bytes], "") }
    }

    fn place(&self, buffer: Buffer, bytes: u64) -> Emitted<PointerValue<'c>> {
        self.offset(self.function.get_params()[buffer as usize].into_pointer_value(), self.emitter.number(bytes, 64))
    }

    fn row(&self, start: u64, index: IntValue<'c>, width: u32) -> Emitted<PointerValue<'c>> {
        let bytes = self.emitter.builder.build_int_mul(
            self.emitter.resize(index, 64, false)?,
            self.emitter.number(bytes_for(width), 64),
            "",
        )?;
        self.offset(self.place(Buffer::Shared, start)?, bytes)
    }

    fn load(&self, place: PointerValue<'c>, width: u32) -> Emitted<IntValue<'c>> {
        let loaded = self.emitter.builder.build_load(self.emitter.int(bytes_for(width) as u32 * 8), place, "")?;
        loaded.as_instruction_value().map(|load| load.set_alignment(1));
        self.emitter.resize(loaded.into_int_value(), width, false)
    }

    fn store(&self, place: PointerValue<'c>, value: IntValue<'c>) -> Emitted<()> {
        let widened = self.emitter.resize(value, bytes_for(value.get_type().get_bit_width()) as u32 * 8, false)?;
        _ = self.emitter.builder.build_store(place, widened)?.set_alignment(1);
        Ok(())
    }

    fn cycle(&self) -> IntValue<'c> {
        self.function.get_params()[4].into_int_value()
    }

    fn slot(&self, value: Value) -> u64 {
        self.layout.slots[value].expect("the value has a slot")
    }

    /// Where a unit's result is that entered it `age` cycles ago.
    fn in_ring(&self, value: Value, latency: u32, age: u32) -> Emitted<PointerValue<'c>> {
        let (emitter, cycle) = (self.emitter, self.cycle());
        let then = emitter.builder.build_int_sub(
            cycle,
            emitter.number((age - u32::from(self.moment == Moment::AfterEdge)).into(), 64),
            "",
        )?;
        self.row(
            self.slot(value),
            emitter.builder.build_and(then, emitter.number(ring_size(latency) - 1, 64), "")?,
            self.netlist.cells[value].width,
        )
    }

    fn value(&mut self, value: Value) -> Emitted<IntValue<'c>> {
        if let Some(&known) = self.known.get(&value) {
            return Ok(known);
        }
        let cell = &self.netlist.cells[value];
        let place = match &cell.kind {
            Kind::Const(bits) => return Ok(self.emitter.constant(bits, cell.width)),
            Kind::Input => {
                self.place(Buffer::Pins, self.layout.pins.word(cell.name.as_deref().unwrap_or_default()) as u64 * 8)?
            }
            Kind::Register { .. } | Kind::Read(_) => {
                self.place(if self.moment == Moment::AfterEdge { Buffer::Next } else { Buffer::Now }, self.slot(value))?
            }
            Kind::Unit(unit) if unit.latency > 0 => self.in_ring(value, unit.latency, unit.latency)?,
            _ if self.moment != Moment::Edge => return self.evaluate(value),
            _ => self.place(Buffer::Shared, self.slot(value))?,
        };
        self.load(place, cell.width)
    }

    fn operands(&mut self, value: Value) -> Emitted<Vec<IntValue<'c>>> {
        self.netlist.cells[value].args.iter().map(|&arg| self.value(arg)).collect()
    }

    fn evaluate(&mut self, value: Value) -> Emitted<IntValue<'c>> {
        let (cell, args) = (&self.netlist.cells[value], self.operands(value)?);
        let result = match &cell.kind {
            Kind::Logic(operator) => self.emitter.operator(*operator, &args, cell.width)?,
            Kind::Unit(unit) => self.emitter.operator(unit.key.operator, &args, cell.width)?,
            Kind::Peek(ram) => self.load(self.row(self.layout.rams[*ram], args[0], cell.width)?, cell.width)?,
            _ => args[0],
        };
        self.known.insert(value, result);
        Ok(result)
    }

    /// What either arm evaluates is forgotten after it.
    fn branch(
        &mut self,
        condition: IntValue<'c>,
        if_set: impl FnOnce(&mut Self) -> Emitted<()>,
        if_clear: impl FnOnce(&mut Self) -> Emitted<()>,
    ) -> Emitted<()> {
        let (builder, known) = (&self.emitter.builder, self.known.clone());
        let [set, clear, after] = [(); 3].map(|()| self.emitter.context.append_basic_block(self.function, ""));
        builder.build_conditional_branch(condition, set, clear)?;
        builder.position_at_end(set);
        if_set(self)?;
        builder.build_unconditional_branch(after)?;
        self.known.clone_from(&known);
        builder.position_at_end(clear);
        if_clear(self)?;
        builder.build_unconditional_branch(after)?;
        self.known = known;
        builder.position_at_end(after);
        Ok(())
    }

    fn perform(&mut self, task: &Task) -> Emitted<()> {
        match *task {
            Task::Evaluate(value) => {
                let result = self.evaluate(value)?;
                self.layout.slots[value].map_or(Ok(()), |slot| self.store(self.place(Buffer::Shared, slot)?, result))
            }
            Task::Clock(value) => self.clock(value, false),
            Task::Guarded { sink, enable, ref logic } => {
                let enable = self.value(enable)?;
                let acts = |body: &mut Self| {
                    logic.iter().try_for_each(|&value| body.evaluate(value).map(drop))?;
                    body.clock(sink, true)
                };
                self.branch(enable, acts, |body| match body.netlist.cells[sink].width {
                    0 => Ok(()),
                    _ => body.store(body.place(Buffer::Next, body.slot(sink))?, body.present(sink)?),
                })
            }
        }
    }

    /// What a register holds before the edge.
    fn present(&self, value: Value) -> Emitted<IntValue<'c>> {
        self.load(self.place(Buffer::Now, self.slot(value))?, self.netlist.cells[value].width)
    }

    fn clock(&mut self, value: Value, is_enabled: bool) -> Emitted<()> {
        let (emitter, cell, args) = (self.emitter, &self.netlist.cells[value], self.operands(value)?);
        let mut next = match &cell.kind {
            Kind::Register { .. } => args[0],
            Kind::Read(ram) => self.load(self.row(self.layout.rams[*ram], args[0], cell.width)?, cell.width)?,
            Kind::Unit(unit) => {
                let result = emitter.operator(unit.key.operator, &args, cell.width)?;
                return self.store(self.in_ring(value, unit.latency, 0)?, result);
            }
            Kind::Write(ram) => {
                let (wanted, spare) =
                    (emitter.resize(args[1], 64, false)?, emitter.number(rows(self.netlist, *ram), 64));
                let row = if is_enabled { wanted } else { emitter.select(args[0], wanted, spare)? };
                return self.store(self.row(self.layout.rams[*ram], row, self.netlist.rams[*ram].width)?, args[2]);
            }
            Kind::Check { site } => return self.check(*site, args[0], args[1]),
            _ => unreachable!("only cells with state are clocked"),
        };
        if !is_enabled && args[1].get_zero_extended_constant() != Some(1) {
            next = emitter.select(args[1], next, self.present(value)?)?;
        }
        self.store(self.place(Buffer::Next, self.slot(value))?, next)
    }

    fn reset(&self) -> Emitted<()> {
        for (value, cell) in &self.netlist.cells {
            if let (Kind::Register { reset: Some(bits) }, Some(slot)) = (&cell.kind, self.layout.slots[value]) {
                self.store(self.place(Buffer::Next, slot)?, self.emitter.constant(bits, cell.width))?;
            }
        }
        Ok(())
    }

    fn check(&mut self, site: u32, enable: IntValue<'c>, value: IntValue<'c>) -> Emitted<()> {
        let (emitter, word) = (self.emitter, |index: usize| self.place(Buffer::Pins, index as u64 * 8));
        let range = self.layout.pins.ranges + 2 * site as usize;
        let moved =
            emitter.resize(emitter.operator(Operator::Add, &[value, self.load(word(range)?, 32)?], 32)?, 64, false)?;
        let is_outside =
            emitter.builder.build_int_compare(IntPredicate::UGE, moved, self.load(word(range + 1)?, 64)?, "")?;
        let fails = emitter.builder.build_and(enable, is_outside, "")?;
        let found = [(Pins::FAULT, emitter.number(u64::from(site) + 1, 64)), (Pins::FAULT + 1, moved)];
        let report = |body: &mut Self| {
            found
                .into_iter()
                .try_for_each(|(index, found)| body.store(body.place(Buffer::Pins, index as u64 * 8)?, found))
        };
        self.branch(fails, report, |_| Ok(()))
    }
}
