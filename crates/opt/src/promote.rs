//! Turns on-chip arrays into plain values: those with constant indices, tiny ones, and those marked `register`.

use crate::{attributes, layout};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// An array with more words than this and a computed index is cheaper as RAM.
pub const MAX_INDEXED_WORDS: u32 = 4;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let (mut words, mut folds) = (FxHashMap::default(), false);
    for (id, accesses) in
        kernel.accesses().iter().filter(|(id, accesses)| !accesses.is_empty() && !kernel.memories[*id].is_global())
    {
        let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[0]));
        let is_fixed = |value: &Value| kernel.constant(kernel[*value].args[1]).is_some();
        let suits = accesses.iter().all(is_fixed) || memory.bytes / word <= MAX_INDEXED_WORDS;
        let is_done = layout::is_state_register(memory) && !kernel.signature.is_endless();
        if memory.attributes.get("register").is_some() || suits && !attributes::wants_ram(memory) && !is_done {
            words.insert(id, word);
        }
        folds |= matches!(memory.space, Space::Constant(_)) && accesses.iter().any(is_fixed);
    }
    (folds || !words.is_empty()).then(|| {
        let promoted: Vec<_> =
            kernel.memories.iter().filter(|(id, _)| words.contains_key(id)).map(|(_, memory)| memory.clone()).collect();
        let mut new = kernel.rewritten(|rewriter| Promote { words, cells: BTreeMap::new() }.launch(rewriter));
        new.promoted.extend(promoted);
        new
    })
}

/// A word of a memory, by its offset.
type Cell = (MemoryId, u32);

struct Promote<'a> {
    words: FxHashMap<MemoryId, u32>,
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
                    let choices: Vec<_> = reachable(kernel, memory, word, offset.as_u64())
                        .map(|cell| self.read(ir, cell, word))
                        .collect();
                    rewriter.set(
                        value,
                        if choices.is_empty() {
                            ir.constant(0u8, word * 8)
                        } else {
                            offset.above(word.ilog2()).pick(&choices)
                        },
                    );
                } else {
                    rewriter.copy(self, value);
                }
            }
            Op::Store(Access { memory, .. }) if self.words.contains_key(&memory) => {
                let (args, word) = (rewriter.args(value), self.words[&memory]);
                let index = args[1].above(word.ilog2()).resize(bits_for((kernel.memories[memory].bytes / word).into()));
                for cell in reachable(kernel, memory, word, args[1].as_u64()) {
                    let written =
                        (args[0] & index.is((cell.1 / word).into())).select(args[2], self.read(ir, cell, word));
                    self.cells.insert(cell, written);
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}

/// The cells that an access can touch.
fn reachable(kernel: &Kernel, memory: MemoryId, word: u32, offset: Option<u64>) -> impl Iterator<Item = Cell> + use<> {
    let words = u64::from(kernel.memories[memory].bytes / word);
    let indices = offset.map_or(0..words, |offset| offset / u64::from(word)..(offset / u64::from(word) + 1).min(words));
    indices.map(move |index| (memory, index as u32 * word))
}

impl<'a> Promote<'a> {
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
                && let Some(&word) = self.words.get(&memory)
            {
                written.extend(reachable(kernel, memory, word, kernel.constant_u64(kernel[value].args[1])));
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
