//! Takes work off recurrences. A counter that wraps at a limit is compared and stepped side by side, and a variable
//! that several conditions may overwrite passes through one choice.

use crate::cycles::Cycles;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Kernel {
    kernel.rewritten(|rewriter| {
        rewriter.body(&mut Shorten { cycles: Cycles::new(kernel), overwrites: FxHashMap::default() }, None)
    })
}

struct Shorten<'a> {
    cycles: Cycles,
    overwrites: FxHashMap<Value, Overwrite<'a>>,
}

/// A choice between a value on a recurrence and one from outside it, by a condition from outside it too.
#[derive(Clone, Copy)]
struct Overwrite<'a> {
    when: Expr<'a>,
    new: Expr<'a>,
    old: Expr<'a>,
}

impl<'a> Shorten<'a> {
    /// `b ? y : (a ? x : old)` becomes `a | b ? (b ? y : x) : old`.
    fn choice(&mut self, rewriter: &Rewriter<'a>, value: Value) -> Option<Expr<'a>> {
        let [test, set, clear] = rewriter.old.operands(value, Select)?;
        let (when, new, old) = match [test, set, clear].map(|operand| self.cycles.join(operand, value)) {
            [false, false, true] => (rewriter.get(test), rewriter.get(set), clear),
            [false, true, false] => (!rewriter.get(test), rewriter.get(clear), set),
            _ => return None,
        };
        let earlier = self.overwrites.get(&old).copied();
        let joined = earlier.map(|earlier| Overwrite {
            when: earlier.when | when,
            new: when.select(new, earlier.new),
            ..earlier
        });
        self.overwrites.insert(value, joined.unwrap_or(Overwrite { when, new, old: rewriter.get(old) }));
        joined.map(|Overwrite { when, new, old }| when.select(new, old))
    }

    /// For a sum on the recurrence of `user`: the term on it, and the term that the loop does not change.
    fn step(&self, kernel: &Kernel, sum: Value, user: Value) -> Option<[Value; 2]> {
        let [a, b] = kernel.operands(sum, Add)?;
        let fits =
            |&[moving, fixed]: &[Value; 2]| self.cycles.join(moving, user) && kernel[fixed].scope != kernel[sum].scope;
        [[a, b], [b, a]].into_iter().find(fits)
    }

    /// `j + 1 == n` becomes `j == n - 1`.
    fn test(&self, rewriter: &Rewriter<'a>, value: Value) -> Option<Expr<'a>> {
        let kernel = rewriter.old;
        let [a, b] = kernel.operands(value, Eq)?;
        [[a, b], [b, a]].into_iter().find_map(|[sum, limit]| {
            let [moving, step] =
                self.step(kernel, sum, value).filter(|_| kernel[limit].scope != kernel[value].scope)?;
            Some(rewriter.get(moving).equals(rewriter.get(limit) - rewriter.get(step)))
        })
    }

    /// `(j == n ? 0 : j) + 1` becomes `j == n ? 1 : j + 1`.
    fn sum(&self, rewriter: &Rewriter<'a>, value: Value) -> Option<Expr<'a>> {
        let kernel = rewriter.old;
        let [choice, step] = self.step(kernel, value, value)?;
        let [test, set, clear] = kernel.operands(choice, Select)?;
        let restarts = [set, clear].iter().any(|&arm| kernel[arm].scope != kernel[value].scope);
        let stepped = |arm: Value| rewriter.get(arm) + rewriter.get(step);
        (restarts && self.cycles.join(test, value)).then(|| rewriter.get(test).select(stepped(set), stepped(clear)))
    }
}

impl<'a> Pass<'a> for Shorten<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match self.test(rewriter, value).or_else(|| self.sum(rewriter, value)).or_else(|| self.choice(rewriter, value))
        {
            Some(shorter) => rewriter.set(value, shorter),
            None => rewriter.copy(self, value),
        }
    }
}
