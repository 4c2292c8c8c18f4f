//! Sets the depth of every queue in one pass, so that paths which part and meet again hold equally many tokens.

use crate::facts::Facts;
use crate::graph::{Dataflow, Kind, Node, Strategies, TICKET_BITS};
use crate::partition::{Flow, Link, Partition};
use crate::schedule::Schedule;
use cranelift_entity::SecondaryMap;
use sluice_board::Board;
use sluice_ir::*;

/// Cycles from a push to the first stage of the island that takes it, allowing for a block RAM.
const HOP: u64 = 4;
/// The longest that a unit takes, which queues must cover: it gathers a burst, and others may be ahead at the port.
const BUSY: Overheads = Overheads { load: crate::memory::MAX_BURST_AGE + 24, store: 14 };
/// What it takes for an access that the next iteration waits for, and so is alone.
const ALONE: Overheads = Overheads { load: 15, store: 10 };
/// Entries beyond those in flight that keep a queue streaming.
const SLACK: u64 = 3;
pub const MAX_DEPTH: u64 = 2048;

#[derive(Clone, Copy)]
struct Overheads {
    /// What a load unit adds to the memory's latency.
    load: u64,
    /// From a store's request to its reply, when the reply must wait for memory.
    store: u64,
}

pub struct Sizes {
    /// The cycle at which each island admits its first token, if nothing stalls.
    pub start: Vec<u64>,
    /// The same for a token that has memory to itself.
    start_alone: Vec<u64>,
    /// The least cycles between tokens of each loop, counting its inner loops.
    pub pace: SecondaryMap<LoopId, u64>,
    pub depths: Vec<u32>,
    /// The tokens that each memory unit holds at once.
    pub unit_tokens: Vec<u32>,
    /// The answers that each channel site holds at once.
    pub site_tokens: Vec<u32>,
    /// The calls that each site holds beyond those in flight.
    pub site_leads: Vec<u32>,
}

pub struct Sizer<'a> {
    pub graph: &'a Dataflow,
    pub facts: &'a Facts,
    pub strategies: &'a Strategies,
    pub partition: &'a Partition,
    pub schedules: &'a [Schedule],
    pub board: &'a Board,
}

/// The tokens that an island can have admitted and not yet passed on at `stage`, counting one admitted now.
pub fn in_flight(schedule: &Schedule, stage: u32) -> u32 {
    (stage + 1) / schedule.ii + 1
}

impl Sizer<'_> {
    pub fn sizes(&self) -> Sizes {
        let mut sizes = Sizes {
            start: Vec::new(),
            start_alone: Vec::new(),
            pace: SecondaryMap::with_default(1),
            depths: Vec::new(),
            unit_tokens: Vec::new(),
            site_tokens: vec![1; self.facts.sites.len()],
            site_leads: vec![0; self.facts.sites.len()],
        };
        self.set_paces(&mut sizes, false);
        let order = self.partition.forward_order(self.graph);
        self.set_starts(&mut sizes, &order, ALONE);
        sizes.start_alone = std::mem::take(&mut sizes.start);
        self.set_starts(&mut sizes, &order, BUSY);
        self.set_paces(&mut sizes, true);
        sizes.depths = self.partition.links.iter().map(|link| self.depth(link, &sizes)).collect();
        sizes.unit_tokens = vec![1; self.facts.groups.len()];
        self.set_leads(&mut sizes);
        for (reply, node) in &self.graph.nodes {
            if let (Kind::Reply(index) | Kind::Answer(index), Some(id)) = (&node.kind, node.scope) {
                let wait = sizes.start[self.partition.home(self.graph, reply)] - self.time(node.after[0], &sizes);
                let tokens =
                    if node.kind == Kind::Reply(*index) { &mut sizes.unit_tokens } else { &mut sizes.site_tokens };
                tokens[*index] = (wait.div_ceil(sizes.pace[id]) + SLACK).min(MAX_DEPTH) as u32;
            }
        }
        sizes
    }

    /// When a node first acts in its own island.
    pub fn time(&self, node: Value, sizes: &Sizes) -> u64 {
        self.time_from(node, &sizes.start)
    }

    fn time_from(&self, node: Value, starts: &[u64]) -> u64 {
        let island = match self.graph[node].kind {
            Kind::Send(link) => self.partition.links[link].from,
            _ => self.partition.home(self.graph, node),
        };
        starts[island] + 1 + u64::from(self.schedules[island].slots[&node].stage)
    }

    /// The cycles between tokens that a link against their flow allows.
    pub fn round_trip(&self, link: &Link, sizes: &Sizes) -> Option<u64> {
        let cycles = (self.time_from(link.send, &sizes.start_alone) + 1).saturating_sub(sizes.start_alone[link.to]);
        match link.flow {
            Flow::Back if self.partition.islands[link.to].scope.is_some_and(|id| !self.strategies[id].is_ring) => {
                Some(cycles)
            }
            Flow::Credit { .. } => Some(cycles.div_ceil(link.carry?.distance.into())),
            _ => None,
        }
    }

    /// The cycles between tokens of a loop whose head waits for each exit test.
    pub fn exit_wait(&self, id: LoopId, sizes: &Sizes) -> Option<u64> {
        let (exit, head) = (self.graph.controls[id].exit?, self.partition.find(Some(id), 0)?);
        (!self.strategies[id].runs_ahead && !crate::plan::speculates(self.graph, self.partition, head))
            .then(|| self.time_from(exit, &sizes.start_alone) + 1 - sizes.start_alone[head])
    }

    fn set_paces(&self, sizes: &mut Sizes, with_round_trips: bool) {
        for id in self.facts.kernel.all_loops() {
            let mut pace =
                sizes.pace[id].max(with_round_trips.then(|| self.exit_wait(id, sizes)).flatten().unwrap_or(1));
            for (index, island) in self.partition.within(Some(id)) {
                let links = island.inputs.iter().map(|&link| &self.partition.links[link]);
                let certain =
                    links.filter(|link| with_round_trips && link.flow != Flow::Credit { unless_distinct: true });
                pace = certain
                    .filter_map(|link| self.round_trip(link, sizes))
                    .fold(pace.max(self.schedules[index].least_ii.into()), u64::max);
            }
            sizes.pace[id] = pace;
            if let Some(parent) = self.facts.kernel.loops[id].parent {
                sizes.pace[parent] = sizes.pace[parent].max(pace.saturating_mul(self.least_trips(id)).min(1 << 32));
            }
        }
    }

    /// The least cycles that the loops inside a loop take for each of its iterations.
    pub fn inner_pace(&self, id: LoopId, sizes: &Sizes) -> u64 {
        let inner = self.facts.kernel.loops_in(Some(id));
        inner.map(|inner| sizes.pace[inner].saturating_mul(self.least_trips(inner))).max().unwrap_or(0)
    }

    fn least_trips(&self, id: LoopId) -> u64 {
        let kernel = &self.facts.kernel;
        let always_runs = kernel.constant(kernel[kernel.loop_inst(id)].args[0]).is_some();
        self.facts.trips(id).filter(|_| always_runs).unwrap_or(1)
    }

    fn set_starts(&self, sizes: &mut Sizes, order: &[usize], overheads: Overheads) {
        sizes.start = vec![0; self.partition.islands.len()];
        for &index in order {
            sizes.start[index] = self.earliest(index, sizes, overheads).unwrap_or(0);
        }
        for &index in order.iter().rev() {
            sizes.start[index] = self.needed(index, sizes, overheads).unwrap_or(sizes.start[index]);
        }
    }

    /// When the last of an island's inputs is there.
    fn earliest(&self, index: usize, sizes: &Sizes, overheads: Overheads) -> Option<u64> {
        let island = &self.partition.islands[index];
        let links = island.inputs.iter().filter_map(|&link| self.arrival(&self.partition.links[link], sizes));
        links.chain(island.members.iter().filter_map(|&node| self.reply_time(node, sizes, overheads))).max()
    }

    fn reply_time(&self, node: Value, sizes: &Sizes, overheads: Overheads) -> Option<u64> {
        let latency = match self.graph[node].kind {
            Kind::Answer(site) => 1 + self.facts.sites[site].calls.len() as u64,
            Kind::Reply(unit) if self.facts.groups[unit].is_store => overheads.store,
            Kind::Reply(_) => u64::from(self.board.memory.latency) + overheads.load,
            _ => return None,
        };
        Some(self.time(self.graph[node].after[0], sizes) + latency)
    }

    /// A gate is needed only when the access that it holds back is ready, which may be long after it could open. Its
    /// island can wait for as long as that delays no other.
    fn needed(&self, index: usize, sizes: &Sizes, overheads: Overheads) -> Option<u64> {
        let island = &self.partition.islands[index];
        let outputs = || island.outputs.iter().map(|&link| &self.partition.links[link]);
        let enters = outputs().any(|link| link.flow == Flow::Enter);
        let has_gate = island.members.iter().any(|&node| match self.graph[node].kind {
            Kind::Import(_) => enters && island.level > 0 && self.graph[node].width == 0,
            ref kind => *kind == Kind::Gate,
        });
        let replies = island.members.iter().filter_map(|&node| match self.graph[node].kind {
            Kind::Request(unit) => self.graph.find(Kind::Reply(unit)),
            Kind::Call(site) => self.graph.find(Kind::Answer(site)),
            _ => None,
        });
        let replied = replies
            .filter_map(|it| Some((self.partition.home(self.graph, it), self.reply_time(it, sizes, overheads)?)));
        let sent = outputs().filter_map(|link| Some((link.to, self.arrival(link, sizes)?)));
        let slack = has_gate.then(|| sent.chain(replied).map(|(to, arrival)| sizes.start[to] - arrival).min())??;
        Some(sizes.start[index] + slack)
    }

    /// The calls that a send holds while its loop's later sends are computed, so that a reader of both is not starved.
    fn set_leads(&self, sizes: &mut Sizes) {
        let send = |(call, node): (Value, &Node)| match node.kind {
            Kind::Call(site) if self.facts.sites[site].is_send => Some((site, node.scope?, self.time(call, sizes))),
            _ => None,
        };
        let (sends, mut latest) = (Vec::from_iter(self.graph.nodes.iter().filter_map(send)), SecondaryMap::new());
        sends.iter().for_each(|&(_, id, time)| latest[id] = time.max(latest[id]));
        for (site, id, time) in sends {
            sizes.site_leads[site] = (latest[id] - time).div_ceil(sizes.pace[id]).min(MAX_DEPTH) as u32;
        }
    }

    fn arrival(&self, link: &Link, sizes: &Sizes) -> Option<u64> {
        let sent = self.time(link.send, sizes) + HOP;
        match (link.flow, self.partition.islands[link.from].scope) {
            (Flow::Leave, Some(id)) if self.strategies[id].is_ring => {
                Some(sent + self.facts.kernel.loops[id].parent.map_or(0, |parent| sizes.pace[parent] << TICKET_BITS))
            }
            (Flow::Leave, Some(id)) => {
                Some(sent + (self.least_trips(id) - 1).saturating_mul(sizes.pace[id]).min(1 << 32))
            }
            (Flow::Along | Flow::Enter, _) => Some(sent),
            _ => None,
        }
    }

    fn depth(&self, link: &Link, sizes: &Sizes) -> u32 {
        let (from, to) = (self.partition.islands[link.from].scope, self.partition.islands[link.to].scope);
        let (Some(sender), Some(receiver)) = (from, to) else { return 1 };
        let schedule = &self.schedules[link.from];
        let reserved = u64::from(in_flight(schedule, schedule.slots[&link.send].stage));
        let waiting = sizes.start[link.to]
            .saturating_sub(self.time(link.send, sizes))
            .div_ceil(sizes.pace[if link.flow == Flow::Leave { receiver } else { sender }]);
        let depth = match link.flow {
            Flow::Credit { .. } => return link.carry.map_or(1, |carry| carry.distance),
            // A slot for each cycle of the way round, so that the ring can be full.
            Flow::Back if self.strategies[sender].is_ring => {
                return (self.time(link.send, sizes) + 2 * HOP - sizes.start[link.to])
                    .min(1 << TICKET_BITS)
                    .next_power_of_two() as u32;
            }
            Flow::Back => return 1,
            Flow::Leave if self.strategies[sender].is_ring => return 1 << TICKET_BITS,
            _ => waiting.min(MAX_DEPTH) + reserved + SLACK,
        };
        // A LUT RAM's rows come at one price.
        (depth as u32).max(self.board.device.lut_ram_shape.0.min(16))
    }
}
