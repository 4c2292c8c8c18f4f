//! Lets a counter that wraps at a limit be compared and stepped side by side, which halves its recurrence.

use crate::cycles::Cycles;
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Kernel {
    kernel.rewritten(|rewriter| rewriter.body(&mut Wrap(Cycles::new(kernel)), None))
}

struct Wrap(Cycles);

impl Wrap {
    /// For a sum on the recurrence of `user`: the term on it, and the term that the loop does not change.
    fn step(&self, kernel: &Kernel, sum: Value, user: Value) -> Option<[Value; 2]> {
        let [a, b] = kernel.operands(sum, Add)?;
        let fits =
            |&[moving, fixed]: &[Value; 2]| self.0.join(moving, user) && kernel[fixed].scope != kernel[sum].scope;
        [[a, b], [b, a]].into_iter().find(fits)
    }

    /// `j + 1 == n` becomes `j == n - 1`.
    fn test<'a>(&self, rewriter: &Rewriter<'a>, value: Value) -> Option<Expr<'a>> {
        let kernel = rewriter.old;
        let [a, b] = kernel.operands(value, Eq)?;
        [[a, b], [b, a]].into_iter().find_map(|[sum, limit]| {
            let [moving, step] =
                self.step(kernel, sum, value).filter(|_| kernel[limit].scope != kernel[value].scope)?;
            Some(rewriter.get(moving).equals(rewriter.get(limit) - rewriter.get(step)))
        })
    }

    /// `(j == n ? 0 : j) + 1` becomes `j == n ? 1 : j + 1`.
    fn sum<'a>(&self, rewriter: &Rewriter<'a>, value: Value) -> Option<Expr<'a>> {
        let kernel = rewriter.old;
        let [choice, step] = self.step(kernel, value, value)?;
        let [test, set, clear] = kernel.operands(choice, Select)?;
        let restarts = [set, clear].iter().any(|&arm| kernel[arm].scope != kernel[value].scope);
        let stepped = |arm: Value| rewriter.get(arm) + rewriter.get(step);
        (restarts && self.0.join(test, value)).then(|| rewriter.get(test).select(stepped(set), stepped(clear)))
    }
}

impl<'a> Pass<'a> for Wrap {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match self.test(rewriter, value).or_else(|| self.sum(rewriter, value)) {
            Some(shorter) => rewriter.set(value, shorter),
            None => rewriter.copy(self, value),
        }
    }
}
