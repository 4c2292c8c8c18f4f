//! Builds the bank and the row of an access. Where it can, it divides the offset's polynomial, so that no divider is
//! needed and dependence analysis still sees the row's pattern.

use super::scheme::{Scheme, Usage};
use crate::affine::{Affine, Atom, Polynomial};
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// A signed number, as a polynomial plus what had to be computed.
#[derive(Clone)]
struct Sum<'a> {
    known: Polynomial,
    computed: Option<Expr<'a>>,
}

impl From<Polynomial> for Sum<'_> {
    fn from(known: Polynomial) -> Self {
        Self { known, computed: None }
    }
}

pub struct Addresses<'r, 'a> {
    pub rewriter: &'r Rewriter<'a>,
    pub counters: &'r FxHashMap<LoopId, Expr<'a>>,
}

impl<'a> Addresses<'_, 'a> {
    /// Each digit of the bank, and the offset there. The digits are right also for an index a little outside the array.
    pub fn of(&self, usage: &Usage, scheme: &Scheme, member: usize) -> (Vec<Expr<'a>>, Expr<'a>) {
        let ((value, family, constant), affine) = (usage.accesses[member], usage.affine);
        let (mut rest, mut region) = (Sum::from(affine.offset(value)), usage.memory.bytes);
        let (mut digits, mut row) = (Vec::new(), self.number(0));
        for (digit, rows) in scheme.repeats(usage.memory.bytes) {
            let (run, within) = match usage.pinned_row(family, constant, digit.stride).filter(|_| digits.is_empty()) {
                Some(run) => {
                    let run = Polynomial::constant(run as i32);
                    (run.clone().into(), rest.known.plus(&run, -(digit.stride as i32)).into())
                }
                None => self.div_rem(affine, &rest, digit.stride, region),
            };
            let (lap, bank) = self.div_rem(affine, &run, digit.count, region.div_ceil(digit.stride));
            digits.push(self.build(&bank).resize(bits_for(u64::from(digit.count) - 1)));
            (row, rest, region) = (row * self.number(rows.into()) + self.build(&lap), within, digit.stride);
        }
        (digits, row * self.number(region.into()) + self.build(&rest))
    }

    fn number(&self, number: i64) -> Expr<'a> {
        self.rewriter.new.constant(number as u32, OFFSET_BITS)
    }

    fn build(&self, sum: &Sum<'a>) -> Expr<'a> {
        let atom = |atom: &Atom| match *atom {
            Atom::Iteration(id) => self.counters[&id],
            Atom::Opaque(value) => self.rewriter.get(value).resize(OFFSET_BITS),
        };
        let terms = sum.known.without_constant().0.into_iter();
        let mut terms: Vec<_> = terms
            .map(|(product, factor)| product.iter().map(atom).fold(self.number(factor.into()), |a, b| a * b))
            .collect();
        terms.extend(sum.computed);
        // What varies least is added first, outside the inner loops.
        terms.sort_by_key(|term| self.rewriter.new.kernel()[term.value].scope);
        terms.into_iter().fold(self.number(0), |sum, term| sum + term) + self.number(sum.known.constant_term().into())
    }

    /// For a sum that is about 0 to `limit`. Sums that are constants apart share one divider.
    fn div_rem(&self, affine: &Affine, sum: &Sum<'a>, divisor: u32, limit: u32) -> (Sum<'a>, Sum<'a>) {
        if let Some((quotient, remainder)) = affine.div_rem(&sum.known, divisor).filter(|_| sum.computed.is_none()) {
            return (quotient.into(), remainder.into());
        }
        let (by, (high, low)) = (i64::from(divisor), sum.known.divide(divisor));
        let (constant, variable) = (i64::from(low.constant_term()), low.without_constant());
        let result = |high: &Polynomial, whole: i64, quotient, remainder| {
            let known = high.plus(&Polynomial::constant(whole as i32), 1);
            (Sum { known, computed: Some(quotient) }, Sum { known: Polynomial::default(), computed: Some(remainder) })
        };
        if divisor.is_power_of_two() {
            let part = self.build(&Sum { known: variable, ..*sum }).plus(constant.rem_euclid(by));
            return result(
                &high,
                constant.div_euclid(by),
                part.shift_down_signed(divisor.ilog2()),
                part & self.number(by - 1),
            );
        }
        let (high, variable, (least, most)) = match affine.range(&variable).filter(|_| sum.computed.is_none()) {
            Some(range) => (high, variable, range),
            None => {
                let (limit, anchor) = (i64::from(limit), constant / i64::from(limit) * i64::from(limit));
                (Polynomial::default(), sum.known.without_constant(), (-2 * limit - anchor, 3 * limit - anchor))
            }
        };
        let lift = -least.div_euclid(by);
        let width = bits_for((most + lift * by).max(by) as u64).min(OFFSET_BITS);
        let dividend = self.build(&Sum { known: variable, ..*sum }).plus(lift * by).resize(width);
        let quotient = dividend.binary(Operator::UDiv, dividend.like(by as u64));
        let remainder =
            (dividend - quotient * dividend.like(by as u64)).resize(bits_for(by as u64 - 1)).resize(OFFSET_BITS);
        let (quotient, step) = (quotient.resize(OFFSET_BITS), constant.rem_euclid(by));
        let carries = if step == 0 { dividend.number(0u8, 1) } else { !remainder.below(self.number(by - step)) };
        let remainder = carries.select(remainder.plus(step - by), remainder.plus(step));
        result(&high, constant.div_euclid(by) - lift, quotient + carries.resize(OFFSET_BITS), remainder)
    }
}
