//! When each operation of a loop acts.

use super::place;
use crate::graph::Kind;
use crate::plan::Plan;
use sluice_ir::*;
use sluice_report as report;
use std::collections::{BTreeMap, BTreeSet};

pub fn schedules(plan: &Plan, sources: &Sources) -> Vec<report::Schedule> {
    let kernel = &plan.facts.kernel;
    let mut loops = kernel.all_loops();
    let depth = |scope: Scope| std::iter::successors(scope, |&id| kernel.loops[id].parent).count() as u32;
    loops.sort_by_key(|&id| (kernel.loops[id].pos, depth(Some(id))));
    let describe = |scope: Scope| report::Schedule {
        kernel: kernel.signature.name.clone(),
        place: place(sources, scope.map_or(kernel.signature.pos, |id| kernel.loops[id].pos)),
        depth: depth(scope),
        trips: scope.and_then(|id| plan.facts.trips(id)),
        operations: operations(plan, scope, sources),
    };
    [None].into_iter().chain(loops.into_iter().map(Some)).map(describe).collect()
}

fn operations(plan: &Plan, scope: Scope, sources: &Sources) -> Vec<report::Operation> {
    let (graph, within) = (&plan.graph, |scope: Scope| plan.partition.within(scope).map(|(island, _)| island));
    let origin = within(scope).map(|island| plan.sizes.start[island]).min().unwrap_or(0);
    // A node that several islands compute is shown where it acts first.
    let mut spans: BTreeMap<Value, [u64; 2]> = BTreeMap::new();
    for island in within(scope) {
        for (&node, slot) in &plan.schedules[island].slots {
            let span = [slot.stage, slot.ready].map(|stage| plan.sizes.start[island] - origin + u64::from(stage));
            spans.entry(node).and_modify(|earliest| *earliest = span.min(*earliest)).or_insert(span);
        }
    }
    let mut answers = BTreeMap::new();
    for (&node, span) in &spans {
        if let Kind::Reply(_) | Kind::Answer(_) = graph[node].kind {
            answers.extend(graph[node].after.first().map(|&request| (request, span[0])));
        }
    }
    let mut rows = BTreeMap::<_, (u32, BTreeSet<_>)>::new();
    for (&node, &[start, ready]) in &spans {
        let Some(what) = name(plan, node) else { continue };
        let row = rows.entry((graph[node].pos, what)).or_default();
        row.0 += 1;
        row.1.insert([start, answers.get(&node).map_or(ready, |&answer| answer.max(ready))]);
    }
    // An inner loop is shown for as long as its first iteration takes.
    let kernel = &plan.facts.kernel;
    for inner in kernel.loops_in(scope) {
        let times = within(Some(inner)).flat_map(|island| {
            [0, plan.schedules[island].last_stage]
                .map(|stage| (plan.sizes.start[island] + u64::from(stage)).saturating_sub(origin))
        });
        let row = rows.entry((kernel.loops[inner].pos, "loop, first iteration".into())).or_default();
        row.0 += 1;
        row.1.insert([times.clone().min().unwrap_or(0), times.max().unwrap_or(0)]);
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, (_, spans))| spans.first().copied());
    let operation = |((pos, what), (count, spans)): (_, (_, BTreeSet<_>))| report::Operation {
        place: place(sources, pos),
        what,
        count,
        spans: spans.into_iter().collect(),
    };
    rows.into_iter().map(operation).collect()
}

/// What the user would call a node. Wiring, control and single gates have no name.
fn name(plan: &Plan, node: Value) -> Option<String> {
    use Operator::*;
    let (node, kernel) = (&plan.graph[node], &plan.facts.kernel);
    let has_constant_count = || plan.graph.constant(node.args[1]).is_some();
    let operator = match node.kind {
        Kind::Read(memory) => return Some(format!("read `{}`", kernel.memories[memory].name)),
        Kind::Write(memory) => return Some(format!("write `{}`", kernel.memories[memory].name)),
        Kind::Request(unit) => {
            let group = &plan.facts.groups[unit];
            let verb = if group.is_store { "store" } else { "load" };
            return Some(format!("{verb} `{}`", kernel.memories[group.memory].name));
        }
        Kind::Call(site) | Kind::Take(site) | Kind::Poll(site) => {
            return Some(if plan.facts.sites[site].is_send { "channel write" } else { "channel read" }.into());
        }
        Kind::Exit => return Some("exit test".into()),
        Kind::Pure(operator) if node.pos.is_known() => operator,
        _ => return None,
    };
    let words = match operator {
        Slice(_) | Concat | ZExt | SExt | Not => return None,
        And | Or | Xor | Select if node.width == 1 => return None,
        Shl | LShr | AShr if has_constant_count() => return None,
        Add => "add",
        Sub => "subtract",
        Mul | SMul => "multiply",
        UDiv | SDiv => "divide",
        URem | SRem => "remainder",
        And | Or | Xor => "bitwise logic",
        Shl | LShr | AShr => "shift",
        Eq | ULt | SLt => "compare",
        Select => "select",
        LeadingZeros | CountOnes => "count bits",
        Rtl(id) => &id.get().name,
        FAdd | FAddFlush => "float add",
        FMul | FMulFlush => "float multiply",
        FDiv => "float divide",
        FSqrt => "square root",
        Fma | FMulAddFlush => "float multiply-add",
        FEq | FLt | FLe => "float compare",
        FConvert | SToF | UToF | FToS | FToU => "convert",
    };
    Some(words.into())
}
