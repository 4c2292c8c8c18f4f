//! The control registers: each kernel's start and status, followed by its launch constants.

use crate::graph::Kind;
use crate::plan::Plan;
use sluice_ir::*;
use sluice_netlist::interface::{ACKNOWLEDGE, InputRegister, KernelRegisters, START};
use sluice_netlist::{ModuleId, Net};
use std::collections::BTreeMap;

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
    pub fn add_kernel(&mut self, plan: &Plan, start: Option<Expr<'n>>) -> (KernelControl<'n>, KernelRegisters) {
        let (net, signature) = (self.net, &plan.facts.kernel.signature);
        if let Some(launch) = start {
            let (is_working, is_writing) = (net.wire("is_working", 1), net.wire("is_writing", 1));
            return (
                KernelControl { launch, inputs: BTreeMap::new(), is_working, is_writing },
                KernelRegisters::default(),
            );
        }
        net.inside(self.module, || {
            let (control, is_written) = self.allocate();
            let (running, done) = (net.state("running", 1, 0), net.state("done", 1, 0));
            let starts = is_written & self.data.bit(START.ilog2()) & !running.q;
            let (launch, is_working, is_writing) =
                (net.delayed_flag("launch", starts), net.wire("is_working", 1), net.wire("is_writing", 1));
            // Once the kernel is empty, a write that waits at the port may be its last.
            let is_empty = running.q & !launch & !is_working;
            let finishes = is_empty & !is_writing;
            running.latch(starts, finishes);
            done.latch(finishes, starts | is_written & self.data.bit(ACKNOWLEDGE.ilog2()));
            self.statuses.push((control, Expr::concat(&[running.q, done.q])));

            let mut map = KernelRegisters { name: signature.name.clone(), control, inputs: Vec::new() };
            let mut inputs = BTreeMap::new();
            for (input, width) in inputs_of(plan) {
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
                inputs
                    .insert(input, Expr::concat(&(0..width.div_ceil(32)).map(word).collect::<Vec<_>>()).resize(width));
            }
            (KernelControl { launch, inputs, is_working, is_writing }, map)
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
