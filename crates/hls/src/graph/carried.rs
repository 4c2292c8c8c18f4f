//! Values that go from one iteration to the next.
//!
//! A variable that an inner loop takes over from the loop around it stays in the inner loop's register from run to run,
//! so the outer loop never waits for it. One that only passes through a chain of others, as rotating partial sums do,
//! can be kept in a small ring instead, which gives its recurrence as many iterations as the chain is long.

use super::build::GraphBuilder;
use super::*;

/// A longer chain is a line buffer rather than a way to hide latency.
const MAX_CHAIN: usize = 128;
/// So is a longer one that does not feed itself.
const MAX_OPEN_CHAIN: usize = 32;

/// The variable of the enclosing loop that `carried` starts from and alone gives its next value.
pub fn continued_from(kernel: &Kernel, carried: Value) -> Option<Value> {
    let (id, outer) = (kernel[carried].scope?, kernel[carried].args[0]);
    if kernel[outer].op != Op::Carried || kernel[outer].scope != kernel.loops[id].parent {
        return None;
    }
    let (next, entered) = (kernel[outer].args[1], kernel[kernel.loop_inst(id)].args[0]);
    let result = match kernel.operands(next, Operator::Select) {
        Some([when, result, otherwise]) if when == entered && otherwise == outer => result,
        Some([when, otherwise, result])
            if kernel.operands(entered, Operator::Not) == Some([when]) && otherwise == outer =>
        {
            result
        }
        _ if kernel.constant(entered).is_some() => next,
        _ => return None,
    };
    is_result_of(kernel, result, kernel[carried].args[1]).then_some(outer)
}

/// Whether `result` is what `inner` is in its loop's last iteration. Narrowing may have put an extension round both.
fn is_result_of(kernel: &Kernel, result: Value, inner: Value) -> bool {
    let (outside, inside) = (&kernel[result], &kernel[inner]);
    match outside.op {
        Op::Result(_) => outside.args[0] == inner,
        Op::Pure(Operator::ZExt | Operator::SExt) => {
            outside.op == inside.op && is_result_of(kernel, outside.args[0], inside.args[0])
        }
        _ => false,
    }
}

/// `carried` and the variables that its value passes through first, the nearest first.
pub fn chain_behind(kernel: &Kernel, carried: Value) -> Vec<Value> {
    let behind = |&value: &Value| {
        Some(kernel[value].args[1])
            .filter(|&next| kernel[next].op == Op::Carried && kernel[next].scope == kernel[carried].scope)
    };
    let chain: Vec<_> = std::iter::successors(Some(carried), behind).take(MAX_CHAIN + 1).collect();
    let feeds_itself = || is_computed_from(kernel, kernel[chain[chain.len() - 1]].args[1], carried);
    if chain.len() <= MAX_OPEN_CHAIN || chain.len() <= MAX_CHAIN && feeds_itself() { chain } else { Vec::new() }
}

/// Whether a value needs a variable in the same iteration.
fn is_computed_from(kernel: &Kernel, value: Value, carried: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], rustc_hash::FxHashSet::default());
    while let Some(value) = pending.pop() {
        let inst = &kernel[value];
        if inst.scope == kernel[carried].scope && seen.insert(value) && inst.op != Op::Carried {
            pending.extend(&inst.args);
        }
    }
    seen.contains(&carried)
}

/// A variable between the start of its loop's body and the end.
pub(super) struct Variable<'g> {
    value: Value,
    state: Expr<'g>,
    current: Expr<'g>,
    /// Where it is also kept in a ring: that `State`, and the slot that each iteration writes.
    ring: Option<(Expr<'g>, Expr<'g>)>,
}

impl GraphBuilder<'_> {
    /// The outer variable that this one keeps between runs, if it does.
    pub(super) fn keeps(&self, carried: Value) -> Option<Value> {
        let kernel = &self.facts.kernel;
        let (outer, own) = (continued_from(kernel, carried)?, self.strategies[kernel[carried].scope?]);
        (!own.restarts && !own.is_ring && !own.spreads && !self.strategies[kernel[outer].scope?].is_ring)
            .then_some(outer)
    }

    /// Whether the variable takes its initial value in this iteration.
    fn restart(&self, carried: Value) -> Expr<'_> {
        let scope = self.facts.kernel[carried].scope;
        let first = scope.map_or(self.flag(true), |id| self.first(id));
        self.within(scope, || {
            self.keeps(carried).map_or(first, |outer| first & self.reach(self.restart(outer).value, true))
        })
    }

    pub(super) fn begin_variable(&self, value: Value, is_read: bool) -> Variable<'_> {
        let (kernel, inst) = (&self.facts.kernel, &self.facts.kernel[value]);
        let origin = std::iter::successors(Some(value), |&inner| self.keeps(inner)).last().unwrap_or(value);
        let initial = self.at_home(kernel[origin].args[0]);
        let reset = initial.as_constant().filter(|_| kernel[origin].scope.is_some_and(|id| self.facts.runs_once(id)));
        let state = self.add(Kind::State(reset.clone()), &[], inst.width);
        let current =
            if reset.is_some() { state } else { self.restart(value).select(self.reach(initial.value, false), state) };
        if origin != value {
            self.graph.borrow_mut().lasting.push(state.value);
        }
        let chain = Some(value)
            .filter(|_| is_read && inst.scope.is_some_and(|id| self.strategies[id].spreads))
            .map(|value| chain_behind(kernel, value));
        let ring = chain.filter(|chain| chain.len() > 1).map(|chain| self.recall(&chain));
        let seen = ring.map_or(current, |(seen, ..)| seen);
        [state, current, seen]
            .into_iter()
            .chain(ring.map(|(_, state, _)| state))
            .for_each(|node| self.name(node, inst.name.as_ref()));
        self.define(value, seen);
        self.shifted.borrow_mut().insert(value, current.value);
        Variable { value, state, current, ring: ring.map(|(_, state, slot)| (state, slot)) }
    }

    /// What entered the chain as many iterations ago as it is long, or else one of its initial values. Also gives the
    /// ring's `State` and this iteration's slot.
    fn recall(&self, chain: &[Value]) -> (Expr<'_>, Expr<'_>, Expr<'_>) {
        let (kernel, length) = (&self.facts.kernel, chain.len() as u32);
        let id = kernel[chain[0]].scope.expect("a carried value is in a loop");
        let slot = self.add(Kind::State(Some(BigUint::ZERO)), &[], bits_for(u64::from(length) - 1));
        self.update(slot, slot.plus(1));
        let state = self.add(Kind::State(None), &[slot.plus(-i64::from(length))], kernel[chain[0]].width);
        // One bit for each iteration of the run so far.
        let (history, age) = self.carried(self.constant(0u8, length), id, self.facts.runs_once(id));
        self.update(history, Expr::concat(&[self.flag(true), age]).resize(length));
        {
            let graph = &mut *self.graph.borrow_mut();
            graph.lasting.extend([slot.value, state.value]);
            graph.distance_of.insert(state.value, length);
        }
        let initial = |&carried: &Value| self.value(kernel[carried].args[0]);
        let early = chain[1..]
            .iter()
            .zip(0..)
            .fold(initial(&chain[0]), |younger, (carried, bit)| age.bit(bit).select(initial(carried), younger));
        (age.sign().select(state, early), state, slot)
    }

    /// A value as the end of the body sees it, where a chain of variables is a plain shift register.
    pub(super) fn final_value(&self, value: Value) -> Expr<'_> {
        let shifted = self.shifted.borrow().get(&value).copied();
        shifted.map_or_else(|| self.value(value), |node| self.reach(node, true))
    }

    pub(super) fn end_variable(&self, Variable { value, state, current, ring }: Variable, active: Expr) {
        let kernel = &self.facts.kernel;
        let mut next = self.final_value(kernel[value].args[1]);
        if let Some(outer) = self.keeps(value) {
            next = self.reach(active.value, true).select(next, self.expr(current.value));
            self.kept.borrow_mut().insert(
                kernel[outer].args[1],
                (kernel[value].scope.expect("a carried value is in a loop"), next.value),
            );
        }
        self.update(state, next);
        if let (Some((state, slot)), Some(&end)) = (ring, chain_behind(kernel, value).last()) {
            let update = self.update(state, self.value(kernel[end].args[1]));
            self.graph.borrow_mut().nodes[update].args.push(slot.value);
        }
    }
}
