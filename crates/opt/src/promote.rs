//! Turns on-chip arrays into plain values: those with constant indices, tiny ones, and those marked `register`.

use crate::affine::Affine;
use crate::banks::Usage;
use crate::{attributes, layout};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// An array with more words than this and a computed index is cheaper as RAM.
pub const MAX_INDEXED_WORDS: u32 = 4;

/// A larger array that several loops use stays in RAM however small its banks, as values cross between loops in queues.
const MAX_TRAVELLING_BYTES: u32 = 512;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    promote(kernel, |_, _| true)
}

/// The same for a kernel whose arrays have been split into banks.
pub fn run_on_banks(kernel: &Kernel) -> Option<Kernel> {
    let mut bytes = FxHashMap::<_, u32>::default();
    for (id, _) in kernel.accesses().iter().filter(|(_, accesses)| !accesses.is_empty()) {
        let memory = &kernel.memories[id];
        *bytes.entry((memory.pos, &memory.name)).or_default() += memory.bytes;
    }
    promote(kernel, |memory, accesses| {
        bytes[&(memory.pos, &memory.name)] <= MAX_TRAVELLING_BYTES
            || accesses.iter().all(|&access| kernel[access].scope == kernel[accesses[0]].scope)
    })
}

fn promote(kernel: &Kernel, pays: impl Fn(&Memory, &[Value]) -> bool) -> Option<Kernel> {
    let (mut words, mut folds) = (FxHashMap::default(), false);
    let (affine, mut reaches) = (Affine::new(kernel), FxHashMap::default());
    for (id, accesses) in
        kernel.accesses().iter().filter(|(id, accesses)| !accesses.is_empty() && !kernel.memories[*id].is_global())
    {
        let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[0]));
        let is_fixed = |value: &Value| kernel.constant(kernel[*value].args[1]).is_some();
        let suits =
            (accesses.iter().all(is_fixed) || memory.bytes / word <= MAX_INDEXED_WORDS) && pays(memory, accesses);
        let is_done = layout::is_state_register(memory) && !kernel.signature.is_endless();
        if memory.attributes.get("register").is_some() || suits && !attributes::wants_ram(memory) && !is_done {
            words.insert(id, word);
            if !accesses.iter().all(is_fixed) {
                reaches.extend(Reach::of_each(&Usage::new(&affine, memory, accesses)));
            }
        }
        folds |= matches!(memory.space, Space::Constant(_)) && accesses.iter().any(is_fixed);
    }
    (folds || !words.is_empty()).then(|| {
        let promoted: Vec<_> =
            kernel.memories.iter().filter(|(id, _)| words.contains_key(id)).map(|(_, memory)| memory.clone()).collect();
        let mut new = kernel.rewritten(|rewriter| Promote { words, reaches, cells: BTreeMap::new() }.launch(rewriter));
        new.promoted.extend(promoted);
        new
    })
}

/// A word of a memory, by its offset.
type Cell = (MemoryId, u32);

struct Promote<'a> {
    words: FxHashMap<MemoryId, u32>,
    /// For the accesses of arrays that have a computed index.
    reaches: FxHashMap<Value, Reach>,
    /// What each cell that has been written holds now.
    cells: BTreeMap<Cell, Expr<'a>>,
}

impl<'a> Pass<'a> for Promote<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        match kernel[value].op {
            Op::Loop(id) if !rewriter.skip_if_never_run(value) => self.through_loop(rewriter, id),
            Op::Declare(memory) if self.words.contains_key(&memory) => self.cells.retain(|cell, _| cell.0 != memory),
            Op::Load(Access { memory, .. }) => {
                let (offset, word) = (rewriter.get(kernel[value].args[1]), kernel.access_bytes(value));
                let is_table = matches!(kernel.memories[memory].space, Space::Constant(_));
                if self.words.contains_key(&memory) || is_table && offset.as_constant().is_some() {
                    let reach = offset
                        .as_u64()
                        .map_or_else(|| self.reaches[&value], |offset| Reach::only(kernel, value, offset));
                    let choices: Vec<_> = reach.cells(memory).map(|cell| self.read(ir, cell, word)).collect();
                    rewriter.set(
                        value,
                        if choices.is_empty() {
                            ir.constant(0u8, word * 8)
                        } else {
                            reach.index(offset).pick(&choices)
                        },
                    );
                } else {
                    rewriter.copy(self, value);
                }
            }
            Op::Store(Access { memory, .. }) if self.words.contains_key(&memory) => {
                let (args, word) = (rewriter.args(value), self.words[&memory]);
                let reach = self.reach(kernel, value);
                let index = reach.index(args[1]).resize(bits_for(reach.count.into()));
                for (cell, at) in reach.cells(memory).zip(0..) {
                    let written = (args[0] & index.is(at)).select(args[2], self.read(ir, cell, word));
                    self.cells.insert(cell, written);
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}

/// The evenly spaced cells that an access can touch.
#[derive(Clone, Copy)]
struct Reach {
    first: u32,
    /// A power of two.
    step: u32,
    count: u32,
}

impl Reach {
    fn only(kernel: &Kernel, access: Value, offset: u64) -> Self {
        let (memory, word) = (kernel[access].access().expect("it is an access").memory, kernel.access_bytes(access));
        let is_inside = offset + u64::from(word) <= kernel.memories[memory].bytes.into();
        Self { first: offset as u32 / word * word, step: word, count: is_inside.into() }
    }

    fn of_each(usage: &Usage) -> impl Iterator<Item = (Value, Self)> {
        usage.accesses.iter().map(|&(value, family, constant)| {
            let (family, word) = (&usage.families[family], i64::from(usage.word));
            let (least, most) = usage.affine.range(&family.variable).unwrap_or(family.inside);
            let (low, high) = (least.max(family.inside.0) + constant, most.min(family.inside.1) + constant);
            let step = (1 << family.variable.granularity().trailing_zeros().min(30)).max(word);
            let first = low + (constant / word * word - low).rem_euclid(step);
            let count = ((high - first).div_euclid(step) + 1).max(0);
            (value, Self { first: first as u32, step: step as u32, count: count as u32 })
        })
    }

    fn cells(self, memory: MemoryId) -> impl Iterator<Item = Cell> {
        (0..self.count).map(move |at| (memory, self.first + at * self.step))
    }

    fn index(self, offset: Expr) -> Expr {
        offset.plus(-i64::from(self.first)).above(self.step.ilog2())
    }
}

impl<'a> Promote<'a> {
    fn reach(&self, kernel: &Kernel, access: Value) -> Reach {
        kernel
            .constant_u64(kernel[access].args[1])
            .map_or_else(|| self.reaches[&access], |offset| Reach::only(kernel, access, offset))
    }

    fn read(&self, ir: &'a Builder, cell: Cell, word: u32) -> Expr<'a> {
        let space = ir.kernel().memories[cell.0].space.clone();
        let initial = space.contents().map_or(&[][..], |bytes| &bytes[cell.1 as usize..][..word as usize]);
        self.cells.get(&cell).copied().unwrap_or_else(|| ir.constant(BigUint::from_bytes_le(initial), word * 8))
    }

    /// The whole body. Each lasting cell that it writes gets a register, unless there is no next launch.
    fn launch(&mut self, rewriter: &mut Rewriter<'a>) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        let (always, start, mut registers) = (ir.flag(true), ir.constant(0u8, OFFSET_BITS), Vec::new());
        let lasts = |cell: &Cell| kernel.memories[cell.0].is_lasting() && !kernel.signature.is_endless();
        for cell in self.written(rewriter, None).into_iter().filter(lasts) {
            let (whole, bytes) = (&kernel.memories[cell.0], self.words[&cell.0]);
            let space = whole.space.with_contents(|all| all[cell.1 as usize..][..bytes as usize].to_vec());
            let (name, pos, strides, attributes) = (whole.name.clone(), whole.pos, Vec::new(), Attributes::default());
            let mut register = Memory { name, pos, space, bytes, strides, attributes };
            layout::mark_state_register(&mut register);
            let access = Access { memory: ir.kernel_mut().memories.push(register), align: bytes, ordered: false };
            ir.at(pos);
            self.cells.insert(cell, ir.load(access, always, start, bytes * 8));
            registers.push((cell, access));
        }
        rewriter.body(self, None);
        for (cell, access) in registers {
            ir.at(kernel.memories[cell.0].pos);
            ir.store(access, always, start, self.cells[&cell]);
        }
    }

    fn written(&self, rewriter: &Rewriter, scope: Scope) -> BTreeSet<Cell> {
        let (kernel, mut written) = (rewriter.old, BTreeSet::new());
        for value in kernel.walk(scope).into_iter().filter(|&value| rewriter.is_live(value)) {
            if let Op::Store(Access { memory, .. }) = kernel[value].op
                && self.words.contains_key(&memory)
            {
                written.extend(self.reach(kernel, value).cells(memory));
            }
        }
        written
    }

    fn through_loop(&mut self, rewriter: &mut Rewriter<'a>, id: LoopId) {
        let (kernel, ir, written) = (rewriter.old, rewriter.new, self.written(rewriter, Some(id)));
        let current = |this: &Self, cell: Cell| this.read(ir, cell, this.words[&cell.0]);
        rewriter.open_loop(id);
        let carried: Vec<_> =
            written.iter().map(|&cell| (cell, current(self, cell), ir.carried(current(self, cell)))).collect();
        for &(cell, _, inside) in &carried {
            ir.name(inside.value, &kernel.memories[cell.0].name.as_str().into());
            self.cells.insert(cell, inside);
        }
        rewriter.body(self, Some(id));
        carried.iter().for_each(|&(cell, _, inside)| ir.set_next(inside, current(self, cell)));
        rewriter.close_loop(kernel.loop_inst(id));
        let entered = rewriter.predicate(kernel.loop_inst(id));
        for (cell, before, _) in carried {
            self.cells.insert(cell, entered.select(current(self, cell), before));
        }
    }
}
