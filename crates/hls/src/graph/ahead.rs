//! Loops whose exit test needs a load. Their tokens and loads go ahead without waiting for it; a flag that is set up to
//! the exit keeps those past it from having any effect. The head stops when it hears of the exit.

use super::build::GraphBuilder;
use super::*;
use crate::facts::Facts;

/// Whether the loop's own loads can be made for iterations that never happen.
pub fn is_safe(facts: &Facts, id: LoopId) -> bool {
    let kernel = &facts.kernel;
    let is_plain = |value: Value| {
        kernel[value].channel_call().is_none() && kernel[value].access().is_none_or(|access| !access.ordered)
    };
    let is_limited = crate::pragmas::speculation(&kernel.loops[id]).is_some()
        || crate::pragmas::concurrency(&kernel.loops[id]).is_some();
    !is_limited && kernel.walk(Some(id)).into_iter().all(is_plain)
}

impl GraphBuilder<'_> {
    /// The `State` behind the flag, and the flag.
    pub(super) fn begin_guessing(&self, id: LoopId) -> (Expr<'_>, Expr<'_>) {
        let active = self.active.borrow()[id].expect("the loop has begun");
        let (state, alive) = self.carried(self.reach(active, false), id, false);
        self.alive.borrow_mut()[id] = Some(alive.value);
        (state, alive)
    }

    /// Gives whether this is the run's real last iteration, which for a skipped run is its first.
    pub(super) fn end_guessing<'g>(&'g self, id: LoopId, state: Expr<'g>, goes_on: Expr<'g>) -> Expr<'g> {
        self.update(state, goes_on);
        (self.first(id) | state) & !goes_on
    }

    /// The predicate of each lane of a group. A load that runs ahead leaves out the flag, and has its bounds checked later.
    pub(super) fn request_predicates(&self, unit: usize, offset: Expr) -> Vec<Expr<'_>> {
        let (kernel, group) = (&self.facts.kernel, &self.facts.groups[unit]);
        let real: Vec<Expr> = group.lanes.iter().map(|lane| self.predicate(lane.access)).collect();
        let scope = kernel[group.leader().access].scope;
        let Some(active) = scope
            .filter(|&id| self.strategies[id].runs_ahead && !group.is_store)
            .and_then(|id| self.active.borrow()[id])
        else {
            return real;
        };
        self.add(Kind::Audit(unit), &[&[self.expr(offset.value)], &real[..]].concat(), 0);
        group.lanes.iter().map(|lane| self.value(kernel[lane.access].args[0]) & self.reach(active, true)).collect()
    }
}
