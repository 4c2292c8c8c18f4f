//! Each loop's II, and what limits it.

use super::place;
use crate::graph::Kind;
use crate::plan::{Bottleneck, Plan};
use crate::schedule::{Cause, Limit};
use sluice_ir::*;
use sluice_report as report;

pub fn loops(plan: &Plan, sources: &Sources) -> Vec<report::Loop> {
    let kernel = &plan.facts.kernel;
    let row = |pos: Pos, kind: &str, ii, limit| report::Loop {
        kernel: kernel.signature.name.clone(),
        place: place(sources, pos),
        kind: kind.into(),
        ii,
        limit,
    };
    let mut rows: Vec<_> = kernel.unrolled.iter().map(|&pos| row(pos, "unrolled", None, None)).collect();
    for id in kernel.all_loops().into_iter().rev() {
        let (ii, bottleneck) = plan.interval(id);
        let kind = match kernel.loops[id].kind {
            LoopKind::Groups => "work-groups",
            LoopKind::Items => "work-items",
            LoopKind::Copy => "copy",
            LoopKind::Source if plan.strategies[id].is_ring => "interleaved",
            LoopKind::Source => "pipelined",
        };
        rows.push(row(
            kernel.loops[id].pos,
            kind,
            Some(ii),
            bottleneck.filter(|_| ii > 1).map(|bottleneck| limit(plan, id, &bottleneck)),
        ));
    }
    rows.sort_by_key(|row| (row.place.file.clone(), row.place.line));
    rows.dedup();
    rows
}

fn limit(plan: &Plan, id: LoopId, bottleneck: &Bottleneck) -> report::Limit {
    let (graph, kernel) = (&plan.graph, &plan.facts.kernel);
    let variable = |state: Value| graph[state].name.as_deref().unwrap_or("a carried value").to_owned();
    let array = |memory: MemoryId| kernel.memories[memory].name.clone();
    let lines = |nodes: &mut dyn Iterator<Item = Value>| nodes.map(|node| graph[node].pos.line).collect::<Vec<_>>();
    let (kind, name, mut lines) = match bottleneck {
        Bottleneck::Island(Limit::Port { memory, nodes }) => {
            ("port", array(*memory), lines(&mut nodes.iter().copied()))
        }
        Bottleneck::Island(Limit::Cycle(cycle)) => {
            let mut working = cycle
                .iter()
                .map(|&(node, _)| node)
                .filter(|&node| !matches!(graph[node].kind, Kind::State(_) | Kind::Update(_)));
            match cycle[0].1 {
                Cause::Memory(memory) => ("memory", array(memory), lines(&mut working)),
                _ => ("recurrence", variable(cycle[0].0), lines(&mut working)),
            }
        }
        Bottleneck::Link(link) => match (link.carry, link.payload.first()) {
            (Some(carry), _) => (
                if carry.is_for_port { "port" } else { "memory" },
                array(carry.memory),
                carry.lines.map(|pos| pos.line).to_vec(),
            ),
            (_, first) => (
                "recurrence",
                first.map_or(String::new(), |&(_, state)| variable(state)),
                lines(&mut link.payload.iter().map(|&(sent, _)| sent)),
            ),
        },
        Bottleneck::Exit => ("exit", "the exit test".to_owned(), lines(&mut graph.controls[id].last.into_iter())),
    };
    lines.sort_unstable();
    lines.dedup();
    report::Limit { kind: kind.into(), name, lines }
}
