//! Emits one clock cycle of a netlist as straight-line code.
//!
//! Registers are read from one buffer and written to another, so each can be stored as soon as its input is known.
//! The code is cut into functions of bounded size, which keeps LLVM's time linear; a value that crosses between them
//! goes through the shared buffer, which also holds the RAMs and the results inside each unit's pipeline.
#![allow(unsafe_code)]

use crate::Pins;
use crate::watch::Piece;
use cranelift_entity::SecondaryMap;
use inkwell::values::{BasicValue, FunctionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};
use sluice_ir::{Operator, Value};
use sluice_jit::{Emitted, Emitter};
use sluice_netlist::{Kind, Netlist, RamId};
use std::collections::HashMap;

pub const STEP: &str = "step";
const TASKS_PER_FUNCTION: usize = 600;

#[derive(Clone, Copy)]
enum Task {
    /// Logic whose operands are known.
    Evaluate(Value),
    /// Gives a cell with state its input, or performs a write or a check.
    Clock(Value),
}

#[derive(Clone, Copy)]
enum Buffer {
    Pins,
    Now,
    Next,
    Shared,
}

pub struct Layout {
    pins: Pins,
    tasks: Vec<Task>,
    /// Byte offsets: of registers in their buffer, and of units and crossing values in the shared one.
    slots: SecondaryMap<Value, Option<u64>>,
    rams: SecondaryMap<RamId, u64>,
    pub register_words: usize,
    shared_words: usize,
}

/// The bytes that hold a value: a machine integer, or whole words.
fn bytes_for(width: u32) -> u64 {
    u64::from(if width <= 64 { width.div_ceil(8).next_power_of_two() } else { width.div_ceil(64) * 8 })
}

/// Every address has a row, and one more takes the writes that are not enabled.
fn rows(netlist: &Netlist, ram: RamId) -> u64 {
    u64::from(netlist.rams[ram].depth.max(2).next_power_of_two())
}

fn ring_size(latency: u32) -> u64 {
    (u64::from(latency) + 1).next_power_of_two()
}

impl Layout {
    pub fn of(netlist: &Netlist) -> Self {
        let tasks = order_tasks(netlist);
        let (mut slots, mut rams, mut function_of) =
            (SecondaryMap::new(), SecondaryMap::new(), SecondaryMap::<Value, usize>::new());
        let (mut register_bytes, mut shared_bytes) = (0u64, 0u64);
        let take = |end: &mut u64, width: u32, count: u64| {
            let start = end.next_multiple_of(bytes_for(width).min(8));
            *end = start + bytes_for(width) * count;
            start
        };
        for (index, &(Task::Evaluate(value) | Task::Clock(value))) in tasks.iter().enumerate() {
            let cell = &netlist.cells[value];
            function_of[value] = index / TASKS_PER_FUNCTION;
            match &cell.kind {
                Kind::Register { .. } | Kind::Read(_) => slots[value] = Some(take(&mut register_bytes, cell.width, 1)),
                Kind::Unit(unit) if unit.latency > 0 => {
                    slots[value] = Some(take(&mut shared_bytes, cell.width, ring_size(unit.latency)))
                }
                _ => {}
            }
            for &arg in cell
                .args
                .iter()
                .filter(|&&arg| !netlist.cells[arg].is_source() && function_of[arg] != index / TASKS_PER_FUNCTION)
            {
                slots[arg] = slots[arg].or_else(|| Some(take(&mut shared_bytes, netlist.cells[arg].width, 1)));
            }
        }
        for (id, ram) in &netlist.rams {
            rams[id] = take(&mut shared_bytes, ram.width, rows(netlist, id) + 1);
        }
        Self {
            pins: Pins::of(netlist),
            tasks,
            slots,
            rams,
            register_words: register_bytes.div_ceil(8) as usize,
            shared_words: shared_bytes.div_ceil(8) as usize,
        }
    }

    /// Zeros, and the contents of each ROM.
    pub fn initial_shared(&self, netlist: &Netlist) -> Vec<u64> {
        let mut words = vec![0; self.shared_words];
        for (id, ram) in &netlist.rams {
            for (entry, row) in ram.contents.iter().zip(0..) {
                for (byte, at) in entry.to_bytes_le().into_iter().zip(self.rams[id] + row * bytes_for(ram.width)..) {
                    words[at as usize / 8] |= u64::from(byte) << (at % 8 * 8);
                }
            }
        }
        words
    }
}

/// Each cell with state comes straight after the logic that it needs. Writes come last, after all reads.
fn order_tasks(netlist: &Netlist) -> Vec<Task> {
    let is_clocked = |value: &Value| {
        let cell = &netlist.cells[*value];
        cell.width == 0 || cell.is_source() && !cell.args.is_empty()
    };
    let mut clocked: Vec<Value> = netlist.live_cells(true).into_iter().filter(is_clocked).collect();
    clocked.sort_by_key(|&value| (matches!(netlist.cells[value].kind, Kind::Write(_)), value));
    let (mut tasks, mut is_done) = (Vec::new(), SecondaryMap::<Value, bool>::new());
    for sink in clocked {
        let mut stack: Vec<(Value, bool)> = netlist.cells[sink].args.iter().map(|&arg| (arg, false)).collect();
        while let Some((value, has_operands)) = stack.pop() {
            if has_operands {
                tasks.push(Task::Evaluate(value));
            } else if !netlist.cells[value].is_source() && !std::mem::replace(&mut is_done[value], true) {
                stack.push((value, true));
                stack.extend(netlist.cells[value].args.iter().map(|&arg| (arg, false)));
            }
        }
        tasks.push(Task::Clock(sink));
    }
    tasks
}

pub fn emit(emitter: &Emitter, netlist: &Netlist, layout: &Layout) -> Emitted<()> {
    let mut parts = Vec::new();
    for tasks in layout.tasks.chunks(TASKS_PER_FUNCTION) {
        let mut body = Body::new(emitter, netlist, layout, "part", Moment::Edge);
        tasks.iter().try_for_each(|&task| body.perform(task))?;
        emitter.builder.build_return(None)?;
        parts.push(body.function);
    }
    let mut body = Body::new(emitter, netlist, layout, STEP, Moment::AfterEdge);
    let args: Vec<_> = body.function.get_param_iter().map(Into::into).collect();
    parts.into_iter().try_for_each(|part| emitter.builder.build_call(part, &args, "").map(drop))?;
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
    known: HashMap<Value, IntValue<'c>>,
}

impl<'a, 'c> Body<'a, 'c> {
    fn new(emitter: &'a Emitter<'c>, netlist: &'a Netlist, layout: &'a Layout, name: &str, moment: Moment) -> Self {
        let pointer = emitter.context.ptr_type(AddressSpace::default()).into();
        let signature =
            emitter.context.void_type().fn_type(&[pointer, pointer, pointer, pointer, emitter.int(64).into()], false);
        let function = emitter.module.add_function(name, signature, None);
        emitter.builder.position_at_end(emitter.context.append_basic_block(function, ""));
        Self { emitter, netlist, layout, function, moment, known: HashMap::new() }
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

    fn slot(&self, value: Value) -> u64 {
        self.layout.slots[value].expect("the value has a slot")
    }

    /// Where a unit's result is that entered it `age` cycles ago.
    fn in_ring(&self, value: Value, latency: u32, age: u32) -> Emitted<PointerValue<'c>> {
        let (emitter, cycle) = (self.emitter, self.function.get_params()[4].into_int_value());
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

    fn perform(&mut self, task: Task) -> Emitted<()> {
        let value = match task {
            Task::Clock(value) => value,
            Task::Evaluate(value) => {
                let result = self.evaluate(value)?;
                return self.layout.slots[value]
                    .map_or(Ok(()), |slot| self.store(self.place(Buffer::Shared, slot)?, result));
            }
        };
        let (emitter, cell, args) = (self.emitter, &self.netlist.cells[value], self.operands(value)?);
        let is_reset = || self.load(self.place(Buffer::Pins, Pins::RESET as u64 * 8)?, 1);
        let mut next = match &cell.kind {
            Kind::Register { .. } => args[0],
            Kind::Read(ram) => self.load(self.row(self.layout.rams[*ram], args[0], cell.width)?, cell.width)?,
            Kind::Unit(unit) => {
                return self.store(
                    self.in_ring(value, unit.latency, 0)?,
                    emitter.operator(unit.key.operator, &args, cell.width)?,
                );
            }
            Kind::Write(ram) => {
                let row = emitter.select(
                    args[0],
                    emitter.resize(args[1], 64, false)?,
                    emitter.number(rows(self.netlist, *ram), 64),
                )?;
                return self.store(self.row(self.layout.rams[*ram], row, self.netlist.rams[*ram].width)?, args[2]);
            }
            Kind::Check { site } => return self.check(*site, args[0], args[1]),
            _ => unreachable!("only cells with state are clocked"),
        };
        if !args[1].is_const() || args[1].get_zero_extended_constant() == Some(0) {
            next = emitter.select(args[1], next, self.load(self.place(Buffer::Now, self.slot(value))?, cell.width)?)?;
        }
        if let Kind::Register { reset: Some(bits) } = &cell.kind {
            next = emitter.select(is_reset()?, emitter.constant(bits, cell.width), next)?;
        }
        self.store(self.place(Buffer::Next, self.slot(value))?, next)
    }

    fn check(&self, site: u32, enable: IntValue<'c>, value: IntValue<'c>) -> Emitted<()> {
        let (emitter, word) = (self.emitter, |index: usize| self.place(Buffer::Pins, index as u64 * 8));
        let range = self.layout.pins.ranges + 2 * site as usize;
        let moved =
            emitter.resize(emitter.operator(Operator::Add, &[value, self.load(word(range)?, 32)?], 32)?, 64, false)?;
        let is_outside =
            emitter.builder.build_int_compare(IntPredicate::UGE, moved, self.load(word(range + 1)?, 64)?, "")?;
        let fails = emitter.builder.build_and(enable, is_outside, "")?;
        for (index, found) in [(Pins::FAULT, emitter.number(u64::from(site) + 1, 64)), (Pins::FAULT + 1, moved)] {
            self.store(word(index)?, emitter.select(fails, found, self.load(word(index)?, 64)?)?)?;
        }
        Ok(())
    }
}
