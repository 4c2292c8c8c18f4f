//! Shift registers. The loop that shifts an array is replaced, without being unrolled, by one step of each ring and a
//! move of each tap, so the cost does not depend on the array's length.
//!
//! What is left of the array has only constant indices, and becomes registers.

mod line;
mod sweep;

pub use sweep::is_promising;

use crate::affine::Affine;
use crate::{attributes, layout};
use line::{Cell, Line, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use std::collections::BTreeMap;
use sweep::{Source, Sweep};

/// A cursor is a place in a ring, and whether every place has been written since the ring was last filled.
const CURSOR_BYTES: u32 = 4;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let lines = find_lines(kernel);
    (!lines.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            let mut pass = Shift { registers: BTreeMap::new(), sites: FxHashMap::default() };
            for (id, line) in lines {
                line.spans.iter().for_each(|span| pass.sites.entry(span.site).or_default().push((id, *span)));
                pass.registers.insert(id, ShiftRegister::new(&mut rewriter.new.kernel_mut(), id, line));
            }
            rewriter.body(&mut pass, None);
        })
    })
}

/// The arrays whose every access is part of a sweep or has a constant index.
fn find_lines(kernel: &Kernel) -> BTreeMap<MemoryId, Line> {
    let (affine, accesses) = (Affine::new(kernel), kernel.accesses());
    let has_result: FxHashSet<LoopId> =
        kernel.insts.values().filter_map(|inst| if let Op::Result(id) = inst.op { Some(id) } else { None }).collect();
    let mut sites: BTreeMap<LoopId, Vec<Sweep>> = BTreeMap::new();
    for id in kernel.all_loops().into_iter().rev() {
        if !has_result.contains(&id) && !kernel.enclosing(Some(id)).any(|id| sites.contains_key(&id)) {
            sites.extend(sweep::of_loop(&affine, id).map(|sweeps| (id, sweeps)));
        }
    }
    // A loop is replaced for all of its arrays or for none.
    loop {
        let mut sweeps: BTreeMap<MemoryId, Vec<(LoopId, Sweep)>> = BTreeMap::new();
        for (&site, list) in &sites {
            list.iter().for_each(|sweep| sweeps.entry(sweep.memory).or_default().push((site, *sweep)));
        }
        let line = |id: MemoryId, sweeps: &[(LoopId, Sweep)]| {
            let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[id][0]));
            let is_swept = |value: Value| kernel.enclosing(kernel[value].scope).any(|id| sites.contains_key(&id));
            let index = |&value: &Value| Some(kernel.constant_u64(kernel[value].args[1])? as i64 / i64::from(word));
            let tapped: Option<Vec<i64>> = accesses[id].iter().filter(|&&value| !is_swept(value)).map(index).collect();
            let line = Line::new(memory, word, sweeps, &tapped?).filter(|_| !attributes::shapes_ram(memory))?;
            (memory.attributes.get("memory").is_none() || !line.gaps.is_empty()).then_some((id, line))
        };
        let lines: BTreeMap<_, _> = sweeps.iter().filter_map(|(&id, sweeps)| line(id, sweeps)).collect();
        if lines.len() == sweeps.len() {
            return lines;
        }
        sites.retain(|_, sweeps| sweeps.iter().all(|sweep| lines.contains_key(&sweep.memory)));
    }
}

struct ShiftRegister {
    line: Line,
    cursors: MemoryId,
    /// The RAM of each gap, and the offset of its cursor.
    rings: FxHashMap<Cell, (MemoryId, u32)>,
}

impl ShiftRegister {
    fn new(kernel: &mut Kernel, id: MemoryId, line: Line) -> Self {
        if line.spans.iter().any(|span| matches!(span.source, Source::Shift(_))) {
            layout::mark_shift_register(&mut kernel.memories[id], line.word);
        }
        let part = Memory { space: Space::Private, strides: Vec::new(), ..kernel.memories[id].clone() };
        let (mut cursors, mut rings) = (FxHashMap::default(), FxHashMap::default());
        for (&cell, gap) in &line.gaps {
            let mut ring = Memory { bytes: gap.length as u32 * line.word, ..part.clone() };
            layout::mark_delay_line(&mut ring);
            let next = cursors.len() as u32 * CURSOR_BYTES;
            rings.insert(cell, (kernel.memories.push(ring), *cursors.entry((gap.length, &gap.users)).or_insert(next)));
        }
        kernel.memories[id].attributes.0.retain(|attribute| attribute.name != "memory");
        let attributes = kernel.memories[id].attributes.clone();
        let cursors = kernel.memories.push(Memory { bytes: cursors.len() as u32 * CURSOR_BYTES, attributes, ..part });
        Self { line, cursors, rings }
    }
}

struct Shift {
    registers: BTreeMap<MemoryId, ShiftRegister>,
    sites: FxHashMap<LoopId, Vec<(MemoryId, Span)>>,
}

impl<'a> Pass<'a> for Shift {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        match kernel[value].op {
            Op::Loop(id) if self.sites.contains_key(&id) => {
                let mut step = Step { ir, stores: BTreeMap::new() };
                for (memory, span) in &self.sites[&id] {
                    let predicate = rewriter.predicate(value) & rewriter.get(span.predicate);
                    let register = &self.registers[memory];
                    match span.source {
                        Source::Shift(distance) => step.shift(*memory, register, span, predicate, distance.signum()),
                        Source::Fill(data) => step.fill(*memory, register, span, predicate, rewriter.get(data)),
                    }
                }
                step.finish();
                let nest =
                    kernel.all_loops().into_iter().filter(|&inner| kernel.enclosing(Some(inner)).any(|at| at == id));
                let unrolled = &mut ir.kernel_mut().unrolled;
                for info in nest.map(|inner| &kernel.loops[inner]).filter(|info| info.kind == LoopKind::Source) {
                    unrolled.extend(Some(info.pos).filter(|pos| !unrolled.contains(pos)));
                }
            }
            Op::Declare(memory) if self.registers.contains_key(&memory) => {
                rewriter.copy(self, value);
                ir.push(Op::Declare(self.registers[&memory].cursors), &rewriter.args(value), 0);
            }
            _ => rewriter.copy(self, value),
        }
    }
}

/// One run of a loop. Every register is read before any is written.
struct Step<'a> {
    ir: &'a Builder,
    /// The data for each offset of a memory, under each predicate.
    stores: BTreeMap<(MemoryId, i64, Value), Expr<'a>>,
}

impl<'a> Step<'a> {
    fn offset(&self, bytes: i64) -> Expr<'a> {
        self.ir.constant(bytes as u32, OFFSET_BITS)
    }

    fn read(&self, memory: MemoryId, offset: i64, bytes: u32) -> Expr<'a> {
        self.ir.load(word_of(memory, bytes), self.ir.flag(true), self.offset(offset), bytes * 8)
    }

    fn finish(self) {
        for (&(memory, offset, predicate), &data) in &self.stores {
            self.ir.store(word_of(memory, data.width() / 8), self.ir.expr(predicate), self.offset(offset), data);
        }
    }

    /// A filled ring is not written. Until its cursor has been round, it gives the value kept in its first cell.
    fn fill(&mut self, id: MemoryId, register: &ShiftRegister, span: &Span, predicate: Expr<'a>, data: Expr<'a>) {
        let (line, cells) = (&register.line, (span.lane, span.low)..=(span.lane, span.high));
        for &cell in line.taps.range(cells.clone()) {
            self.stores.insert((id, line.offset(cell), predicate.value), data);
        }
        for (&cell, _) in line.gaps.range(cells) {
            self.stores.insert((id, line.offset(cell), predicate.value), data);
            let start = self.ir.constant(0u8, CURSOR_BYTES * 8);
            self.stores.insert((register.cursors, register.rings[&cell].1.into(), predicate.value), start);
        }
    }

    /// Each cell takes the word of its neighbour on `side`.
    fn shift(&mut self, id: MemoryId, register: &ShiftRegister, span: &Span, predicate: Expr<'a>, side: i64) {
        let (line, lane) = (&register.line, span.lane);
        let cells = (lane, span.low)..=(lane, span.high);
        for &(_, place) in line.taps.range(cells.clone()).filter(|tap| line.taps.contains(&(lane, tap.1 + side))) {
            let data = self.read(id, line.offset((lane, place + side)), line.word);
            self.stores.insert((id, line.offset((lane, place)), predicate.value), data);
        }
        for (&cell, gap) in line.gaps.range(cells) {
            let [below, above] = [cell.1 - 1, cell.1 + gap.length].map(|place| line.offset((lane, place)));
            let (from, to) = if side > 0 { (above, below) } else { (below, above) };
            let ((ring, cursor), last) = (register.rings[&cell], gap.length as u64 - 1);
            let state = self.read(register.cursors, cursor.into(), CURSOR_BYTES);
            let (place, is_full) = (state.slice(0, bits_for(last)), state.bit(bits_for(last)));
            let (access, offset) = (word_of(ring, line.word), place.resize(OFFSET_BITS).shift_up(line.word.ilog2()));
            let oldest = self.ir.load(access, predicate & is_full, offset, line.word * 8);
            self.ir.store(access, predicate, offset, self.read(id, from, line.word));
            let oldest = is_full.select(oldest, self.read(id, line.offset(cell), line.word));
            self.stores.insert((id, to, predicate.value), oldest);
            let next = Expr::concat(&[place.plus(1).when(!place.is(last)), is_full | place.is(last)]);
            self.stores.insert((register.cursors, cursor.into(), predicate.value), next.resize(CURSOR_BYTES * 8));
        }
    }
}

fn word_of(memory: MemoryId, bytes: u32) -> Access {
    Access { memory, align: bytes, ordered: false }
}
