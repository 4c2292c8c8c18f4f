//! The control registers: each kernel's start and status, followed by its launch constants.

use super::channels::Channels;
use super::component::Ports;
use super::launch::{self, Request};
use crate::graph::Kind;
use crate::plan::Plan;
use sluice_ir::*;
use sluice_netlist::interface::{ACKNOWLEDGE, InputRegister, KernelRegisters, MAX_LAUNCHES, QUEUE, START};
use sluice_netlist::{ModuleId, Net};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct KernelControl<'n> {
    /// Set for one cycle at the start of a launch.
    pub launch: Expr<'n>,
    pub inputs: BTreeMap<Input, Expr<'n>>,
    /// Wires: whether the kernel held a token in the cycle before, and whether a write is kept waiting at the port.
    pub is_working: Expr<'n>,
    pub is_writing: Expr<'n>,
}

pub struct RegisterFile<'n> {
    net: &'n Net,
    module: ModuleId,
    address: Expr<'n>,
    writes: Expr<'n>,
    data: Expr<'n>,
    next_address: u32,
    /// Each kernel's control address and status bits.
    statuses: Vec<(u32, Expr<'n>)>,
}

/// The launch constants that a kernel's hardware needs, with their widths.
fn inputs_of(plan: &Plan) -> BTreeMap<Input, u32> {
    let mut inputs: BTreeMap<_, _> = plan
        .graph
        .nodes
        .values()
        .filter_map(|node| if let Kind::Input(input) = node.kind { Some((input, node.width)) } else { None })
        .collect();
    inputs.extend(plan.facts.kernel.signature.launch_loop.iter().flat_map(|looped| looped.inputs.clone()));
    for group in &plan.facts.groups {
        if let Space::Global { param, .. } = plan.facts.kernel.memories[group.memory].space {
            inputs.insert(Input::Param(param), 64);
        }
    }
    inputs.extend(
        plan.facts.dependences.iter().any(|dependence| dependence.unless_distinct).then_some((Input::Distinct, 1)),
    );
    inputs
}

impl<'n> RegisterFile<'n> {
    pub fn new(net: &'n Net, plans: &[Plan]) -> Self {
        let words: u32 =
            plans.iter().map(|plan| 1 + inputs_of(plan).values().map(|width| width.div_ceil(32)).sum::<u32>()).sum();
        let (address, writes, data) = (
            net.input("csr_address", bits_for(words.into())),
            net.input("csr_write", 1),
            net.input("csr_writedata", 32),
        );
        net.input("csr_read", 1);
        Self {
            net,
            module: net.add_module("control", "control and argument registers", Pos::default()),
            address,
            writes,
            data,
            next_address: 0,
            statuses: Vec::new(),
        }
    }

    /// The next free address, and whether it is being written.
    fn allocate(&mut self) -> (u32, Expr<'n>) {
        self.next_address += 1;
        (self.next_address - 1, self.writes & self.address.is((self.next_address - 1).into()))
    }

    /// An autorun kernel has no registers, and is launched by `start`.
    /// `ports` take the place of registers, where the kernel has them.
    pub fn add_kernel(
        &mut self,
        plan: &Plan,
        start: Option<Expr<'n>>,
        ports: Option<&Ports<'_, 'n>>,
        channels: &Channels<'n>,
    ) -> (KernelControl<'n>, KernelRegisters) {
        let (net, signature) = (self.net, &plan.facts.kernel.signature);
        if let Some(launch) = start {
            return (launch::endless(net, launch), KernelRegisters::default());
        }
        net.inside(self.module, || {
            let (control, is_written) = self.allocate();
            let launches = if signature.launch_loop.is_some() { MAX_LAUNCHES } else { 1 };
            let mut map = KernelRegisters { name: signature.name.clone(), control, inputs: Vec::new(), launches };
            let mut inputs = BTreeMap::new();
            for (input, width) in inputs_of(plan) {
                // With no register map, no driver says that buffers are distinct.
                let unknown = ports.and_then(|ports| ports.starts).filter(|_| input == Input::Distinct);
                let given = ports.and_then(|ports| ports.arguments.get(&input).copied());
                if let Some((value, is_stable)) = given.or(unknown.map(|_| (net.flag(false), true))) {
                    inputs.insert(input, (value.resize(width), is_stable));
                    continue;
                }
                let name = if let Input::Param(index) = input {
                    signature.params[index as usize].name.clone()
                } else {
                    format!("{input:?}")
                };
                map.inputs.push(InputRegister { input, address: self.next_address, words: width.div_ceil(32) });
                let word = |_| {
                    let register = net.register(&name, 32);
                    register.set_if(self.allocate().1, self.data);
                    register.q
                };
                let words: Vec<_> = (0..width.div_ceil(32)).map(word).collect();
                inputs.insert(input, (Expr::concat(&words).resize(width), true));
            }
            let asks = |command: u32| is_written & self.data.bit(command.ilog2());
            let request = Request {
                starts: ports.and_then(|ports| ports.starts).unwrap_or(asks(START)),
                queues: asks(QUEUE),
                acknowledges: ports.and_then(|ports| ports.acknowledges).unwrap_or(asks(ACKNOWLEDGE)),
                inputs,
                has_handshake: ports.is_some_and(|ports| ports.starts.is_some()),
            };
            let (kernel, status) = match &signature.launch_loop {
                Some(looped) => launch::overlapped(net, request, looped, channels),
                None => launch::one_at_a_time(net, request),
            };
            if let Some(ports) = ports {
                net.drive(ports.is_ready, status.is_ready);
                net.drive(ports.is_done, status.is_done);
            }
            self.statuses.push((control, Expr::concat(&[status.is_running, status.is_done])));
            (kernel, map)
        })
    }

    /// A read has a fixed latency of one cycle.
    pub fn finish(self) {
        let net = self.net;
        let (status, irq) = net.inside(self.module, || {
            let selected = self.statuses.iter().map(|&(address, status)| status.when(self.address.is(address.into())));
            let status = selected.fold(net.constant(0u8, 2), |any, status| any | status);
            (
                net.delayed(status).resize(32),
                net.any(&self.statuses.iter().map(|(_, status)| status.bit(1)).collect::<Vec<_>>()),
            )
        });
        net.output("csr_readdata", status);
        net.output("irq", irq);
    }
}
