//! Gives `float` sums and products the meaning that they have on hard floating-point blocks. Every engine runs the
//! result, so all agree with the hardware about subnormals.

use sluice_ir::{Operator::*, *};

pub fn flush_subnormals(kernel: &Kernel) -> Option<Kernel> {
    kernel.insts.values().find_map(flushing)?;
    Some(kernel.rewritten(|rewriter| rewriter.body(&mut Flush, None)))
}

fn flushing(inst: &Inst) -> Option<Operator> {
    [FAddFlush, FMulFlush]
        .into_iter()
        .find(|operator| inst.width == 32 && operator.unflushed().map(Op::Pure).as_ref() == Some(&inst.op))
}

struct Flush;

impl<'a> Pass<'a> for Flush {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match flushing(&rewriter.old[value]) {
            Some(operator) => rewriter.set(value, Expr::apply(operator, &rewriter.args(value), 32)),
            None => rewriter.copy(self, value),
        }
    }
}
