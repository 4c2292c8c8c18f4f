//! Which values lie on a common recurrence.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use sluice_ir::*;

pub struct Cycles(SecondaryMap<Value, Option<usize>>);

impl Cycles {
    /// Only those within one body count: a result that an outer loop carries round is late anyway.
    pub fn new(kernel: &Kernel) -> Self {
        let uses = kernel.insts.iter().filter(|(_, inst)| inst.scope.is_some()).flat_map(|(value, inst)| {
            let own = inst.args.iter().filter(|&&arg| kernel[arg].scope == inst.scope);
            own.map(move |arg| (arg.as_u32(), value.as_u32()))
        });
        let mut cycles = SecondaryMap::new();
        for (number, members) in kosaraju_scc(&DiGraph::<(), ()>::from_edges(uses)).iter().enumerate() {
            if members.len() > 1 {
                members.iter().for_each(|member| cycles[Value::new(member.index())] = Some(number));
            }
        }
        Self(cycles)
    }

    /// Whether each depends on the other, from one iteration to the next.
    pub fn join(&self, a: Value, b: Value) -> bool {
        self.0[a].is_some() && self.0[a] == self.0[b]
    }
}
