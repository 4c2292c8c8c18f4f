//! Combines all terms that an iteration has for a reduction in a tree, so that its recurrence is one operator however far
//! the loop is unrolled. Whatever else uses the states between keeps them, off the recurrence.

use crate::cycles::Cycles;
use crate::reduction::{Change, Extreme, Fold, Reduction};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let cycles = Cycles::new(kernel);
    let found = kernel.all_loops().into_iter().flat_map(|id| Reduction::find(kernel, &cycles, id));
    let by_next = found.map(|reduction| (kernel[reduction.carried].args[1], reduction));
    let long: FxHashMap<_, _> = by_next.filter(|(next, reduction)| reduction.steps[next].terms > 1).collect();
    (!long.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Gather(long), None)).simplified())
}

struct Gather(FxHashMap<Value, Reduction>);

impl<'a> Pass<'a> for Gather {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let Some(reduction) = self.0.get(&value) else { return rewriter.copy(self, value) };
        let old = rewriter.get(reduction.carried);
        let term = between(rewriter, reduction, reduction.carried, value);
        let new = match reduction.fold {
            Fold::Plain(operator) => term.join_to(old, operator),
            Fold::Extreme(extreme) => (term.is_there & replaces(extreme, old, term.value)).select(term.value, old),
        };
        rewriter.set(value, new);
    }
}

#[derive(Clone, Copy)]
struct Term<'a> {
    value: Expr<'a>,
    is_there: Expr<'a>,
    is_subtracted: bool,
}

impl<'a> Term<'a> {
    /// Its value, or one that changes nothing.
    fn or_neutral(self, operator: Operator) -> Expr<'a> {
        let neutral = if operator == And { self.value.ones() } else { self.value.like((operator == Mul).into()) };
        self.is_there.select(self.value, neutral)
    }

    fn join_to(self, other: Expr<'a>, operator: Operator) -> Expr<'a> {
        other.binary(if self.is_subtracted { Sub } else { operator }, self.or_neutral(operator))
    }

    fn then(self, later: Self, fold: Fold) -> Self {
        match fold {
            Fold::Plain(operator) => {
                let relative = Self { is_subtracted: later.is_subtracted != self.is_subtracted, ..later };
                let value = relative.join_to(self.or_neutral(operator), operator);
                Self { value, is_there: value.number(1u8, 1), ..self }
            }
            Fold::Extreme(extreme) => {
                // A NaN that the variable would pass over must not hide the terms after it.
                let among_terms = Extreme { replaces_nan: extreme.comparison == FLt, ..extreme };
                let wins = !self.is_there | later.is_there & replaces(among_terms, self.value, later.value);
                Self { value: wins.select(later.value, self.value), is_there: self.is_there | later.is_there, ..self }
            }
        }
    }

    fn choose(test: Expr<'a>, [set, clear]: [Self; 2]) -> Self {
        let is_subtracted = set.is_subtracted && clear.is_subtracted;
        let signed = |term: Self| if term.is_subtracted == is_subtracted { term.value } else { -term.value };
        let value = test.select(signed(set), signed(clear));
        Self { value, is_there: test.select(set.is_there, clear.is_there), is_subtracted }
    }
}

/// Whether a later value takes the place of an earlier one.
fn replaces<'a>(extreme: Extreme, earlier: Expr<'a>, later: Expr<'a>) -> Expr<'a> {
    let [first, second] = if extreme.is_reversed { [later, earlier] } else { [earlier, later] };
    let [low, high] = if extreme.is_greatest { [first, second] } else { [second, first] };
    let beats = low.compare(extreme.comparison, high);
    let takes_second = if extreme.replaces_nan { beats | first.is_nan() } else { beats };
    if extreme.is_reversed { !takes_second } else { takes_second }
}

/// All that changes the variable from one state to a later one.
fn between<'a>(rewriter: &Rewriter<'a>, reduction: &Reduction, from: Value, mut to: Value) -> Term<'a> {
    let mut terms = Vec::new();
    while to != from {
        let step = reduction.steps[&to];
        let of_arm = |arm: Value| between(rewriter, reduction, step.before, arm);
        let only_if = |test: Expr<'a>, term: Term<'a>| Term { is_there: test & term.is_there, ..term };
        terms.push(match step.change {
            Change::Term { term, is_subtracted, condition } => {
                let is_there = condition.map_or(rewriter.new.flag(true), |condition| rewriter.get(condition));
                Term { value: rewriter.get(term), is_there, is_subtracted }
            }
            Change::Choice { test, arms: [set, clear] } => match rewriter.get(test) {
                test if clear == step.before => only_if(test, of_arm(set)),
                test if set == step.before => only_if(!test, of_arm(clear)),
                test => Term::choose(test, [set, clear].map(of_arm)),
            },
        });
        to = step.before;
    }
    terms.reverse();
    tree(&terms, reduction.fold)
}

/// It splits at a power of two, so that lists with a common start share their branches.
fn tree<'a>(terms: &[Term<'a>], fold: Fold) -> Term<'a> {
    match terms.split_at(terms.len().next_power_of_two() / 2) {
        ([], [only]) => *only,
        (earlier, later) => tree(earlier, fold).then(tree(later, fold), fold),
    }
}
