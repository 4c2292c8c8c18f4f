//! Moves work later than its earliest start, where that saves delay lines.

use super::{Cause, Constraint, ONCE, Problem};
use crate::graph::{Dataflow, Kind};
use rustc_hash::FxHashSet;
use sluice_ir::Value;
use sluice_netlist::timing::Time;

/// Below this many stages, trading one delay line for another gains too little.
const LEAST_TRADE: u32 = 16;

impl Problem {
    /// Counters and what follows from them alone go as late as they can, where they need no delay line. Other work does
    /// if its operands are no wider than its results, as they may then share a line or move too: that turns the taps of
    /// a long filter into one skewed chain. Those in `turn_takers` keep the stages that they have been given.
    pub(super) fn postpone(&self, starts: &mut [Time], ii: u32, turn_takers: &[&[Value]], graph: &Dataflow) {
        if ii == ONCE {
            return;
        }
        let pinned: FxHashSet<Value> = turn_takers.iter().copied().flatten().copied().collect();
        let (mut is_free, mut users) = (vec![false; starts.len()], vec![Vec::new(); starts.len()]);
        // For each component that can move, the bits that would have to wait for it.
        let mut costs = Vec::new();
        for members in &self.components {
            let nodes = || members.iter().map(|&node| self.nodes[node]);
            let scope = graph[self.nodes[members[0]]].scope;
            let is_light = |arg: &Value| match self.nodes.binary_search(arg) {
                _ if graph[*arg].width == 1 => true,
                Ok(from) => is_free[from] || members.binary_search(&from).is_ok(),
                Err(_) => graph.is_stable(*arg, scope),
            };
            let heavy: FxHashSet<_> = nodes().flat_map(|node| &graph[node].args).filter(|arg| !is_light(arg)).collect();
            let can_move = nodes().all(|node| !pinned.contains(&node) && self.can_move(node, graph));
            costs.push(can_move.then(|| heavy.iter().map(|&&arg| graph[arg].width).sum::<u32>()));
            for &node in members {
                is_free[node] = can_move && heavy.is_empty();
                let outside = self.constraints[node].iter().filter(|into| members.binary_search(&into.from).is_err());
                outside.for_each(|into| users[into.from].push((node, *into)));
            }
        }
        for (members, cost) in self.components.iter().zip(costs).rev() {
            let Some(cost) = cost else { continue };
            let slack =
                members.iter().flat_map(|&node| &users[node]).map(|(user, into)| self.slack(into, *user, starts));
            let slack = slack.min().unwrap_or(0);
            let is_used = |node: &&usize| users[**node].iter().any(|(_, into)| into.cause == Cause::Operand);
            let saved: u32 = members.iter().filter(is_used).map(|&node| graph[self.nodes[node]].width).sum();
            if is_free[members[0]] || cost <= saved && slack >= LEAST_TRADE {
                members.iter().for_each(|&node| starts[node].stage += slack);
            }
        }
    }

    fn can_move(&self, node: Value, graph: &Dataflow) -> bool {
        let is_local = |update: Value| self.nodes.binary_search(&update).is_ok();
        match graph[node].kind {
            Kind::Pure(_) | Kind::Update(_) => true,
            Kind::State(_) => graph[node].args.is_empty() && graph.update_of[node].is_some_and(is_local),
            _ => false,
        }
    }

    /// The stages by which the source of a constraint could be later without moving its user.
    fn slack(&self, constraint: &Constraint, user: usize, starts: &[Time]) -> u32 {
        let (bound, start) = (self.bound(constraint, starts, 0), starts[user]);
        start.stage.saturating_sub(bound.stage + u32::from(bound.picoseconds > start.picoseconds))
    }
}
