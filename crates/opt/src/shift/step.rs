//! Builds what one run of a shifting or filling loop does, and reads at a computed index.
//!
//! A gap that one loop body steps `k` times is `k` rings that take the steps in turn. Each is then read once, at the
//! body's first step, and written once, at its last, so the loop keeps II 1.

use super::line::{Cell, Gap, Line, Span};
use crate::layout;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::BTreeMap;

const CURSOR_BYTES: u32 = 4;

/// The RAMs of one gap.
struct Rings {
    rams: Vec<MemoryId>,
    /// The first of its words among the cursors. Each ring has one: its place, and above that whether it has been
    /// written all round since it was last filled. One more word says whose turn it is.
    cursor: u32,
}

pub struct ShiftRegister {
    /// It keeps the taps, and in the first cell of each gap the value that the gap was last filled with.
    array: MemoryId,
    pub cursors: MemoryId,
    line: Line,
    rings: FxHashMap<Cell, Rings>,
}

impl ShiftRegister {
    pub fn new(kernel: &mut Kernel, array: MemoryId, line: Line) -> Self {
        if line.side != 0 {
            layout::mark_shift_register(&mut kernel.memories[array]);
        }
        let mut whole = kernel.memories[array].clone();
        // The cursors say which words of a ring have been written, so a reset need not clear any.
        whole.attributes.0.retain(|attribute| !attribute.name.starts_with("init_on_"));
        let part = |bytes: u32| {
            let space =
                if whole.is_lasting() { Space::Lasting(vec![0; bytes as usize].into()) } else { Space::Private };
            Memory { space, bytes, strides: Vec::new(), ..whole.clone() }
        };
        let (mut cursors, mut rings, mut words) = (FxHashMap::default(), FxHashMap::default(), 0);
        for (&cell, gap) in &line.gaps {
            let mut ring = part(gap.ring_words() as u32 * line.word);
            layout::mark_delay_line(&mut ring);
            let cursor = *cursors.entry((gap.length, &gap.users)).or_insert_with(|| {
                words += gap.rings + 1;
                words - gap.rings - 1
            });
            rings.insert(
                cell,
                Rings { rams: (0..gap.rings).map(|_| kernel.memories.push(ring.clone())).collect(), cursor },
            );
        }
        kernel.memories[array].attributes.0.retain(|attribute| attribute.name != "memory");
        let attributes = kernel.memories[array].attributes.clone();
        let cursors = kernel.memories.push(Memory { attributes, ..part(words * CURSOR_BYTES) });
        Self { array, cursors, line, rings }
    }

    fn cursor(&self, cell: Cell, ring: u32) -> (MemoryId, i64) {
        (self.cursors, i64::from((self.rings[&cell].cursor + ring) * CURSOR_BYTES))
    }

    fn cell(&self, cell: Cell) -> (MemoryId, i64) {
        (self.array, self.line.offset(cell))
    }
}

/// One ring, between the first and the last step of a body.
struct Visit<'a> {
    place: Expr<'a>,
    is_full: Expr<'a>,
    oldest: Expr<'a>,
    steps: Expr<'a>,
    newest: Expr<'a>,
}

pub struct Stepper<'a> {
    ir: &'a Builder,
    /// Every register is read before any is written. The key is a memory and an offset, and a predicate.
    stores: BTreeMap<((MemoryId, i64), Value), Expr<'a>>,
    /// For each gap whose body has more steps to come: its rings, and the steps so far modulo their number.
    visits: FxHashMap<(MemoryId, Cell), (Vec<Visit<'a>>, Expr<'a>)>,
}

/// The sum, modulo `count`, of two numbers below it.
fn add_round<'a>(a: Expr<'a>, b: Expr<'a>, count: u32) -> Expr<'a> {
    match count {
        1 => a.like(0),
        _ if count.is_power_of_two() || b.as_u64() == Some(0) => a + b,
        _ => {
            let room = b.like(count.into()) - b;
            a.below(room).select(a + b, a - room)
        }
    }
}

fn word_of(memory: MemoryId, bytes: u32) -> Access {
    Access { memory, align: bytes, ordered: false }
}

impl<'a> Stepper<'a> {
    pub fn new(ir: &'a Builder) -> Self {
        Self { ir, stores: BTreeMap::new(), visits: FxHashMap::default() }
    }

    fn read(&self, (memory, offset): (MemoryId, i64), bytes: u32) -> Expr<'a> {
        self.ir.load(
            word_of(memory, bytes),
            self.ir.flag(true),
            self.ir.constant(offset as u32, OFFSET_BITS),
            bytes * 8,
        )
    }

    fn write(&mut self, register: (MemoryId, i64), predicate: Expr<'a>, data: Expr<'a>) {
        self.stores.insert((register, predicate.value), data);
    }

    /// Ends the run of a loop.
    pub fn commit(&mut self) {
        for (((memory, offset), predicate), data) in std::mem::take(&mut self.stores) {
            let offset = self.ir.constant(offset as u32, OFFSET_BITS);
            self.ir.store(word_of(memory, data.width() / 8), self.ir.expr(predicate), offset, data);
        }
    }

    /// A filled ring is not written. It gives the gap's fill value until its cursor has been round.
    pub fn fill(&mut self, register: &ShiftRegister, span: &Span, predicate: Expr<'a>, data: Expr<'a>) {
        let line = &register.line;
        line.taps.range(span.cells()).for_each(|&cell| self.write(register.cell(cell), predicate, data));
        for (&cell, gap) in line.gaps.range(span.cells()) {
            self.write(register.cell(cell), predicate, data);
            let start = self.ir.constant(0u8, CURSOR_BYTES * 8);
            (0..=gap.rings).for_each(|ring| self.write(register.cursor(cell, ring), predicate, start));
        }
    }

    pub fn shift(&mut self, register: &ShiftRegister, span: &Span, predicate: Expr<'a>) {
        let (line, lane) = (&register.line, span.lane);
        for &(_, place) in line.taps.range(span.cells()).filter(|tap| line.taps.contains(&(lane, tap.1 + line.side))) {
            self.write(
                register.cell((lane, place)),
                predicate,
                self.read(register.cell((lane, place + line.side)), line.word),
            );
        }
        for (&cell, gap) in line.gaps.range(span.cells()) {
            let [below, above] = [cell.1 - 1, cell.1 + gap.length].map(|place| register.cell((lane, place)));
            let (from, to) = if line.side > 0 { (above, below) } else { (below, above) };
            let (mut visits, taken) = self.visits.remove(&(register.array, cell)).unwrap_or_else(|| {
                let visits = (0..gap.rings).map(|ring| self.visit(register, cell, ring));
                (visits.collect(), self.ir.constant(0u8, bits_for(u64::from(gap.rings) - 1)))
            });
            // The steps are counted apart from the first turn, which keeps that recurrence to one addition.
            let counter = register.cursor(cell, gap.rings);
            let first = self.read(counter, CURSOR_BYTES).resize(taken.width());
            let turn = add_round(first, taken, gap.rings);
            let taken = add_round(taken, predicate.resize(taken.width()), gap.rings);
            self.write(to, predicate, turn.pick(&visits.iter().map(|visit| visit.oldest).collect::<Vec<_>>()));
            for (visit, ring) in visits.iter_mut().zip(0..) {
                visit.newest = visit.steps.select(visit.newest, self.read(from, line.word));
                visit.steps = visit.steps | predicate & turn.is(ring);
            }
            if gap.steps_again_after(span.site) {
                self.visits.insert((register.array, cell), (visits, taken));
            } else {
                self.write(counter, taken.any(), add_round(first, taken, gap.rings).resize(CURSOR_BYTES * 8));
                visits.iter().zip(0..).for_each(|(visit, ring)| self.leave(register, (cell, gap), ring, visit));
            }
        }
    }

    fn cursor(&self, register: &ShiftRegister, cell: Cell, ring: u32) -> (Expr<'a>, Expr<'a>) {
        let state = self.read(register.cursor(cell, ring), CURSOR_BYTES);
        let bits = bits_for(register.line.gaps[&cell].ring_words() - 1);
        (state.slice(0, bits), state.bit(bits))
    }

    /// The word at a place of a ring if that has been written, and else the fill value.
    fn stored(
        &self,
        register: &ShiftRegister,
        cell: Cell,
        ring: u32,
        place: Expr<'a>,
        is_written: Expr<'a>,
    ) -> Expr<'a> {
        let (word, ram) = (register.line.word, register.rings[&cell].rams[ring as usize]);
        let data =
            self.ir.load(word_of(ram, word), is_written, place.resize(OFFSET_BITS).shift_up(word.ilog2()), word * 8);
        is_written.select(data, self.read(register.cell(cell), word))
    }

    fn visit(&self, register: &ShiftRegister, cell: Cell, ring: u32) -> Visit<'a> {
        let (place, is_full) = self.cursor(register, cell, ring);
        let oldest = self.stored(register, cell, ring, place, is_full);
        Visit { place, is_full, oldest, steps: self.ir.flag(false), newest: oldest }
    }

    fn leave(&mut self, register: &ShiftRegister, (cell, gap): (Cell, &Gap), ring: u32, visit: &Visit<'a>) {
        let (word, ram, &Visit { place, is_full, steps, newest, .. }) =
            (register.line.word, register.rings[&cell].rams[ring as usize], visit);
        self.ir.store(word_of(ram, word), steps, place.resize(OFFSET_BITS).shift_up(word.ilog2()), newest);
        let wraps = place.is(gap.ring_words() - 1);
        let next = Expr::concat(&[place.plus(1).when(!wraps), is_full | wraps]);
        self.write(register.cursor(cell, ring), steps, next.resize(CURSOR_BYTES * 8));
    }

    /// The word at a computed offset, of an array with one lane and one ring for each gap.
    pub fn look_up(&self, register: &ShiftRegister, offset: Expr<'a>) -> Expr<'a> {
        let line = &register.line;
        let index =
            offset.above(line.word.ilog2()).resize(bits_for(line.taps.last().map_or(0, |tap| tap.1) as u64) + 1);
        let taps = line.taps.iter().filter(|tap| tap.1 >= 0);
        let mut words: Vec<_> =
            taps.map(|&cell| self.read(register.cell(cell), line.word).when(index.is(cell.1 as u64))).collect();
        for (&cell, gap) in &line.gaps {
            let ((cursor, is_full), length) = (self.cursor(register, cell, 0), index.like(gap.length as u64));
            let within = index.plus(-cell.1);
            // The cursor is at the oldest word, which is next to the tap that the gap feeds.
            let place = cursor.resize(index.width()) + if line.side > 0 { within } else { length.plus(-1) - within };
            let wraps = !place.below(length);
            let word = self.stored(
                register,
                cell,
                0,
                wraps.select(place - length, place),
                within.below(length) & (is_full | wraps),
            );
            words.push(word.when(within.below(length)));
        }
        Expr::reduce(Operator::Or, &words)
    }
}
