//! Costly operators that several operations of an island can take turns at.

use crate::graph::Dataflow;
use crate::partition::Island;
use sluice_ir::Value;
use sluice_netlist::{UnitKey, Units};

pub struct Pool {
    /// For any operands.
    pub key: UnitKey,
    pub nodes: Vec<Value>,
}

pub fn pools(island: &Island, graph: &Dataflow, units: &Units) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for &node in &island.members {
        // A shifter costs no more than the choice of its operands would.
        let Some(mut key) = graph.unit_key(node).filter(|key| key.needs_unit() && !key.operator.is_shift()) else {
            continue;
        };
        if key.is_urgent {
            continue;
        }
        key.is_square = false;
        key.operands.iter_mut().for_each(|(_, constant)| *constant = None);
        match pools.iter_mut().find(|pool| pool.key == key) {
            Some(pool) => pool.nodes.push(node),
            None => pools.push(Pool { key, nodes: vec![node] }),
        }
    }
    // Logic with no register in it could be made to feed itself.
    pools.retain(|pool| pool.nodes.len() > 1 && units.get(&pool.key).latency > 0);
    pools
}
