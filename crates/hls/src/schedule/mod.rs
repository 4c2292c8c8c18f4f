//! Modulo scheduling of one island, with operators chained up to the clock period.
//!
//! The constraints are data, each with its cause. The earliest schedule is their longest-path solution; where there is
//! none at some II, the cycle that prevents it is the reason that the report gives.

mod postpone;

use crate::facts::Facts;
use crate::graph::{Dataflow, Kind, Resource};
use crate::partition::Island;
use crate::ports::{self, PortUsers};
use crate::sharing::Pool;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeFiltered;
use rustc_hash::FxHashMap;
use sluice_board::Board;
use sluice_ir::*;
use sluice_netlist::timing::{Time, Timing, ram_read};
use sluice_netlist::{UnitKey, Units};

/// The II of an island that sees one token in a launch.
pub const ONCE: u32 = 1 << 24;
/// How often accesses are moved off a busy port before a higher II is tried.
const PORT_ROUNDS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Operand,
    /// A variable goes to the next iteration.
    Variable(Value),
    Order(Resource),
    /// Nothing has an effect before the exit test of the iteration before is known.
    Exit,
}

/// `to` starts `gap` stages after `from` starts, less `distance` times the II; or, for an operand, when `from` ends.
#[derive(Clone, Copy)]
struct Constraint {
    from: usize,
    gap: u32,
    distance: u32,
    cause: Cause,
}

/// What keeps an island from a lower II.
#[derive(Clone, Debug)]
pub enum Limit {
    /// The nodes on the cycle, in order, each with why it follows the one before.
    Cycle(Vec<(Value, Cause)>),
    Port {
        memory: MemoryId,
        nodes: Vec<Value>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// When a node takes its operands.
    pub stage: u32,
    /// The stage that has its result.
    pub ready: u32,
    /// Which of the island's ports on its RAM it uses, or which copy of a shared operator.
    pub port: u32,
    pub timing: Timing,
}

pub struct Schedule {
    pub ii: u32,
    /// The II that it could have, before it is raised to share operators.
    pub least_ii: u32,
    /// The operator that each operation which shares one takes turns at.
    pub shared: FxHashMap<Value, UnitKey>,
    pub limit: Option<Limit>,
    pub slots: FxHashMap<Value, Slot>,
    /// Whether a port is used at several stages, so that tokens must enter a multiple of II apart.
    pub shares_ports: bool,
    pub last_stage: u32,
}

pub struct Context<'a> {
    pub graph: &'a Dataflow,
    pub facts: &'a Facts,
    pub board: &'a Board,
    pub units: &'a Units<'a>,
}

impl Context<'_> {
    fn timing(&self, node: Value) -> Timing {
        let delays = &self.board.device.delays;
        match self.graph[node].kind {
            Kind::Pure(_) => self.units.timing(&self.graph.unit_key(node).expect("it is an operator")),
            Kind::Read(memory) if sluice_opt::layout::is_state_register(&self.facts.kernel.memories[memory]) => {
                Timing::default()
            }
            Kind::Read(memory) => {
                ram_read(&self.board.device, &ports::ram_spec(self.facts, memory, &self.board.device))
            }
            Kind::State(_) if !self.graph[node].args.is_empty() => Timing::logic(delays.lut_ram),
            Kind::Write(_) | Kind::Exit => Timing::logic(2 * delays.lut),
            // The condition of a push goes on to the queue's counters.
            Kind::Send(_) => Timing::logic(delays.lut + delays.carry),
            Kind::Request(_) => Timing::logic(delays.lut),
            Kind::Call(_) => Timing::logic(delays.lut),
            // The word may come straight from a LUT RAM, and pass the choice of a replay.
            Kind::Poll(site) => {
                let has_exit = self.graph[node].scope.is_some_and(|id| self.graph.controls[id].exit.is_some());
                Timing::logic(delays.lut_ram + delays.lut * u32::from(has_exit && !self.facts.sites[site].is_send))
            }
            _ => Timing::default(),
        }
    }
}

struct Problem {
    nodes: Vec<Value>,
    timings: Vec<Timing>,
    /// Those into each node.
    constraints: Vec<Vec<Constraint>>,
    /// Strongly connected components, each after those that it depends on.
    components: Vec<Vec<usize>>,
    budget: u32,
}

/// `speculates` is whether tokens enter before the loop's exit test has passed.
pub fn schedule(context: &Context, island: &Island, speculates: bool, least_ii: u32) -> Schedule {
    let problem = Problem::new(context, island, speculates);
    let users = ports::users(island, context.graph, context.facts);
    let needed = |users: &PortUsers| (users.nodes.len() as u32).div_ceil(users.ports);
    let port_limit = || {
        users
            .iter()
            .max_by_key(|users| needed(users))
            .map(|users| Limit::Port { memory: users.memory, nodes: users.nodes.clone() })
    };
    let (mut ii, mut limit) = if island.scope.is_some() { problem.least_ii(least_ii) } else { (ONCE, None) };
    if let Some(more) = users.iter().map(needed).max().filter(|&needed| needed > ii || needed == ii && limit.is_some())
    {
        (ii, limit) = (more, port_limit());
    }
    loop {
        if let Some(schedule) =
            problem.with_ports(ii, &users.iter().map(|users| &users.nodes[..]).collect::<Vec<_>>(), context.graph)
        {
            return Schedule { limit, ..schedule };
        }
        (ii, limit) = (ii + 1 + ii / 16, limit.or_else(port_limit));
    }
}

/// A schedule at `ii` in which operations take turns at the operators of `pools`, if there is one.
pub fn share(context: &Context, island: &Island, speculates: bool, ii: u32, pools: &[Pool]) -> Option<Schedule> {
    let mut problem = Problem::new(context, island, speculates);
    let shared: FxHashMap<Value, UnitKey> =
        pools.iter().flat_map(|pool| pool.nodes.iter().map(|&node| (node, pool.key.clone()))).collect();
    for (node, timing) in problem.nodes.iter().zip(&mut problem.timings) {
        if let Some(key) = shared.get(node) {
            // The operands wait in registers behind their multiplexers.
            let unit = context.units.timing(key);
            *timing = Timing { latency: unit.latency + 1, head: 2 * context.board.device.delays.lut, ..unit };
        }
    }
    let ports = ports::users(island, context.graph, context.facts);
    let groups: Vec<&[Value]> =
        ports.iter().map(|users| &users.nodes[..]).chain(pools.iter().map(|pool| &pool.nodes[..])).collect();
    Some(Schedule { shared, ..problem.with_ports(ii, &groups, context.graph)? })
}

impl Problem {
    fn new(context: &Context, island: &Island, speculates: bool) -> Self {
        let graph = context.graph;
        let nodes: Vec<Value> = island.members.iter().copied().collect();
        let index = |node: &Value| nodes.binary_search(node).ok();
        let mut constraints = vec![Vec::new(); nodes.len()];
        let mut add = |from: &Value, to: &Value, gap: u32, distance: u32, cause: Cause| {
            if let (Some(from), Some(to)) = (index(from), index(to)) {
                constraints[to].push(Constraint { from, gap, distance, cause });
            }
        };
        let exit = island.scope.and_then(|id| graph.controls[id].exit).filter(|_| speculates);
        for node in &nodes {
            graph[*node].args.iter().for_each(|arg| add(arg, node, 0, 0, Cause::Operand));
            for earlier in &graph[*node].after {
                match (&graph[*earlier].kind, &graph[*node].kind) {
                    (Kind::Read(memory) | Kind::Write(memory), Kind::Read(_) | Kind::Write(_)) => {
                        add(earlier, node, 1, 0, Cause::Order(Resource::Memory(*memory)))
                    }
                    (_, Kind::Send(_)) => {
                        add(earlier, node, context.timing(*earlier).latency, 0, Cause::Variable(*earlier))
                    }
                    _ => add(earlier, node, 0, 0, Cause::Variable(*earlier)),
                }
            }
            match (&graph[*node].kind, &exit) {
                (Kind::Update(state), _) => {
                    add(node, state, 1, graph.distance_of.get(state).copied().unwrap_or(1), Cause::Variable(*state));
                    // The next run would see what a wrong guess left.
                    exit.iter()
                        .filter(|_| graph.lasting.contains(state))
                        .for_each(|exit| add(exit, node, 1, 1, Cause::Exit));
                }
                // The test may need the poll, so a send waits only for that of the iteration before. A receive is replayed.
                (Kind::Poll(site), Some(exit)) if context.facts.sites[*site].is_send => {
                    add(exit, node, 1, 1, Cause::Exit)
                }
                (Kind::Write(_) | Kind::Request(_) | Kind::Call(_) | Kind::Send(_), Some(exit)) => {
                    add(exit, node, 1, 1, Cause::Exit)
                }
                _ => {}
            }
        }
        island
            .carries
            .iter()
            .for_each(|carry| add(&carry.from, &carry.to, 1, carry.distance, Cause::Order(carry.resource)));

        let mut cycles = DiGraph::<(), u32>::new();
        nodes.iter().for_each(|_| _ = cycles.add_node(()));
        for (to, into) in constraints.iter().enumerate() {
            into.iter().for_each(|constraint| {
                _ = cycles.add_edge(NodeIndex::new(constraint.from), NodeIndex::new(to), constraint.distance)
            });
        }
        // No II would suit such a cycle, and the search for one would not end.
        let within_iteration = EdgeFiltered::from_fn(&cycles, |edge| *edge.weight() == 0);
        assert!(toposort(&within_iteration, None).is_ok(), "an iteration waits for itself");
        let mut components: Vec<Vec<usize>> = kosaraju_scc(&cycles)
            .iter()
            .rev()
            .map(|members| members.iter().map(|member| member.index()).collect())
            .collect();
        components.iter_mut().for_each(|members| members.sort_unstable());
        let timings = nodes.iter().map(|&node| context.timing(node)).collect();
        Self { nodes, timings, constraints, components, budget: context.board.logic_budget() }
    }

    /// The least II that the recurrences allow, and the cycle that forbids the one below.
    fn least_ii(&self, least: u32) -> (u32, Option<Limit>) {
        let attempt = |ii: u32| self.earliest(ii, &vec![0; self.nodes.len()]).err();
        let Some(mut cycle) = attempt(least) else { return (least, None) };
        let (mut too_low, mut enough) = (least, 2 * least);
        while let Some(found) = attempt(enough) {
            (too_low, enough, cycle) = (enough, 2 * enough, found);
        }
        while enough - too_low > 1 {
            let middle = too_low.midpoint(enough);
            match attempt(middle) {
                Some(found) => (too_low, cycle) = (middle, found),
                None => enough = middle,
            }
        }
        (enough, Some(Limit::Cycle(cycle)))
    }

    fn bound(&self, constraint: &Constraint, starts: &[Time], ii: u32) -> Time {
        let start = starts[constraint.from];
        match constraint.cause {
            Cause::Operand => self.timings[constraint.from].finish(start),
            _ => Time::start_of((start.stage + constraint.gap).saturating_sub(constraint.distance.saturating_mul(ii))),
        }
    }

    /// The earliest start of each node at or after its `floor`, or else a cycle that is too long for the II.
    fn earliest(&self, ii: u32, floors: &[u32]) -> Result<Vec<Time>, Vec<(Value, Cause)>> {
        let mut starts: Vec<Time> = floors.iter().map(|&stage| Time::start_of(stage)).collect();
        let mut pushed_by: Vec<Option<Constraint>> = vec![None; starts.len()];
        for members in &self.components {
            for round in 0usize.. {
                let mut moved = None;
                for &node in members {
                    let Some((ready, constraint)) = self.constraints[node]
                        .iter()
                        .map(|constraint| (self.bound(constraint, &starts, ii), constraint))
                        .max_by_key(|(ready, _)| *ready)
                    else {
                        continue;
                    };
                    let start = self.timings[node].start(ready, self.budget);
                    if start > starts[node] {
                        (starts[node], pushed_by[node], moved) = (start, Some(*constraint), Some(node));
                    }
                }
                let Some(moved) = moved.filter(|_| members.len() > 1) else { break };
                if let Some(cycle) = self
                    .cycle_behind(moved, &pushed_by, members)
                    .filter(|cycle| round > 1 && (round > members.len() || self.overruns(cycle, ii)))
                {
                    return Err(cycle.iter().map(|&(node, constraint)| (self.nodes[node], constraint.cause)).collect());
                }
            }
        }
        Ok(starts)
    }

    /// The cycle, if any, that following what last moved each node leads into. It starts after a loop-carried step.
    fn cycle_behind(
        &self,
        start: usize,
        pushed_by: &[Option<Constraint>],
        members: &[usize],
    ) -> Option<Vec<(usize, Constraint)>> {
        let step = |node: usize| {
            pushed_by[node].map(|constraint| constraint.from).filter(|from| members.binary_search(from).is_ok())
        };
        let on_cycle = (0..members.len()).try_fold(start, |node, _| step(node))?;
        let behind = std::iter::successors(Some(on_cycle), |&node| step(node).filter(|&from| from != on_cycle));
        let mut cycle: Vec<_> = behind.filter_map(|node| Some((node, pushed_by[node]?))).collect();
        cycle.reverse();
        let first = cycle.iter().position(|(_, constraint)| constraint.distance > 0)?;
        cycle.rotate_left(first);
        Some(cycle)
    }

    /// Whether going once round the cycle ends later than it began.
    fn overruns(&self, cycle: &[(usize, Constraint)], ii: u32) -> bool {
        let (mut stage, mut start) = (0i64, Time::default());
        for (node, constraint) in cycle[1..].iter().chain(&cycle[..1]) {
            start = match constraint.cause {
                Cause::Operand => self.timings[*node].start(self.timings[constraint.from].finish(start), self.budget),
                _ => {
                    stage += i64::from(start.stage + constraint.gap) - i64::from(constraint.distance) * i64::from(ii);
                    Time::default()
                }
            };
        }
        stage > 0
    }

    /// A schedule in which no port has two users in one cycle.
    fn with_ports(&self, ii: u32, users: &[&[Value]], graph: &Dataflow) -> Option<Schedule> {
        let mut floors = vec![0; self.nodes.len()];
        for _ in 0..PORT_ROUNDS + if ii == ONCE { self.nodes.len() as u32 } else { 0 } {
            let mut starts = self.earliest(ii, &floors).ok()?;
            let (mut ports, mut is_settled, mut shares_ports) = (vec![0; self.nodes.len()], true, false);
            for group in users {
                // A higher II lets reads share copies of the RAM.
                let available = (group.len() as u32).div_ceil(ii);
                let mut used: FxHashMap<u32, u32> = FxHashMap::default();
                let mut by_stage: Vec<usize> =
                    group.iter().filter_map(|node| self.nodes.binary_search(node).ok()).collect();
                by_stage.sort_by_key(|&node| starts[node].stage);
                let mut stage = 0;
                for node in by_stage {
                    stage = (stage.max(starts[node].stage)..)
                        .find(|stage| used.get(&(stage % ii)).is_none_or(|&used| used < available))?;
                    let port = used.entry(stage % ii).or_default();
                    (ports[node], *port) = (*port, *port + 1);
                    if stage != starts[node].stage {
                        (floors[node], is_settled) = (stage, false);
                    }
                }
                shares_ports |= used.len() > 1;
            }
            if is_settled {
                self.postpone(&mut starts, ii, users, graph);
                let slot = |node: usize| {
                    let (timing, start) = (self.timings[node], starts[node]);
                    Slot { stage: start.stage, ready: timing.finish(start).stage, port: ports[node], timing }
                };
                let slots: FxHashMap<_, _> =
                    self.nodes.iter().enumerate().map(|(index, &node)| (node, slot(index))).collect();
                return Some(Schedule {
                    ii,
                    least_ii: ii,
                    shared: FxHashMap::default(),
                    limit: None,
                    last_stage: slots.values().map(|slot| slot.ready).max().unwrap_or(0),
                    slots,
                    shares_ports,
                });
            }
        }
        None
    }
}
