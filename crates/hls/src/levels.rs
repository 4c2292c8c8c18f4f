//! Gives each node a level: the number of waits of unknown length, for memory or an inner loop, that come before it.
//! The nodes of one scope and level form an island.

use crate::facts::Facts;
use crate::graph::{Dataflow, Kind, Strategies};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;

pub type Levels = SecondaryMap<Value, u32>;

/// `to` is at least `step` levels above `from`.
#[derive(Clone, Copy)]
struct Edge {
    from: Value,
    to: Value,
    step: u32,
}

pub fn assign(graph: &Dataflow, facts: &Facts, strategies: &Strategies) -> Levels {
    let (edges, wishes) = (edges(graph, facts), wishes(graph, strategies));
    let mut component = vec![0; graph.nodes.len()];
    for (number, members) in components(graph, edges.iter().chain(&wishes)).enumerate() {
        members.iter().for_each(|member| component[member.index()] = number);
    }
    let is_inner = |edge: &Edge| component[edge.from.index()] == component[edge.to.index()];

    // A wish fails where a wait lies on the way back round to it.
    let depth = relax(graph, Levels::new(), &edges.iter().copied().filter(is_inner).collect::<Vec<_>>());
    let (granted, refused): (Vec<Edge>, Vec<Edge>) =
        wishes.iter().partition(|wish| !is_inner(wish) || depth[wish.from] <= depth[wish.to]);

    // What waits for an inner loop stays out of the first island, so that counters and addresses still run ahead.
    let mut floor = Levels::new();
    let with_loops: FxHashSet<usize> = graph
        .nodes
        .iter()
        .filter(|(_, node)| matches!(node.kind, Kind::Loop(_)))
        .map(|(value, _)| component[value.index()])
        .collect();
    refused.iter().filter(|wish| with_loops.contains(&component[wish.to.index()])).for_each(|wish| floor[wish.to] = 1);
    graph.nodes.iter().filter(|(_, node)| node.kind == Kind::Gate).for_each(|(gate, _)| floor[gate] = 1);
    // So does a gate on its way through to a deeper loop. A ring must not admit a run whose gate is shut.
    for node in graph.nodes.values().filter(|node| node.width == 0) {
        if let Kind::Import(source) = node.kind {
            floor[source] = floor[source].max(u32::from(graph[source].scope.is_some_and(|id| !strategies[id].is_ring)));
        }
    }
    let mut levels = relax(graph, floor, &[edges, granted].concat());

    let mut top: FxHashMap<Scope, u32> = FxHashMap::default();
    graph.nodes.iter().for_each(|(value, node)| {
        _ = top.entry(node.scope).and_modify(|top| *top = levels[value].max(*top)).or_insert(levels[value])
    });
    for (value, node) in &graph.nodes {
        let Some(id) = node.scope else { continue };
        match node.kind {
            Kind::Update(_) | Kind::Leave if strategies[id].is_ring => levels[value] = top[&node.scope],
            // What goes back to another island must stop with the last token.
            Kind::Update(state) if levels[state] != levels[value] => {
                levels[value] = levels[value].max(graph.controls[id].last.map_or(0, |last| levels[last]))
            }
            _ => {}
        }
    }
    levels
}

fn edges(graph: &Dataflow, facts: &Facts) -> Vec<Edge> {
    let loop_nodes: FxHashMap<LoopId, Value> = graph
        .nodes
        .iter()
        .filter_map(|(value, node)| if let Kind::Loop(id) = node.kind { Some((id, value)) } else { None })
        .collect();
    let turns = graph.port_turns.iter().flat_map(|writes| writes.windows(2));
    let mut edges: Vec<_> = turns.map(|pair| Edge { from: pair[0], to: pair[1], step: 0 }).collect();
    edges.extend(graph.ranks.iter().map(|&(from, to, step)| Edge { from, to, step }));
    for (to, node) in &graph.nodes {
        let step = u32::from(node.kind.is_response() || matches!(node.kind, Kind::Export(_)));
        let imported = if let Kind::Import(source) = node.kind { Some(source) } else { None };
        for from in node.args.iter().chain(&node.after).copied().chain(imported) {
            // A loop as a whole comes after all that it uses from outside.
            let user = facts.kernel.enclosing(node.scope).take_while(|&id| Some(id) != graph[from].scope).last();
            edges.push(Edge { from, to: user.map_or(to, |id| loop_nodes[&id]), step });
        }
    }
    edges
}

/// Edges that keep a recurrence, or all use of one RAM, within an island.
fn wishes(graph: &Dataflow, strategies: &Strategies) -> Vec<Edge> {
    let mut wishes = Vec::new();
    let mut users: FxHashMap<(Scope, MemoryId), Vec<Value>> = FxHashMap::default();
    for (value, node) in graph.nodes.iter().filter(|(_, node)| node.scope.is_some_and(|id| !strategies[id].is_ring)) {
        match node.kind {
            Kind::Update(state) => wishes.push(Edge { from: value, to: state, step: 0 }),
            Kind::Read(memory) | Kind::Write(memory) => users.entry((node.scope, memory)).or_default().push(value),
            _ => {}
        }
    }
    for accesses in
        users.values().filter(|accesses| accesses.iter().any(|&access| matches!(graph[access].kind, Kind::Write(_))))
    {
        let pairs = accesses.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]);
        wishes.extend(pairs.map(|(from, to)| Edge { from, to, step: 0 }));
    }
    wishes
}

/// The strongly connected components, each after those that have an edge to it.
fn components<'e>(graph: &Dataflow, edges: impl Iterator<Item = &'e Edge>) -> impl Iterator<Item = Vec<Value>> {
    let mut cycles = DiGraph::<(), ()>::new();
    let ids: Vec<_> = graph.nodes.keys().map(|_| cycles.add_node(())).collect();
    cycles.extend_with_edges(edges.map(|edge| (ids[edge.from.index()], ids[edge.to.index()])));
    kosaraju_scc(&cycles).into_iter().rev().map(|members| members.iter().map(|it| Value::new(it.index())).collect())
}

/// The least levels at or above `levels` that satisfy the edges, which have no cycle that climbs.
fn relax(graph: &Dataflow, mut levels: Levels, edges: &[Edge]) -> Levels {
    let mut entering: SecondaryMap<Value, Vec<Edge>> = SecondaryMap::new();
    edges.iter().for_each(|edge| entering[edge.to].push(*edge));
    for members in components(graph, edges.iter()) {
        let least =
            |&node: &Value| entering[node].iter().map(|it| levels[it.from] + it.step).fold(levels[node], u32::max);
        let level = members.iter().map(least).max().unwrap_or(0);
        members.into_iter().for_each(|member| levels[member] = level);
    }
    assert!(edges.iter().all(|it| levels[it.to] >= levels[it.from] + it.step), "the dataflow graph has a cycle");
    levels
}
