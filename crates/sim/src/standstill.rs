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
    /// What each load of a spin loop has given since the watch began.
    spun: Vec<Option<u64>>,
    /// Whether each site has waited since then. A poll waits only in the cycles in which it is made.
    waited: Vec<bool>,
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
            spun: vec![None; interface.spins.len()],
            waited: vec![false; interface.sites.len()],
            signs: working.chain(interface.channels.iter().map(|channel| channel.moves)).collect(),
        }
    }

    pub fn begin(&mut self) {
        self.spun.fill(None);
        self.waited.fill(false);
    }

    pub fn sees_progress(&mut self, interface: &Interface, observed: &Observed) -> bool {
        interface.sites.iter().zip(&mut self.waited).for_each(|(site, waited)| *waited |= observed.bit(site.waits));
        let mut loads = interface.spins.iter().zip(&mut self.spun).filter(|(spin, _)| observed.bit(spin.loads));
        self.signs.iter().any(|&sign| observed.bit(sign))
            || loads
                .any(|(spin, before)| *before.get_or_insert(observed.value(spin.value)) != observed.value(spin.value))
    }

    pub fn describe(&self, interface: &Interface, observed: &Observed) -> Standstill {
        let mut standstill = Standstill::default();
        let spinning = interface.spins.iter().zip(&self.spun).filter(|(_, value)| value.is_some());
        standstill.waits.extend(spinning.map(|(spin, _)| Wait {
            kernel: spin.kernel,
            pos: spin.pos,
            cause: WaitCause::Spin,
        }));
        for (id, channel) in interface.channels.iter().enumerate() {
            standstill.fills[ChannelId::from_u32(id as u32)] = observed.value(channel.fill) as u32;
        }
        let sites = interface.sites.iter().zip(&self.waited);
        for (site, _) in
            sites.filter(|&(site, &waited)| if site.call.blocks { observed.bit(site.waits) } else { waited })
        {
            let cause = if site.is_send { WaitCause::Full } else { WaitCause::Empty }(site.call.channel);
            standstill.waits.push(Wait { kernel: site.kernel, pos: site.pos, cause });
        }
        standstill.waits.sort_by_key(|wait| (wait.kernel, wait.pos));
        standstill.waits.dedup();
        standstill
    }
}
