//! Offsets as polynomials in loop counters and in values that cannot be seen through.

mod bounds;
mod polynomial;
mod residue;

pub use polynomial::{Atom, Polynomial, Product, gcd};
pub use residue::steady_quotient;

use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};
use std::cell::RefCell;

/// Larger products are left opaque.
const MAX_TERMS: usize = 32;

pub struct Affine<'k> {
    pub kernel: &'k Kernel,
    known: RefCell<FxHashMap<Value, Polynomial>>,
    greatest: RefCell<FxHashMap<Value, u64>>,
}

impl<'k> Affine<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        Self { kernel, known: RefCell::default(), greatest: RefCell::default() }
    }

    /// The offset of a load or store.
    pub fn offset(&self, access: Value) -> Polynomial {
        self.of(self.kernel[access].args[1])
    }

    /// Equal to the value in its low 32 bits, or in all bits of a narrower one.
    pub fn of(&self, value: Value) -> Polynomial {
        if let Some(known) = self.known.borrow().get(&value) {
            return known.clone();
        }
        let polynomial = self
            .derive(value)
            .filter(|sum| sum.0.len() <= MAX_TERMS)
            .unwrap_or_else(|| Polynomial::atom(Atom::Opaque(value)));
        self.known.borrow_mut().insert(value, polynomial.clone());
        polynomial
    }

    fn derive(&self, value: Value) -> Option<Polynomial> {
        let (kernel, inst) = (self.kernel, &self.kernel[value]);
        let arg = |index: usize| self.of(inst.args[index]);
        let is_full = |arg: &Value| kernel[*arg].width >= inst.width.min(32);
        let power = |count: u64| Polynomial::constant(1i32.checked_shl(count.try_into().unwrap_or(32)).unwrap_or(0));
        Some(match inst.op {
            Op::Const(ref bits) => Polynomial::constant((bits & mask(32)).to_u32()? as i32),
            Op::Pure(Add) => arg(0).plus(&arg(1), 1),
            Op::Pure(Sub) if self.signed_remainder(value).is_some() => return None,
            Op::Pure(Sub) => arg(0).plus(&arg(1), -1),
            Op::Pure(Not) => Polynomial::constant(-1).plus(&arg(0), -1),
            Op::Pure(Mul | SMul) if inst.args.iter().all(is_full) => arg(0).times(&arg(1)),
            Op::Pure(Shl) => arg(0).times(&power(kernel.constant_u64(inst.args[1])?)),
            Op::Pure(Slice(0) | ZExt | SExt) if is_full(&inst.args[0]) => arg(0),
            Op::Pure(ZExt) => self.exact(inst.args[0], false).unwrap_or(Polynomial::atom(Atom::Opaque(inst.args[0]))),
            Op::Pure(SExt) => self.exact(inst.args[0], true)?,
            Op::Pure(Or) => {
                let (base, bits) = (arg(0), kernel.constant_u64(inst.args[1])?);
                (bits < u64::from(self.alignment(&base))).then(|| base.plus(&arg(1), 1))?
            }
            Op::Carried => {
                let step = self.step(value, inst.args[1], 0)?;
                arg(0).plus(&step.times(&Polynomial::atom(Atom::Iteration(inst.scope?))), 1)
            }
            _ => return None,
        })
    }

    /// What has been added to `carried` to give `next`, if that is the same in every iteration.
    fn step(&self, carried: Value, next: Value, depth: u32) -> Option<Polynomial> {
        let inst = &self.kernel[next];
        let is_fixed = |value: Value| self.kernel[value].scope < self.kernel[carried].scope;
        let before = |value: Value| self.step(carried, value, depth + 1);
        match (&inst.op, &inst.args[..]) {
            _ if next == carried => Some(Polynomial::default()),
            _ if depth > 256 || inst.width < self.kernel[carried].width.min(32) => None,
            (Op::Pure(Add), &[moving, fixed] | &[fixed, moving]) if is_fixed(fixed) => {
                Some(before(moving)?.plus(&self.of(fixed), 1))
            }
            (Op::Pure(Sub), &[moving, fixed]) if is_fixed(fixed) => Some(before(moving)?.plus(&self.of(fixed), -1)),
            (Op::Pure(Slice(0) | ZExt | SExt), &[source]) => before(source),
            _ => None,
        }
    }

    /// The polynomial that equals a value of under 32 bits as a number, if it never wraps.
    fn exact(&self, value: Value, signed: bool) -> Option<Polynomial> {
        let (width, unused) = (self.kernel[value].width, 32 - self.kernel[value].width);
        let terms = self.of(value).0.into_iter().map(|(product, coefficient)| {
            let is_unsigned = product.is_empty() && !signed;
            (
                product,
                if is_unsigned {
                    ((coefficient as u32) << unused >> unused) as i32
                } else {
                    coefficient << unused >> unused
                },
            )
        });
        let polynomial = Polynomial::collect(terms);
        let (low, high) = self.range(&polynomial)?;
        let least = if signed { -1 << (width - 1) } else { 0 };
        (low >= least && high < least + (1 << width)).then_some(polynomial)
    }

    /// The largest power of two that always divides it.
    pub fn alignment(&self, polynomial: &Polynomial) -> u32 {
        let zeros = |atom: &Atom| match *atom {
            Atom::Opaque(value) => self
                .kernel
                .operands(value, And)
                .and_then(|[_, bits]| self.kernel.constant(bits)?.trailing_zeros())
                .unwrap_or(0) as u32,
            Atom::Iteration(_) => 0,
        };
        let term = |(product, coefficient): &(Product, i32)| {
            coefficient.trailing_zeros() + product.iter().map(zeros).sum::<u32>()
        };
        1 << polynomial.0.iter().map(term).fold(30, u32::min)
    }

    /// Whether the atom can differ between two iterations of the loop.
    pub fn varies_in(&self, atom: Atom, id: LoopId) -> bool {
        match atom {
            Atom::Iteration(inner) => self.kernel.enclosing(Some(inner)).any(|around| around == id),
            Atom::Opaque(value) => self.kernel.is_inside(value, id),
        }
    }

    /// How far an offset moves from one iteration to the next, at least most of the time: a counter may pause or wrap.
    /// This steers choices that cost speed, never correctness.
    pub fn likely_stride(&self, offset: &Polynomial, id: LoopId) -> Option<i32> {
        self.drift(offset, id, 0)
    }

    fn drift(&self, polynomial: &Polynomial, id: LoopId, depth: u32) -> Option<i32> {
        polynomial.0.iter().try_fold(0i32, |sum, (product, coefficient)| {
            let drifts: Vec<i32> =
                product.iter().map(|&atom| self.atom_drift(atom, id, depth)).collect::<Option<_>>()?;
            match drifts[..] {
                _ if drifts.iter().all(|&drift| drift == 0) => Some(sum),
                [drift] => Some(sum.wrapping_add(drift.wrapping_mul(*coefficient))),
                _ => None,
            }
        })
    }

    fn atom_drift(&self, atom: Atom, id: LoopId, depth: u32) -> Option<i32> {
        let Atom::Opaque(value) = atom else { return Some((atom == Atom::Iteration(id)).into()) };
        let inst = &self.kernel[value];
        let through = |value: Value| self.drift(&self.of(value), id, depth + 1);
        match inst.op {
            _ if !self.varies_in(atom, id) => Some(0),
            _ if depth > 6 => None,
            Op::Carried => self.counter_drift(value, inst.args[1], 0),
            Op::Pure(Add | Sub) => through(value),
            Op::Pure(Slice(0) | ZExt | SExt) => through(inst.args[0]),
            Op::Pure(URem | SRem) if !self.kernel.is_inside(inst.args[1], id) => through(inst.args[0]),
            Op::Pure(Slice(_) | UDiv | SDiv) => through(inst.args[0])
                .map(i32::signum)
                .filter(|_| through(inst.args[0]).is_some_and(|drift| drift.abs() <= 1)),
            Op::Pure(Select) => {
                [through(inst.args[1])?, through(inst.args[2])?].into_iter().max_by_key(|drift| drift.abs())
            }
            _ => None,
        }
    }

    /// The step of a counter that may also hold or restart. One that moves only when another wraps counts as still.
    fn counter_drift(&self, counter: Value, next: Value, depth: u32) -> Option<i32> {
        let (kernel, inst) = (self.kernel, &self.kernel[next]);
        let before = |value: Value| self.counter_drift(counter, value, depth + 1);
        let is_wrap = |term: &Value| {
            kernel
                .operands::<2>(*term, Eq)
                .is_some_and(|sides| sides.iter().any(|&side| side != counter && kernel[side].op == Op::Carried))
        };
        match (&inst.op, &inst.args[..]) {
            _ if next == counter || inst.scope < kernel[counter].scope => Some(0),
            _ if depth > 8 => None,
            (Op::Pure(Select), &[when, _, held]) if held == counter && kernel.conjuncts(when).iter().any(is_wrap) => {
                Some(0)
            }
            (Op::Pure(Select), &[_, a, b]) => [before(a)?, before(b)?].into_iter().max_by_key(|drift| drift.abs()),
            (Op::Pure(Add), &[a, b] | &[b, a])
                if kernel.operands::<1>(b, ZExt).is_some_and(|[bit]| kernel[bit].width == 1) =>
            {
                Some(before(a)? + 1)
            }
            (Op::Pure(Add), &[a, b]) => {
                kernel.constant(b).and_then(|_| before(a)?.checked_add(self.of(b).as_constant()?))
            }
            (Op::Pure(Slice(0) | ZExt | SExt | URem | SRem), &[a, ..]) => before(a),
            _ => None,
        }
    }
}
