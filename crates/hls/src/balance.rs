//! Balances streams that part and meet again through other kernels. The send on the quicker path holds the words that
//! are made while the slower path works, so the channel keeps the depth that its declaration gives.

use crate::graph::Kind;
use crate::lower::channel_storage;
use crate::plan::Plan;
use crate::sizing::MAX_DEPTH;
use cranelift_entity::SecondaryMap;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use sluice_netlist::Implementation;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A call that each iteration of an innermost loop makes.
#[derive(Clone, Copy)]
struct End {
    kernel: usize,
    id: LoopId,
    site: usize,
    /// From the kernel's start, when a send hands its word over, or when a receive must have it.
    time: i64,
}

struct Stream {
    send: End,
    depth: u32,
    /// How long after the sending loop the receiving one can start.
    latency: i64,
}

/// Each node is a loop, with the cycles between its iterations.
type Streams = DiGraph<u64, Stream>;

pub fn paths(plans: &mut [Plan], program: &Program) {
    let mut streams = streams(plans, program);
    // Words that go round a ring are as many as the program puts there, and no queue makes them quicker.
    let components = kosaraju_scc(&streams);
    let mut component = vec![0; streams.node_count()];
    components.iter().zip(0..).for_each(|(nodes, at)| nodes.iter().for_each(|node| component[node.index()] = at));
    streams.retain_edges(|graph, edge| {
        graph.edge_endpoints(edge).is_some_and(|(from, to)| component[from.index()] != component[to.index()])
    });

    let mut earliest = vec![0; streams.node_count()];
    for edge in components.iter().rev().flatten().flat_map(|&node| streams.edges(node)) {
        let arrival = earliest[edge.source().index()] + edge.weight().latency;
        earliest[edge.target().index()] = earliest[edge.target().index()].max(arrival);
    }
    let mut starts = vec![None; streams.node_count()];
    for root in streams.node_indices() {
        let joined = draw_together(&streams, &earliest, root, &mut starts);
        let pace = joined.iter().map(|&node| streams[node]).max().unwrap_or(1);
        for edge in joined.iter().flat_map(|&node| streams.edges(node)) {
            let (start, stream) = (|node: NodeIndex| starts[node.index()].unwrap_or(0), edge.weight());
            let wait = (start(edge.target()) - start(edge.source()) - stream.latency).unsigned_abs();
            let words = wait.div_ceil(pace).saturating_sub(stream.depth.into()).min(MAX_DEPTH) as u32;
            let lead = &mut plans[stream.send.kernel].sizes.site_leads[stream.send.site];
            *lead = words.max(*lead);
        }
    }
}

/// Sets the start of each loop that streams join to `root`, and gives those loops. They move as a growing tree in which
/// no stream waits, so only a stream that closes a second path is left to wait.
fn draw_together(streams: &Streams, earliest: &[i64], root: NodeIndex, starts: &mut [Option<i64>]) -> Vec<NodeIndex> {
    // The tree's starts are all `shift` later than `starts` has them. Each heap has the loops that could join next, by
    // their stream's wait before that shift.
    let (mut shift, mut joined) = (0, Vec::new());
    let (mut fed, mut feeding) = (BinaryHeap::new(), BinaryHeap::new());
    let mut next = Some(root).filter(|root| starts[root.index()].is_none());
    while let Some(node) = next {
        let start = earliest[node.index()] - shift;
        starts[node.index()] = Some(start);
        joined.push(node);
        for edge in streams.edges_directed(node, Outgoing) {
            fed.push(Reverse((earliest[edge.target().index()] - start - edge.weight().latency, edge.target())));
        }
        for edge in streams.edges_directed(node, Incoming) {
            feeding.push(Reverse((start - earliest[edge.source().index()] - edge.weight().latency, edge.source())));
        }
        let nearest = [(&mut fed, 1), (&mut feeding, -1)].into_iter().filter_map(|(heap, sign)| {
            while heap.peek().is_some_and(|Reverse((_, node))| starts[node.index()].is_some()) {
                heap.pop();
            }
            heap.peek().map(|&Reverse((wait, node))| (wait - sign * shift, sign, node))
        });
        next = nearest.min().map(|(wait, sign, node)| {
            shift += sign * wait;
            node
        });
    }
    joined
}

fn streams(plans: &[Plan], program: &Program) -> Streams {
    let mut ends: SecondaryMap<ChannelId, [Vec<End>; 2]> = SecondaryMap::new();
    for (kernel, plan) in plans.iter().enumerate() {
        // Only innermost loops stream.
        let outer: FxHashSet<Scope> = plan.facts.kernel.loops.values().map(|info| info.parent).collect();
        for (value, node) in plan.graph.nodes.iter().filter(|(_, node)| !outer.contains(&node.scope)) {
            let (Kind::Call(site) | Kind::Take(site) | Kind::Answer(site), Some(id)) = (&node.kind, node.scope) else {
                continue;
            };
            let (info, start) =
                (&plan.facts.sites[*site], || plan.sizes.start[plan.partition.home(&plan.graph, value)]);
            let time = match (&node.kind, info.is_send) {
                (Kind::Call(_), true) => plan.sizer().time(value, &plan.sizes) as i64,
                (Kind::Take(_), false) => start() as i64,
                (Kind::Answer(_), false) => start() as i64 - 1,
                _ => continue,
            };
            let end = End { kernel, id, site: *site, time };
            ends[info.call.channel][usize::from(info.is_send)].extend(is_steady(plan, end).then_some(end));
        }
    }
    let (mut streams, mut nodes) = (Streams::new(), FxHashMap::default());
    for (channel, [receives, sends]) in ends.iter() {
        let (&[receive], &[send], channel) = (&receives[..], &sends[..], &program.channels[channel]) else { continue };
        let [from, to] = [send, receive].map(|End { kernel, id, .. }| {
            *nodes.entry((kernel, id)).or_insert_with(|| streams.add_node(plans[kernel].sizes.pace[id]))
        });
        // The send's queue takes a cycle, and one more is allowed for.
        let hop = match channel_storage(channel).implementation_on(&plans[send.kernel].board.device) {
            _ if channel.depth == 0 => 2,
            Implementation::BlockRam => 5,
            _ => 3,
        };
        streams.add_edge(from, to, Stream { send, depth: channel.depth, latency: send.time + hop - receive.time });
    }
    streams
}

/// Whether the site moves one word in every iteration.
fn is_steady(plan: &Plan, End { id, site, .. }: End) -> bool {
    let (kernel, site) = (&plan.facts.kernel, &plan.facts.sites[site]);
    let is_fixed = |predicate: Value| kernel.constant(predicate).is_some() || kernel[predicate].scope != Some(id);
    site.call.blocks && matches!(site.calls[..], [call] if is_fixed(kernel[call].args[0]))
}
