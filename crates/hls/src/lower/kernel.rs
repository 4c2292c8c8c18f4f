//! One kernel: its links, memory units and RAMs, and then the islands that use them.

use super::admission::Conditions;
use super::channels::{self, Channels, SiteEnds};
use super::island;
use super::lasting::{self, Sweep};
use super::link::{self, LinkEnds};
use super::registers::KernelControl;
use crate::graph::Kind;
use crate::memory::{self, Interconnect, MemoryUnit, UnitSpec};
use crate::pipeline_storage;
use crate::plan::Plan;
use crate::ports;
use crate::sizing::in_flight;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use sluice_netlist::interface::Interface;
use sluice_netlist::{ModuleId, Net, RamId, Units};
use sluice_opt::layout;
use std::collections::BTreeMap;

/// What the kernels of a design share.
pub struct Shared<'a, 'n> {
    pub net: &'n Net,
    pub units: &'a Units<'a>,
    pub channels: &'a Channels<'n>,
}

/// What the islands of a kernel share.
pub struct Frame<'a, 'n> {
    pub net: &'n Net,
    pub plan: &'a Plan<'a>,
    pub units: &'a Units<'a>,
    pub control: &'a KernelControl<'n>,
    pub index: usize,
    pub interface: &'a mut Interface,
    pub channels: &'a Channels<'n>,
    pub sites: BTreeMap<usize, SiteEnds<'n>>,
    /// Each island that has been built, when it admits a token, and the conditions for that.
    pub admissions: Vec<(usize, Expr<'n>, Conditions<'n>)>,
    pub links: Vec<LinkEnds<'n>>,
    pub memory_units: FxHashMap<usize, MemoryUnit<'n>>,
    pub rams: BTreeMap<MemoryId, RamPorts<'n>>,
    pub replica_of: FxHashMap<Value, u32>,
    /// The results of the islands outside all loops, and when the latest of those has finished.
    pub launch_constants: FxHashMap<Value, Expr<'n>>,
    pub sequence: Expr<'n>,
    /// Wires from each loop's exit test to its head: that a test has been made, and that it ends the run.
    pub exits: FxHashMap<LoopId, [Expr<'n>; 2]>,
    /// A wire for each ring: that a run has ended.
    pub ring_ends: FxHashMap<LoopId, Expr<'n>>,
    pub busy: Vec<Expr<'n>>,
}

/// The users of a RAM. No two of one port act in the same cycle.
#[derive(Default)]
pub struct RamPorts<'n> {
    /// Whether each acts, its index and its data.
    pub writes: Vec<[Expr<'n>; 3]>,
    /// For each copy, a wire for its data, and whether each user acts with its index.
    pub replicas: BTreeMap<u32, (Expr<'n>, Vec<(Expr<'n>, Expr<'n>)>)>,
}

pub struct BuiltKernel<'n> {
    /// Whether it held any token in the cycle before.
    pub busy: Expr<'n>,
    pub rams: BTreeMap<MemoryId, Vec<RamId>>,
}

pub fn build<'n>(
    &Shared { net, units, channels }: &Shared<'_, 'n>,
    plan: &Plan,
    control: &KernelControl<'n>,
    index: usize,
    interconnect: &mut Interconnect<'n>,
    interface: &mut Interface,
) -> BuiltKernel<'n> {
    let (kernel, partition) = (&plan.facts.kernel, &plan.partition);
    net.mark_compute_unit(&kernel.signature.name, kernel.signature.compute_id.unwrap_or_default());
    pipeline_storage::apply(net, &kernel.signature.attributes);
    let sweep = Sweep::new(net, plan, control.launch);
    let control = &KernelControl { launch: sweep.as_ref().map_or(control.launch, |it| it.launch), ..control.clone() };
    let mut modules: FxHashMap<Scope, ModuleId> = [(None, net.current_module())].into_iter().collect();
    for (id, info) in kernel.all_loops().into_iter().rev().map(|id| (id, &kernel.loops[id])) {
        modules.insert(
            Some(id),
            net.inside(modules[&info.parent], || net.add_module(&format!("loop{}", info.pos.line), "a loop", info.pos)),
        );
        net.inside(modules[&Some(id)], || pipeline_storage::apply(net, &info.pragmas));
    }
    let distinct = control.inputs.get(&Input::Distinct).copied();
    let build_link = |(index, link): (usize, &crate::partition::Link)| {
        net.inside(modules[&partition.islands[link.to].scope], || link::build(net, plan, index, distinct))
    };
    let links: Vec<_> = partition.links.iter().enumerate().map(build_link).collect();
    let requests = plan
        .graph
        .nodes
        .iter()
        .filter_map(|(value, node)| if let Kind::Request(unit) = node.kind { Some((unit, value)) } else { None });
    let memory_units: Vec<_> = requests
        .map(|(unit, request)| {
            (
                unit,
                net.inside(modules[&plan.graph[request].scope], || {
                    memory_unit(net, plan, control, unit, request, interconnect)
                }),
            )
        })
        .collect();
    let mut sites = BTreeMap::new();
    for (call, node) in &plan.graph.nodes {
        let Kind::Call(site) = node.kind else { continue };
        let probe = |waits| interface.sites.push(channels::probe(net, plan, index, site, waits));
        let build = || {
            net.module("site", "a channel call", node.pos, || channels::site(net, plan, site, call, channels, probe))
        };
        sites.insert(site, net.inside(modules[&node.scope], build));
    }
    let tested = kernel.all_loops().into_iter().filter(|&id| plan.graph.controls[id].exit.is_some());
    let rings = kernel.all_loops().into_iter().filter(|&id| plan.strategies[id].is_ring);
    let mut frame = Frame {
        net,
        plan,
        units,
        control,
        index,
        interface,
        channels,
        admissions: Vec::new(),
        busy: links
            .iter()
            .map(|link| link.busy)
            .chain(memory_units.iter().map(|(_, unit)| unit.busy))
            .chain(sites.values().map(|site: &SiteEnds| site.busy))
            .chain([control.launch])
            .chain(sweep.iter().map(|sweep| sweep.busy))
            .collect(),
        sites,
        links,
        memory_units: memory_units.into_iter().collect(),
        rams: BTreeMap::new(),
        replica_of: ports::assign_replicas(plan),
        launch_constants: FxHashMap::default(),
        sequence: control.launch,
        ring_ends: rings.map(|id| (id, net.inside(modules[&Some(id)], || net.wire("run_ends", 1)))).collect(),
        exits: tested
            .map(|id| (id, net.inside(modules[&Some(id)], || [net.wire("tested", 1), net.wire("exits", 1)])))
            .collect(),
    };
    let mut order: Vec<usize> = (0..partition.islands.len()).collect();
    order.sort_by_key(|&island| (partition.islands[island].scope, partition.islands[island].level));
    for index in order {
        let island = &partition.islands[index];
        let pos = island.scope.map_or(kernel.signature.pos, |id| kernel.loops[id].pos);
        let purpose = if island.scope.is_some() {
            format!("a pipeline at II {}", plan.schedules[index].ii)
        } else {
            "work done once in a launch".into()
        };
        net.inside(modules[&island.scope], || {
            net.module(&format!("island{}", island.level), &purpose, pos, || island::build(&mut frame, index))
        });
    }
    let is_working =
        |island: usize| partition.islands[island].scope.is_none_or(|id| !plan.facts.spinning.contains(&id));
    let admits = frame.admissions.iter().filter(|&&(island, ..)| is_working(island)).map(|&(_, admits, _)| admits);
    let admits: Vec<_> = admits.chain(sweep.iter().map(|sweep| sweep.busy)).collect();
    frame.interface.activity.push(net.observe(net.any(&admits)));
    let probes = super::probes::observe(&frame);
    frame.interface.probes.push(probes);
    let mut rams = BTreeMap::new();
    for (&id, ports) in &frame.rams {
        if layout::is_state_register(&kernel.memories[id]) {
            lasting::register(net, &kernel.memories[id], ports);
        } else {
            rams.insert(id, build_ram(net, plan, id, ports, sweep.as_ref().filter(|_| lasting::is_swept(plan, id))));
        }
    }
    // The flags are sampled together, so a token is always seen in one place or another.
    let sampled: Vec<_> = frame.busy.chunks(16).map(|flags| net.delayed_flag("busy", net.any(flags))).collect();
    BuiltKernel { busy: net.any(&sampled), rams }
}

fn memory_unit<'n>(
    net: &'n Net,
    plan: &Plan,
    control: &KernelControl<'n>,
    unit: usize,
    request: Value,
    interconnect: &mut Interconnect<'n>,
) -> MemoryUnit<'n> {
    let (group, node) = (&plan.facts.groups[unit], &plan.graph[request]);
    let (memory, schedule) =
        (&plan.facts.kernel.memories[group.memory], &plan.schedules[plan.partition.home(&plan.graph, request)]);
    let Space::Global { param, .. } = memory.space else { unreachable!("units serve global memory") };
    let verb = if group.is_store { "store" } else { "load" };
    let spec = UnitSpec {
        group,
        bus: &plan.board.memory,
        subject: format!("the {verb} unit for `{}`", memory.name),
        base: control.inputs[&Input::Param(param)],
        launch: control.launch,
        reserved: in_flight(schedule, schedule.slots[&request].stage),
        tokens: plan.sizes.unit_tokens[unit],
        shape: memory::Shape::of(plan, unit),
        has_reply: plan.graph.find(Kind::Reply(unit)).is_some(),
    };
    // The unit is built round the operands that are constant.
    let operands: Vec<_> =
        node.args.iter().map(|&arg| (plan.graph[arg].width, plan.graph.constant(arg).cloned())).collect();
    net.module(&format!("{verb}_{}", memory.name), &spec.subject, node.pos, || {
        pipeline_storage::apply_to_memory_unit(net);
        memory::build(net, &spec, &operands, interconnect)
    })
}

fn build_ram<'n>(
    net: &'n Net,
    plan: &Plan,
    memory: MemoryId,
    ports: &RamPorts<'n>,
    sweep: Option<&Sweep<'n>>,
) -> Vec<RamId> {
    let (info, spec) = (&plan.facts.kernel.memories[memory], ports::ram_spec(plan.facts, memory, &net.device));
    let mut contents: Vec<_> = match info.space.contents() {
        Some(table) => table.chunks_exact(spec.width as usize / 8).map(BigUint::from_bytes_le).collect(),
        _ if ports.writes.is_empty() => vec![BigUint::ZERO; spec.depth as usize],
        _ => Vec::new(),
    };
    net.module(&format!("array_{}", info.name), &spec.purpose, info.pos, || {
        let mut writes = ports.writes.clone();
        writes.extend(sweep.map(|sweep| sweep.write(net, &spec, std::mem::take(&mut contents))));
        let field = |at: usize| net.one_of(&writes.iter().map(|write| (write[0], write[at])).collect::<Vec<_>>());
        let enables: Vec<_> = writes.iter().map(|write| write[0]).collect();
        let write = (!ports.writes.is_empty()).then(|| (net.any(&enables), field(1), field(2)));
        let copy = |(data, reads): &(Expr<'n>, Vec<(Expr<'n>, Expr<'n>)>)| {
            let ram = net.ram(&spec, contents.clone());
            write.iter().for_each(|&(enable, index, word)| net.write(ram, enable, index, word));
            net.drive(*data, net.read(ram, net.one_of(reads), net.flag(true)));
            ram
        };
        ports.replicas.values().map(copy).collect()
    })
}
