//! Chooses a strategy for each loop, by scheduling the alternatives for those that miss II 1.

use crate::facts::Facts;
use crate::graph::{self, Dataflow, Kind, Strategies, Strategy};
use crate::partition::{self, Flow, Link, Partition};
use crate::schedule::{self, Context, Limit, Schedule};
use crate::sites::uses_channels;
use crate::sizing::{Sizer, Sizes};
use sluice_board::Board;
use sluice_ir::*;
use sluice_netlist::Units;

/// Everything decided about one kernel's hardware.
pub struct Plan<'a> {
    pub facts: &'a Facts,
    pub board: &'a Board,
    pub strategies: Strategies,
    pub graph: Dataflow,
    pub partition: Partition,
    pub schedules: Vec<Schedule>,
    pub sizes: Sizes,
}

/// What sets a loop's II.
pub enum Bottleneck<'a> {
    Island(usize, &'a Limit),
    Link(&'a Link),
    /// A site makes several calls in each iteration.
    Channel(usize),
    Exit,
}

const ALTERNATIVES: [Strategy; 6] = {
    let plain = Strategy { forwards: 0, drains: false, is_ring: false };
    [
        Strategy { forwards: 2, ..plain },
        Strategy { forwards: 4, ..plain },
        Strategy { drains: true, ..plain },
        Strategy { forwards: 2, drains: true, ..plain },
        Strategy { forwards: 4, drains: true, ..plain },
        Strategy { is_ring: true, ..plain },
    ]
};

pub fn best<'a>(facts: &'a Facts, board: &'a Board, units: &Units) -> Result<Plan<'a>, Diagnostic> {
    let mut best = Plan::new(facts, board, units, Strategies::new());
    let loops = facts.kernel.all_loops();
    for alternative in ALTERNATIVES {
        let hopeful: Vec<LoopId> = loops.iter().copied().filter(|&id| best.could_gain(id, alternative)).collect();
        if hopeful.is_empty() {
            continue;
        }
        let with = |changed: &[LoopId]| {
            let mut strategies = best.strategies.clone();
            changed.iter().for_each(|&id| strategies[id] = alternative);
            Plan::new(facts, board, units, strategies)
        };
        let trial = with(&hopeful);
        let gains: Vec<LoopId> = hopeful.iter().copied().filter(|&id| trial.cost(id) < best.cost(id)).collect();
        if !gains.is_empty() {
            best = if gains == hopeful { trial } else { with(&gains) };
        }
    }
    Ok(best)
}

/// Whether a loop's head admits tokens before the exit test of the one before is known. A wrong guess must not have
/// taken anything from a queue.
pub fn speculates(graph: &Dataflow, partition: &Partition, island: usize) -> bool {
    let island = &partition.islands[island];
    let has_exit = island.level == 0 && island.members.iter().any(|&node| graph[node].kind == Kind::Exit);
    has_exit && island.inputs.iter().all(|&link| !matches!(partition.links[link].flow, Flow::Credit { .. }))
}

impl<'a> Plan<'a> {
    fn new(facts: &'a Facts, board: &'a Board, units: &Units, strategies: Strategies) -> Self {
        let mut graph = graph::build(facts, &strategies);
        let partition = partition::cut(&mut graph, facts, &strategies);
        let context = Context { graph: &graph, facts, board, units };
        let islands = partition.islands.iter().enumerate();
        let schedules: Vec<_> = islands
            .map(|(index, island)| schedule::schedule(&context, island, speculates(&graph, &partition, index), 1))
            .collect();
        let sizes = Sizer {
            graph: &graph,
            facts,
            strategies: &strategies,
            partition: &partition,
            schedules: &schedules,
            board,
        }
        .sizes();
        Self { facts, board, strategies, graph, partition, schedules, sizes }
    }

    pub fn sizer(&self) -> Sizer<'_> {
        let Self { facts, board, strategies, graph, partition, schedules, .. } = self;
        Sizer { graph, facts, strategies, partition, schedules, board }
    }

    /// The cycles between a loop's iterations, leaving out its inner loops' own time and buffers that overlap.
    pub fn interval(&self, id: LoopId) -> (u64, Option<Bottleneck<'_>>) {
        let mut limits = vec![(1, None)];
        limits.extend(self.sizer().exit_wait(id, &self.sizes).map(|cycles| (cycles, Some(Bottleneck::Exit))));
        for (index, island) in self.partition.islands.iter().enumerate().filter(|(_, island)| island.scope == Some(id))
        {
            let schedule = &self.schedules[index];
            limits.push((schedule.ii.into(), schedule.limit.as_ref().map(|limit| Bottleneck::Island(index, limit))));
            for link in island
                .inputs
                .iter()
                .map(|&link| &self.partition.links[link])
                .filter(|link| link.flow != Flow::Credit { unless_distinct: true })
            {
                limits.extend(
                    self.sizer().round_trip(link, &self.sizes).map(|cycles| (cycles, Some(Bottleneck::Link(link)))),
                );
            }
        }
        for (index, site) in
            self.facts.sites.iter().enumerate().filter(|(_, site)| self.facts.kernel[site.calls[0]].scope == Some(id))
        {
            // Calls under other predicates may exclude one another.
            let predicate = |call: &Value| self.facts.kernel[*call].args[0];
            let together =
                |call: &Value| site.calls.iter().filter(|other| predicate(other) == predicate(call)).count() as u64;
            limits.extend(site.calls.iter().map(together).max().map(|calls| (calls, Some(Bottleneck::Channel(index)))));
        }
        limits.into_iter().rev().max_by_key(|(cycles, _)| *cycles).unwrap_or((1, None))
    }

    /// Twice the II. Wrong guesses at the end of each short run count for a little more.
    fn cost(&self, id: LoopId) -> u64 {
        let goes_back = |link: &Link| link.flow == Flow::Back && self.partition.islands[link.to].scope == Some(id);
        if self.strategies[id].forwards > 0 && self.partition.links.iter().any(goes_back) {
            // Forwarded stores outlast a run, which they can only within an island.
            return u64::MAX;
        }
        2 * self.interval(id).0 + u64::from(self.graph.controls[id].exit.is_some() && !self.facts.runs_once(id))
    }

    fn could_gain(&self, id: LoopId, alternative: Strategy) -> bool {
        let (facts, kernel) = (self.facts, &self.facts.kernel);
        if alternative.is_ring {
            return self.cost(id) > 2 && self.runs_can_overlap(id);
        }
        let within = facts.dependences.iter().filter(|dependence| {
            [dependence.from, dependence.to]
                .iter()
                .all(|&access| kernel[access].scope == Some(id) && facts.is_on_chip(access))
        });
        let carriers: Vec<LoopId> = within.filter_map(|dependence| Some(dependence.carrier?.0)).collect();
        self.interval(id).0 > 1
            && !carriers.is_empty()
            && (!alternative.drains || carriers.iter().any(|&carrier| carrier != id))
    }

    /// Whether one run of the loop can start while the one before is unfinished.
    fn runs_can_overlap(&self, id: LoopId) -> bool {
        let kernel = &self.facts.kernel;
        let is_forbidden = kernel.loops[id].pragmas.number("max_interleaving") == Some(1)
            || uses_channels(kernel, kernel.loop_inst(id));
        let waits = |parent: LoopId| matches!(self.interval(parent).1, Some(Bottleneck::Exit | Bottleneck::Link(_)));
        let is_ordered = self.facts.dependences.iter().any(|dependence| {
            let by_parent = dependence.carrier.is_some_and(|(carrier, _)| Some(carrier) == kernel.loops[id].parent);
            by_parent
                && !dependence.unless_distinct
                && kernel.is_inside(dependence.from, id)
                && kernel.is_inside(dependence.to, id)
        });
        !is_forbidden
            && !is_ordered
            && kernel.loops[id].parent.is_some_and(|parent| !waits(parent) || self.runs_can_overlap(parent))
    }
}
