//! Finds the variables that a loop only adds to, masks, or keeps the largest or least in. Their terms can be combined
//! in any grouping, with the same bits as a result.

use crate::cycles::Cycles;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// Arms may share terms, as the ways out of an unrolled loop do. This bounds how often each is gone through.
const MAX_OVERLAP: usize = 32;

/// How a term joins the variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Plain(Operator),
    Extreme(Extreme),
}

/// A choice of the second of two values, if it beats the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extreme {
    pub comparison: Operator,
    pub is_greatest: bool,
    /// Any value beats a NaN, as in `fmax`.
    pub replaces_nan: bool,
    /// The term is the first and the variable the second. Only floats can tell.
    pub is_reversed: bool,
}

#[derive(Clone, Copy)]
pub enum Change {
    Term {
        term: Value,
        is_subtracted: bool,
        condition: Option<Value>,
    },
    /// One of two later states of the variable.
    Choice {
        test: Value,
        arms: [Value; 2],
    },
}

/// A state of the variable within an iteration.
#[derive(Clone, Copy)]
pub struct Step {
    pub before: Value,
    pub change: Change,
    /// How many terms lie between it and the start of the iteration, counting those of both arms. Each step adds some.
    pub terms: usize,
}

pub struct Reduction {
    pub carried: Value,
    pub fold: Fold,
    pub steps: FxHashMap<Value, Step>,
}

impl Reduction {
    /// Those of a loop.
    pub fn find(kernel: &Kernel, cycles: &Cycles, id: LoopId) -> Vec<Self> {
        let variables = kernel.loops[id].body.iter().filter(|&&value| kernel[value].op == Op::Carried);
        let find = |&carried: &Value| {
            let mut finder = Finder { kernel, cycles, carried, steps: FxHashMap::default() };
            let mut common = None;
            for &value in cycles.members(carried) {
                let Some((fold, before, change)) = finder.step(value) else { continue };
                let terms = match change {
                    Change::Term { .. } => finder.terms(before) + 1,
                    Change::Choice { arms: [a, b], .. } => finder.terms(a) + finder.terms(b) - finder.terms(before),
                };
                let is_small = terms <= MAX_OVERLAP * cycles.members(carried).len();
                if is_small && fold.is_none_or(|fold| *common.get_or_insert(fold) == fold) {
                    finder.steps.insert(value, Step { before, change, terms });
                }
            }
            let fold = common.filter(|_| finder.steps.contains_key(&kernel[carried].args[1]))?;
            Some(Self { carried, fold, steps: finder.steps })
        };
        // A cycle through several variables is not one, and would be searched for each.
        let is_first = |&&carried: &&Value| cycles.members(carried).first() == Some(&carried);
        variables.filter(is_first).filter_map(find).collect()
    }

    /// The states after one, up to a later one.
    pub fn path(&self, from: Value, to: Value) -> Vec<Value> {
        let back = std::iter::successors(Some(to), |state| Some(self.steps.get(state)?.before));
        let mut path: Vec<_> = back.take_while(|&state| state != from).collect();
        path.reverse();
        path
    }

    /// Whether it moves by the same amount in every iteration.
    pub fn is_counter(&self, kernel: &Kernel) -> bool {
        let is_inside = |value: Value| kernel[value].scope == kernel[self.carried].scope;
        self.steps.values().all(|step| matches!(step.change, Change::Term { term, .. } if !is_inside(term)))
    }
}

struct Finder<'k> {
    kernel: &'k Kernel,
    cycles: &'k Cycles,
    carried: Value,
    steps: FxHashMap<Value, Step>,
}

impl Finder<'_> {
    fn is_state(&self, value: Value) -> bool {
        value == self.carried || self.steps.contains_key(&value)
    }

    fn is_outside(&self, value: Value) -> bool {
        !self.cycles.join(value, self.carried)
    }

    fn terms(&self, state: Value) -> usize {
        self.steps.get(&state).map_or(0, |step| step.terms)
    }

    /// The fold, unless any will do, the state before, and the change.
    fn step(&self, value: Value) -> Option<(Option<Fold>, Value, Change)> {
        let kernel = self.kernel;
        match (&kernel[value].op, &kernel[value].args[..]) {
            (&Op::Pure(operator @ (Add | Sub | Mul | And | Or | Xor)), &[a, b]) => {
                let ([before, term], is_subtracted) = (if self.is_state(a) { [a, b] } else { [b, a] }, operator == Sub);
                let fits = self.is_state(before) && self.is_outside(term) && (before == a || !is_subtracted);
                let is_whole = [a, b].iter().all(|&operand| kernel[operand].width == kernel[value].width);
                let fold = Fold::Plain(if is_subtracted { Add } else { operator });
                (fits && is_whole).then_some((
                    Some(fold),
                    before,
                    Change::Term { term, is_subtracted, condition: None },
                ))
            }
            (Op::Pure(Select), &[test, a, b]) if self.is_outside(test) => (self.is_state(a) && self.is_state(b))
                .then(|| (None, self.last_shared(a, b), Change::Choice { test, arms: [a, b] })),
            (Op::Pure(Select), &[test, second, first]) => self.extreme(test, second, first),
            _ => None,
        }
    }

    fn last_shared(&self, mut a: Value, mut b: Value) -> Value {
        while a != b {
            let later = if self.terms(a) > self.terms(b) { &mut a } else { &mut b };
            *later = self.steps[later].before;
        }
        a
    }

    fn extreme(&self, test: Value, second: Value, first: Value) -> Option<(Option<Fold>, Value, Change)> {
        let (kernel, is_reversed) = (self.kernel, self.is_state(second));
        let [before, term] = if is_reversed { [second, first] } else { [first, second] };
        // The rest of a test that has this part.
        let split = |test: Value, operator: Operator, is_part: &dyn Fn(Value) -> bool| {
            let orders = kernel.operands(test, operator).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
            orders.into_iter().find(|&(part, _)| is_part(part)).map_or((None, test), |(part, rest)| (Some(part), rest))
        };
        let (condition, test) = split(test, And, &|part| !is_reversed && self.is_outside(part));
        let (nan_test, test) = split(test, Or, &|part| tests_for_nan(kernel, part, first));
        let (&Op::Pure(comparison @ (ULt | SLt | FLt)), compared) = (&kernel[test].op, &kernel[test].args[..]) else {
            return None;
        };
        let (is_greatest, replaces_nan) = (compared == [first, second], nan_test.is_some());
        let extreme = match comparison {
            // A NaN term would make the result forget the variable.
            FLt if is_reversed && !replaces_nan => return None,
            FLt => Extreme { comparison, is_greatest, replaces_nan, is_reversed },
            _ if replaces_nan => return None,
            _ => Extreme { comparison, is_greatest, replaces_nan, is_reversed: false },
        };
        let fits = self.is_state(before) && self.is_outside(term) && (is_greatest || compared == [second, first]);
        fits.then_some((Some(Fold::Extreme(extreme)), before, Change::Term { term, is_subtracted: false, condition }))
    }
}

/// Whether `test` is what [`Expr::is_nan`] makes of `float`.
fn tests_for_nan(kernel: &Kernel, test: Value, float: Value) -> bool {
    let field_is = |test: Value, low: u32, bits: u32, wanted: u64| {
        kernel.operands(test, Eq).is_some_and(|[field, constant]| {
            kernel.operands(field, Slice(low)) == Some([float])
                && kernel[field].width == bits
                && kernel.constant_u64(constant) == Some(wanted)
        })
    };
    let holds = |[special, payload]: [Value; 2]| {
        let FloatFormat { exponent, fraction } = FloatFormat::of_width(kernel[float].width);
        field_is(special, fraction, exponent, (1 << exponent) - 1)
            && kernel.operands(payload, Not).is_some_and(|[is_empty]| field_is(is_empty, 0, fraction, 0))
    };
    matches!(kernel[float].width, 16 | 32 | 64)
        && kernel.operands(test, And).is_some_and(|[a, b]| holds([a, b]) || holds([b, a]))
}
