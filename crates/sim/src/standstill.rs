//! Tells from a circuit's observed signals when its kernels have stopped moving, and what each waits for.

use crate::Observed;
use sluice_ir::{ChannelId, Program, Standstill, Wait, WaitCause};
use sluice_netlist::interface::Interface;

/// Longer than any pipeline, or any spell of random stalls.
const QUIET_CYCLES: u64 = 4096;
/// An autorun kernel that polls is never still, and may be working towards a call. It gets this long to make one.
const QUIET_CYCLES_WITH_POLLS: u64 = 1 << 20;

pub struct Watch {
    /// The cycles for which nothing must move.
    pub patience: u64,
    /// The observed signals that show progress.
    signs: Vec<usize>,
}

impl Watch {
    pub fn new(program: &Program, interface: &Interface, memory_latency: u32) -> Self {
        let polls = |kernel: usize| {
            program.kernels[kernel].signature.compute_id.is_some()
                && interface.sites.iter().any(|site| site.kernel == kernel && !site.call.blocks)
        };
        let working =
            interface.activity.iter().enumerate().filter(|&(kernel, _)| !polls(kernel)).map(|(_, &admits)| admits);
        let quiet = if (0..program.kernels.len()).any(polls) { QUIET_CYCLES_WITH_POLLS } else { QUIET_CYCLES };
        Self {
            patience: quiet + 8 * u64::from(memory_latency),
            signs: working.chain(interface.channels.iter().map(|channel| channel.moves)).collect(),
        }
    }

    pub fn sees_progress(&self, observed: &Observed) -> bool {
        self.signs.iter().any(|&sign| observed.bit(sign))
    }
}

pub fn describe(interface: &Interface, observed: &Observed) -> Standstill {
    let mut standstill = Standstill::default();
    for (id, channel) in interface.channels.iter().enumerate() {
        standstill.fills[ChannelId::from_u32(id as u32)] = observed.value(channel.fill) as u32;
    }
    for site in interface.sites.iter().filter(|site| observed.bit(site.waits) || !site.call.blocks) {
        let cause = if site.is_send { WaitCause::Full } else { WaitCause::Empty }(site.call.channel);
        standstill.waits.push(Wait { kernel: site.kernel, pos: site.pos, cause });
    }
    standstill.waits.sort_by_key(|wait| (wait.kernel, wait.pos));
    standstill
}
