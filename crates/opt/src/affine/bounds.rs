//! How large a value can be.

use super::{Affine, Atom, Polynomial};
use sluice_ir::{Operator::*, *};

/// How many operations are looked through.
const MAX_DEPTH: u32 = 16;
/// A counter with a larger step may well be meant to wrap, as a hash does.
const MAX_COUNTER_STEP: i32 = 256;

fn all_ones(width: u32) -> u64 {
    u64::MAX >> 64u32.saturating_sub(width)
}

impl Affine<'_> {
    /// The least and the greatest value, where every atom is bounded.
    pub fn range(&self, polynomial: &Polynomial) -> Option<(i64, i64)> {
        polynomial.0.iter().try_fold((0i64, 0i64), |(low, high), &(ref product, coefficient)| {
            let (least, most) =
                product.iter().try_fold((coefficient.into(), coefficient.into()), |so_far, &atom| {
                    let ((a, b), (c, d)): ((i64, i64), _) = (so_far, self.atom_range(atom)?);
                    let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                    corners.into_iter().min().zip(corners.into_iter().max())
                })?;
            Some((low.checked_add(least)?, high.checked_add(most)?))
                .filter(|&(low, high)| low > -(1 << 31) && high < 1 << 31)
        })
    }

    fn atom_range(&self, atom: Atom) -> Option<(i64, i64)> {
        let kernel = self.kernel;
        match atom {
            Atom::Iteration(id) => Some((0, kernel.constant_u64(kernel.repeats(id)?)?.try_into().ok()?)),
            Atom::Opaque(value) => match i32::try_from(self.most(value, 0)) {
                Ok(most) => Some((0, most.into())),
                Err(_) => {
                    self.signed_remainder(value).map(|(_, divisor)| (1 - i64::from(divisor), i64::from(divisor) - 1))
                }
            },
        }
    }

    /// The dividend and the constant divisor of a signed `%`, also in the form that a power of two is given.
    pub(super) fn signed_remainder(&self, value: Value) -> Option<(Value, u32)> {
        let kernel = self.kernel;
        let by_power = || {
            let [dividend, rounded] = kernel.operands(value, Sub)?;
            let [biased, bits] = kernel.operands(rounded, And)?;
            let bias = kernel.operands::<2>(biased, Add).filter(|[base, _]| *base == dividend)?[1];
            let divisor = (kernel.constant_u64(bits)? as u32).wrapping_neg();
            let [spread] =
                kernel.operands(bias, ZExt).filter(|[spread]| divisor == 1 << kernel[*spread].width.min(31))?;
            let sign = kernel.operands(spread, SExt).map_or(spread, |[sign]| sign);
            (kernel.operands(sign, Slice(31)) == Some([dividend])).then_some((dividend, divisor))
        };
        let by_other = || {
            let [dividend, divisor] = kernel.operands(value, SRem)?;
            Some((dividend, kernel.constant_u64(divisor)? as u32))
        };
        (kernel[value].width == 32).then(|| by_other().or_else(by_power))?.filter(|&(_, divisor)| divisor as i32 > 0)
    }

    /// Whether a signed value is a sum of counters and small numbers, and so is negative only if it overflows.
    pub(super) fn counts_up(&self, value: Value) -> bool {
        let (counters, rest) = self.of(value).partition(|atom| matches!(atom, Atom::Iteration(_)));
        counters.0.iter().all(|(product, step)| product.len() == 1 && (1..=MAX_COUNTER_STEP).contains(step))
            && self.range(&rest).is_some_and(|(low, _)| low >= 0)
    }

    /// The greatest that the value is, taken as unsigned. `u64::MAX` stands for more.
    pub(super) fn most(&self, value: Value, depth: u32) -> u64 {
        if let Some(&known) = self.greatest.borrow().get(&value) {
            return known;
        }
        let limit = all_ones(self.kernel[value].width);
        if depth > MAX_DEPTH {
            return limit;
        }
        // A recurrence that comes back to the value finds this.
        self.greatest.borrow_mut().insert(value, limit);
        let most = self.derive_most(value, depth).map_or(limit, |most| most.min(limit));
        self.greatest.borrow_mut().insert(value, most);
        most
    }

    fn derive_most(&self, value: Value, depth: u32) -> Option<u64> {
        let (kernel, inst) = (self.kernel, &self.kernel[value]);
        let arg = |index: usize| Some(self.most(inst.args[index], depth + 1)).filter(|&most| most < u64::MAX);
        let positive = |index: usize| arg(index).filter(|&most| most <= all_ones(kernel[inst.args[index]].width) / 2);
        let constant = || kernel.constant_u64(inst.args[1]).filter(|&number| number > 0);
        if let Some((dividend, divisor)) = self.signed_remainder(value) {
            return self.counts_up(dividend).then(|| u64::from(divisor) - 1);
        }
        match inst.op {
            Op::Const(_) => kernel.constant_u64(value),
            Op::Pure(ZExt | LShr) => arg(0),
            Op::Pure(SExt) => positive(0),
            Op::Pure(Slice(low)) => Some(arg(0)?.checked_shr(low).unwrap_or(0)),
            Op::Pure(And) => arg(0).into_iter().chain(arg(1)).min(),
            Op::Pure(Or | Xor) => Some(all_ones(bits_for(arg(0)?.max(arg(1)?)))),
            Op::Pure(Select) => Some(arg(1)?.max(arg(2)?)),
            Op::Pure(Add) => arg(0)?.checked_add(arg(1)?),
            Op::Pure(Mul) => arg(0)?.checked_mul(arg(1)?),
            Op::Pure(Shl) => arg(0)?.checked_mul(1u64.checked_shl(constant()?.try_into().ok()?)?),
            Op::Pure(URem) => Some(constant()? - 1),
            Op::Pure(UDiv) => Some(arg(0)? / constant()?),
            Op::Pure(SDiv) => positive(1).and(Some(positive(0)? / constant()?)),
            Op::Carried => self.counter_most(value).or_else(|| self.cycle_most(value, arg(0)?)),
            _ => None,
        }
    }

    fn counter_most(&self, counter: Value) -> Option<u64> {
        let (kernel, inst) = (self.kernel, &self.kernel[counter]);
        if inst.width <= 32 {
            return self.range(&self.of(counter)).filter(|&(low, _)| low >= 0).map(|(_, high)| high as u64);
        }
        let [_, step] = kernel.operands(inst.args[1], Add).filter(|[base, _]| *base == counter)?;
        let repeats = kernel.constant_u64(kernel.repeats(inst.scope?)?)?;
        kernel.constant_u64(step)?.checked_mul(repeats)?.checked_add(kernel.constant_u64(inst.args[0])?)
    }

    /// The top of a counter that wraps round or toggles. Each constant near its update is tried.
    fn cycle_most(&self, counter: Value, initial: u64) -> Option<u64> {
        let (kernel, mut near) = (self.kernel, vec![self.kernel[counter].args[1]]);
        for at in 0..MAX_DEPTH as usize {
            let inst = near.get(at).map(|&value| &kernel[value]).filter(|inst| matches!(inst.op, Op::Pure(_)));
            near.extend(inst.into_iter().flat_map(|inst| &inst.args));
        }
        let guesses =
            near.iter().filter_map(|&value| kernel.constant_u64(value)).flat_map(|top| [top.saturating_sub(1), top]);
        let holds = |&top: &u64| initial <= top && top < 1 << 30 && self.keeps_within(counter, near[0], top, 0);
        guesses.chain([1]).filter(holds).min()
    }

    /// Whether `next` is at most `top` whenever `counter` is.
    fn keeps_within(&self, counter: Value, next: Value, top: u64, depth: u32) -> bool {
        let (kernel, inst) = (self.kernel, &self.kernel[next]);
        let is = |value: Value, number: u64| kernel.constant_u64(value) == Some(number);
        let is_successor =
            |value: Value| kernel.operands(value, Add).is_some_and(|[base, step]| base == counter && is(step, 1));
        let within = |value: Value| depth < 4 && self.keeps_within(counter, value, top, depth + 1);
        let is_top = |test: Value| {
            kernel
                .operands(test, Eq)
                .is_some_and(|[a, b]| a == counter && is(b, top) || is_successor(a) && is(b, top + 1))
        };
        match (&inst.op, &inst.args[..]) {
            _ if next == counter => true,
            (Op::Pure(Select), &[test, a, b]) => within(a) && (is_top(test) && is_successor(b) || within(b)),
            (Op::Pure(Sub), &[from, subtracted]) => is(from, top) && subtracted == counter,
            (Op::Pure(Xor), &[flipped, bits]) => flipped == counter && is(bits, 1) && top == 1,
            _ => match self.signed_remainder(next) {
                Some((dividend, divisor)) => is_successor(dividend) && u64::from(divisor) <= top + 1,
                None => self.most(next, MAX_DEPTH / 2) <= top,
            },
        }
    }
}
