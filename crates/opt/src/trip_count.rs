//! Finds the loops whose number of iterations is known before they start. Hardware runs those without a gap.

use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let is_countable = |id: LoopId| kernel.repeats(id).is_none() && Test::of(kernel, id).is_some();
    kernel
        .all_loops()
        .into_iter()
        .any(is_countable)
        .then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Count, None)))
}

struct Count;

impl<'a> Pass<'a> for Count {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let kernel = rewriter.old;
        if let Op::Loop(id) = kernel[value].op
            && kernel.repeats(id).is_none()
            && let Some(test) = Test::of(kernel, id)
        {
            let repeats = test.repeats(rewriter, id);
            rewriter.open_loop(id);
            rewriter.body(self, Some(id));
            rewriter.close_loop_with(value, rewriter.get(kernel[value].args[1]), Some(repeats));
        } else {
            rewriter.copy(self, value);
        }
    }
}

/// A loop that goes on while a counter compares with a bound.
struct Test {
    counter: Value,
    step: i64,
    /// What is added to the counter before the comparison.
    lead: i64,
    /// Whether the counter is sign-extended, if the comparison is wider.
    extends_sign: bool,
    bound: Value,
    /// `Eq` stands for "differs".
    comparison: Operator,
    includes_bound: bool,
}

/// `value` as a base plus a constant.
fn split_constant(kernel: &Kernel, value: Value) -> (Value, i64) {
    let sum = kernel.operands(value, Add).and_then(|[base, addend]| {
        Some((base, i64::try_from(to_signed(kernel.constant(addend)?, kernel[addend].width)).ok()?))
    });
    sum.unwrap_or((value, 0))
}

impl Test {
    fn of(kernel: &Kernel, id: LoopId) -> Option<Self> {
        let again = kernel[kernel.loop_inst(id)].args[1];
        let (test, negated) = kernel.operands(again, Not).map_or((again, false), |[inner]| (inner, true));
        let (comparison, [left, right]) = match kernel[test].op {
            Op::Pure(comparison @ (ULt | SLt)) => (comparison, kernel.operands(test, comparison)?),
            Op::Pure(Eq) if negated => (Eq, kernel.operands(test, Eq)?),
            // `x >= 0` has been simplified to a test of the sign.
            Op::Pure(Slice(bit)) if negated && bit + 1 == kernel[kernel[test].args[0]].width => {
                (SLt, [kernel[test].args[0]; 2])
            }
            _ => return None,
        };
        let counts_on_left = kernel.is_inside(left, id);
        let (moving, bound) = if counts_on_left { (left, right) } else { (right, left) };
        let extension = [SExt, ZExt].into_iter().find_map(|kind| Some((kind, kernel.operands::<1>(moving, kind)?[0])));
        let (counter, lead) = split_constant(kernel, extension.map_or(moving, |(_, source)| source));
        if kernel[counter].op != Op::Carried
            || kernel[counter].scope != Some(id)
            || bound != moving && kernel.is_inside(bound, id)
        {
            return None;
        }
        let (base, step) = split_constant(kernel, kernel[counter].args[1]);
        let extends_sign = extension.is_some_and(|(kind, _)| kind == SExt);
        let test =
            Self { counter, step, lead, extends_sign, bound, comparison, includes_bound: negated && comparison != Eq };
        let width = kernel[counter].width;
        // A counter that steps by a power of two and wraps never ends its loop; a signed `int` may not overflow.
        let cannot_wrap = step.unsigned_abs().is_power_of_two() && (extension.is_none() || width >= 32)
            || comparison == SLt && width >= 32;
        let stays_in_range = || {
            let (limit, is_signed) = (kernel.constant_u64(bound)?, comparison == SLt);
            Some(
                step > 0
                    && extension.is_none()
                    && u128::from(limit) + (step as u128) < 1 << (width - u32::from(is_signed)),
            )
        };
        let approaches = comparison == Eq || (step > 0) == (counts_on_left != negated);
        let is_exact = if comparison == Eq {
            step.unsigned_abs().is_power_of_two() && extension.is_none()
        } else {
            cannot_wrap || stays_in_range() == Some(true)
        };
        (base == counter && step != 0 && width <= 64 && approaches && is_exact).then_some(test)
    }

    fn repeats<'a>(&self, rewriter: &Rewriter<'a>, id: LoopId) -> Expr<'a> {
        let kernel = rewriter.old;
        let initial = rewriter.get(kernel[self.counter].args[0]);
        let bound = if kernel.is_inside(self.bound, id) { initial.like(0) } else { rewriter.get(self.bound) };
        let compared = |lead: i64| initial.plus(lead).extend(bound.width(), self.extends_sign);
        let ordered = |moving: Expr<'a>| if self.step > 0 { (moving, bound) } else { (bound, moving) };
        let passes = |moving: Expr<'a>| match ordered(moving) {
            (low, high) if self.includes_bound => !high.compare(self.comparison, low),
            (low, high) => low.compare(self.comparison, high),
        };
        let steps = |moving: Expr<'a>, slack: i64| {
            let (low, high) = ordered(moving);
            (high - low).plus(slack).binary(UDiv, bound.like(self.step.unsigned_abs()))
        };
        if self.comparison == Eq {
            return steps(compared(self.lead), 0);
        }
        let slack = i64::from(self.includes_bound) - 1;
        // A rotated `for` loop is entered only if the test passed one step earlier.
        let (before, first) = (compared(self.lead - self.step), compared(self.lead));
        let guards =
            kernel.enclosing(Some(id)).flat_map(|around| kernel.conjuncts(kernel[kernel.loop_inst(around)].args[0]));
        let entry_test = passes(before);
        if guards.map(|guard| rewriter.get(guard)).any(|guard| guard == entry_test) {
            return steps(before, slack);
        }
        steps(first, slack).plus(1).when(passes(first))
    }
}
