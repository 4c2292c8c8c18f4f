//! Puts a product and the sum that alone uses it into one hard floating-point block. Both are still rounded.

use super::balance::{Users, users};
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.insts.values().find(|inst| inst.op == Op::Pure(FMulFlush))?;
    Some(kernel.rewritten(|rewriter| rewriter.body(&mut Fuse { users: users(kernel) }, None)))
}

struct Fuse {
    users: Users,
}

impl Fuse {
    /// The factors of a term of `sum` that nothing else uses, and whether the term is their product negated.
    fn factors(&self, kernel: &Kernel, sum: Value, term: Value) -> Option<([Value; 2], bool)> {
        let negated = kernel.operands(term, Concat).and_then(|[magnitude, sign]| {
            let ([product], [inverted]) = (kernel.operands(magnitude, Slice(0))?, kernel.operands(sign, Not)?);
            (kernel.operands(inverted, Slice(31)) == Some([product])).then_some(product)
        });
        let product = negated.unwrap_or(term);
        let is_private = self.users[term].len() == 1 && self.users[product].len() == 1 + usize::from(negated.is_some());
        Some((
            kernel.operands(product, FMulFlush).filter(|_| is_private && kernel[product].scope == kernel[sum].scope)?,
            negated.is_some(),
        ))
    }
}

impl<'a> Pass<'a> for Fuse {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let kernel = rewriter.old;
        // The longer block would lengthen a running sum's recurrence.
        let pairs = kernel.operands(value, FAddFlush).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let mut apart =
            pairs.filter(|&(_, addend)| kernel[addend].op != Op::Carried || kernel[addend].args[1] != value);
        match apart.find_map(|(term, addend)| Some((self.factors(kernel, value, term)?, addend))) {
            Some((([left, right], is_negated), addend)) => {
                let left = rewriter.get(left);
                let left = if is_negated { Expr::concat(&[left.slice(0, 31), !left.sign()]) } else { left };
                rewriter.set(value, Expr::apply(FMulAddFlush, &[left, rewriter.get(right), rewriter.get(addend)], 32));
            }
            None => rewriter.copy(self, value),
        }
    }
}
