//! Which values lie on a common recurrence.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use sluice_ir::*;

pub struct Cycles {
    number_of: SecondaryMap<Value, Option<usize>>,
    members: Vec<Vec<Value>>,
}

impl Cycles {
    /// Only those within one body count: a result that an outer loop carries round is late anyway.
    pub fn new(kernel: &Kernel) -> Self {
        let uses = kernel.insts.iter().filter(|(_, inst)| inst.scope.is_some()).flat_map(|(value, inst)| {
            let own = inst.args.iter().filter(|&&arg| kernel[arg].scope == inst.scope);
            own.map(move |arg| (arg.as_u32(), value.as_u32()))
        });
        let mut cycles = Self { number_of: SecondaryMap::new(), members: Vec::new() };
        for members in kosaraju_scc(&DiGraph::<(), ()>::from_edges(uses)).iter().filter(|members| members.len() > 1) {
            let mut members: Vec<_> = members.iter().map(|member| Value::new(member.index())).collect();
            members.sort_unstable();
            members.iter().for_each(|&member| cycles.number_of[member] = Some(cycles.members.len()));
            cycles.members.push(members);
        }
        cycles
    }

    /// Whether each depends on the other, from one iteration to the next.
    pub fn join(&self, a: Value, b: Value) -> bool {
        self.number_of[a].is_some() && self.number_of[a] == self.number_of[b]
    }

    /// The values that join this one, each after its operands unless it is carried.
    pub fn members(&self, value: Value) -> &[Value] {
        self.number_of[value].map_or(&[], |number| &self.members[number])
    }
}
