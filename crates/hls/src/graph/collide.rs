//! A check at run time for updates of RAM that take several cycles: an iteration waits only if it really reads a word
//! that a recent one is still to write.
//!
//! An earlier island compares each read's index with those of the latest writes, and sends on how many iterations may
//! be under way ahead of it.

use super::build::GraphBuilder;
use super::*;

/// How many iterations back the comparison reaches.
pub const WINDOW: u32 = 15;

/// Whether the offsets of all of a body's accesses to a memory can be had before any of its updates begins.
pub fn is_predictable(kernel: &Kernel, accesses: &[Value], scope: Scope) -> bool {
    let is_written = |memory: MemoryId| {
        kernel
            .body_of(scope)
            .iter()
            .any(|&value| matches!(kernel[value].op, Op::Store(access) if access.memory == memory))
    };
    let mut pending: Vec<Value> = accesses
        .iter()
        .filter(|&&access| kernel[access].scope == scope)
        .map(|&access| kernel[access].args[1])
        .collect();
    let mut seen = std::collections::BTreeSet::new();
    while let Some(value) = pending.pop() {
        match kernel[value].op {
            _ if kernel[value].scope != scope || !seen.insert(value) => {}
            Op::Load(access) if is_written(access.memory) => return false,
            Op::Result(_) => return false,
            _ => pending.extend(&kernel[value].args),
        }
    }
    true
}

impl GraphBuilder<'_> {
    /// The stores of a load's own body that it is checked against.
    pub(super) fn checked_stores(&self, load: Value) -> Vec<Value> {
        let kernel = &self.facts.kernel;
        let is_checked = kernel[load].scope.is_some_and(|id| self.strategies[id].checks) && self.facts.is_on_chip(load);
        if is_checked && is_predictable(kernel, &self.facts.accesses[self.facts.memory_of(load)], kernel[load].scope) {
            self.stores_feeding(load)
        } else {
            Vec::new()
        }
    }

    pub(super) fn check_collisions(&self, load: Value, index: Expr, read: Expr) {
        let (stores, index) = (self.checked_stores(load), self.expr(index.value));
        if stores.is_empty() {
            return;
        }
        let mut ahead = self.constant(WINDOW, bits_for(WINDOW.into()));
        for age in (0..WINDOW as usize).rev() {
            let matches = |&store: &Value| {
                let states = || (0..WINDOW).map(|_| self.add(Kind::State(None), &[], index.width()).value).collect();
                self.expr(self.recent_indices.borrow_mut().entry(store).or_insert_with(states)[age]).equals(index)
            };
            ahead = Expr::reduce(Operator::Or, &stores.iter().map(matches).collect::<Vec<_>>())
                .select(ahead.like(age as u64), ahead);
        }
        let allowance = self.add(Kind::Allowance, &[ahead], ahead.width()).value;
        let graph = &mut *self.graph.borrow_mut();
        graph.ranks.push((allowance, read.value, 1));
        graph.allowances.push((allowance, read.value));
    }

    /// Shifts the index of each checked store of the loop into its history.
    pub(super) fn remember_indices(&self, id: LoopId) {
        for &store in &self.facts.kernel.loops[id].body {
            let Some(history) = self.recent_indices.borrow().get(&store).cloned() else { continue };
            let newer =
                [self.store_operands(store)[1]].into_iter().chain(history.iter().map(|&state| self.expr(state)));
            history.iter().zip(newer).for_each(|(&state, next)| _ = self.update(self.expr(state), next));
            self.graph.borrow_mut().lasting.extend(history);
        }
    }
}
