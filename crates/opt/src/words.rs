//! Makes every access to an on-chip memory one aligned word, of a size that is the same throughout the memory.

use crate::affine::Affine;
use cranelift_entity::SecondaryMap;
use sluice_ir::*;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let (mut words, mut any_split) = (SecondaryMap::new(), false);
    for (memory, accesses) in kernel.accesses().iter().filter(|(memory, _)| !kernel.memories[*memory].is_global()) {
        let unit = |&value: &Value| {
            let align =
                kernel[value].access().map_or(1, |access| access.align).max(affine.alignment(&affine.offset(value)));
            1 << (align | kernel.access_bytes(value)).trailing_zeros()
        };
        words[memory] = accesses.iter().map(unit).min().unwrap_or(1);
        if let Some(width) = kernel.memories[memory].attributes.number("bankwidth") {
            words[memory] = words[memory].min(width as u32);
        }
        any_split |= accesses.iter().any(|&value| kernel.access_bytes(value) != words[memory]);
    }
    any_split.then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Split { words }, None)))
}

struct Split {
    /// Bytes; zero for global memory.
    words: SecondaryMap<MemoryId, u32>,
}

impl<'a> Pass<'a> for Split {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let Some(access) = rewriter.old[value].access().filter(|access| self.words[access.memory] > 0) else {
            return rewriter.copy(self, value);
        };
        let (word, args, ir) = (self.words[access.memory], rewriter.args(value), rewriter.new);
        let access = Access { align: word, ..access };
        let starts = (0..rewriter.old.access_bytes(value)).step_by(word as usize);
        if let Some(data) = args.get(2) {
            starts.for_each(|at| ir.store(access, args[0], args[1].plus(at.into()), data.slice(at * 8, word * 8)));
        } else {
            let parts: Vec<_> = starts.map(|at| ir.load(access, args[0], args[1].plus(at.into()), word * 8)).collect();
            rewriter.set(value, Expr::concat(&parts));
        }
    }
}
