//! Folds tests for equality that the low bits decide. Unrolling leaves many, such as `32 * i + 5 == 0`.

use crate::affine::Affine;
use rustc_hash::FxHashSet;
use sluice_ir::*;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let is_false = |&value: &Value| {
        kernel.operands(value, Operator::Eq).is_some_and(|[a, b]| {
            let difference = affine.of(a).plus(&affine.of(b), -1);
            let steady_bits = difference.granularity().trailing_zeros().min(kernel[a].width);
            difference.constant_term().trailing_zeros() < steady_bits
        })
    };
    let tests: FxHashSet<Value> = kernel.insts.keys().filter(is_false).collect();
    (!tests.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Fold(tests), None)))
}

struct Fold(FxHashSet<Value>);

impl<'a> Pass<'a> for Fold {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        if self.0.contains(&value) { rewriter.set(value, rewriter.new.flag(false)) } else { rewriter.copy(self, value) }
    }
}
