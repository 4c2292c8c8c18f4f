//! Marks the signals from which the profiler finds the cause of each stall.

use super::admission::Wait;
use super::kernel::Frame;
use crate::graph::{Carry, Kind, Request, Resource};
use crate::partition::Flow;
use crate::plan::Plan;
use sluice_ir::*;
use sluice_netlist::probes::*;

pub fn observe(frame: &Frame) -> KernelProbes {
    let (net, plan, kernel) = (frame.net, frame.plan, &frame.plan.facts.kernel);
    let mut admissions: Vec<_> = frame.admissions.iter().collect();
    admissions.sort_by_key(|(index, ..)| *index);
    let islands = admissions.into_iter().map(|(index, admits, conditions)| {
        let island = &plan.partition.islands[*index];
        let variable = conditions.iter().filter(|(_, holds)| holds.as_u64() != Some(1));
        let mut conditions: Vec<_> =
            variable.map(|&(wait, holds)| (blocker(plan, *index, wait), net.observe(holds))).collect();
        conditions.sort();
        let is_innermost =
            |id: LoopId| !kernel.body_of(Some(id)).iter().any(|&value| matches!(kernel[value].op, Op::Loop(_)));
        IslandProbe {
            pos: island.scope.map_or(kernel.signature.pos, |id| kernel.loops[id].pos),
            sets_pace: island.level == 0 && island.scope.is_some_and(is_innermost),
            admits: net.observe(*admits),
            conditions,
        }
    });
    let islands = islands.collect();
    let mut ends = vec![[None; 2]; plan.facts.groups.len()];
    for (value, node) in &plan.graph.nodes {
        if let Kind::Request(unit) | Kind::Reply(unit) = node.kind {
            ends[unit][usize::from(node.kind == Kind::Reply(unit))] = Some(plan.partition.home(&plan.graph, value));
        }
    }
    KernelProbes {
        launched: (!kernel.signature.is_endless()).then(|| net.current_module()),
        islands,
        units: ends.into_iter().enumerate().map(|(index, ends)| unit(frame, index, ends)).collect(),
    }
}

fn blocker(plan: &Plan, island: usize, wait: Wait) -> Blocker {
    let (graph, partition) = (&plan.graph, &plan.partition);
    match wait {
        Wait::Input(link) => match (&partition.links[link], partition.links[link].carry) {
            (_, Some(carry @ Carry { resource: Resource::Memory(memory), is_for_port: false, .. })) => {
                Blocker::Dependence {
                    memory: plan.facts.kernel.memories[memory].name.clone(),
                    lines: carry.lines,
                    unit: if let Kind::Request(unit) = graph[carry.to].kind { Some(unit) } else { None },
                }
            }
            (link, _) if matches!(link.flow, Flow::Back | Flow::Credit { .. }) => Blocker::Iteration(link.from),
            (link, _) => Blocker::Sender(link.from),
        },
        Wait::Room(link) => Blocker::Receiver(partition.links[link].to),
        Wait::Request(unit) => Blocker::UnitRoom(unit),
        Wait::Reply(unit) => Blocker::Reply(unit),
        Wait::Call(_) | Wait::Answer(_) => Blocker::Channel,
        Wait::Interval => Blocker::Interval,
        Wait::Exit | Wait::Ring => {
            let back = partition.islands[island]
                .inputs
                .iter()
                .map(|&link| &partition.links[link])
                .find(|link| link.flow == Flow::Back);
            let exit = partition.islands[island]
                .scope
                .and_then(|id| graph.controls[id].exit)
                .map(|exit| partition.home(graph, exit));
            Blocker::Iteration(exit.or(back.map(|link| link.from)).unwrap_or(island))
        }
        Wait::Launch => Blocker::Launch,
    }
}

fn unit(frame: &Frame, index: usize, [requester, receiver]: [Option<usize>; 2]) -> UnitProbe {
    let (net, facts) = (frame.net, frame.plan.facts);
    let (group, unit) = (&facts.groups[index], &frame.memory_units[&index]);
    let mut lanes: Vec<(Expr, u32)> = Vec::new();
    for (lane, &predicate) in group.lanes.iter().zip(Request::new(&unit.operands, group.lanes.len()).predicates) {
        match lanes.iter_mut().find(|(known, _)| *known == predicate) {
            Some((_, bytes)) => *bytes += lane.bytes,
            None => lanes.push((predicate, lane.bytes)),
        }
    }
    UnitProbe {
        module: unit.module,
        pos: facts.kernel[group.leader().access].pos,
        is_store: group.is_store,
        requester: requester.expect("each unit has a request"),
        receiver,
        request: net.observe(unit.valid),
        lanes: lanes.into_iter().map(|(predicate, bytes)| (net.observe(unit.valid & predicate), bytes)).collect(),
        has_room: net.observe(unit.has_room),
        has_reply: net.observe(unit.reply.as_ref().map_or(net.flag(false), |reply| reply.valid)),
        awaits_memory: net.observe(unit.traffic.awaits_memory),
        is_splitting: net.observe(unit.traffic.is_splitting),
        word: net.observe(unit.traffic.word),
        opens_burst: net.observe(unit.traffic.opens_burst),
    }
}
