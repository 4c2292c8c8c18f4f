//! Combines all terms that an iteration has for a reduction in a tree, so that its recurrence is one operator however far
//! the loop is unrolled. The states between stay for whatever else uses them, off the recurrence.

use crate::cycles::Cycles;
use crate::reduction::{Change, Extreme, Fold, Reduction, Step};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// Where other code uses the states within an iteration, one in this many comes from the tree, and the rest from the one
/// before. A longer chain would take more registers than the tree takes operators.
const CHAINED_STATES: usize = 4;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let cycles = Cycles::new(kernel);
    let mut found: Vec<_> =
        kernel.all_loops().into_iter().flat_map(|id| Reduction::find(kernel, &cycles, id)).collect();
    found.retain(|reduction| reduction.steps[&kernel[reduction.carried].args[1]].terms > 1);
    let gather = |rewriter: &mut Rewriter| {
        let mut pass = Gather { reductions: &found, states: FxHashMap::default(), trees: Vec::new() };
        for (at, reduction) in found.iter().enumerate() {
            let path = reduction.path(reduction.carried, kernel[reduction.carried].args[1]);
            let is_from_tree = |count: usize| count.is_multiple_of(CHAINED_STATES) || count == path.len();
            pass.states.extend(path.iter().zip(1..).map(|(&state, count)| (state, (at, is_from_tree(count)))));
            pass.trees.push(Tree::default());
        }
        rewriter.body(&mut pass, None);
    };
    (!found.is_empty()).then(|| kernel.rewritten(gather).simplified())
}

struct Gather<'r, 'a> {
    reductions: &'r [Reduction],
    /// For each state on the way to the next iteration: its reduction, and whether it comes from the tree.
    states: FxHashMap<Value, (usize, bool)>,
    trees: Vec<Tree<'a>>,
}

impl<'a> Pass<'a> for Gather<'_, 'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let Some(&(at, is_from_tree)) = self.states.get(&value) else { return rewriter.copy(self, value) };
        let reduction = &self.reductions[at];
        let total = self.trees[at].push(term_of(rewriter, reduction, value), reduction.fold);
        if !is_from_tree {
            return rewriter.copy(self, value);
        }
        let old = rewriter.get(reduction.carried);
        let new = match reduction.fold {
            Fold::Plain(operator) => total.join_to(old, operator),
            Fold::Extreme(extreme) => (total.is_there & replaces(extreme, old, total.value)).select(total.value, old),
        };
        rewriter.set(value, new);
    }
}

/// The terms so far, in whole subtrees of falling size. Each has its number of terms, their total, and the total of all
/// terms up to its end.
#[derive(Default)]
struct Tree<'a>(Vec<(usize, Term<'a>, Term<'a>)>);

impl<'a> Tree<'a> {
    /// Gives the new total.
    fn push(&mut self, mut subtree: Term<'a>, fold: Fold) -> Term<'a> {
        let mut count = 1;
        while let Some((_, equal, _)) = self.0.pop_if(|&mut (size, ..)| size == count) {
            (subtree, count) = (equal.then(subtree, fold), 2 * count);
        }
        let total = self.0.last().map_or(subtree, |(.., before)| before.then(subtree, fold));
        self.0.push((count, subtree, total));
        total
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

/// What the step to a state changes.
fn term_of<'a>(rewriter: &Rewriter<'a>, reduction: &Reduction, state: Value) -> Term<'a> {
    let Step { before, change, .. } = reduction.steps[&state];
    let of_arm = |arm: Value| {
        let (mut tree, path) = (Tree::default(), reduction.path(before, arm));
        path.into_iter().fold(None, |_, state| Some(tree.push(term_of(rewriter, reduction, state), reduction.fold)))
    };
    let only_if = |test: Expr<'a>, term: Term<'a>| Term { is_there: test & term.is_there, ..term };
    match change {
        Change::Term { term, is_subtracted, condition } => {
            let is_there = condition.map_or(rewriter.new.flag(true), |condition| rewriter.get(condition));
            Term { value: rewriter.get(term), is_there, is_subtracted }
        }
        Change::Choice { test, arms } => match (rewriter.get(test), arms.map(of_arm)) {
            (test, [Some(set), Some(clear)]) => Term::choose(test, [set, clear]),
            (test, [Some(set), None]) => only_if(test, set),
            (test, [None, clear]) => only_if(!test, clear.expect("the arms of a choice differ")),
        },
    }
}
