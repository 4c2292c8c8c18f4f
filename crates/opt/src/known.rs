//! Replaces the instructions whose results an analysis has found.

use rustc_hash::FxHashMap;
use sluice_ir::*;

/// Each gives way to its constant, and loses any effect that it had.
pub fn replace(kernel: &Kernel, results: FxHashMap<Value, u32>) -> Option<Kernel> {
    (!results.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Known(results), None)))
}

struct Known(FxHashMap<Value, u32>);

impl<'a> Pass<'a> for Known {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match self.0.get(&value) {
            Some(&bits) => rewriter.set(value, rewriter.new.constant(bits, rewriter.old[value].width.max(1))),
            None => rewriter.copy(self, value),
        }
    }
}
