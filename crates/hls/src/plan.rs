//! Chooses a strategy for each loop, by scheduling the alternatives for those that miss II 1.

use crate::facts::Facts;
use crate::graph::carried::{chain_behind, continued_from};
use crate::graph::{self, Dataflow, Kind, Strategies, Strategy};
use crate::partition::{self, Flow, Link, Partition};
use crate::schedule::{self, Context, Limit, ONCE, Schedule};
use crate::sites::uses_channels;
use crate::sizing::{Sizer, Sizes};
use crate::{pragmas, sharing};
use rustc_hash::FxHashMap;
use sluice_board::Board;
use sluice_ir::*;
use sluice_netlist::Units;

/// No more operations than this take turns at one operator, which bounds its multiplexers.
const MAX_SHARERS: u32 = 16;
/// Past this many quick operators, a kernel's recurrences are left as they are.
const MAX_URGENT: usize = 64;
/// The largest II that a pragma may ask for.
const MAX_II: u32 = 1 << 16;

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
    Pragma(&'a Attribute),
}

/// The cheaper come first, and a later one must do better to be taken.
const ALTERNATIVES: [Strategy; 9] = {
    let plain = Strategy {
        forwards: 0,
        drains: false,
        is_ring: false,
        checks: false,
        spreads: false,
        restarts: false,
        runs_ahead: false,
    };
    [
        Strategy { runs_ahead: true, ..plain },
        Strategy { spreads: true, ..plain },
        Strategy { forwards: 2, ..plain },
        Strategy { forwards: 4, ..plain },
        Strategy { checks: true, ..plain },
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
            for &id in changed {
                let Strategy { spreads, runs_ahead, .. } =
                    if alternative.is_ring { alternative } else { strategies[id] };
                strategies[id] = Strategy {
                    spreads: spreads || alternative.spreads,
                    runs_ahead: runs_ahead || alternative.runs_ahead,
                    ..alternative
                };
            }
            Plan::new(facts, board, units, strategies)
        };
        let trial = with(&hopeful);
        let gains: Vec<LoopId> = hopeful.iter().copied().filter(|&id| trial.cost(id) < best.cost(id)).collect();
        if !gains.is_empty() {
            best = if gains == hopeful { trial } else { with(&gains) };
        }
    }
    best.hurry_recurrences(units);
    best.share_operators(units);
    Ok(best)
}

/// Whether a loop's head admits tokens before the exit test of the one before is known. A wrong guess must not have
/// taken anything from a queue.
pub fn speculates(graph: &Dataflow, partition: &Partition, island: usize) -> bool {
    let island = &partition.islands[island];
    let has_exit = island.level == 0 && island.members.iter().any(|&node| graph[node].kind == Kind::Exit);
    has_exit && island.inputs.iter().all(|&link| !matches!(partition.links[link].flow, Flow::Credit { .. }))
}

/// The loops in which something that needs one island has been cut in two.
fn torn_loops(graph: &Dataflow, partition: &Partition) -> Vec<LoopId> {
    let returned = partition
        .links
        .iter()
        .filter(|link| link.flow == Flow::Back)
        .flat_map(|link| &link.payload)
        .map(|&(_, state)| state);
    let is_apart = |&read: &Value| {
        let writes = |node: &crate::graph::Node| matches!((&node.kind, &graph[read].kind), (Kind::Write(a), Kind::Read(b)) if a == b);
        graph.nodes.iter().any(|(write, node)| {
            node.scope == graph[read].scope && writes(node) && partition.levels[write] != partition.levels[read]
        })
    };
    let torn = returned
        .filter(|state| graph.lasting.contains(state))
        .chain(graph.allowances.iter().map(|&(_, read)| read).filter(is_apart));
    torn.filter_map(|node| graph[node].scope).collect()
}

/// The least II that a loop's pragmas allow an island, given a schedule of it.
fn asked_interval<'k>(info: &'k Loop, graph: &Dataflow, schedule: Option<&Schedule>) -> Option<(&'k Attribute, u32)> {
    let exit = schedule.and_then(|schedule| schedule.slots.iter().find(|(node, _)| graph[**node].kind == Kind::Exit));
    let guesses = pragmas::speculation(info)
        .zip(exit)
        .map(|((pragma, most), (_, exit))| (pragma, (exit.stage + 2).div_ceil(most.saturating_add(1))));
    pragmas::interval(info)
        .into_iter()
        .chain(guesses)
        .max_by_key(|&(_, ii)| ii)
        .map(|(pragma, ii)| (pragma, ii.min(MAX_II)))
}

impl<'a> Plan<'a> {
    fn new(facts: &'a Facts, board: &'a Board, units: &Units, mut strategies: Strategies) -> Self {
        let (graph, partition) = loop {
            let mut graph = graph::build(facts, &strategies);
            let partition = partition::cut(&mut graph, facts, &strategies);
            let mut torn = torn_loops(&graph, &partition);
            // What goes back to another island stops with the last token, which those past it would wait for.
            let returns = partition
                .links
                .iter()
                .filter(|link| link.flow == Flow::Back)
                .filter_map(|link| partition.islands[link.to].scope);
            torn.extend(returns.filter(|&id| strategies[id].runs_ahead));
            if torn.is_empty() {
                break (graph, partition);
            }
            torn.into_iter().for_each(|id| strategies[id] = Strategy { restarts: true, ..Strategy::default() });
        };
        let context = Context { graph: &graph, facts, board, units };
        let schedule = |(index, island): (usize, &partition::Island)| {
            let speculates = speculates(&graph, &partition, index);
            let asked = |known| {
                island
                    .scope
                    .and_then(|id| asked_interval(&facts.kernel.loops[id], &graph, known))
                    .map_or(1, |(_, ii)| ii)
            };
            let first = schedule::schedule(&context, island, speculates, asked(None));
            let least = asked(Some(&first).filter(|_| speculates));
            if least > first.ii { schedule::schedule(&context, island, speculates, least) } else { first }
        };
        let schedules: Vec<_> = partition.islands.iter().enumerate().map(schedule).collect();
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

    /// Gives the operators on each limiting cycle their quicker forms, such as the larger float adder.
    fn hurry_recurrences(&mut self, units: &Units) {
        for (index, island) in self.partition.islands.iter().enumerate() {
            while let Some(Limit::Cycle(cycle)) = &self.schedules[index].limit {
                let known = self.graph.urgent.len();
                let is_slow = |node: &Value| self.graph.unit_key(*node).is_some_and(|key| units.can_hurry(&key));
                let slow: Vec<Value> = cycle.iter().map(|&(node, _)| node).filter(is_slow).collect();
                let Some(id) = island.scope.filter(|_| !slow.is_empty() && known < MAX_URGENT) else { break };
                self.graph.urgent.extend(slow);
                let context = Context { graph: &self.graph, facts: self.facts, board: self.board, units };
                let least = pragmas::interval(&self.facts.kernel.loops[id]).map_or(1, |(_, ii)| ii.min(MAX_II));
                self.schedules[index] =
                    schedule::schedule(&context, island, speculates(&self.graph, &self.partition, index), least);
            }
        }
    }

    /// Lets operations take turns at an operator in every island that has cycles to spare.
    fn share_operators(&mut self, units: &Units) {
        let context = Context { graph: &self.graph, facts: self.facts, board: self.board, units };
        for (index, island) in self.partition.islands.iter().enumerate() {
            let pools = sharing::pools(island, &self.graph, units);
            let Some(sharers) = pools.iter().map(|pool| pool.nodes.len() as u32).max() else { continue };
            let own = &self.schedules[index];
            // Sharing adds latency, which a loop that waits for its own results would pay for.
            let waits = |link: &Link| matches!(link.flow, Flow::Back | Flow::Credit { .. });
            let spare = match island.scope {
                Some(id) if self.graph.controls[id].exit.is_some() || self.partition.links_into(id).any(waits) => 1,
                Some(id) => {
                    self.interval(id).0.max(self.sizes.pace[id] / 2).min(sharers.min(MAX_SHARERS).into()) as u32
                }
                None if sharers <= MAX_SHARERS * MAX_SHARERS => ONCE,
                None => 1,
            };
            let speculates = speculates(&self.graph, &self.partition, index);
            if let Some(shared) = Some(spare.max(own.ii))
                .filter(|_| spare > 1)
                .and_then(|ii| schedule::share(&context, island, speculates, ii, &pools))
            {
                self.schedules[index] = Schedule { least_ii: own.least_ii, limit: own.limit.clone(), ..shared };
            }
        }
        self.sizes = self.sizer().sizes();
    }

    /// The cycles between a loop's iterations, leaving out its inner loops' own time and buffers that overlap.
    pub fn interval(&self, id: LoopId) -> (u64, Option<Bottleneck<'_>>) {
        self.interval_above(id, 0)
    }

    /// The same, leaving out waits for an earlier iteration that are over before the inner loops are free.
    pub fn felt_interval(&self, id: LoopId) -> (u64, Option<Bottleneck<'_>>) {
        self.interval_above(id, self.sizer().inner_pace(id, &self.sizes))
    }

    fn interval_above(&self, id: LoopId, hidden: u64) -> (u64, Option<Bottleneck<'_>>) {
        let kernel = &self.facts.kernel;
        let mut limits = vec![(1, None)];
        limits.extend(self.sizer().exit_wait(id, &self.sizes).map(|cycles| (cycles, Some(Bottleneck::Exit))));
        for (index, island) in self.partition.within(Some(id)) {
            let schedule = &self.schedules[index];
            let asked = || {
                asked_interval(&kernel.loops[id], &self.graph, Some(schedule))
                    .map(|(pragma, _)| Bottleneck::Pragma(pragma))
            };
            limits.push((
                schedule.least_ii.into(),
                schedule.limit.as_ref().map(|limit| Bottleneck::Island(index, limit)).or_else(asked),
            ));
            for link in island
                .inputs
                .iter()
                .map(|&link| &self.partition.links[link])
                .filter(|link| link.flow != Flow::Credit { unless_distinct: true })
            {
                limits.extend(
                    self.sizer()
                        .round_trip(link, &self.sizes)
                        .filter(|&cycles| cycles > hidden)
                        .map(|cycles| (cycles, Some(Bottleneck::Link(link)))),
                );
            }
        }
        for (index, site) in
            self.facts.sites.iter().enumerate().filter(|(_, site)| kernel[site.calls[0]].scope == Some(id))
        {
            // Calls under other predicates may exclude one another.
            let mut together = FxHashMap::<Value, u64>::default();
            site.calls.iter().for_each(|&call| *together.entry(kernel[call].args[0]).or_default() += 1);
            limits.extend(together.into_values().max().map(|calls| (calls, Some(Bottleneck::Channel(index)))));
        }
        limits.into_iter().rev().max_by_key(|(cycles, _)| *cycles).unwrap_or((1, None))
    }

    fn variables(&self, id: LoopId) -> impl Iterator<Item = Value> {
        let kernel = &self.facts.kernel;
        kernel.loops[id].body.iter().copied().filter(|&value| kernel[value].op == Op::Carried)
    }

    /// Whether the loop takes over a variable of the loop around it.
    fn continues(&self, id: LoopId) -> bool {
        self.variables(id).any(|variable| continued_from(&self.facts.kernel, variable).is_some())
    }

    /// Twice the II, or that of an inner loop that is part of the same recurrence. Waits that come only now and then, at
    /// the end of a run or on a collision, count for a little more.
    fn cost(&self, id: LoopId) -> u64 {
        let kernel = &self.facts.kernel;
        let sometimes_waits =
            self.graph.controls[id].exit.is_some() && !self.facts.runs_once(id) || self.strategies[id].checks;
        let inner = kernel.loops_in(Some(id)).filter(|&inner| self.continues(inner));
        inner.map(|inner| self.cost(inner)).fold(2 * self.interval(id).0 + u64::from(sometimes_waits), u64::max)
    }

    fn could_gain(&self, id: LoopId, alternative: Strategy) -> bool {
        let (facts, kernel) = (self.facts, &self.facts.kernel);
        if alternative.is_ring {
            return self.cost(id) > 2 && self.runs_can_overlap(id);
        }
        if alternative.runs_ahead {
            return matches!(self.interval(id).1, Some(Bottleneck::Exit)) && graph::ahead::is_safe(facts, id);
        }
        if alternative.spreads {
            return self.interval(id).0 > 1
                && self.variables(id).any(|variable| chain_behind(kernel, variable).len() > 1);
        }
        let suits = |&(memory, carrier): &(MemoryId, LoopId)| {
            let is_fed = facts.feeders.contains_key(&(memory, Some(id)));
            match alternative {
                Strategy { checks: true, .. } => is_fed && carrier == id,
                Strategy { drains: true, forwards, .. } => carrier != id && (is_fed || forwards == 0),
                _ => is_fed,
            }
        };
        facts.carriers[id].iter().any(suits) && self.interval(id).0 > 1
    }

    /// Whether one run of the loop can start while the one before is unfinished.
    fn runs_can_overlap(&self, id: LoopId) -> bool {
        let (kernel, info) = (&self.facts.kernel, &self.facts.kernel.loops[id]);
        let is_forbidden = pragmas::interleaving(info) == Some(1)
            || pragmas::concurrency(info).is_some()
            || uses_channels(kernel, kernel.loop_inst(id));
        let waits = |parent: LoopId| {
            self.continues(id) || matches!(self.interval(parent).1, Some(Bottleneck::Exit | Bottleneck::Link(_)))
        };
        let is_ordered = self.facts.dependences.iter().any(|dependence| {
            let by_parent = dependence.carrier.is_some_and(|(carrier, _)| Some(carrier) == info.parent);
            by_parent
                && !dependence.unless_distinct
                && kernel.is_inside(dependence.from, id)
                && kernel.is_inside(dependence.to, id)
        });
        !is_forbidden
            && !is_ordered
            && !self.facts.overwriters.contains(&id)
            && info.parent.is_some_and(|parent| !waits(parent) || self.runs_can_overlap(parent))
    }
}
