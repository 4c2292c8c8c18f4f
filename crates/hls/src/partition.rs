//! Cuts the dataflow graph into islands and the links between them.

use crate::facts::Facts;
use crate::graph::{Carry, Dataflow, Kind, Node, Resource, Strategies};
use crate::levels::{self, Levels};
use cranelift_entity::SecondaryMap;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use std::collections::BTreeSet;

/// A counter of an inner loop is recomputed only if its runs have this many iterations, which makes its context rare.
const MIN_TRIPS_TO_RECOMPUTE: u64 = 8;
/// A longer chain of operators, such as the exit tests of an unrolled loop, is cheaper to send.
const MAX_DEPTH_TO_RECOMPUTE: u32 = 32;

/// A pipeline with a fixed schedule. It admits a token when its inputs are there and its outputs have room.
#[derive(Default)]
pub struct Island {
    pub scope: Scope,
    pub level: u32,
    /// The nodes that it computes. One that is cheaper to compute than to send is in several islands.
    pub members: BTreeSet<Value>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// The carries that its schedule must keep.
    pub carries: Vec<Carry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    /// One entry for each token, within a scope.
    Along,
    /// Into a loop: taken by the first token of each run.
    Enter,
    /// Out of a loop: sent by the last token of each run.
    Leave,
    /// To an earlier island: sent by all but the last token of a run, and taken by all but the first.
    Back,
    /// Empty entries that go against the tokens. It starts with `distance` of them.
    Credit { unless_distinct: bool },
}

pub struct Link {
    pub from: usize,
    pub to: usize,
    pub flow: Flow,
    /// Each node of the sender, with the node that it is for the receiver.
    pub payload: Vec<(Value, Value)>,
    pub send: Value,
    /// For credits, the dependence with the least distance.
    pub carry: Option<Carry>,
}

#[derive(Default)]
pub struct Partition {
    pub islands: Vec<Island>,
    pub links: Vec<Link>,
    pub levels: Levels,
    by_place: FxHashMap<(Scope, u32), usize>,
    by_scope: FxHashMap<Scope, Vec<usize>>,
}

impl Partition {
    pub fn find(&self, scope: Scope, level: u32) -> Option<usize> {
        self.by_place.get(&(scope, level)).copied()
    }

    /// The islands of a scope, with their numbers.
    pub fn within(&self, scope: Scope) -> impl Iterator<Item = (usize, &Island)> + Clone {
        self.by_scope.get(&scope).into_iter().flatten().map(|&index| (index, &self.islands[index]))
    }

    pub fn links_into(&self, id: LoopId) -> impl Iterator<Item = &Link> {
        self.within(Some(id)).flat_map(|(_, island)| &island.inputs).map(|&link| &self.links[link])
    }

    /// The island that a node is computed in when another needs it.
    pub fn home(&self, graph: &Dataflow, node: Value) -> usize {
        self.by_place[&(graph[node].scope, self.levels[node])]
    }

    /// The islands that hand each token on to this one.
    fn sources(&self, graph: &Dataflow, island: usize) -> impl Iterator<Item = usize> {
        let links = self.islands[island].inputs.iter().map(|&link| &self.links[link]);
        let replies = self.islands[island].members.iter().filter(|&&node| graph[node].kind.is_response());
        let senders = links.filter(|link| link.flow == Flow::Along).map(|link| link.from);
        senders.chain(replies.map(|&reply| self.home(graph, graph[reply].after[0])))
    }

    /// The islands, each after those that it has tokens from.
    pub fn forward_order(&self, graph: &Dataflow) -> Vec<usize> {
        let mut flows = DiGraph::<(), (), usize>::default();
        self.islands.iter().for_each(|_| _ = flows.add_node(()));
        let crossing = self.links.iter().filter(|link| matches!(link.flow, Flow::Enter | Flow::Leave));
        flows.extend_with_edges(crossing.map(|link| (link.from, link.to)));
        flows.extend_with_edges(
            (0..self.islands.len()).flat_map(|to| self.sources(graph, to).map(move |from| (from, to))),
        );
        toposort(&flows, None)
            .expect("tokens go round only against a link's flow")
            .iter()
            .map(|it| it.index())
            .collect()
    }

    /// Whether every token passes `from` before it reaches `to`.
    fn precedes(&self, graph: &Dataflow, from: usize, to: usize) -> bool {
        let (mut pending, mut seen) = (vec![to], BTreeSet::new());
        while let Some(island) = pending.pop() {
            pending.extend(self.sources(graph, island).filter(|&source| seen.insert(source)));
            if seen.contains(&from) {
                return true;
            }
        }
        false
    }
}

pub fn cut(graph: &mut Dataflow, facts: &Facts, strategies: &Strategies) -> Partition {
    let levels = levels::assign(graph, facts, strategies);
    let recomputed = recomputed_nodes(graph, facts, strategies);
    let partition = Partition { levels, ..Partition::default() };
    let mut cutter = Cutter {
        graph,
        facts,
        strategies,
        recomputed,
        partition,
        by_ends: FxHashMap::default(),
        sent_after: FxHashSet::default(),
        pending: Vec::new(),
        needed: BTreeSet::new(),
        starts: Vec::new(),
    };
    cutter.island(None, 0);
    cutter.take_turns();
    for value in cutter.graph.nodes.keys() {
        match cutter.graph[value].kind {
            Kind::Head
            | Kind::Exit
            | Kind::Request(_)
            | Kind::Reply(_)
            | Kind::Write(_)
            | Kind::Call(_)
            | Kind::Answer(_)
            | Kind::Take(_)
            | Kind::Poll(_)
            | Kind::Audit(_) => _ = cutter.need_at_home(value),
            Kind::Loop(id) => cutter.start_loop(id, value),
            _ => {}
        }
    }
    for carry in cutter.graph.carries.clone() {
        cutter.carry(carry);
    }
    for (allowance, read) in cutter.graph.allowances.clone() {
        let island = cutter.home(read);
        cutter.pending.push((allowance, island));
    }
    cutter.settle();
    cutter.pace();
    for (send, island) in cutter.starts {
        let members = cutter.partition.islands[island].members.iter().copied();
        cutter.graph.nodes[send].after =
            members.filter(|&member| !matches!(cutter.graph[member].kind, Kind::Send(_))).collect();
    }
    cutter.partition
}

/// The nodes that depend only on counters and on values from outside their loop.
fn recomputed_nodes(graph: &Dataflow, facts: &Facts, strategies: &Strategies) -> SecondaryMap<Value, bool> {
    let (mut is_free, mut users) = (SecondaryMap::<Value, bool>::new(), SecondaryMap::<Value, Vec<Value>>::new());
    let (mut bound, mut depths) = (Vec::new(), SecondaryMap::<Value, u32>::new());
    for (value, node) in &graph.nodes {
        let below = node.args.iter().map(|&arg| depths[arg]).max().unwrap_or(0);
        depths[value] = if node.scope.is_some() && matches!(node.kind, Kind::Pure(_)) { below + 1 } else { 0 };
        is_free[value] = node.scope.is_none_or(|id| match node.kind {
            _ if strategies[id].is_ring || depths[value] > MAX_DEPTH_TO_RECOMPUTE => false,
            Kind::Pure(_) => graph.unit_key(value).is_some_and(|key| !key.needs_unit()),
            Kind::State(_) if !node.args.is_empty() => false,
            Kind::State(_) => facts.runs_once(id) || facts.trips(id) >= Some(MIN_TRIPS_TO_RECOMPUTE),
            Kind::Update(_) | Kind::Import(_) | Kind::First => true,
            Kind::Last => facts.runs_once(id),
            _ => false,
        });
        node.args.iter().chain(&graph.update_of[value]).chain(&node.after).for_each(|&input| users[input].push(value));
        bound.extend(Some(value).filter(|_| !is_free[value]));
    }
    while let Some(value) = bound.pop() {
        bound.extend(users[value].iter().filter(|&&user| std::mem::take(&mut is_free[user])));
    }
    // Within a nest, `First` is a bit that travels.
    for (value, node) in &graph.nodes {
        let travels = node.kind == Kind::First && node.scope.is_some_and(|id| !facts.runs_once(id));
        is_free[value] = node.scope.is_some() && (is_free[value] && !travels || graph.is_transparent(value));
    }
    is_free
}

struct Cutter<'a> {
    graph: &'a mut Dataflow,
    facts: &'a Facts,
    strategies: &'a Strategies,
    recomputed: SecondaryMap<Value, bool>,
    partition: Partition,
    by_ends: FxHashMap<(usize, usize, Flow), usize>,
    /// Each send with each node that it waits for.
    sent_after: FxHashSet<(Value, Value)>,
    pending: Vec<(Value, usize)>,
    needed: BTreeSet<(Value, usize)>,
    /// The `Send` that starts each outermost loop, and its island.
    starts: Vec<(Value, usize)>,
}

impl Cutter<'_> {
    fn island(&mut self, scope: Scope, level: u32) -> usize {
        let Partition { islands, by_place, by_scope, .. } = &mut self.partition;
        *by_place.entry((scope, level)).or_insert_with(|| {
            by_scope.entry(scope).or_default().push(islands.len());
            islands.push(Island { scope, level, ..Island::default() });
            islands.len() - 1
        })
    }

    fn home(&mut self, node: Value) -> usize {
        self.island(self.graph[node].scope, self.partition.levels[node])
    }

    fn need_at_home(&mut self, node: Value) -> usize {
        let home = self.home(node);
        self.pending.push((node, home));
        home
    }

    fn link(&mut self, from: usize, to: usize, flow: Flow) -> usize {
        if let Some(&known) = self.by_ends.get(&(from, to, flow)) {
            return known;
        }
        let (index, scope) = (self.partition.links.len(), self.partition.islands[from].scope);
        let control =
            |island: usize| self.partition.islands[island].scope.map(|id| self.graph.controls[id]).unwrap_or_default();
        let (sender, receiver) = (control(from), control(to));
        let conditions = [sender.last, sender.ticket.filter(|_| flow == Flow::Leave)];
        let args: Args =
            conditions.into_iter().flatten().filter(|_| matches!(flow, Flow::Leave | Flow::Back)).collect();
        self.pending.extend(args.iter().map(|&arg| (arg, from)));
        self.pending
            .extend(receiver.first.filter(|_| matches!(flow, Flow::Enter | Flow::Back)).map(|first| (first, to)));
        let pos = scope.map_or(self.facts.kernel.signature.pos, |id| self.facts.kernel.loops[id].pos);
        let send = self.graph.nodes.push(Node {
            kind: Kind::Send(index),
            args,
            after: Vec::new(),
            width: 0,
            scope,
            pos,
            name: None,
        });
        self.partition.links.push(Link { from, to, flow, payload: Vec::new(), send, carry: None });
        self.partition.islands[from].members.insert(send);
        self.partition.islands[from].outputs.push(index);
        self.partition.islands[to].inputs.push(index);
        self.by_ends.insert((from, to, flow), index);
        index
    }

    /// Has a link carry the value of `sent`, or else the fact that it has acted.
    fn send(&mut self, link: usize, sent: Value, received: Value) {
        if self.graph[received].width == 0 {
            return self.send_after(link, sent);
        }
        let link = &mut self.partition.links[link];
        self.pending.push((sent, link.from));
        link.payload.push((sent, received));
        self.graph.nodes[link.send].args.push(sent);
    }

    fn send_after(&mut self, link: usize, earlier: Value) {
        let link = &self.partition.links[link];
        self.pending.push((earlier, link.from));
        if self.sent_after.insert((link.send, earlier)) {
            self.graph.nodes[link.send].after.push(earlier);
        }
    }

    /// Has `island` wait for a node to act, without its value.
    fn wait(&mut self, earlier: Value, island: usize) {
        let home = if self.recomputed[earlier] { island } else { self.home(earlier) };
        if home == island || self.graph[earlier].scope.is_none() {
            self.pending.push((earlier, island));
        } else {
            let link = self.link(home, island, Flow::Along);
            self.send_after(link, earlier);
        }
    }

    fn start_loop(&mut self, id: LoopId, node: Value) {
        // A loop outside all others starts once every launch constant that it uses is there.
        let level = if self.facts.runs_once(id) { self.partition.levels[node] } else { 0 };
        let (from, head) = (self.island(self.graph[node].scope, level), self.island(Some(id), 0));
        let link = self.link(from, head, Flow::Enter);
        let send = self.partition.links[link].send;
        self.starts.extend(self.facts.runs_once(id).then_some((send, from)));
        self.graph[node].after.clone().into_iter().for_each(|earlier| self.wait(earlier, from));
        if self.strategies[id].is_ring {
            let ticket = self.graph.controls[id].ticket.expect("a ring has tickets");
            self.need_at_home(ticket);
        }
    }

    /// Passes a RAM's write port from each island to the next, and from the last back to the first.
    fn take_turns(&mut self) {
        for writes in self.graph.port_turns.clone() {
            let levels = &self.partition.levels;
            let turns: Vec<_> = writes.chunk_by(|&a, &b| levels[a] == levels[b]).collect();
            for pair in turns.windows(2) {
                pair[1].iter().for_each(|&later| self.graph.nodes[later].after.extend(pair[0]));
            }
            let ([first, .., last], Node { kind: Kind::Write(memory), scope: Some(_), pos, .. }) =
                (&turns[..], self.graph[writes[0]].clone())
            else {
                continue;
            };
            for &from in *last {
                let (resource, lines) = (Resource::Memory(memory), [self.graph[from].pos, pos]);
                let (to, unless_distinct) = (first[0], false);
                let back = Carry { from, to, distance: 1, resource, lines, unless_distinct, is_for_port: true };
                self.graph.carries.push(back);
            }
        }
    }

    fn carry(&mut self, carry: Carry) {
        let (from, to) = (self.need_at_home(carry.from), self.need_at_home(carry.to));
        let is_ram = |node: Value| matches!(self.graph[node].kind, Kind::Read(_) | Kind::Write(_));
        if from == to && is_ram(carry.from) && is_ram(carry.to) {
            self.partition.islands[to].carries.push(carry);
        } else if self.partition.islands[from].level < self.partition.islands[to].level {
            // Waiting for the same token is stronger, and free: it has passed there already.
            let link = self.link(from, to, Flow::Along);
            self.send_after(link, carry.from);
        } else {
            let link = self.link(from, to, Flow::Credit { unless_distinct: carry.unless_distinct });
            self.send_after(link, carry.from);
            let link = &mut self.partition.links[link];
            link.carry = Some(link.carry.filter(|known| known.distance <= carry.distance).unwrap_or(carry));
        }
    }

    fn settle(&mut self) {
        while let Some((node, island)) = self.pending.pop() {
            if self.needed.insert((node, island)) {
                self.provide(node, island);
            }
        }
    }

    fn provide(&mut self, value: Value, island: usize) {
        let (node, scope) = (self.graph[value].clone(), self.partition.islands[island].scope);
        if matches!(node.kind, Kind::Const(_) | Kind::Input(_)) {
            return;
        }
        if node.scope.is_none() && self.home(value) != island {
            // The islands outside all loops run one after another and keep their results.
            self.need_at_home(value);
            return;
        }
        if !self.recomputed[value] && self.home(value) != island {
            let home = self.home(value);
            let link = self.link(home, island, Flow::Along);
            return self.send(link, value, value);
        }
        self.partition.islands[island].members.insert(value);
        match node.kind {
            Kind::Import(source) => {
                let home = self.home(source);
                let link = self.link(home, island, Flow::Enter);
                self.send(link, source, value);
            }
            Kind::Export(leave) => {
                let home = self.home(leave);
                let link = self.link(home, island, Flow::Leave);
                self.send(link, self.graph[leave].args[1], value);
            }
            Kind::Reply(_) | Kind::Answer(_) => {}
            Kind::State(_) => {
                let update = self.graph.update_of[value].expect("each state has an update");
                self.pending.extend(node.args.iter().map(|&slot| (slot, island)));
                let is_ring = scope.is_some_and(|id| self.strategies[id].is_ring);
                if self.recomputed[value] || self.home(update) == island && !is_ring {
                    self.pending.push((update, island));
                } else {
                    let home = self.home(update);
                    let link = self.link(home, island, Flow::Back);
                    self.send(link, self.graph[update].args[0], value);
                }
            }
            Kind::Last => {
                self.pending.extend(scope.and_then(|id| self.graph.controls[id].count).map(|count| (count, island)))
            }
            _ => {
                self.pending.extend(node.args.iter().map(|&input| (input, island)));
                node.after.iter().for_each(|&earlier| self.wait(earlier, island));
            }
        }
    }

    /// Adds empty links until each island follows its loop's head, and each that feeds one back follows that one.
    fn pace(&mut self) {
        let mut order: Vec<usize> = (0..self.partition.islands.len()).collect();
        order.sort_by_key(|&island| self.partition.islands[island].level);
        for island in order {
            let Some(id) = self.partition.islands[island].scope else { continue };
            let links = self.partition.islands[island].outputs.iter().map(|&link| &self.partition.links[link]);
            let fed = links.filter(|link| matches!(link.flow, Flow::Back | Flow::Credit { .. }));
            let mut leaders: Vec<usize> = fed.map(|link| link.to).collect();
            leaders.sort_by_key(|&leader| std::cmp::Reverse(self.partition.islands[leader].level));
            for leader in leaders {
                if leader != island && !self.partition.precedes(self.graph, leader, island) {
                    self.link(leader, island, Flow::Along);
                }
            }
            // Every lower island follows the head already.
            let head = self.island(Some(id), 0);
            if head != island && self.partition.sources(self.graph, island).next().is_none() {
                self.link(head, island, Flow::Along);
            }
        }
    }
}
