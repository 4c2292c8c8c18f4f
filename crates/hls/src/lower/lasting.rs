//! Gives lasting variables their initial values: registers by reset, and RAMs at power-up or by a sweep after reset.

use super::kernel::RamPorts;
use crate::plan::Plan;
use crate::ports;
use sluice_ir::*;
use sluice_netlist::{Kind, Net, StorageSpec};
use sluice_opt::layout;

/// The register that one word of a variable is.
pub fn register<'n>(net: &'n Net, memory: &Memory, ports: &RamPorts<'n>) {
    net.at(memory.pos);
    let initial = BigUint::from_bytes_le(memory.space.contents().unwrap_or_default());
    let word = match ports.writes[..] {
        [] => net.constant(initial, memory.bytes * 8),
        [[acts, _, data]] => net.cell(Kind::Register { reset: Some(initial) }, &[data, acts], data.width()),
        _ => unreachable!("a launch stores each state register once"),
    };
    ports.replicas.values().for_each(|&(data, _)| net.drive(data, net.named(&memory.name, word)));
}

/// Whether a RAM takes its initial value after each reset.
pub fn is_swept(plan: &Plan, id: MemoryId) -> bool {
    let (kernel, memory) = (&plan.facts.kernel, &plan.facts.kernel.memories[id]);
    memory.attributes.get("init_on_reset").is_some()
        && !layout::is_state_register(memory)
        && plan.facts.accesses[id].iter().any(|&access| kernel[access].is_store())
}

/// The first launch after a reset waits while a counter goes through the words of a kernel's swept RAMs.
pub struct Sweep<'n> {
    /// Takes the place of the pulse that starts a launch.
    pub launch: Expr<'n>,
    pub busy: Expr<'n>,
    next: Expr<'n>,
    writes: Expr<'n>,
    index: Expr<'n>,
}

impl<'n> Sweep<'n> {
    pub fn new(net: &'n Net, plan: &Plan, launch: Expr<'n>) -> Option<Self> {
        let swept = plan.facts.kernel.memories.keys().filter(|&id| is_swept(plan, id));
        let depth = swept.map(|id| ports::ram_spec(plan.facts, id, &net.device).depth).max()?;
        Some(net.module("sweep", "initial values after a reset", plan.facts.kernel.signature.pos, || {
            let (is_due, counts) = (net.state("is_due", 1, 1), net.state("counts", 1, 0));
            let next = net.state("next", bits_for(u64::from(depth) - 1), 0);
            let ends = counts.q & next.q.is((depth - 1).into());
            is_due.set_if(launch, net.flag(false));
            counts.latch(launch & is_due.q, ends);
            next.set_if(counts.q, next.q.plus(1));
            let writes = net.delayed_flag("writes", counts.q);
            let has_ended = net.delayed_flag("has_ended", writes & !counts.q);
            Self {
                launch: has_ended | launch & !is_due.q,
                busy: launch | counts.q | writes,
                next: next.q,
                writes,
                index: net.delayed(next.q),
            }
        }))
    }

    /// Its write to one RAM. A shallow one is written more than once, with the same words.
    pub fn write(&self, net: &'n Net, spec: &StorageSpec, contents: Vec<BigUint>) -> [Expr<'n>; 3] {
        let data = if contents.iter().all(|word| *word == contents[0]) {
            net.constant(contents[0].clone(), spec.width)
        } else {
            let table =
                StorageSpec::new("initial", format!("initial value of {}", spec.purpose), spec.width, spec.depth);
            net.read(net.ram(&table, contents), self.next.resize(spec.address_bits()), net.flag(true))
        };
        [self.writes, self.index.resize(spec.address_bits()), data]
    }
}
