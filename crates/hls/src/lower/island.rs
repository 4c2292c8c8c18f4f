//! The pipeline of one island. Each node is built in its stage, and registers take values to later ones.

use super::admission::admit;
use super::kernel::Frame;
use crate::graph::{Kind, Request};
use crate::partition::Flow;
use crate::plan::speculates;
use crate::schedule::{ONCE, Schedule};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use sluice_netlist::interface::{BoundsCheck, SpinProbe};
use sluice_netlist::{Implementation, Net, RamId, Register, StorageSpec, UnitKey};
use std::collections::{BTreeMap, BTreeSet};

impl<'n> Frame<'_, 'n> {
    /// A value that holds still for the whole launch.
    pub fn stable(&self, node: Value) -> Expr<'n> {
        match &self.plan.graph[node].kind {
            Kind::Const(bits) => self.net.constant(bits.clone(), self.plan.graph[node].width),
            Kind::Input(input) => self.control.inputs[input],
            _ => self.launch_constants[&node],
        }
    }
}

pub fn build(frame: &mut Frame, index: usize) {
    let (net, plan) = (frame.net, frame.plan);
    let (island, schedule) = (&plan.partition.islands[index], &plan.schedules[index]);
    // An island outside all loops has one more stage, in which its results are in registers.
    let stages = schedule.last_stage + 1 + u32::from(island.scope.is_none());
    let valid = net.state("valid", stages, 0);
    let admission = admit(frame, index, valid.q);
    frame.busy.push(valid.q.any());

    let copies = admission.values.into_iter().map(|(node, value)| (node, BTreeMap::from([(0, value)]))).collect();
    let mut pipeline = Pipeline {
        frame,
        index,
        schedule,
        valid: valid.q,
        copies,
        taps: FxHashMap::default(),
        states: FxHashMap::default(),
        rings: FxHashMap::default(),
        operators: Vec::new(),
    };
    for &node in &island.members {
        plan.graph[node]
            .args
            .iter()
            .filter(|_| !plan.graph.is_transparent(node))
            .for_each(|&arg| pipeline.note_tap(arg, schedule.slots[&node].stage));
    }
    // Operands made late, such as a request's strictness, have higher numbers than their users.
    let (values, effects): (Vec<Value>, Vec<Value>) =
        island.members.iter().partition(|&&node| plan.graph[node].width > 0);
    values.into_iter().chain(effects).for_each(|node| pipeline.build(node));

    for SharedOperator { key, result, users, .. } in std::mem::take(&mut pipeline.operators) {
        let operand = |at: usize| {
            net.delayed(net.one_of(&users.iter().map(|(acts, args)| (*acts, args[at])).collect::<Vec<_>>()))
        };
        let operands: Vec<_> = (0..key.operands.len()).map(operand).collect();
        net.drive(result, net.cell(sluice_netlist::Kind::Unit(pipeline.frame.units.get(&key)), &operands, key.width));
    }

    let spinning = island.scope.filter(|id| plan.facts.spinning.contains(id));
    if let Some(id) = spinning.filter(|&id| sluice_opt::watches_memory(&plan.facts.kernel, id)) {
        for &node in island.members.iter().filter(|&&node| {
            matches!(plan.graph[node].kind, Kind::Reply(_) | Kind::Read(_)) && plan.graph[node].width > 0
        }) {
            let stage = schedule.slots[&node].ready;
            let (loads, value) = (net.observe(valid.q.bit(stage)), net.observe(pipeline.at(node, stage)));
            pipeline.frame.interface.spins.push(SpinProbe {
                kernel: pipeline.frame.index,
                pos: plan.facts.kernel.loops[id].pos,
                loads,
                value,
            });
        }
    }

    let mut next = Expr::concat(&[admission.fires, valid.q]).resize(stages);
    if let Some(id) = island.scope.filter(|_| speculates(&plan.graph, &plan.partition, index)) {
        // The tokens behind one that ends the run were wrong guesses.
        let ([tested, exits], stage) =
            (pipeline.frame.exits[&id], plan.graph.controls[id].exit.map_or(0, |exit| schedule.slots[&exit].stage));
        next = next & !(tested & exits).resize_signed(stage + 1).resize(stages);
    }
    valid.set(next);
    if island.scope.is_none() {
        for &node in island.members.iter().filter(|&&node| plan.graph[node].width > 0) {
            let held = pipeline.at(node, stages - 1);
            pipeline.frame.launch_constants.insert(node, held);
        }
        pipeline.frame.sequence = valid.q.sign();
    }
}

/// A unit or site has wires only for the operands that are not constant.
fn drive_operands(net: &Net, wires: &[Expr], values: &[Expr]) {
    wires
        .iter()
        .zip(values)
        .filter(|(wire, _)| wire.as_constant().is_none())
        .for_each(|(&wire, &value)| net.drive(wire, value));
}

struct SharedOperator<'n> {
    key: UnitKey,
    copy: u32,
    /// A wire.
    result: Expr<'n>,
    /// When each user acts, and its operands.
    users: Vec<(Expr<'n>, Vec<Expr<'n>>)>,
}

struct Pipeline<'a, 'f, 'n> {
    frame: &'a mut Frame<'f, 'n>,
    index: usize,
    schedule: &'a Schedule,
    valid: Expr<'n>,
    /// Each value by the stage from which a signal has it. The first is the value as it is made.
    copies: FxHashMap<Value, BTreeMap<u32, Expr<'n>>>,
    /// The stages that use each value.
    taps: FxHashMap<Value, BTreeSet<u32>>,
    states: FxHashMap<Value, Register<'n>>,
    rings: FxHashMap<Value, RamId>,

    operators: Vec<SharedOperator<'n>>,
}

impl<'n> Pipeline<'_, '_, 'n> {
    fn is_rebuilt(&self, node: Value) -> bool {
        self.frame.plan.graph.is_transparent(node) && self.schedule.slots.contains_key(&node)
    }

    fn note_tap(&mut self, node: Value, stage: u32) {
        if self.is_rebuilt(node) {
            self.frame.plan.graph[node].args.iter().for_each(|&arg| self.note_tap(arg, stage));
        } else {
            self.taps.entry(node).or_default().insert(stage);
        }
    }

    /// The value of a node for the token in `stage`.
    fn at(&mut self, node: Value, stage: u32) -> Expr<'n> {
        let (net, info, ii) = (self.frame.net, &self.frame.plan.graph[node], self.schedule.ii);
        if let (&Kind::Pure(operator), true) = (&info.kind, self.is_rebuilt(node)) {
            return Expr::apply(
                operator,
                &info.args.iter().map(|&arg| self.at(arg, stage)).collect::<Vec<_>>(),
                info.width,
            );
        }
        let Some(copies) = self.copies.get_mut(&node) else { return self.frame.stable(node) };
        let (&made, &value) = copies.first_key_value().expect("a value is made somewhere");
        let is_held = info.kind.is_response()
            || matches!(info.kind, Kind::Export(_))
            || matches!(info.kind, Kind::Pure(Operator::Slice(_)));
        if ii == ONCE && is_held {
            return if let Kind::Pure(operator) = info.kind {
                self.at(info.args[0], stage).unary(operator, info.width)
            } else {
                value
            };
        }
        let user = net.pos();
        net.at(info.pos);
        // With tokens II apart, one register serves II stages.
        let stops: Vec<u32> = match ii {
            1 => self
                .taps
                .get(&node)
                .into_iter()
                .flatten()
                .copied()
                .filter(|&tap| made < tap && tap < stage)
                .chain([stage])
                .collect(),
            _ => (made + 1..=stage).step_by(ii as usize).collect(),
        };
        let (_, value) = stops.into_iter().fold((made, value), |(from, value), stop| {
            let delay = || {
                if ii == 1 {
                    net.delay_line(value, stop - from, None)
                } else {
                    net.hold(value, self.valid.bit(stop - 1))
                }
            };
            (stop, *copies.entry(stop).or_insert_with(delay))
        });
        net.at(user);
        value
    }

    fn build(&mut self, node: Value) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        let (info, slot) = (&plan.graph[node], self.schedule.slots[&node]);
        if self.copies.contains_key(&node) || self.is_rebuilt(node) || info.kind == Kind::Head {
            return;
        }
        net.at(info.pos);
        let (acts, args) =
            (self.valid.bit(slot.stage), info.args.iter().map(|&arg| self.at(arg, slot.stage)).collect::<Vec<_>>());
        let result = match info.kind {
            Kind::Pure(_) if self.schedule.shared.contains_key(&node) => {
                let (key, copy) = (&self.schedule.shared[&node], slot.port);
                let known = self.operators.iter().position(|operator| operator.key == *key && operator.copy == copy);
                self.operators.extend(known.is_none().then(|| SharedOperator {
                    key: key.clone(),
                    copy,
                    result: net.wire("shared", info.width),
                    users: Vec::new(),
                }));
                let at = known.unwrap_or(self.operators.len() - 1);
                self.operators[at].users.push((acts, args));
                self.operators[at].result
            }
            Kind::State(_) if !args.is_empty() => {
                let purpose = format!("the latest values of `{}`", info.name.as_deref().unwrap_or("a variable"));
                let spec = StorageSpec {
                    implementation: Some(Implementation::LutRam),
                    ..StorageSpec::new("recent", purpose, info.width, 1 << args[0].width())
                };
                net.peek(*self.rings.entry(node).or_insert_with(|| net.ram(&spec, Vec::new())), args[0])
            }
            Kind::Pure(operator) => match plan.graph.unit_key(node).filter(|key| key.needs_unit()) {
                Some(key) => net.cell(sluice_netlist::Kind::Unit(self.frame.units.get(&key)), &args, info.width),
                None => Expr::apply(operator, &args, info.width),
            },
            Kind::Allowance => args[0],
            Kind::Poll(site) => super::channels::poll(self.frame, node, site, acts & args[0], args.get(1).copied()),
            Kind::State(_) => {
                self.states
                    .entry(node)
                    .or_insert_with(|| net.register(info.name.as_deref().unwrap_or("carried"), info.width))
                    .q
            }
            Kind::Read(memory) => {
                let replicas = &mut self.frame.rams.entry(memory).or_default().replicas;
                let (data, users) = replicas
                    .entry(self.frame.replica_of[&node])
                    .or_insert_with(|| (net.wire(info.name.as_deref().unwrap_or("word"), info.width), Vec::new()));
                users.push((acts, args[0]));
                *data
            }
            _ => return self.effect(node, acts, &args),
        };
        self.copies.insert(
            node,
            BTreeMap::from([(slot.ready, info.name.as_ref().map_or(result, |name| net.named(name, result)))]),
        );
    }

    fn effect(&mut self, node: Value, acts: Expr<'n>, args: &[Expr<'n>]) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        match plan.graph[node].kind {
            Kind::Update(state) if args.len() > 1 => net.write(self.rings[&state], acts, args[1], args[0]),
            Kind::Update(state) => match &plan.graph[state].kind {
                Kind::State(Some(reset)) => {
                    let launch = self.frame.control.launch;
                    self.states[&state]
                        .set_if(acts | launch, launch.select(net.constant(reset.clone(), args[0].width()), args[0]));
                }
                _ => self.states[&state].set_if(acts, args[0]),
            },
            Kind::Write(memory) => {
                self.frame.rams.entry(memory).or_default().writes.push([acts & args[0], args[1], args[2]])
            }
            Kind::Exit => {
                let [tested, exits] = self.frame.exits[&plan.graph[node].scope.expect("an exit is in a loop")];
                net.drive(tested, acts);
                net.drive(exits, args[0]);
            }
            Kind::Request(unit) => self.request(unit, acts, args),
            Kind::Audit(unit) => self.check_bounds(unit, acts, args[0], &args[1..]),
            Kind::Call(site) => {
                let ends = &self.frame.sites[&site];
                net.drive(ends.valid, acts);
                drive_operands(net, &ends.operands, args);
            }
            Kind::Send(link) => {
                let (flow, ends) = (plan.partition.links[link].flow, &self.frame.links[link]);
                let (condition, sent) = match flow {
                    Flow::Leave => (args[0], &args[1..]),
                    Flow::Back => (!args[0], &args[1..]),
                    _ => (net.flag(true), args),
                };
                net.drive(ends.push, acts & condition);
                ends.sent.iter().zip(sent).for_each(|(&wire, &value)| net.drive(wire, value));
                let ring = plan.partition.islands[self.index].scope.and_then(|id| self.frame.ring_ends.get(&id));
                ring.iter().filter(|_| flow == Flow::Back).for_each(|&&ends| net.drive(ends, acts & args[0]));
            }
            _ => {}
        }
    }

    fn request(&mut self, unit: usize, acts: Expr<'n>, args: &[Expr<'n>]) {
        let (net, facts) = (self.frame.net, self.frame.plan.facts);
        let (group, ends) = (&facts.groups[unit], &self.frame.memory_units[&unit]);
        net.drive(ends.valid, acts);
        drive_operands(net, &ends.operands, args);
        if self.frame.plan.graph.find(Kind::Audit(unit)).is_none() {
            let request = Request::new(args, group.lanes.len());
            self.check_bounds(unit, acts, *request.offset, request.predicates);
        }
    }

    fn check_bounds(&mut self, unit: usize, acts: Expr<'n>, offset: Expr<'n>, predicates: &[Expr<'n>]) {
        let (net, facts) = (self.frame.net, self.frame.plan.facts);
        let group = &facts.groups[unit];
        for (lane, &predicate) in group.lanes.iter().zip(predicates) {
            net.cell(
                sluice_netlist::Kind::Check { site: self.frame.interface.checks.len() as u32 },
                &[acts & predicate, offset],
                0,
            );
            let access = Stray {
                memory: group.memory,
                pos: facts.kernel[lane.access].pos,
                is_store: group.is_store,
                offset: lane.offset as u32,
                bytes: lane.bytes,
            };
            self.frame.interface.checks.push(BoundsCheck { kernel: self.frame.index, access });
        }
    }
}
