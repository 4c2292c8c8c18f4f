//! Each loop's II, what limits it, and what would help.

use super::place;
use crate::graph::{Kind, Resource};
use crate::partition::{Flow, Link};
use crate::plan::{Bottleneck, Plan};
use crate::pragmas;
use crate::schedule::{Cause, Limit};
use sluice_ir::*;
use sluice_opt::layout;
use sluice_report as report;

/// A longer cycle is cut to its slowest steps.
const MAX_STEPS: usize = 12;

pub fn loops(plan: &Plan, program: &Program) -> Vec<report::Loop> {
    let kernel = &plan.facts.kernel;
    let row = |pos: Pos, kind: &str| report::Loop {
        kernel: kernel.signature.name.clone(),
        place: place(&program.sources, pos),
        kind: kind.into(),
        ii: None,
        limit: None,
        latency: None,
        notes: Vec::new(),
    };
    let mut rows: Vec<_> = kernel.unrolled.iter().map(|&pos| row(pos, "unrolled")).collect();
    for id in kernel.all_loops().into_iter().rev() {
        let kind = match kernel.loops[id].kind {
            LoopKind::Groups => "work-groups",
            LoopKind::Items => "work-items",
            LoopKind::Copy => "copy",
            LoopKind::Source if plan.strategies[id].is_ring => "interleaved",
            LoopKind::Source => "pipelined",
        };
        let (ii, limit) = (Some(plan.felt_interval(id).0), limit(plan, program, id));
        rows.push(report::Loop {
            ii,
            limit,
            latency: Some(latency(plan, id)),
            notes: notes(plan, id),
            ..row(kernel.loops[id].pos, kind)
        });
    }
    rows.sort_by_key(|row| (row.place.file.clone(), row.place.line));
    rows.dedup();
    rows
}

fn latency(plan: &Plan, id: LoopId) -> u64 {
    let islands = plan.partition.within(Some(id));
    let spans: Vec<_> =
        islands.map(|(index, _)| (plan.sizes.start[index], u64::from(plan.schedules[index].last_stage) + 2)).collect();
    spans.iter().map(|(start, stages)| start + stages).max().unwrap_or(0)
        - spans.iter().map(|&(start, _)| start).min().unwrap_or(0)
}

fn notes(plan: &Plan, id: LoopId) -> Vec<String> {
    let (strategy, links) = (plan.strategies[id], || plan.partition.links_into(id));
    let overlap = links()
        .filter(|link| link.flow == Flow::Credit { unless_distinct: true })
        .filter_map(|link| plan.sizer().round_trip(link, &plan.sizes))
        .max();
    let guesses = plan.graph.controls[id].exit.is_some()
        && plan.sizer().exit_wait(id, &plan.sizes).is_none()
        && !strategy.runs_ahead;
    let notes = [
        (strategy.forwards > 0).then(|| format!("Reads of on-chip memory take forwarded stores from the last {} iterations.", strategy.forwards)),
        strategy.checks.then(|| "An iteration waits only if it reads a word of on-chip memory that a recent one is still to write.".into()),
        strategy.spreads.then(|| "A value that passes through several variables has that many iterations to be computed in.".into()),
        strategy.runs_ahead.then(|| "Loads run ahead of the exit test, so each run reads a little past its end and waits once for memory.".into()),
        strategy.drains.then(|| "Each run waits until the one before has finished with on-chip memory.".into()),
        strategy.is_ring.then(|| "Several runs of this loop share it, so the II holds only while the enclosing loop has enough of them.".into()),
        guesses.then(|| "Iterations start before the exit test of the one before is known; the end of each run costs a few cycles.".into()),
        overlap.map(|cycles| format!("In a launch whose buffers overlap, an iteration takes about {cycles} cycles.")),
    ];
    notes.into_iter().flatten().collect()
}

pub fn limit(plan: &Plan, program: &Program, id: LoopId) -> Option<report::Limit> {
    let (ii, bottleneck) = plan.felt_interval(id);
    let explainer = Explainer { plan, program, id, ii };
    let (kind, name, mut cycle, cure) = match bottleneck.filter(|_| ii > 1)? {
        Bottleneck::Island(island, Limit::Cycle(cycle)) => explainer.cycle(island, cycle),
        Bottleneck::Island(_, Limit::Port { memory, nodes }) => {
            let steps =
                nodes.iter().map(|&node| explainer.step(plan.graph[node].pos, explainer.describe(node), 1.0)).collect();
            let cure = "index the array so that each access stays in a bank of its own, or make it `register`".into();
            ("port", explainer.name_of(Resource::Memory(*memory)), steps, cure)
        }
        Bottleneck::Link(link) => explainer.link(link),
        Bottleneck::Channel(site) => explainer.channel(site),
        Bottleneck::Pragma(pragma) => (
            "pragma",
            pragma.name.clone(),
            vec![explainer.step(pragma.pos, "the pragma".into(), ii as f64)],
            "remove the pragma".into(),
        ),
        Bottleneck::Exit => {
            let pos = plan.graph.controls[id].last.map_or(Pos::default(), |last| plan.graph[last].pos);
            let cure = "give the loop a bound that is known when it starts, and guard its body with a flag".into();
            (
                "exit",
                "the exit test".into(),
                vec![explainer.step(pos, "the test, and the loads or loops that it needs".into(), ii as f64)],
                cure,
            )
        }
    };
    let mut lines: Vec<u32> = cycle.iter().map(|step| step.place.line).collect();
    lines.sort_unstable();
    lines.dedup();
    let mut weights: Vec<f64> = cycle.iter().map(|step| step.cycles).collect();
    weights.sort_by(|a, b| b.total_cmp(a));
    cycle.retain(|step| weights.get(MAX_STEPS).is_none_or(|&least| step.cycles >= least));
    cycle.truncate(MAX_STEPS);
    Some(report::Limit { kind: kind.into(), name, lines, cycle, cure })
}

/// The kind of a limit, its name, its steps and its cure.
type Explanation = (&'static str, String, Vec<report::Step>, String);

struct Explainer<'a> {
    plan: &'a Plan<'a>,
    program: &'a Program,
    id: LoopId,
    ii: u64,
}

impl Explainer<'_> {
    fn step(&self, pos: Pos, what: String, cycles: f64) -> report::Step {
        let pos = if pos.is_known() { pos } else { self.plan.facts.kernel.loops[self.id].pos };
        report::Step { place: place(&self.program.sources, pos), what, cycles: (cycles * 10.0).round() / 10.0 }
    }

    fn name_of(&self, resource: Resource) -> String {
        match resource {
            Resource::Memory(memory) => self.plan.facts.kernel.memories[memory].name.clone(),
            Resource::Channel(channel) => self.program.channels[channel].name.clone(),
            Resource::Loop => pragmas::concurrency(&self.plan.facts.kernel.loops[self.id])
                .map(|(pragma, _)| pragma.name.clone())
                .unwrap_or_default(),
        }
    }

    fn variable(&self, state: Value) -> String {
        let graph = &self.plan.graph;
        let next = graph.update_of[state].and_then(|update| graph[graph[update].args[0]].name.as_deref());
        graph[state].name.as_deref().or(next).unwrap_or("a carried value").to_owned()
    }

    fn describe(&self, node: Value) -> String {
        use Operator::*;
        let (graph, array) = (&self.plan.graph, |memory| self.name_of(Resource::Memory(memory)));
        let operator = match graph[node].kind {
            Kind::Pure(operator) => operator,
            Kind::Read(memory) => return format!("read of `{}`", array(memory)),
            Kind::Write(memory) => return format!("write to `{}`", array(memory)),
            Kind::Poll(site) => {
                return format!(
                    "poll of `{}`",
                    self.name_of(Resource::Channel(self.plan.facts.sites[site].call.channel))
                );
            }
            _ => return "register".into(),
        };
        let bits = graph[node].args.iter().map(|&arg| graph[arg].width).max().unwrap_or(0);
        let what = match operator {
            Add | FAdd | FAddFlush => "addition",
            Sub => "subtraction",
            Mul | SMul | FMul | FMulFlush => "multiplication",
            UDiv | SDiv | FDiv => "division",
            URem | SRem => "remainder",
            Eq | ULt | SLt | FEq | FLt | FLe => "comparison",
            Shl | LShr | AShr => "shift",
            Select => "choice",
            Rtl(id) => return format!("call of `{}`", id.get().name),
            FSqrt => "square root",
            Fma | FMulAddFlush => "multiply-add",
            _ if operator.is_float() => "conversion",
            _ => "logic",
        };
        format!("{bits}-bit {}{what}", if operator.is_float() { "floating-point " } else { "" })
    }

    fn cycle(&self, island: usize, cycle: &[(Value, Cause)]) -> Explanation {
        let (plan, budget) = (self.plan, f64::from(self.plan.board.logic_budget()));
        let cycles = |node: Value| {
            let timing = plan.schedules[island].slots[&node].timing;
            let logic = if timing.latency > 0 { timing.tail } else { timing.head };
            if matches!(plan.graph[node].kind, Kind::Write(_)) {
                1.0
            } else {
                f64::from(timing.latency) + f64::from(logic) / budget
            }
        };
        // The choice of a variable's first value belongs to its register.
        let first = plan.graph.controls[self.id].first;
        let working = cycle
            .iter()
            .map(|&(node, _)| node)
            .filter(|&node| cycles(node) > 0.0 && plan.graph[node].args.first().copied() != first);
        let steps: Vec<_> =
            working.map(|node| self.step(plan.graph[node].pos, self.describe(node), cycles(node))).collect();
        if let Cause::Order(resource) = cycle[0].1 {
            return ("memory", self.name_of(resource), steps, self.memory_cure(resource));
        }
        let units = cycle.iter().filter_map(|&(node, _)| plan.graph.unit_key(node).filter(|key| key.needs_unit()));
        let operators: Vec<Operator> = units.map(|key| key.operator.unflushed().unwrap_or(key.operator)).collect();
        let cure = if !operators.is_empty()
            && [Operator::FAdd, Operator::FMul].iter().any(|&only| operators.iter().all(|&operator| operator == only))
        {
            "if another rounding is acceptable, build with -ffp-reassociate, which keeps several partial results".into()
        } else {
            let length =
                steps.iter().map(|step| step.cycles).sum::<f64>().clamp((self.ii - 1) as f64 + 0.1, self.ii as f64);
            let clock = (plan.board.clock_mhz / length).floor();
            format!(
                "take work out of this cycle, or give an outer loop independent items to fill the gaps. II 1 would need a clock near {clock} MHz; the clock was kept"
            )
        };
        ("recurrence", self.variable(cycle[0].0), steps, cure)
    }

    fn memory_cure(&self, resource: Resource) -> String {
        let (kernel, name) = (&self.plan.facts.kernel, self.name_of(resource));
        let promise =
            format!("if no two iterations touch the same element, promise so with `#pragma ivdep array({name})`");
        let Resource::Memory(memory) = resource else { return promise };
        let is_ordered = |&access: &Value| kernel[access].access().is_some_and(|access| access.ordered);
        let has_copies = layout::rotations(&kernel.loops[self.id]).any(|(_, memories)| memories.contains(&memory));
        match kernel.memories[memory].space {
            Space::Global { param, .. } if param as usize >= kernel.signature.host_params().len() => {
                "each call of `printf` waits for global memory; leave it out of a build for speed".into()
            }
            _ if self.plan.facts.accesses[memory].iter().any(is_ordered) => {
                "atomic and `volatile` accesses keep their order; gather the updates in a variable, and make fewer"
                    .into()
            }
            _ if kernel.loops[self.id].kind != LoopKind::Source => {
                "give each work-group more work, so that the wait is a smaller share of it".into()
            }
            _ if has_copies => "each iteration holds a copy of the array; give it more with `private_copies`".into(),
            Space::Global { .. } => promise + "; otherwise keep the data in an on-chip array",
            _ => promise,
        }
    }

    fn link(&self, link: &Link) -> Explanation {
        let (graph, ii) = (&self.plan.graph, self.ii as f64);
        let Some(carry) = link.carry else {
            let &(sent, state) = link.payload.first().expect("a link back carries a value");
            let step =
                self.step(graph[sent].pos, "its new value, which needs a load, a channel or an inner loop".into(), ii);
            return (
                "recurrence",
                self.variable(state),
                vec![step],
                "keep the data that it needs in an on-chip array, or compute it without the value before".into(),
            );
        };
        let waits = if carry.distance == 1 {
            "the next iteration".to_owned()
        } else {
            format!("the iteration {} later", carry.distance)
        };
        let steps = vec![
            self.step(carry.lines[0], "must complete".into(), ii * f64::from(carry.distance)),
            self.step(carry.lines[1], format!("then starts, in {waits}"), 0.0),
        ];
        let name = self.name_of(carry.resource);
        match carry.resource {
            Resource::Loop => ("pragma", name, steps[..1].to_vec(), "remove the pragma".into()),
            Resource::Channel(_) => (
                "channel",
                name,
                steps,
                "call the channel from one place, or with no other channel's call in between".into(),
            ),
            Resource::Memory(_) if carry.is_for_port => {
                ("port", name, steps, "write the array in one loop, or give each loop an array of its own".into())
            }
            Resource::Memory(_) => ("memory", name, steps, self.memory_cure(carry.resource)),
        }
    }

    fn channel(&self, site: usize) -> Explanation {
        let (kernel, site) = (&self.plan.facts.kernel, &self.plan.facts.sites[site]);
        let channel = &self.program.channels[site.call.channel];
        let steps = site.calls.iter().map(|&call| {
            self.step(
                kernel[call].pos,
                format!("{} `{}`", if site.is_send { "write to" } else { "read of" }, channel.name),
                1.0,
            )
        });
        let scalar = [(8, "uchar"), (16, "ushort"), (32, "uint"), (64, "ulong")]
            .into_iter()
            .find(|&(width, _)| width == channel.width && matches!(self.ii, 2 | 3 | 4 | 8 | 16));
        let example = scalar.map_or("a struct".to_owned(), |(_, name)| format!("a vector such as {name}{}", self.ii));
        (
            "channel",
            channel.name.clone(),
            steps.collect(),
            format!("move all {} words in one call, as {example}", self.ii),
        )
    }
}
