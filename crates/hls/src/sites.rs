//! Channel calls, grouped into sites. A site handshakes with its channel by itself, one call at a time.

use sluice_ir::*;

pub struct Site {
    pub call: ChannelCall,
    pub is_send: bool,
    /// In program order, with no other channel's call between them. Receives all stand where the first does, and sends
    /// where the last does.
    pub calls: Vec<Value>,
}

impl Site {
    pub fn leader(&self) -> Value {
        self.calls[if self.is_send { self.calls.len() - 1 } else { 0 }]
    }
}

/// Whether an instruction calls a channel, itself or in its loop.
pub fn uses_channels(kernel: &Kernel, value: Value) -> bool {
    match kernel[value].op {
        Op::Loop(id) => kernel.loops[id].body.iter().any(|&inner| uses_channels(kernel, inner)),
        _ => kernel[value].channel_call().is_some(),
    }
}

pub fn find(kernel: &Kernel) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    // For each value, the latest instruction of its own body that it waits for.
    let mut waits_for = cranelift_entity::SecondaryMap::<Value, Option<Value>>::new();
    for scope in kernel.all_loops().into_iter().map(Some).chain([None]) {
        let mut is_open = false;
        for &value in kernel.body_of(scope) {
            let inst = &kernel[value];
            let operands =
                inst.args.iter().filter(|&&arg| kernel[arg].scope == scope).filter_map(|&arg| waits_for[arg]).max();
            waits_for[value] = match inst.op {
                Op::Pure(_) => operands,
                Op::Load(_) | Op::Result(_) | Op::Receive(_) | Op::Send(_) => Some(value),
                _ => None,
            };
            let Some(call) = inst.channel_call() else {
                is_open &= !inst.is_fence() && !uses_channels(kernel, value);
                continue;
            };
            let is_send = matches!(inst.op, Op::Send(_));
            // A send that does not block has a result, so it cannot move down to a later one.
            let joins = |site: &&mut Site| {
                is_open
                    && site.call == call
                    && site.is_send == is_send
                    && if is_send { call.blocks } else { operands < Some(site.calls[0]) }
            };
            match sites.last_mut().filter(joins) {
                Some(site) => site.calls.push(value),
                None => sites.push(Site { call, is_send, calls: vec![value] }),
            }
            is_open = true;
        }
    }
    sites
}
